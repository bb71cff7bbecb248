"""Turning files, texts and token lists into an encoded corpus, in one pass."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count, groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.errors import InputError
from facetsense.progress import stage
from facetsense.text import sources
from facetsense.text.corpus import LINE_END, Corpus, Ids, IdStream
from facetsense.text.pieces import PieceTable, expand, with_room
from facetsense.text.tokens import tokenize
from facetsense.threads import map_in_order

Splitter = Callable[[str], list[str]]


class Encoded(NamedTuple):
    words: list[str]  # commonest first
    counts: NDArray[np.int64]
    ids: IdStream


def encode(corpus: Corpus, split: Splitter = tokenize, encoding: str | None = None) -> Encoded:
    """Read the corpus once. A line of a file, a string and a token list each make one line."""
    encoder = Encoder(split)

    def encode_kind(kind: str, items: Iterable[Any]) -> Iterator[Ids]:
        if kind == "tokens":
            return map(encoder.encode_tokens, sources.token_batches(items))
        if kind == "file":
            return encoder.encode_texts(sources.file_batches(items, encoding))
        return encoder.encode_texts(sources.text_batches(items))

    runs = groupby(sources.items_of(corpus), sources.kind_of)
    return encoder.collect(chain.from_iterable(encode_kind(*run) for run in runs))


class Encoder:
    """Numbers words as they first appear, and by frequency once all are counted."""

    def __init__(self, split: Splitter) -> None:
        self._split = split
        self._index: defaultdict[Any, int] = defaultdict(count().__next__)
        self._index[sources.END_OF_LIST]  # id 0, until `collect` is done
        self._counts = np.zeros(1, np.int64)
        self._pieces = PieceTable()
        # The words of piece n are _piece_words[_piece_starts[n]:_piece_starts[n + 1]].
        self._n_pieces = 1
        self._piece_starts = np.array([0, 1], np.int64)
        self._piece_words = np.zeros(1, np.int32)

    def encode_tokens(self, tokens: list[Any]) -> Ids:
        try:
            return np.fromiter(map(self._index.__getitem__, tokens), np.int32, len(tokens))
        except TypeError:
            raise InputError("A token list must hold strings, not further lists.") from None

    def encode_texts(self, batches: Iterable[str]) -> Iterator[Ids]:
        data = (batch.encode(errors="replace") for batch in batches)
        for numbers, new in map_in_order(self._pieces.number, data, workers=1):
            self._add_pieces(new)
            yield expand(numbers, self._piece_starts, self._piece_words)

    def _add_pieces(self, pieces: list[str]) -> None:
        words = list(map(self._split, pieces))
        ids = self.encode_tokens(list(chain.from_iterable(words)))
        first, used = self._n_pieces + 1, self._piece_starts[self._n_pieces]
        self._piece_starts = with_room(self._piece_starts, first + len(words))
        self._piece_starts[first : first + len(words)] = used + np.cumsum(list(map(len, words)))
        self._piece_words = with_room(self._piece_words, used + len(ids))
        self._piece_words[used : used + len(ids)] = ids
        self._n_pieces += len(words)

    def _counted(self, batches: Iterable[Ids]) -> Iterator[Ids]:
        with stage("Reading", None, "words") as advance:
            for ids in batches:
                self._counts = with_room(self._counts, len(self._index))
                np.add.at(self._counts, ids, 1)
                advance(len(ids))
                yield ids

    def collect(self, batches: Iterable[Ids]) -> Encoded:
        ids = IdStream(self._counted(batches))
        words = list(self._index)[1:]
        for word in words:
            if not isinstance(word, str):
                raise InputError(f"A token list must hold strings, but one holds {word!r}.")
        counts = self._counts[1 : len(words) + 1]
        order = np.argsort(-counts, kind="stable")
        final_ids = np.full(len(words) + 1, LINE_END, np.int32)
        final_ids[order + 1] = np.arange(len(words))
        ranked = [str(words[i]) for i in order.tolist()]
        return Encoded(ranked, counts[order], ids.renumbered(final_ids))
