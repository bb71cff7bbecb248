"""Vertical files, as CWB, Sketch Engine and TreeTagger have them: a token or a tag on each line."""

import html
import logging
import re
from collections.abc import Iterable, Iterator
from statistics import fmean

from facetsense.documents.corpora.annotated import SentenceBuilder, token_of
from facetsense.documents.corpora.elements import OpenElements, attributes_in
from facetsense.documents.document import Document
from facetsense.errors import warn

logger = logging.getLogger(__name__)

_TAG = re.compile(r"<(?:(?P<end>/?)(?P<name>[A-Za-z][\w:.-]*)(?:\s[^\t<]*?)?(?P<empty>/?)|[!?].*)>")
_PASSAGES = {"s", "p", "u", "head", "sentence", "paragraph", "seg", "l", "doc", "text"}
_SENTENCE_ENDS = {".", "!", "?"}
_MOST_TOKENS = 10_000  # of a sentence, in a file that does not mark their ends


def _token_rows(head: str) -> list[list[str]]:
    lines = (line.rstrip() for line in head.split("\n")[:-1])
    return [line.split("\t") for line in lines if line and not _TAG.fullmatch(line)]


def _lemma_shares(rows: list[list[str]]) -> dict[int, float]:
    """For each further column, the share of the words that begin as their cell there does."""
    words = [row for row in rows if row[0].isalpha()]
    return {
        i: fmean(i < len(row) and row[i][:3].lower() == row[0][:3].lower() for row in words)
        for i in range(1, max(map(len, words), default=0))
    }


def is_vertical(head: str) -> bool:
    rows = _token_rows(head)
    if not rows or fmean(" " in row[0] for row in rows) > 0.05:
        return False
    if re.search(r"^<(s|sentence)( [^\n]*)?>$", head, re.MULTILINE):
        return not any("</" in row[0] for row in rows)
    has_lemmas = max(_lemma_shares(rows).values(), default=0) > 0.5
    # Without tags, only its punctuation tells such a file from a table or a list of edges.
    return has_lemmas and (head.startswith("<") or any(row[0] == "." for row in rows))


def _columns(head: str, name: str) -> tuple[int | None, int | None]:
    """Those of the lemma and of the tag, which stand in either order."""
    shares = _lemma_shares(_token_rows(head))
    lemmas = [i for i, share in shares.items() if share > 0.4]
    # A column that always begins as the form does is the form again, in lower case.
    lemma = next((i for i in lemmas if shares[i] < 1), lemmas[-1] if lemmas else None)
    tag = next((i for i in shares if i not in lemmas), None)
    if lemma is None:
        warn(f"{name} has no column of lemmas, so its words are read as they are written.")
    else:
        logger.info("Lemmas are taken from column %d of %s.", lemma + 1, name)
    return lemma, tag


def read_vertical(
    lines: Iterable[str], head: str, unit: str | None, name: str
) -> Iterator[Document]:
    wanted = (None, None) if unit in (None, "form") else _columns(head, name)
    has_sentences = bool(re.search(r"^</(s|sentence)>|.\n\n.", head, re.MULTILINE))
    elements, sentence = OpenElements(), SentenceBuilder()
    for number, line in enumerate(lines, 1):
        line = line.rstrip()
        if not line:
            yield from sentence.finish(elements.columns, elements.number)
        elif line[0] == "<" and (tag := _TAG.fullmatch(line)):
            sentence.is_glued |= tag["name"] == "g"
            if tag["name"] in _PASSAGES:
                yield from sentence.finish(elements.columns, elements.number)
            if tag["end"]:
                elements.close(tag["name"])
            elif tag["name"] and not tag["empty"] and tag["name"] != "g":
                elements.open(tag["name"], attributes_in(line))
        else:
            cells = (html.unescape(line) if "&" in line and ";" in line else line).split("\t")
            lemma, pos = (None if i is None or i >= len(cells) else cells[i] for i in wanted)
            token = token_of(unit, cells[0], None if lemma in ("<unknown>", "_") else lemma, pos)
            sentence.add(cells[0], [token], number, 0, len(line.partition("\t")[0]))
            is_last = not has_sentences and cells[0] in _SENTENCE_ENDS
            if is_last or len(sentence.tokens) >= _MOST_TOKENS:
                yield from sentence.finish(elements.columns, elements.number)
    yield from sentence.finish(elements.columns, elements.number)
