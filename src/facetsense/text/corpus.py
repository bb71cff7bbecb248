"""The encoded corpus: text as int32 ids, which every epoch, phase and annotator reads."""

import os
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facetsense.errors import InputError

Corpus = str | os.PathLike[str] | Iterable[str | os.PathLike[str] | Sequence[str]]
Ids = NDArray[np.int32]

LINE_END = -1
SPAN = 1 << 19  # ids handled at a time by a pass over the corpus
_IN_MEMORY_BYTES = 1 << 27


class IdStream:
    """A sequence of ids that moves to a temporary file once it is large."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self._lock = threading.Lock()
        self._length = 0
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self._length

    def write(self, start: int, ids: Ids) -> None:
        with self._lock:
            try:
                self._file.seek(4 * start)
                self._file.write(ids.data)
            except OSError as error:
                raise InputError(
                    f"Cannot keep the encoded text in {tempfile.gettempdir()}: {error.strerror}. "
                    "Set TMPDIR to a folder with room for 8 bytes a word."
                ) from error
            self._length = max(self._length, start + len(ids))

    def append(self, ids: Ids) -> None:
        self.write(self._length, ids)

    def read(self, start: int, stop: int) -> Ids:
        """Positions before the first id and after the last read as line ends."""
        ids = np.full(stop - start, LINE_END, np.int32)
        with self._lock:
            self._file.seek(4 * max(start, 0))
            self._file.readinto(ids[max(-start, 0) :].data)
        return ids

    def renumber(self, new_ids: Ids) -> None:
        """Replace each id i with `new_ids[i]`. Line ends and larger ids stay as they are."""
        for start, stop in self.spans():
            ids = self.read(start, stop)
            in_range = ids.view(np.uint32) < len(new_ids)
            self.write(start, np.where(in_range, new_ids.take(ids, mode="clip"), ids))

    def spans(self, size: int = SPAN) -> list[tuple[int, int]]:
        return [(start, min(start + size, len(self))) for start in range(0, len(self), size)]

    def __iter__(self) -> Iterator[Ids]:
        return (self.read(start, stop) for start, stop in self.spans())


@dataclass(frozen=True)
class EncodedCorpus:
    """Every word of the text, commonest first, so a `min_count` keeps a prefix of the ids."""

    words: list[str]
    counts: NDArray[np.int64]
    ids: IdStream  # each line, the last too, is followed by LINE_END

    def vocabulary_size(self, min_count: int) -> int:
        return int(np.count_nonzero(self.counts >= min_count))
