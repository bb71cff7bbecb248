"""The subspace step: the few dimensions in which a group of words has its directions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facetsense.facets.words.directions import STRENGTH, fit_directions
from facetsense.vectors import Matrix, unit_rows

_KEPT = 0.95


def main_subspace(items: Matrix, mentions: sparse.csr_array, rank: int) -> Matrix:
    """The default: the fewest orthonormal rows that hold nearly all of the words' directions."""
    directions = unit_rows(fit_directions(items, mentions).weights)
    _, strengths, axes = np.linalg.svd(directions, full_matrices=False)
    needed = np.searchsorted(np.cumsum(strengths**2), _KEPT * np.sum(strengths**2)) + 1
    return np.asarray(axes[: min(max(needed, 2), rank)], np.float32)


def low_rank_subspace(items: Matrix, mentions: sparse.csr_array, rank: int) -> Matrix:
    """The paper's: orthonormal rows that span the directions which minimise its equation 2."""
    weights, biases = fit_directions(items, mentions)
    if min(weights.shape) > rank:
        weights = _refit_with_rank(items, mentions.toarray() > 0, weights, biases, rank)
    _, strengths, axes = np.linalg.svd(weights, full_matrices=False)
    return np.asarray(axes[:rank][strengths[:rank] > 1e-4 * strengths[0]], np.float32)


def _refit_with_rank(
    items: Matrix, labels: NDArray[np.bool_], weights: Matrix, biases: Matrix, rank: int
) -> Matrix:
    """The loss of `fit_directions`, with the weights written as `mixes @ axes` (equation 3)."""
    from scipy.optimize import minimize

    n_words, n_items = labels.shape
    sizes = labels.sum(axis=1, keepdims=True)
    balance = (0.5 / np.where(labels, sizes, n_items - sizes)).astype(np.float32)
    signs = np.where(labels, -1, 1).astype(np.float32)
    penalty = 1 / (STRENGTH * n_items)

    def unpack(point: NDArray[Any]) -> tuple[Matrix, Matrix, Matrix]:
        mixes, axes, offsets = np.split(point.astype(np.float32), [n_words * rank, -n_words])
        return mixes.reshape(n_words, rank), axes.reshape(rank, -1), offsets

    def loss_and_gradient(point: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        mixes, axes, offsets = unpack(point)
        product = mixes @ axes
        margins = signs * (product @ items.T + offsets[:, None])
        losses = np.maximum(margins, 0) + np.log1p(np.exp(-np.abs(margins)))
        residuals = balance * signs * np.exp(margins - losses)
        loss = (balance * losses).sum(dtype=np.float64) + penalty / 2 * np.square(product).sum()
        slope = residuals @ items + penalty * product
        parts = slope @ axes.T, mixes.T @ slope, residuals.sum(axis=1)
        return float(loss), np.concatenate([p.ravel() for p in parts], dtype=np.float64)

    left, strengths, right = np.linalg.svd(weights, full_matrices=False)
    root = np.sqrt(strengths[:rank])
    factors = left[:, :rank] * root, root[:, None] * right[:rank], biases
    start = np.concatenate([factor.ravel() for factor in factors], dtype=np.float64)
    options = {"maxiter": 100, "ftol": 1e-6}
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options)
    mixes, axes, _ = unpack(best.x)
    return mixes @ axes


def complement(basis: Matrix) -> Matrix:
    """An orthonormal basis for what remains once `basis` is projected away."""
    return np.asarray(np.linalg.svd(basis)[2][len(basis) :], np.float32)
