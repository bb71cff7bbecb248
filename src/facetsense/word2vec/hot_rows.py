"""Private copies of the commonest words' rows.

Threads that write to the same rows spend their time passing cache lines to and fro. So each
job trains its own copy of those rows, and merges what it learned when it ends.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from facetsense.jit import kernel, summing_kernel
from facetsense.text.corpus import Ids
from facetsense.word2vec.kernel import Matrix

_TOKENS_A_ROW = 32  # a longer job can afford to copy more rows


class HotRows:
    """One copy for each thread, in spare rows after the vocabulary's."""

    def __init__(self, vocabulary_size: int, workers: int, longest_job: int) -> None:
        self._most = min(vocabulary_size, longest_job // _TOKENS_A_ROW) if workers > 1 else 0
        self._free = [vocabulary_size + i * self._most for i in range(workers)]
        self.rows_needed = vocabulary_size + workers * self._most

    @contextmanager
    def private(self, matrices: list[Matrix], ids: list[Ids], job: int) -> Iterator[None]:
        """Point the `ids` at a fresh copy, and merge that copy back afterwards."""
        offset, count = self._free.pop(), min(self._most, job // _TOKENS_A_ROW)
        copy = slice(offset, offset + count)
        befores = [matrix[:count].copy() for matrix in matrices]
        for matrix, before in zip(matrices, befores, strict=True):
            matrix[copy] = before
        for some_ids in ids:
            _redirect(some_ids, count, offset)
        try:
            yield
            for matrix, before in zip(matrices, befores, strict=True):
                merge(matrix, before, matrix[copy])
        finally:
            self._free.append(offset)


@kernel
def _redirect(ids: Ids, hot: int, offset: int) -> None:
    for i in range(len(ids)):
        ids[i] += offset * (ids[i] < hot)


@summing_kernel
def merge(shared: Matrix, before: Matrix, after: Matrix) -> None:
    """Add the change from `before` to `after` to rows that others have changed meanwhile.

    Two changes are added where they are orthogonal and averaged where they are parallel
    (Adasum, Maleki et al. 2021). Plain sums overshoot once many threads learn the same thing.
    """
    half, tiny = np.float32(0.5), np.float32(1e-30)
    for row in range(len(before)):
        agreement, our_size, their_size = np.float32(0), tiny, tiny
        for i in range(before.shape[1]):
            ours, theirs = after[row, i] - before[row, i], shared[row, i] - before[row, i]
            agreement += ours * theirs
            our_size += ours * ours
            their_size += theirs * theirs
        if our_size == tiny:
            continue
        our_weight = np.float32(1) - half * agreement / our_size
        their_cut = half * agreement / their_size
        for i in range(before.shape[1]):
            ours, theirs = after[row, i] - before[row, i], shared[row, i] - before[row, i]
            shared[row, i] += our_weight * ours - their_cut * theirs
