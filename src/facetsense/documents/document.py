"""A document: its text, its columns, and its place in the source."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

PART_CHARACTERS = 1 << 20  # a longer document comes in parts

_LINE_BREAK = re.compile("[\n\r]")


class Origin(NamedTuple):
    """Where the text from `offset` on was written, up to the next origin."""

    offset: int
    line: int
    column: int
    surplus: int = 0  # characters that an entity such as &eacute; takes beyond those it stands for


@dataclass(slots=True)
class Document:
    """One text, such as a table's row, a file or an article, or one part of a long text.

    Attributes
    ----------
    text : str
        The text without its markup. A line feed ends a passage, which no context crosses.
        A carriage return is a line break within a wrapped paragraph.
    columns : mapping
        The row's cells or the markup's attributes, and the `file` and its `folder`.
    file : str or None
        The file's path, or `None` for a text that was given in Python.
    line : int
        The line of the file on which the text starts, or the number of the row. Both count from 1.
    number : int
        Tells the documents of one file apart. The parts of a long text share it.
    tokens : sequence of str or None
        The tokens, if the source gives them. They are never split again.
    """

    text: str
    columns: Mapping[str, Any] = field(default_factory=dict)
    file: str | None = None
    line: int = 1
    number: int = 0
    tokens: Sequence[str] | None = None
    # Of annotated tokens in `text`. A user's own list has none, and keeps its spelling.
    spans: list[tuple[int, int]] | None = field(default=None, repr=False)
    origins: list[Origin] | None = field(default=None, repr=False)  # None: `text` is as written
    written: str | None = field(default=None, repr=False)  # a cell with its markup and line breaks
    column: int = field(default=0, repr=False)  # at which the text starts in its line
    is_cut: bool = field(default=False, repr=False)  # the last passage goes on in the next part
    counts: Mapping[str, Any] | None = field(default=None, repr=False)  # a bag of words
    path: Path | None = field(default=None, repr=False)  # of the file, or of its archive

    @property
    def is_row(self) -> bool:
        """Whether this is a table's row or a list's entry, and not a stretch of a file."""
        return self.written is not None

    def line_origins(self) -> list[Origin]:
        if self.origins is not None:
            return self.origins
        breaks = enumerate(_LINE_BREAK.finditer(self.text), self.line + 1)
        rest = (Origin(match.end(), line, 0) for line, match in breaks)
        return [Origin(0, self.line, self.column), *rest]

    def token_spans(self) -> list[tuple[int, int]]:
        if self.spans is not None:
            return self.spans
        sizes = list(map(len, self.tokens or ()))
        starts = accumulate((size + 1 for size in sizes), initial=0)
        return [(start, start + size) for start, size in zip(starts, sizes, strict=False)]

    def passages(self) -> Iterator["Document"]:
        """The lines or paragraphs of a plain text, each as a document. Any other stays whole."""
        if self.origins is not None or self.is_row:
            yield self
            return
        line, column, texts = self.line, self.column, self.text.split("\n")
        for i, text in enumerate(texts, 1):
            yield replace(
                self,
                text=text,
                line=line,
                number=line,
                column=column,
                is_cut=self.is_cut and i == len(texts),
            )
            line, column = line + text.count("\r") + 1, 0

    def passage_count(self) -> int:
        return self.text.count("\n") + 1


class TextBuilder:
    """Collects the text of a document from pieces of a file, and notes where each was written."""

    def __init__(self) -> None:
        self.size, self.last = 0, "\n"
        self.origins: list[Origin] = []
        self._pieces: list[str] = []

    def add(self, text: str, line: int, column: int, written_size: int | None = None) -> None:
        if text:
            surplus = 0 if written_size is None else written_size - len(text)
            self.origins.append(Origin(self.size, line, column, surplus))
            self._append(text)

    def add_space(self) -> None:
        if not self.last.isspace():
            self._append(" ")

    def end_passage(self) -> None:
        if self.last != "\n":
            self._append("\n")

    def rejoin(self) -> None:
        """Take back the space at the end, so that the last word goes on."""
        if self._pieces[-1:] == [" "]:
            self._pieces.pop()
            self.size, self.last = self.size - 1, self._pieces[-1][-1]

    def _append(self, text: str) -> None:
        self._pieces.append(text)
        self.size, self.last = self.size + len(text), text[-1]

    def text(self) -> str:
        return "".join(self._pieces)

    def finish(self, columns: Mapping[str, Any], number: int) -> Iterator[Document]:
        """Yield the document, if there is any text, and start anew."""
        if text := self.text().rstrip():
            line = self.origins[0].line
            yield Document(text, columns, line=line, number=number, origins=self.origins)
        self.size, self.last, self.origins, self._pieces = 0, "\n", [], []
