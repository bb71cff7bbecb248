"""Vertical files, as CWB, Sketch Engine and TreeTagger have them: a token or a tag on each line."""

import html
import logging
import re
from collections.abc import Iterable, Iterator
from statistics import fmean

from facetsense.documents.corpora.annotated import SentenceBuilder, token_of
from facetsense.documents.corpora.elements import TAG_LINE, OpenElements, attributes_in
from facetsense.documents.document import Document
from facetsense.errors import warn

logger = logging.getLogger(__name__)

_PASSAGES = {"s", "p", "u", "head", "sentence", "paragraph", "seg", "l", "doc", "text"}
_SENTENCE_ENDS = {".", "!", "?"}
_MOST_TOKENS = 10_000  # of a sentence, in a file that does not mark their ends


def _token_rows(head: str) -> list[list[str]]:
    lines = (line.rstrip() for line in head.split("\n")[:-1])
    return [line.split(_separator(head)) for line in lines if line and not TAG_LINE.fullmatch(line)]


def _separator(head: str) -> str:
    return "\t" if "\t" in head or head.startswith("<") else " "


def _lemma_shares(rows: list[list[str]]) -> dict[int, float]:
    """For each further column, the share of the words that begin as their cell there does."""
    words = [row for row in rows if row[0].isalpha()]
    return {
        i: fmean(
            i < len(row) and row[i].lstrip("|")[:3].lower() == row[0][:3].lower() for row in words
        )
        for i in range(1, max(map(len, words), default=0))
    }


def is_vertical(head: str) -> bool:
    rows = _token_rows(head) if "\t" in head or head.startswith("<") else []
    if not rows or fmean(" " in row[0] for row in rows) > 0.05:
        return False
    if re.search(r"^<(s|sentence)( [^\n]*)?>$", head, re.MULTILINE):
        return not any("</" in row[0] for row in rows)
    has_lemmas = max(_lemma_shares(rows).values(), default=0) > 0.5
    has_tags = all(len(row) == 2 and " " not in row[1] for row in rows)
    # Without elements, only its punctuation tells such a file from a table or a list of edges.
    has_sentences = fmean(row[0] in _SENTENCE_ENDS for row in rows) > 0.005
    return (has_lemmas and head.startswith("<")) or ((has_lemmas or has_tags) and has_sentences)


def _columns(head: str, name: str) -> tuple[int | None, int | None]:
    """Those of the lemma and of the tag, as the file names them or else as their cells show."""
    rows = _token_rows(head)
    shares = _lemma_shares(rows)
    lemmas = [i for i, share in shares.items() if share > 0.4]
    # A column that always begins as the form does is the form again, in lower case.
    lemma = next((i for i in lemmas if shares[i] < 1), lemmas[-1] if lemmas else None)
    others = (i for i in shares if i not in lemmas)
    tag = next((i for i in others if not all("".join(r[i : i + 1]).isdigit() for r in rows)), None)
    if declared := re.search(r"positional-attributes:(.*?)-->", head):
        numbers = {field.rstrip("/"): i for i, field in enumerate(declared[1].split())}
        lemma, tag = numbers.get("lemma", lemma), numbers.get("pos", numbers.get("upos", tag))
    if lemma is None:
        warn(f"{name} has no column of lemmas, so its words are read as they are written.")
    for what, column in (("Lemmas", lemma), ("Tags", tag)):
        if column is not None:
            logger.info("%s are in column %d of %s.", what, column + 1, name)
    return lemma, tag


def _lemma(cell: str | None, is_lempos: bool) -> str | None:
    """Korp writes a set of lemmas between bars, and Sketch Engine `dog-n`."""
    if cell is None or cell in ("<unknown>", "_"):
        return None
    return cell.split("|")[1] if cell.startswith("|") else cell[:-2] if is_lempos else cell


def read_vertical(
    lines: Iterable[str], head: str, unit: str | None, name: str
) -> Iterator[Document]:
    wanted = (None, None) if unit in (None, "form") else _columns(head, name)
    has_sentences = bool(re.search(r"^</(s|sentence)>|.\n\n.", head, re.MULTILINE))
    separator, column = _separator(head), wanted[0] or 0
    endings = [row[column][-2:-1] for row in _token_rows(head) if column < len(row)]
    is_lempos = bool(column) and fmean(ending == "-" for ending in endings) > 0.9
    elements, sentence = OpenElements(), SentenceBuilder()
    for number, line in enumerate(lines, 1):
        line = line.rstrip()
        if not line or line.startswith("-DOCSTART-"):
            yield from sentence.finish(elements.columns, elements.number)
        elif line[0] == "<" and (tag := TAG_LINE.fullmatch(line)):
            sentence.is_glued |= tag["name"] == "g"
            if tag["name"] in _PASSAGES:
                yield from sentence.finish(elements.columns, elements.number)
            if tag["end"]:
                elements.close(tag["name"])
            elif tag["name"] and not tag["empty"] and tag["name"] != "g":
                elements.open(tag["name"], attributes_in(line))
        else:
            cells = (html.unescape(line) if "&" in line and ";" in line else line).split(separator)
            lemma, pos = (None if i is None or i >= len(cells) else cells[i] for i in wanted)
            token = token_of(unit, cells[0], _lemma(lemma, is_lempos), pos)
            sentence.add(cells[0], [token], number, 0, len(line.partition(separator)[0]))
            is_last = not has_sentences and cells[0] in _SENTENCE_ENDS
            if is_last or len(sentence.tokens) >= _MOST_TOKENS:
                yield from sentence.finish(elements.columns, elements.number)
    yield from sentence.finish(elements.columns, elements.number)
