"""Private copies of the commonest words' rows.

Threads that write to the same rows contend for their cache lines. So each job trains its own
copy of those *hot* rows, and merges what it learned when it ends. The other rows are shared.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from facetsense.jit import kernel, summing_kernel
from facetsense.text.corpus import Ids
from facetsense.word2vec.kernel import Indices, Matrix

_TOKENS_PER_ROW = 32  # a longer job can afford to copy more rows


class RowMap(NamedTuple):
    """Where one job finds each id in one matrix: the first `n_hot` in its private copy."""

    n_hot: int
    copy_start: int

    def rows(self, ids: Ids) -> Indices:
        return _rows(ids, self.n_hot, self.copy_start) if self.n_hot else ids


class HotRows:
    """For matrices of `row_counts` rows: a copy for each thread, in spare rows after their own."""

    def __init__(self, row_counts: Sequence[int], workers: int, longest_job: int) -> None:
        self._row_counts = row_counts
        self._max_hot = min(*row_counts, longest_job // _TOKENS_PER_ROW) if workers > 1 else 0
        self._free_slots = list(range(workers))
        self.rows_needed = [n_rows + workers * self._max_hot for n_rows in row_counts]

    @contextmanager
    def private(self, matrices: Sequence[Matrix], job_tokens: int) -> Iterator[list[RowMap]]:
        """Copy each matrix's hot rows for one job, and merge the copies back afterwards."""
        slot, n_hot = self._free_slots.pop(), min(self._max_hot, job_tokens // _TOKENS_PER_ROW)
        try:
            starts = [n_rows + slot * self._max_hot for n_rows in self._row_counts]
            befores = [matrix[:n_hot].copy() for matrix in matrices]
            for matrix, before, start in zip(matrices, befores, starts, strict=True):
                matrix[start : start + n_hot] = before
            yield [RowMap(n_hot, start) for start in starts]
            for matrix, before, start in zip(matrices, befores, starts, strict=True):
                merge(matrix, before, matrix[start : start + n_hot])
        finally:
            self._free_slots.append(slot)


@kernel
def _rows(ids: Ids, n_hot: int, copy_start: int) -> Indices:
    rows = np.empty_like(ids)
    for i in range(len(ids)):
        rows[i] = ids[i] + copy_start if ids[i] < n_hot else ids[i]
    return rows


@summing_kernel
def merge(shared: Matrix, before: Matrix, after: Matrix) -> None:
    """Add the change from `before` to `after` to rows that others have changed meanwhile.

    Two changes are added where they are orthogonal and averaged where they are parallel
    (Adasum, Maleki et al. 2021). Plain sums overshoot once many threads learn the same thing.
    """
    half, tiny = np.float32(0.5), np.float32(1e-30)
    for row in range(len(before)):
        dot, our_square, their_square = np.float32(0), tiny, tiny
        for i in range(before.shape[1]):
            ours, theirs = after[row, i] - before[row, i], shared[row, i] - before[row, i]
            dot += ours * theirs
            our_square += ours * ours
            their_square += theirs * theirs
        if our_square == tiny:  # unchanged by us: a write could undo another thread's
            continue
        our_weight = np.float32(1) - half * dot / our_square
        their_discount = half * dot / their_square
        for i in range(before.shape[1]):
            ours, theirs = after[row, i] - before[row, i], shared[row, i] - before[row, i]
            shared[row, i] += our_weight * ours - their_discount * theirs
