"""The paper's space of items: PPMI weights, angular distances, and landmark MDS.

Classical MDS needs every pair of items. Landmark MDS (de Silva and Tenenbaum 2004) scales a
sample and places every item, a new one too, by its distances to that sample. It equals
classical MDS when every item is a landmark.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from facetsense.facets.embedding.lsa import unit_sparse_rows
from facetsense.formats.model_file import State
from facetsense.threads import count_workers, map_in_order
from facetsense.vectors import Matrix

LANDMARKS = 3000
_BLOCK_ROWS = 1024


def ppmi(counts: sparse.csr_array, word_shares: Matrix) -> sparse.csr_array:
    """Positive pointwise mutual information of item and word, in rows of length 1."""
    weights = counts.astype(np.float32)
    totals = np.repeat(weights.sum(axis=1), np.diff(weights.indptr))
    weights.data = np.maximum(np.log(weights.data / (totals * word_shares[weights.indices])), 0)
    weights.eliminate_zeros()
    return unit_sparse_rows(weights)


@dataclass(frozen=True)
class LandmarkMds:
    word_shares: Matrix
    landmarks: sparse.csr_array  # one column for each
    mean_squares: Matrix  # of the distances to each landmark
    projection: Matrix  # takes centred squared distances to coordinates

    @classmethod
    def fit(
        cls, counts: sparse.csr_array, size: int, seed: int | None, n_landmarks: int = LANDMARKS
    ) -> Self:
        from scipy.linalg import eigh

        word_shares = (np.maximum(counts.sum(axis=0), 1) / counts.sum()).astype(np.float32)
        rows = np.sort(np.random.default_rng(seed).permutation(counts.shape[0])[:n_landmarks])
        weights = ppmi(counts[rows], word_shares)
        landmarks = weights.T.tocsr()
        squares = _squared_distances(weights, landmarks)
        means = squares.mean(axis=0, dtype=np.float64).astype(np.float32)
        inner = -0.5 * (squares - means - means[:, None] + means.mean())
        values, axes = eigh(inner, subset_by_index=[max(len(rows) - size, 0), len(rows) - 1])
        kept = np.flatnonzero(values > 1e-5 * max(values[-1], 1))[::-1]
        return cls(word_shares, landmarks, means, -0.5 * axes[:, kept] / np.sqrt(values[kept]))

    def embed(self, counts: sparse.csr_array) -> Matrix:
        def embed_block(start: int) -> Matrix:
            weights = ppmi(counts[start : start + _BLOCK_ROWS], self.word_shares)
            squares = _squared_distances(weights, self.landmarks)
            return (squares - self.mean_squares) @ self.projection

        starts = range(0, max(counts.shape[0], 1), _BLOCK_ROWS)
        return np.concatenate(list(map_in_order(embed_block, starts, count_workers())))

    def state(self) -> State:
        return {
            "word_shares": self.word_shares,
            "data": self.landmarks.data,
            "indices": self.landmarks.indices,
            "indptr": self.landmarks.indptr,
            "mean_squares": self.mean_squares,
            "placement": self.projection,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        shares, means = state["word_shares"], state["mean_squares"]
        parts = state["data"], state["indices"], state["indptr"]
        landmarks = sparse.csr_array(parts, shape=(len(shares), len(means)))
        return cls(shares, landmarks, means, state["placement"])


def _squared_distances(weights: sparse.csr_array, landmarks: sparse.csr_array) -> Matrix:
    cosines = np.minimum((weights @ landmarks).toarray(), 1)
    return np.asarray(np.square(np.arccos(cosines) * np.float32(2 / np.pi)))
