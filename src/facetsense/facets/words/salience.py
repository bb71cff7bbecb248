"""How much each word really says about the items, measured on items that were held out.

The items are split in two. A word's direction is found in one half, and must then pick out
the items of the other half that use the word. In a space built from the texts, the word's
own part in placing an item is first taken away: otherwise any word would predict itself.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facetsense.facets.embedding.lsa import inverse_document_frequency, main_axes, tf_idf
from facetsense.vectors import Matrix

_DIMENSIONS = 100
_FALSE_DISCOVERY_RATE = 0.15
_PRIOR_ITEMS = 10

Scores = NDArray[np.float64]


class WordScores(NamedTuple):
    salience: Scores  # correlation between direction and use; 0 where chance explains it
    reliability: Scores  # correlation between the scores that the two halves give the items


def score_words(counts: sparse.csr_array, vectors: Matrix | None, seed: int | None) -> WordScores:
    """`vectors` are the items' own; without them a space is built from each half's `counts`."""
    random = np.random.default_rng(seed)
    n_items = counts.shape[0]
    mentions = (counts > 0).astype(np.float32)
    weights = tf_idf(counts, inverse_document_frequency(counts))
    items = None if vectors is None else _half_whitened(vectors)
    shuffled = mentions[random.permutation(n_items)]  # shows what chance alone would give
    folds = []
    for _ in range(int(np.clip(8000 // n_items, 1, 4))):  # few items call for several splits
        halves = np.array_split(random.permutation(n_items), 2)
        for train, test in (halves, halves[::-1]):
            if items is None:
                axes = main_axes(weights[train], min(_DIMENSIONS, len(train) // 5), seed)[1]
                placed = weights @ axes
            else:
                axes, placed = np.zeros((counts.shape[1], items.shape[1]), np.float32), items
            sums, shuffled_sums = [], []
            for half in (train, test):
                used = mentions[half]
                half_items = _without_length(placed[half], used.sum(axis=1))
                own = (weights[half].sum(axis=0) * (1 - used.mean(axis=0)))[:, None] * axes
                sums.append(used.T @ half_items - own)
                shuffled_sums.append(shuffled[half].T @ half_items)
            scatter = half_items.T @ half_items
            real = _correlations(sums, scatter, mentions[test])
            folds.append([*real, _correlations(shuffled_sums, scatter, shuffled[test])[0]])
    salience, reliability, chance = np.mean(folds, axis=0)
    users = mentions.sum(axis=0)
    shrinkage = users / (users + _PRIOR_ITEMS)  # a rare word's correlation is noisier
    passed = salience * shrinkage >= _threshold(salience * shrinkage, chance * shrinkage)
    return WordScores(salience * passed, reliability)


def _half_whitened(vectors: Matrix) -> Matrix:
    """The principal components, partly whitened so that the strongest do not dominate."""
    variances, axes = np.linalg.eigh(vectors.T @ vectors)
    variances = np.maximum(variances[-_DIMENSIONS:], 1e-6 * variances[-1])
    return np.asarray(vectors @ (axes[:, -_DIMENSIONS:] / variances**0.25))


def _without_length(items: Matrix, lengths: Matrix) -> Matrix:
    """Centre the items, and take out what a text's length tells: long texts use every word."""
    trend = np.column_stack([np.ones_like(lengths), lengths])
    return np.asarray(items - trend @ np.linalg.lstsq(trend, items)[0])


def _correlations(
    sums: list[Matrix], scatter: Matrix, used: sparse.csr_array
) -> tuple[Scores, Scores]:
    found, held_out = sums
    variances = used.sum(axis=0) * (1 - used.mean(axis=0))
    projected = found @ scatter
    found_size = (projected * found).sum(axis=1)
    held_out_size = (held_out @ scatter * held_out).sum(axis=1)
    salience = (found * held_out).sum(axis=1) / np.sqrt(
        found_size * np.maximum(variances, 1) + 1e-12
    )
    reliability = (projected * held_out).sum(axis=1) / np.sqrt(found_size * held_out_size + 1e-12)
    return salience, reliability


def _threshold(real: Scores, chance: Scores) -> float:
    """The lowest salience above which few words would be expected by chance."""
    ranked = np.sort(real)[::-1]
    above = len(chance) - np.searchsorted(np.sort(chance), ranked)
    expected = above + 1
    passed = ranked[
        (expected <= _FALSE_DISCOVERY_RATE * np.arange(1, len(real) + 1)) & (ranked > 0)
    ]
    return float(passed[-1]) if len(passed) else np.inf
