"""Plain text: a passage on each line, or paragraphs that are wrapped at a fixed width."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from statistics import fmean

from facetsense.documents import document
from facetsense.documents.document import Document
from facetsense.errors import InputError

_LONGEST_RUN = 1 << 27  # characters without white space
_WIDTHS = range(30, 161)  # at which people wrap
_SENTENCE_END = re.compile(r"""[.!?…:;。।؟]["'”’»)\]_]*$""")
_BLANK_LINES = re.compile(r"\r((?:[ \t]*\r)+)")


def read_lines(chunks: Iterable[str]) -> Iterator[Document]:
    line, column = 1, 0
    for text in _parts(chunks, "\n"):
        yield _document(text, line, column)
        line, column = _after(text, line, column)


def read_paragraphs(chunks: Iterable[str], head: str) -> Iterator[Document]:
    """Blank lines part the paragraphs or, in a text that has none, short lines do."""
    lines = head.strip().split("\n")
    width = None if any(not line.strip() for line in lines) else _width(lines)
    line, column = 1, 0
    for text in _parts(chunks, "\n\n", "\n"):
        body, end = (text[:-1], "\n") if text.endswith("\n") else (text, "")
        joined = _by_blank_lines(body) if width is None else _by_short_lines(body, width)
        yield _document(joined + end, line, column)
        line, column = _after(text, line, column)


def _document(text: str, line: int, column: int) -> Document:
    is_cut = not text.endswith("\n")
    return Document(text if is_cut else text[:-1], line=line, column=column, is_cut=is_cut)


def _after(text: str, line: int, column: int) -> tuple[int, int]:
    if lines := text.count("\n"):
        return line + lines, len(text) - text.rfind("\n") - 1
    return line, column + len(text)


def _parts(chunks: Iterable[str], *breaks: str) -> Iterator[str]:
    """Cut at the best of the `breaks` or, in a long line, between words. The last ends a line."""
    held: list[str] = []
    size, last = 0, "\n"
    for chunk in chunks:
        if size >= document.PART_CHARACTERS // 2:
            cuts = (held[-1].rfind(mark) + 1 for mark in (*breaks, " ", "\t"))
            if cut := next(filter(None, cuts), 0):
                yield "".join([*held[:-1], held[-1][:cut]])
                held = [held[-1][cut:]]
                size = len(held[0])
        if size > _LONGEST_RUN:
            raise InputError(f"The text runs for {_LONGEST_RUN:,} characters without a space.")
        held.append(chunk)
        size, last = size + len(chunk), chunk[-1:] or last
    if rest := "".join(held) + ("" if last == "\n" else "\n"):
        yield rest


def _by_blank_lines(text: str) -> str:
    return _BLANK_LINES.sub("\n\\1", text.replace("\n", "\r"))


def _by_short_lines(text: str, width: int) -> str:
    lines = text.split("\n")
    ended = (a + ("\r" if _is_full(a, b, width) else "\n") for a, b in pairwise(lines))
    return "".join([*ended, lines[-1]])


def _width(lines: list[str]) -> int:
    """The length of the longest lines, apart from the few that a long link sticks out of."""
    lengths = sorted(len(line.rstrip()) for line in lines if line.strip())
    return lengths[len(lengths) * 19 // 20] if lengths else 0


def _is_full(line: str, following: str, width: float) -> bool:
    """Whether the next word would not have fitted on the line."""
    return len(line.rstrip()) + 1 + len(following.lstrip().partition(" ")[0]) > width


def is_wrapped(head: str) -> bool:
    """Whether lines end because they are full, and paragraphs end otherwise."""
    lines = [line.rstrip() for line in head.strip().split("\n")]
    if (width := _width(lines)) not in _WIDTHS:
        return False
    pairs = [(line, following) for line, following in pairwise(lines) if line]
    running = [(a, b) for a, b in pairs if b and not _SENTENCE_END.search(a)]
    # People wrap less evenly than programs do.
    full = [a for a, b in running if _is_full(a, b, 0.85 * width)]
    if len(full) < max(0.8 * len(running), 0.25 * len(pairs), 2):
        return False
    # Baskets and walks of one length fill their lines too, but have no paragraphs.
    before_blanks = [a for a, b in pairs if not b]
    if before_blanks and fmean(map(len, before_blanks)) < 0.75 * width:
        return True
    last_lines = [a for a, b in pairs if not b or not _is_full(a, b, width)] + lines[-1:]
    return fmean(bool(_SENTENCE_END.search(line)) for line in last_lines) > 0.5
