"""The default space of items: latent semantic analysis, smoothed over near neighbours.

A description leaves much unsaid. Moving each item part of the way towards its neighbours
fills that in, and makes every word direction less noisy.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from facetsense.formats.model_file import State
from facetsense.threads import count_workers, map_in_order
from facetsense.vectors import Matrix, unit_rows

_ANCHORS = 20_000  # the items among which neighbours are sought
_NEIGHBOURS, _SMOOTHING = 60, 0.5
_BLOCK_ROWS = 256


def inverse_document_frequency(counts: sparse.csr_array) -> Matrix:
    items = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.asarray(np.log((counts.shape[0] + 1) / np.maximum(items, 1)) ** 1.25, np.float32)


def tf_idf(counts: sparse.csr_array, idf: Matrix) -> sparse.csr_array:
    weights = counts.astype(np.float32)
    weights.data = (1 + np.log(weights.data)) * idf[weights.indices]
    return unit_sparse_rows(weights)


def unit_sparse_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """Scale each row to length 1, in place."""
    lengths = np.sqrt(matrix.multiply(matrix).sum(axis=1))
    matrix.data /= np.repeat(np.maximum(lengths, 1e-30), np.diff(matrix.indptr))
    return matrix


def main_axes(matrix: sparse.csr_array, size: int, seed: int | None) -> tuple[Matrix, Matrix]:
    """The leading singular values, and the right singular vectors in columns."""
    from sklearn.utils.extmath import randomized_svd

    size = min(size, *matrix.shape)
    _, strengths, axes = randomized_svd(matrix, size, n_iter=4, random_state=seed)
    return strengths, np.ascontiguousarray(axes.T)


@dataclass(frozen=True)
class SmoothedLsa:
    idf: Matrix
    axes: Matrix  # a row for each word
    centre: Matrix
    anchors: Matrix

    @classmethod
    def fit(cls, counts: sparse.csr_array, size: int, seed: int | None) -> Self:
        idf = inverse_document_frequency(counts)
        weights = tf_idf(counts, idf)
        _, axes = main_axes(weights, size, seed)
        items = weights @ axes
        centre = items.mean(axis=0)
        rows = np.sort(np.random.default_rng(seed).permutation(len(items))[:_ANCHORS])
        return cls(idf, axes, centre, unit_rows(items[rows] - centre))

    def embed(self, counts: sparse.csr_array) -> Matrix:
        items = unit_rows(tf_idf(counts, self.idf) @ self.axes - self.centre)
        blocks = np.array_split(items, len(items) // _BLOCK_ROWS + 1)
        return np.concatenate(list(map_in_order(self._smoothed, blocks, count_workers())))

    def _smoothed(self, items: Matrix) -> Matrix:
        n = min(_NEIGHBOURS, len(self.anchors) // 30 + 2)
        cosines = items @ self.anchors.T
        edge = np.partition(cosines, -n, axis=1)[:, -n, None]
        rows, near = np.divmod(np.flatnonzero(cosines > edge), len(self.anchors))
        # Weights fade to nothing at the edge, so that a near tie there cannot move an item,
        # and level off, so that an anchor is not drawn mostly to itself.
        values = np.tanh((cosines[rows, near] - edge[rows, 0]) / 0.1)
        weights = sparse.csr_array((values, (rows, near)), shape=cosines.shape)
        total = weights.sum(axis=1)[:, None]
        neighbours = (weights @ self.anchors + 1e-3 * items) / (total + 1e-3)
        return np.asarray((1 - _SMOOTHING) * items + _SMOOTHING * neighbours)

    def state(self) -> State:
        return {
            "rarity": self.idf,
            "axes": self.axes,
            "centre": self.centre,
            "anchors": self.anchors,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(state["rarity"], state["axes"], state["centre"], state["anchors"])
