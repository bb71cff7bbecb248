"""CoNLL-U, the format of Universal Dependencies. A sentence is a passage."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from facetsense.documents.corpora.annotated import SentenceBuilder, token_of
from facetsense.documents.document import Document
from facetsense.errors import InputError, warn

_TOKEN_LINE = re.compile(r"1(-\d+)?(\t[^\t]*){9,}")
_FIELDS = "id", "form", "lemma", "upos", "xpos"


def is_conllu(head: str) -> bool:
    lines = (line for line in head.split("\n") if line.strip() and not line.startswith("#"))
    is_plus = head.startswith("# global.columns")
    return is_plus or (bool(_TOKEN_LINE.fullmatch(next(lines, ""))) and "\t_" in head)


def _fields(head: str, name: str) -> list[str]:
    """CoNLL-U Plus names its columns. CoNLL-2009 has more, with a predicted one after each."""
    if declared := re.match(r"# global.columns *=(.*)", head):
        if not {"id", "form"} <= set(fields := declared[1].lower().split()):
            raise InputError(f"{name} has no columns ID and FORM, so it holds no text to read.")
        return [field if field in _FIELDS else f"_{field}" for field in fields]
    first = next((line for line in head.split("\n") if line[:1].isdigit()), "")
    return ["id", "form", "lemma", "_", "upos"] if first.count("\t") > 12 else list(_FIELDS)


def read_conllu(lines: Iterable[str], head: str, unit: str | None, name: str) -> Iterator[Document]:
    """Comments become columns. Those that come with `newdoc` hold for the whole document."""
    from conllu import parse_token_and_metadata
    from conllu.exceptions import ParseException

    number, shared, fields = 0, dict[str, Any](), _fields(head, name)
    if unit not in (None, "form") and "lemma" not in fields:
        warn(f"{name} has no column of lemmas, so its words are read as they are written.")
    for is_blank, group in groupby(enumerate(lines, 1), lambda entry: entry[1].isspace()):
        if is_blank:
            continue
        block = list(group)
        token_lines = [entry for entry in block if not entry[1].lstrip().startswith("#")]
        try:
            sentence = parse_token_and_metadata("".join(line for _, line in block), fields)
        except ParseException as error:
            raise InputError(
                f"{name}, in the sentence from line {block[0][0]:,}: not CoNLL-U: {error}"
            ) from None
        comments = {
            re.sub(r"^(newdoc |meta::)", "", key): value
            for key, value in sentence.metadata.items()
            if key != "text" and value is not None
        }
        if any(key.startswith("newdoc") for key in sentence.metadata):
            number += 1
            shared = {k: v for k, v in comments.items() if not k.startswith(("sent_", "text"))}
        yield from _sentence(sentence, token_lines, unit).finish(shared | comments, number)


def _sentence(words: Any, lines: list[tuple[int, str]], unit: str | None) -> SentenceBuilder:
    builder, covered = SentenceBuilder(), 0
    by_id = {word["id"]: word for word in words}
    for word, (number, line) in zip(words, lines, strict=True):
        if isinstance(word["id"], tuple) and word["id"][1] == "-":  # a multiword token
            first, _, covered = word["id"]
            parts = [word]
            if unit not in (None, "form"):
                parts = [by_id[i] for i in by_id if isinstance(i, int) and first <= i <= covered]
        elif isinstance(word["id"], int) and word["id"] > covered:
            parts = [word]
        else:
            continue
        tokens = [token_of(unit, p["form"], _given(p, "lemma"), _tag(p)) for p in parts]
        builder.add(word["form"], tokens, number, line.find(f"\t{word['form']}") + 1)
        builder.is_glued = "SpaceAfter=No" in line
    return builder


def _given(word: Any, field: str) -> str | None:
    return None if (value := word.get(field)) == "_" else value


def _tag(word: Any) -> str | None:
    return _given(word, "upos") or _given(word, "xpos")
