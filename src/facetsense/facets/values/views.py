"""Items as the scorers see them: by their place in the space, and by their own words."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from facetsense.facets.embedding.lsa import tf_idf
from facetsense.facets.values.scorer import Views
from facetsense.facets.word_counts import WordCounts
from facetsense.vectors import Matrix, unit_rows

_BLOCK_CELLS = 1 << 22


class Viewer:
    """The mean direction of an item's words keeps what the space has smoothed away."""

    def __init__(self, directions: Matrix, idf: Matrix, centre: Matrix) -> None:
        self._directions, self._idf, self._centre = unit_rows(directions), idf, centre

    @staticmethod
    def centre_of(directions: Matrix, idf: Matrix, counts: sparse.csr_array) -> Matrix:
        return np.asarray(tf_idf(counts, idf).mean(axis=0) @ unit_rows(directions), np.float32)

    def views(self, items: Matrix, counts: sparse.csr_array) -> Views:
        weights = tf_idf(counts, self._idf)
        by_words = unit_rows(weights @ self._directions - self._centre)
        by_words[np.diff(counts.indptr) == 0] = 0
        return Views(np.hstack([unit_rows(items), by_words]), weights)

    def blocks(self, items: Matrix, word_counts: WordCounts) -> Iterator[tuple[slice, Views]]:
        counts, step = word_counts.matrix(len(self._idf)), _BLOCK_CELLS // items.shape[1]
        for start in range(0, len(items), step):
            rows = slice(start, start + step)
            yield rows, self.views(items[rows], counts[rows])
