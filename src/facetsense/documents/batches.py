"""Documents in batches of about one size, which is how they are tokenised."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count, groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.documents import document
from facetsense.documents.document import Document
from facetsense.documents.markup import may_hold_markup, one_line
from facetsense.documents.reader import Documents, InMemory, Input, Reader, inputs_of
from facetsense.documents.source import Recorder, Source
from facetsense.documents.tables.frames import is_frame
from facetsense.documents.values import document_of
from facetsense.errors import InputError
from facetsense.formats.files import check_not_input

_MOST_DOCUMENTS = 4096  # their other columns take memory too


Offsets = NDArray[np.intp]


class Places(NamedTuple):
    """Where stretches of a batch's text were written: in which line or row, and where in that."""

    lines: Offsets
    starts: Offsets
    ends: Offsets


class Batch:
    """Documents that follow one another in one file, and are all of one kind."""

    input = passage = 0  # the numbers of its input, and of its first passage there

    def __init__(self, documents: list[Document]) -> None:
        first = documents[0]
        self._documents, self.file, self.is_cut = documents, first.file, documents[-1].is_cut
        self.path = first.path
        self.has_tokens, self.is_annotated = first.tokens is not None, first.spans is not None

    @property
    def documents(self) -> list[Document]:
        return self._documents

    @cached_property
    def text(self) -> str:
        """Each passage ends in a line feed, unless it goes on in the next batch."""
        texts = [document.text for document in self.documents]
        return "\n".join(texts if self.is_cut else [*texts, ""])

    def ended(self) -> "Batch":
        """With its last line ended, for a reader that does not get the rest of it."""
        batch = Batch([*self.documents[:-1], replace(self.documents[-1], is_cut=False)])
        batch.input, batch.passage = self.input, self.passage
        return batch

    def token_lists(self) -> list[Sequence[str]]:
        return [document.tokens or () for document in self.documents]

    def passage_count(self) -> int:
        return self.text.count("\n") + self.is_cut

    @cached_property
    def _offsets(self) -> Offsets:
        """Of each document in `text`."""
        return np.cumsum([0, *(len(document.text) + 1 for document in self.documents[:-1])])

    def line_breaks(self) -> Offsets:
        characters = np.frombuffer(self.text.encode("utf-32-le", "replace"), np.uint32)
        return np.flatnonzero((characters == ord("\n")) | (characters == ord("\r")))

    def places(self, starts: Offsets, ends: Offsets) -> Places:
        each = [document.line_origins() for document in self.documents]
        offsets, lines, columns, surplus = np.array([o for origins in each for o in origins]).T
        offsets = offsets + np.repeat(self._offsets, list(map(len, each)))
        first = np.searchsorted(offsets, starts, side="right") - 1
        last = np.maximum(np.searchsorted(offsets, ends) - 1, first)
        # A word that was divided at a line's end is placed by its first part.
        if (divided := np.flatnonzero(lines[last] != lines[first])).size:
            ends, last = ends.copy(), last.copy()
            ends[divided], last[divided] = offsets[first[divided] + 1], first[divided]
        shifts = columns - offsets
        return Places(lines[first], starts + shifts[first], ends + shifts[last] + surplus[last])

    def lines_around(
        self, starts: Offsets, ends: Offsets, reach: int
    ) -> Iterator[tuple[int, int, int, str]]:
        """For each stretch: its line's number, its offsets, and the text in which they count.

        That is the line or the cell as written or, in a marked-up file, the passage without markup.
        """
        places = self.places(starts, ends)
        breaks = np.concatenate([[-1], self.line_breaks(), [len(self.text)]])
        before = np.searchsorted(breaks, starts) - 1
        owners = np.searchsorted(self._offsets, starts, side="right") - 1
        columns = *places, starts, ends, breaks[before] + 1, breaks[before + 1], owners
        for line, *written, start, end, left, right, owner in np.column_stack(columns).tolist():
            text = self.text
            if (cell := self.documents[owner].written) is not None:
                text, (start, end), left, right = cell, written, 0, len(cell)
            left, right = max(left, start - reach), min(right, end + reach)
            yield line, start - left, end - left, text[left:right]


class _ListBatch(Batch):
    """Strings or token lists from Python. Training needs no `Document` for each, and is faster."""

    def __init__(self, values: list[Any], first_row: int, is_verbatim: bool) -> None:
        self._values, self._first_row, self._is_verbatim = values, first_row, is_verbatim
        self.file, self.path, self.is_cut, self.is_annotated = None, None, False, False
        self.has_tokens = isinstance(values[0], list)

    @cached_property
    def documents(self) -> list[Document]:
        rows = enumerate(self._values, self._first_row)
        return [document_of(value, row, self._is_verbatim) for row, value in rows]

    @cached_property
    def text(self) -> str:
        if self.has_tokens:
            return super().text
        texts = self._values
        if not self._is_verbatim:
            texts = [document_of(t, 0, False).text if may_hold_markup(t) else t for t in texts]
        return "\n".join([*map(one_line, texts), ""])

    def token_lists(self) -> list[Sequence[str]]:
        return self._values

    def passage_count(self) -> int:
        return len(self._values)


def batches_of(documents: Iterable[Document]) -> Iterator[Batch]:
    held: list[Document] = []
    size, limit = 0, document.PART_CHARACTERS // 2
    kind: object = None
    for one in documents:
        if one.counts is not None:
            raise InputError("A corpus needs the order of its words. Give texts, not word counts.")
        last_kind, kind = kind, (one.file, one.tokens is None, one.spans is None)
        is_full = size >= limit or len(held) == _MOST_DOCUMENTS
        if held and (is_full or kind != last_kind or held[-1].is_cut):
            yield Batch(held)
            held, size = [], 0
        held.append(one)
        size += len(one.text)
    if held:
        yield Batch(held)


def list_batches(values: Iterable[Any], is_verbatim: bool) -> Iterator[Batch]:
    numbered = count(1)
    for kind, run in groupby(("" if value is None else value for value in values), type):
        if kind not in (str, list):
            rows = zip(run, numbered, strict=False)
            yield from batches_of(document_of(value, row, is_verbatim) for value, row in rows)
            continue
        for held in _about(document.PART_CHARACTERS // 2, run):
            yield _ListBatch(held, row := next(numbered), is_verbatim)
            numbered = count(row + len(held))


def _about(limit: int, values: Iterable[Any]) -> Iterator[list[Any]]:
    """Lists whose values have about this length together."""
    held, size = [], 0
    for value in values:
        held.append(value)
        if (size := size + len(value) + 1) >= limit:
            yield held
            held, size = [], 0
    if held:
        yield held


def read_batches(source: Input, reader: Reader, number: int = 0) -> Iterator[Batch]:
    """The batches of one input, which has this number."""
    if isinstance(source, InMemory) and not is_frame(source.values):
        batches = list_batches(source.values, reader.is_verbatim)
    else:
        batches = batches_of(reader.read(source))
    passage = 0
    for batch in batches:
        batch.input, batch.passage = number, passage
        passage += batch.passage_count()
        yield batch


def query_batches(
    documents: Documents | None, source: Source, is_verbatim: bool, output: os.stat_result | None
) -> Iterator[Batch]:
    """For a model with this `source`: the documents, or else its own. None may be `output`."""
    inputs = source.verified_inputs() if documents is None else inputs_of(documents.source)
    choices = source.given if documents is None else documents.choices
    reader = Reader(choices, source.chosen, is_verbatim=is_verbatim)

    def check(path: Path | None) -> None:
        if output is not None and path is not None:
            check_not_input(str(path), output, [path])

    for one in inputs:
        check(one.open_file if isinstance(one, InMemory) else one.path)
        for batch in read_batches(one, reader):
            check(batch.path)
            yield batch


def recorded_batches(
    inputs: Iterable[Input | None], reader: Reader, recorder: Recorder
) -> Iterator[Batch]:
    """`None` stands for an input that another shard reads."""
    for number, source in enumerate(inputs):
        has_text = False
        for batch in read_batches(source, reader, number) if source else ():
            has_text = True
            recorder.note_file(batch.path if isinstance(source, InMemory) else None)
            yield batch
        recorder.note(source, has_text)
