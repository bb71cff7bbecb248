"""The paper's grouping step: cluster the words, and rank the clusters (section 3.2)."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from facetsense.vectors import Matrix, unit_rows

Group = NDArray[np.intp]
Labels = NDArray[np.intp]  # of each word's cluster; negative for a word in none

# Equation 1 favours the largest cluster, so the authors let only these sizes compete.
_FEWEST_WORDS, _MOST_WORDS = 11, 20


def overlap(positives: NDArray[np.bool_]) -> Matrix:
    """For two words, the items that have both, as a share of the larger word's items."""
    shared = np.zeros((len(positives), len(positives)), np.float32)
    for start in range(0, positives.shape[1], 1 << 14):
        block = positives[:, start : start + (1 << 14)].astype(np.float32)
        shared += block @ block.T
    sizes = np.maximum(shared.diagonal(), 1)
    return shared / np.maximum.outer(sizes, sizes)


def cosine_distances(vectors: Matrix) -> NDArray[np.float64]:
    unit = unit_rows(vectors.astype(np.float64))
    distances = np.maximum(1 - unit @ unit.T, 0)
    np.fill_diagonal(distances, 0)
    return np.asarray(distances)


def dissimilarity(
    word_vectors: Matrix, positives: NDArray[np.bool_], threshold: float
) -> NDArray[np.float64]:
    """Cosine distance, but 1 between words that pick out much the same items."""
    distances = np.where(overlap(positives) > threshold, 1, cosine_distances(word_vectors))
    np.fill_diagonal(distances, 0)
    return distances


def average_linkage(distances: NDArray[np.float64], n_clusters: int) -> Labels:
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    tree = linkage(squareform(distances, checks=False), "average")
    return np.asarray(fcluster(tree, n_clusters, "maxclust"))


def coverage(positives: NDArray[np.bool_]) -> int:
    """Equation 1: how many items have at least one of the words."""
    return int(positives.any(axis=0).sum())


def ranked_groups(labels: Labels, positives: NDArray[np.bool_]) -> list[Group]:
    """Clusters of the right size by coverage, and then the others by how near they come."""
    groups: Iterable[Group] = (np.flatnonzero(labels == n) for n in np.unique(labels[labels >= 0]))

    def rank(group: Group) -> tuple[float, int]:
        misfit = max(_FEWEST_WORDS / len(group), len(group) / _MOST_WORDS, 1)
        return misfit, -coverage(positives[group])

    return sorted((group for group in groups if len(group) > 1), key=rank)
