"""Turning files, texts and token lists into an encoded corpus, in one pass."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, count, groupby
from pathlib import Path
from typing import Any

import numpy as np

from facetsense.errors import InputError
from facetsense.formats.files import files_in
from facetsense.formats.text_files import read_chunks
from facetsense.progress import stage
from facetsense.text.corpus import LINE_END, Corpus, EncodedCorpus, Ids, IdStream
from facetsense.text.pieces import PieceTable, expand, with_room
from facetsense.text.tokens import tokenize
from facetsense.threads import map_in_order

Splitter = Callable[[str], list[str]]

_BATCH = 1 << 20  # characters or tokens encoded at a time
_END_OF_LIST = object()


def encode(
    corpus: Corpus, split: Splitter = tokenize, encoding: str | None = None
) -> EncodedCorpus:
    """Read the corpus once. A line of a file, a string and a token list each make one line."""
    if isinstance(corpus, str | os.PathLike):
        corpus = [Path(corpus)]
    if not isinstance(corpus, Iterable) or isinstance(corpus, Mapping | bytes):
        raise InputError(_not_a_corpus(corpus))
    encoder = _Encoder(split)
    with stage("Reading", None, "words") as advance:
        for kind, items in groupby(corpus, _kind):
            if kind == "tokens":
                batches = map(encoder.encode_tokens, _token_batches(items))
            else:
                chunks = _file_chunks(items, encoding) if kind == "file" else _text_chunks(items)
                batches = encoder.encode_chunks(chunks)
            for ids in batches:
                encoder.add(ids)
                advance(len(ids))
    return encoder.finish()


class _Encoder:
    """Numbers words as they first appear, and by frequency once all are counted."""

    def __init__(self, split: Splitter) -> None:
        self._split = split
        self._index: defaultdict[Any, int] = defaultdict(count().__next__)
        self._index[_END_OF_LIST]  # id 0, until `finish`
        self._counts = np.zeros(1, np.int64)
        self._ids = IdStream()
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

    def encode_chunks(self, chunks: Iterable[str]) -> Iterator[Ids]:
        for numbers, new in map_in_order(self._pieces.number, _whole_pieces(chunks), workers=1):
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

    def add(self, ids: Ids) -> None:
        self._counts = with_room(self._counts, len(self._index))
        np.add.at(self._counts, ids, 1)
        self._ids.append(ids)

    def finish(self) -> EncodedCorpus:
        words = list(self._index)[1:]
        for word in words:
            if not isinstance(word, str):
                raise InputError(f"A token list must hold strings, but one holds {word!r}.")
        counts = self._counts[1 : len(words) + 1]
        order = np.argsort(-counts, kind="stable")
        final_id = np.full(len(words) + 1, LINE_END, np.int32)
        final_id[order + 1] = np.arange(len(words))
        self._ids.renumber(final_id)
        return EncodedCorpus([str(words[i]) for i in order.tolist()], counts[order], self._ids)


def _kind(item: object) -> str:
    if isinstance(item, os.PathLike):
        return "file"
    if isinstance(item, str):
        return "text"
    if isinstance(item, Iterable) and not isinstance(item, Mapping | bytes):
        return "tokens"
    raise InputError(_not_a_corpus(item))


def _not_a_corpus(found: object) -> str:
    return f"A corpus holds paths, strings or lists of tokens, not {type(found).__name__}."


def _file_chunks(paths: Iterable[Any], encoding: str | None) -> Iterator[str]:
    for file in chain.from_iterable(map(files_in, paths)):
        last = "\n"
        for chunk in read_chunks(file, encoding):
            last = chunk[-1:] or last
            yield chunk
        if last != "\n":
            yield "\n"


def _text_chunks(texts: Iterable[Any]) -> Iterator[str]:
    for text in texts:
        for start in range(0, len(text), _BATCH):
            yield text[start : start + _BATCH].replace("\n", " ")
        yield "\n"


def _whole_pieces(chunks: Iterable[str]) -> Iterator[bytes]:
    """Regroup text that ends in a line feed into UTF-8 batches that cut no word in two."""
    held: list[str] = []
    size = 0
    for chunk in chunks:
        held.append(chunk)
        size += len(chunk)
        if size >= _BATCH and (cut := max(map(chunk.rfind, " \t\n")) + 1):
            held[-1] = chunk[:cut]
            yield "".join(held).encode(errors="replace")
            held, size = [chunk[cut:]], len(chunk) - cut
    yield "".join(held).encode(errors="replace")


def _token_batches(lists: Iterable[Any]) -> Iterator[list[Any]]:
    batch: list[Any] = []
    for tokens in lists:
        batch.extend(tokens)
        batch.append(_END_OF_LIST)
        if len(batch) >= _BATCH:
            yield batch
            batch = []
    yield batch
