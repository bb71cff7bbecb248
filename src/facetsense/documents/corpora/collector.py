"""The running text of a tree of elements. A paragraph is a passage."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from facetsense.documents.corpora.elements import OpenElements
from facetsense.documents.document import PART_CHARACTERS, Document, TextBuilder
from facetsense.documents.markup import names


class Vocabulary(NamedTuple):
    """What the elements of a markup language do, by their names in lower case."""

    inline: frozenset[str]
    blocks: frozenset[str]  # any other element is one too, unless it stands within running text
    spaces: frozenset[str]
    skipped: frozenset[str]
    headers: frozenset[str]  # skipped too, but their titles, authors and dates become columns


_NOT_CHOSEN = names("abbr am orig sic")  # within TEI's `choice`, beside the edited reading
_PASSAGES = names("ab head l p s sentence u")
_HEADER_FIELDS = names("title author date")
_LAYOUT = re.compile(r"class|style|rend\w*|xmlns.*|xsi:.*|on(click|load)|align|width|height")
_RUN = re.compile(r"\S+(?: \S+)*|\s+")


class Collector:
    """Turns a parser's events into documents."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._elements, self._text = vocabulary, OpenElements(), TextBuilder()
        self._open: list[str] = []
        self._is_inline: list[bool] = []
        self._skip_depth: int | None = None
        self._fields: dict[str, str] = {}
        self._field: str | None = None
        self._columns: Mapping[str, str] = {}
        self._number = 0
        self._after_end = self._between_elements = self._is_joined = False
        self.documents: list[Document] = []

    def start(self, name: str, attributes: Mapping[str, str]) -> None:
        name, words = name.rpartition(":")[2].lower(), self._vocabulary
        is_rejected = name in _NOT_CHOSEN and self._open[-1:] == ["choice"]
        if self._skip_depth is None and (name in words.skipped or is_rejected):
            self._skip_depth = len(self._open)
        is_inline = name in words.inline or self._skip_depth is not None
        is_within = self._text.last != "\n" or self._innermost_block() in _PASSAGES
        is_inline |= name not in words.blocks and is_within
        self._open.append(name)
        self._is_inline.append(is_inline)
        if self._skip_depth is not None:
            is_header = self._open[self._skip_depth] in words.headers
            if is_header and name in _HEADER_FIELDS and name not in self._fields:
                self._fields[name] = attributes.get("when", "")
                self._field = None if self._fields[name] else name
        elif not is_inline:
            self._text.end_passage()
            kept = {k.removeprefix("xml:"): v for k, v in attributes.items()}
            self._elements.open(name, {k: v for k, v in kept.items() if not _LAYOUT.fullmatch(k)})
        elif attributes.get("break") == "no":  # a word that was divided at a line's end
            self._text.rejoin()
            self._is_joined = True
        elif name in words.spaces:
            self._text.add_space()
        self._between_elements |= self._after_end

    def end(self, name: str) -> None:
        """Also ends what HTML may leave open."""
        name = name.rpartition(":")[2].lower()
        while name in self._open:
            ended = self._open.pop()
            self._field = None if ended == self._field else self._field
            if not self._is_inline.pop():
                self._text.end_passage()
                self._elements.close(ended)
            elif ended == "note":
                self._text.add_space()
            if self._skip_depth == len(self._open):
                self._skip_depth = None
                self.describe({k: " ".join(v.split()) for k, v in self._fields.items()})
                self._fields = {}
            self._after_end = True
            if ended == name:
                return

    def end_sibling(self, name: str) -> None:
        if self._open[-1:] == [name]:
            self.end(name)

    def describe(self, columns: Mapping[str, str]) -> None:
        if columns:
            self._elements.describe(columns)

    def text(self, text: str, line: int, column: int, written_size: int | None = None) -> None:
        """Text of one line, or what an entity stands for."""
        if self._skip_depth is not None:
            if self._field:
                self._fields[self._field] += text
            return
        for run in _RUN.finditer(text):
            if run[0].isspace():
                if not self._is_joined:
                    self._text.add_space()
                continue
            self._begin_text()
            if self._between_elements and run[0][0].isalnum() and not self._is_joined:
                self._text.add_space()  # <w>two</w><w>words</w>
            if written_size is None:
                self._text.add(run[0], line, column + run.start())
            else:
                self._text.add(run[0], line, column, written_size)
            self._after_end = self._between_elements = self._is_joined = False

    def _begin_text(self) -> None:
        elements = self._elements
        if self._text.last == "\n":
            is_same = (elements.columns, elements.number) == (self._columns, self._number)
            if not is_same or self._text.size > PART_CHARACTERS:
                self.flush()
                self._columns, self._number = elements.columns, elements.number

    def _innermost_block(self) -> str | None:
        pairs = zip(reversed(self._open), reversed(self._is_inline), strict=True)
        return next((name for name, is_inline in pairs if not is_inline), None)

    def flush(self) -> None:
        self.documents += self._text.finish(self._columns, self._number)

    def take(self) -> list[Document]:
        documents, self.documents = self.documents, []
        return documents
