"""The encoded corpus: text as int32 ids, which every epoch, phase and annotator reads."""

import copy
import mmap
import tempfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from facetsense.documents.source import Source
from facetsense.errors import InputError
from facetsense.shards import Shards

Ids = NDArray[np.int32]

LINE_END = -1
SPAN = 1 << 19  # ids handled at a time by a pass over the corpus
_IN_MEMORY_IDS = 1 << 25
_EDGE = np.full(32, LINE_END, np.int32)  # kept at both ends, for `around`


class IdStream:
    """A sequence of ids, which lies in a memory-mapped temporary file if it is large."""

    def __init__(self, parts: Iterable[Ids]) -> None:
        self._new_ids: Ids | None = None
        parts, held, length = chain(parts, [_EDGE]), [_EDGE], 0
        for part in parts:
            held.append(part)
            length += len(part)
            if length > _IN_MEMORY_IDS:
                self._ids = _spilled(held, parts)
                return
        self._ids = np.concatenate(held)

    def __len__(self) -> int:
        return len(self._ids) - 2 * len(_EDGE)

    def renumbered(self, new_ids: NDArray[Any]) -> Self:
        """A view in which each id i reads as `new_ids[i]`."""
        view, table = copy.copy(self), np.append(new_ids, LINE_END).astype(np.int32)
        view._new_ids = table if self._new_ids is None else table[self._new_ids]
        return view

    def _translated(self, ids: Ids) -> Ids:
        return ids if self._new_ids is None else self._new_ids.take(ids)

    def read(self, start: int, stop: int) -> Ids:
        """Positions before the first id and after the last read as line ends."""
        start, stop = start + len(_EDGE), stop + len(_EDGE)
        ids = np.full(stop - start, LINE_END, np.int32)
        stored, offset = self._ids[max(start, 0) : max(stop, 0)], max(-start, 0)
        ids[offset : offset + len(stored)] = stored
        return self._translated(ids)

    def around(self, positions: NDArray[np.int64], reach: int) -> Ids:
        """A row for each position in the stream, with `reach` ids on either side.

        A row may cross line ends. Beyond either end of the stream it reads as line ends.
        """
        starts, width = positions + len(_EDGE) - reach, 2 * reach + 1
        if reach <= len(_EDGE) and len(self) > 0:  # within the padding: copy whole rows, faster
            rows = np.lib.stride_tricks.sliding_window_view(self._ids, width)[starts]
        else:  # an index that is clipped falls on the padding
            rows = self._ids.take(starts[:, None] + np.arange(width), mode="clip")
        return self._translated(rows)

    def spans(self) -> list[tuple[int, int]]:
        return [(start, min(start + SPAN, len(self))) for start in range(0, len(self), SPAN)]

    def checksum(self) -> int:
        """The same for two streams that were read from the same text."""
        return zlib.crc32(self._ids.data)


def _spilled(held: list[Ids], rest: Iterable[Ids]) -> Ids:
    def attempt(action: Any, *arguments: Any) -> Any:
        try:
            return action(*arguments)
        except OSError as error:
            raise InputError(
                f"Cannot keep the encoded text in {tempfile.gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with room for 8 bytes a word."
            ) from error

    file = attempt(tempfile.TemporaryFile)
    try:
        while held:
            attempt(file.write, held.pop(0).data)
        for part in rest:
            attempt(file.write, part.data)
        attempt(file.flush)
        return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.int32)
    finally:
        attempt(file.close)


def commonest_first(
    words: Sequence[str], counts: NDArray[np.int64], min_count: int = 0
) -> NDArray[np.intp]:
    """The order of a vocabulary. From `min_count` up, words of equal count are in sorted order.

    In the order of first use they would spell out the text, and depend on how it is sharded.
    """
    kept = np.array(
        sorted(np.flatnonzero(counts >= min_count).tolist(), key=words.__getitem__), np.intp
    )
    order = np.concatenate([kept, np.flatnonzero(counts < min_count)])
    return order[np.argsort(-counts[order], kind="stable")]


def ranked_counts(
    totals: Mapping[str, int], min_count: int = 0
) -> tuple[list[str], NDArray[np.int64]]:
    words, counts = list(totals), np.fromiter(totals.values(), np.int64)
    order = commonest_first(words, counts, min_count)
    return [words[i] for i in order.tolist()], counts[order]


class BatchStart(NamedTuple):
    position: int  # among the ids of all the shards, one after another
    input: int
    passage: int


@dataclass(frozen=True)
class EncodedCorpus:
    """Every word of the text, commonest first, so a `min_count` keeps a prefix of the ids."""

    words: list[str]
    counts: NDArray[np.int64]
    shards: Shards[IdStream]  # each line, the last too, is followed by LINE_END
    source: Source = field(default_factory=Source)
    batch_starts: Sequence[BatchStart] = ()

    def vocabulary_size(self, min_count: int) -> int:
        return int(np.count_nonzero(self.counts >= min_count))

    def starting_with(self, words: Sequence[str]) -> "EncodedCorpus":
        """The same text, numbered so that these words come first, whatever their counts."""
        index = {word: i for i, word in enumerate(words)}
        new_ids = np.array([index.setdefault(word, len(index)) for word in self.words], np.int32)
        counts = np.zeros(len(index), np.int64)
        counts[new_ids] = self.counts
        shards = self.shards.derive(IdStream.renumbered, new_ids)
        return replace(self, words=list(index), counts=counts, shards=shards)
