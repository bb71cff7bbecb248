"""Turning documents into an encoded corpus, in one pass."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.documents.batches import Batch
from facetsense.errors import InputError
from facetsense.progress import stage
from facetsense.text.corpus import LINE_END, BatchStart, Ids, IdStream, commonest_first
from facetsense.text.lines import Lines
from facetsense.text.pieces import PieceTable, PieceWords, with_room
from facetsense.text.tokens import annotated_word, split_at_spaces
from facetsense.threads import map_in_order

Splitter = Callable[[str], list[str]]

_END_OF_LIST = object()


class Encoded(NamedTuple):
    words: list[str]  # commonest first
    counts: NDArray[np.int64]
    ids: IdStream
    batch_starts: list[BatchStart]


def encode(batches: Iterable[Batch], split: Splitter, min_count: int) -> Encoded:
    """Each passage makes one line of ids."""
    encoder = _Encoder(split)
    ids = IdStream(encoder.numbered(batches))
    words, counts, final_ids = encoder.ranked(min_count)
    return Encoded(words, counts, ids.renumbered(final_ids), encoder.starts)


def encode_in_memory(batches: Iterable[Batch], split: Splitter) -> Lines:
    """The same as one array, which can be rewritten."""
    encoder = _Encoder(split)
    ids = np.concatenate([np.empty(0, np.int32), *encoder.numbered(batches)])
    words, _, final_ids = encoder.ranked(min_count=len(ids))
    return Lines(words, final_ids[ids])


class _Encoder:
    """Numbers words as they first appear, and by frequency once all are counted."""

    def __init__(self, split: Splitter) -> None:
        self._split = split
        self._index: defaultdict[object, int] = defaultdict(count().__next__)
        self._index[_END_OF_LIST]  # id 0, until all is read
        self._counts = np.zeros(1, np.int64)
        self._pieces, self._piece_words = PieceTable(), PieceWords()
        self._spell = cache(lambda token: annotated_word(token, split is split_at_spaces))
        self.starts: list[BatchStart] = []

    def ranked(self, min_count: int) -> tuple[list[str], NDArray[np.int64], Ids]:
        """The words by frequency, their counts, and the final id for each of those given so far."""
        words: list[Any] = list(self._index)[1:]
        for word in words:
            if not isinstance(word, str):
                raise InputError(f"A token list must hold strings, but one holds {word!r}.")
        counts = self._counts[1 : len(words) + 1]
        order = commonest_first(words, counts, min_count)
        final_ids = np.full(len(words) + 1, LINE_END, np.int32)
        final_ids[order + 1] = np.arange(len(words))
        return [str(words[i]) for i in order.tolist()], counts[order], final_ids

    def numbered(self, batches: Iterable[Batch]) -> Iterator[Ids]:
        position = 0
        with stage("Reading", None, "words") as advance:
            # One thread numbers the next batch's pieces while this one tokenises the new ones.
            for batch, pieces in map_in_order(self._pieces_of, batches, workers=1):
                ids = self._token_ids(batch) if pieces is None else self._piece_ids(*pieces)
                self._counts = with_room(self._counts, len(self._index))
                np.add.at(self._counts, ids, 1)
                self.starts.append(BatchStart(position, batch.input, batch.passage))
                position += len(ids)
                advance(len(ids))
                yield ids

    def _pieces_of(self, batch: Batch) -> tuple[Batch, tuple[Ids, list[str]] | None]:
        return batch, None if batch.has_tokens else self._pieces.number(batch.text)

    def _piece_ids(self, numbers: Ids, new: list[str]) -> Ids:
        words = list(map(self._split, new))
        self._piece_words.add(list(map(len, words)), self._ids(list(chain.from_iterable(words))))
        return self._piece_words.expand(numbers)

    def _token_ids(self, batch: Batch) -> Ids:
        tokens: list[object] = []
        for given in batch.token_lists():
            tokens += filter(None, map(self._spell, given)) if batch.is_annotated else given
            tokens.append(_END_OF_LIST)
        try:
            return self._ids(tokens)
        except TypeError:
            raise InputError("A token list must hold strings, not further lists.") from None

    def _ids(self, words: list[object]) -> Ids:
        return np.fromiter(map(self._index.__getitem__, words), np.int32, len(words))
