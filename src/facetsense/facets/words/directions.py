"""Word directions: for each word, a logistic regression that predicts who mentions it.

All words are fitted at once, so a step costs two matrix products.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facetsense.facets.embedding.reduction import reduce_width
from facetsense.vectors import Matrix

# scikit-learn's C, for items whose mean squared length is 1. It is about what the paper's
# C = 1 amounts to on the small coordinates of MDS.
STRENGTH = 0.1
_HELD_OUT = 0.25
_MOST_STEPS, _TOLERANCE = 60, 2e-3
_BLOCK_CELLS = 1 << 22


class Directions(NamedTuple):
    weights: Matrix  # a row for each word
    biases: Matrix

    def positives(self, items: Matrix) -> NDArray[np.bool_]:
        """For each word, the items that are classified as having it."""
        return np.asarray(self.weights @ items.T > -self.biases[:, None])


def fit_directions(
    items: Matrix, mentions: sparse.csr_array, strength: float = STRENGTH
) -> Directions:
    """Class-balanced L2 logistic regression for each row of `mentions` (words by items)."""
    reduced = reduce_width(items)
    items = reduced.items
    n_items, size = items.shape
    # Preconditioning: in these coordinates the Hessian is nearly the identity.
    variances, axes = np.linalg.eigh((items.T @ items).astype(np.float64) / n_items)
    penalty = 1 / (strength * n_items)
    curvatures = np.maximum(variances, 0) / 4 + penalty
    whiten = (axes / np.sqrt(curvatures)).astype(np.float32)
    design = np.column_stack([items @ whiten, np.full(n_items, 2, np.float32)])
    penalties = np.append(penalty / curvatures, 0).astype(np.float32)
    step = max(_BLOCK_CELLS // n_items, 64)
    solutions = [
        _descend(design, mentions[start : start + step], penalties)
        for start in range(0, mentions.shape[0], step)
    ]
    solution = np.concatenate([np.empty((0, size + 1), np.float32), *solutions])
    return Directions(reduced.lift(solution[:, :-1] @ whiten.T), 2 * solution[:, -1])


def _descend(design: Matrix, mentions: sparse.csr_array, penalties: Matrix) -> Matrix:
    """Gradient descent with a Barzilai-Borwein step size for each word."""
    solution = np.zeros((mentions.shape[0], design.shape[1]), np.float32)
    words, gradient_at = np.arange(len(solution)), _gradient(design, mentions, penalties)
    gradient, rates = gradient_at(solution), np.ones((len(words), 1), np.float32)
    enough = _TOLERANCE * np.linalg.norm(gradient, axis=1) + 1e-6
    for _ in range(_MOST_STEPS):
        move = -rates * gradient
        solution[words] += move
        earlier, gradient = gradient, gradient_at(solution[words])
        change = gradient - earlier
        along = (move * change).sum(axis=1, keepdims=True)
        rates = np.clip(along / ((change * change).sum(axis=1, keepdims=True) + 1e-30), 0.01, 100)
        going = np.linalg.norm(gradient, axis=1) >= enough[words]
        if not going.any():
            break
        if going.mean() < 0.8:  # leave out the words that have converged
            words, gradient, rates = words[going], gradient[going], rates[going]
            gradient_at = _gradient(design, mentions[words], penalties)
    return solution


def _gradient(
    design: Matrix, mentions: sparse.csr_array, penalties: Matrix
) -> Callable[[Matrix], Matrix]:
    n_words, n_items = mentions.shape
    sizes = np.diff(mentions.indptr)
    positives = np.repeat(np.arange(n_words) * n_items, sizes) + mentions.indices
    negative_weights = (0.25 / np.maximum(n_items - sizes, 1)).astype(np.float32)[:, None]
    ratios = np.repeat(np.maximum(n_items - sizes, 1) / np.maximum(sizes, 1), sizes)
    totals, scores = design.sum(axis=0), np.empty((n_words, n_items), np.float32)

    def gradient_at(point: Matrix) -> Matrix:
        # 1 + tanh(z / 2) is twice the sigmoid, which is a negative's residual. The few
        # positives are then put right, so the dense part needs no labels.
        np.tanh(np.matmul(point / 2, design.T, out=scores), out=scores)
        scores.ravel()[positives] = ratios * (scores.ravel()[positives] - 1) - 1
        return np.asarray(negative_weights * (scores @ design + totals) + penalties * point)

    return gradient_at


def kappa(predicted: NDArray[np.bool_], mentions: sparse.csr_array) -> NDArray[np.float64]:
    """Cohen's kappa between each row of `predicted` and of `mentions`."""
    n_items = mentions.shape[1]
    true, said = np.diff(mentions.indptr), predicted.sum(axis=1)
    rows = np.repeat(np.arange(len(true)), true)
    both = np.bincount(rows, predicted[rows, mentions.indices], len(true))
    by_chance = true * said / n_items
    return np.asarray(2 * (both - by_chance) / np.maximum(true + said - 2 * by_chance, 1e-9))


def fit_and_test(
    items: Matrix, mentions: sparse.csr_array, seed: int | None
) -> tuple[Directions, NDArray[np.float64]]:
    """Fit on three quarters of the items, and measure each word's kappa on the rest."""
    order = np.random.default_rng(seed).permutation(len(items))
    test, train = map(np.sort, np.split(order, [int(_HELD_OUT * len(items))]))
    directions = fit_directions(items[train], mentions[:, train])
    return directions, kappa(directions.positives(items[test]), mentions[:, test])


def explained_variance(items: Matrix, mentions: sparse.csr_array) -> NDArray[np.float64]:
    """R-squared of each word's mentions on the centred items: a cheap stand-in for kappa."""
    sums = mentions @ items
    explained = (sums @ np.linalg.pinv(items.T @ items, rtol=1e-6, hermitian=True) * sums).sum(1)
    sizes = np.diff(mentions.indptr)
    return np.asarray(explained / np.maximum(sizes * (1 - sizes / len(items)), 1e-9))


def best_words(
    items: Matrix, mentions: sparse.csr_array, n: int, seed: int | None
) -> NDArray[np.intp]:
    """The `n` rows of `mentions` with the highest held-out kappa, best first."""
    items = reduce_width(items).items
    screened = np.argsort(-explained_variance(items, mentions), kind="stable")[: 2 * n]
    _, kappas = fit_and_test(items, mentions[screened], seed)
    return screened[np.argsort(-kappas, kind="stable")[:n]]


def ranking_directions(items: Matrix, sums: Matrix) -> Matrix:
    """A direction for every word, along which the centred items have a variance of 1.

    It is the first Newton step of `fit_directions`, which needs only the `sums` of the items
    that use each word.
    """
    covariance = (items.T @ items).astype(np.float64) / len(items)
    curvature = covariance / 4 + np.eye(len(covariance)) / (STRENGTH * len(items))
    directions = sums @ np.linalg.inv(curvature).astype(np.float32)
    spreads = np.sqrt((directions @ covariance.astype(np.float32) * directions).sum(axis=1))
    return np.asarray(directions / np.maximum(spreads, 1e-12)[:, None])
