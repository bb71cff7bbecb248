"""The paper's grouping steps: cluster the words, and rank the clusters (section 3.2)."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.facets.discovery.data import DiscoveryData, Group
from facetsense.facets.settings import FacetSettings
from facetsense.facets.words.directions import Directions, fit_and_test
from facetsense.vectors import Matrix, unit_rows

Labels = NDArray[np.intp]  # of each word's cluster; negative for a word in none

# Equation 1 favours the largest cluster, so the authors let only these sizes compete.
_FEWEST_WORDS, _MOST_WORDS = 11, 20


class Features(NamedTuple):
    """The words that are still to be grouped, in the space that remains."""

    word_vectors: Matrix
    directions: Directions
    positives: NDArray[np.bool_]


Clustering = Callable[[Features, FacetSettings], Labels]


def clusters(
    cluster: Clustering, data: DiscoveryData, settings: FacetSettings, items: Matrix, words: Group
) -> Iterator[Group]:
    """The clusters of these words, best first, each with its words in the order of their kappas."""
    if len(words) > 1:
        directions, kappas = fit_and_test(items, data.mentions[words], settings.random_state)
        positives = directions.positives(items)
        labels = cluster(Features(data.word_vectors[words], directions, positives), settings)
        for group in ranked_groups(labels, positives):
            yield words[group[np.argsort(-kappas[group], kind="stable")]]


def by_overlap(features: Features, settings: FacetSettings) -> Labels:
    distances = dissimilarity(features.word_vectors, features.positives, settings.overlap)
    return average_linkage(distances, settings.n_clusters)


def by_cosine(features: Features, settings: FacetSettings) -> Labels:
    return average_linkage(cosine_distances(features.word_vectors), settings.n_clusters)


def by_density(features: Features, settings: FacetSettings) -> Labels:
    """HDBSCAN, on plain cosines: with the overlap it finds no clusters."""
    from sklearn.cluster import HDBSCAN

    distances = cosine_distances(features.word_vectors)
    if len(distances) < 5:
        return np.full(len(distances), -1)
    model = HDBSCAN(5, 2, metric="precomputed", cluster_selection_method="leaf", copy=True)
    return np.asarray(model.fit_predict(distances))


def by_sparse_subspaces(features: Features, settings: FacetSettings) -> Labels:
    """SSC-OMP (You et al. 2016): link each direction to the few others that can express it."""
    from sklearn.cluster import spectral_clustering
    from sklearn.linear_model import orthogonal_mp_gram

    unit = unit_rows(features.directions.weights.astype(np.float64))
    cosines, n_words = unit @ unit.T, len(unit)
    terms = max(min(settings.facet_dim, unit.shape[1] - 1, n_words - 1), 1)
    links = np.zeros_like(cosines)
    for word in range(n_words):
        others = np.delete(np.arange(n_words), word)
        gram, target = cosines[np.ix_(others, others)], cosines[others, word]
        links[word, others] = np.abs(orthogonal_mp_gram(gram, target, n_nonzero_coefs=terms))
    n_clusters = min(settings.n_facets, n_words - 1)
    affinity = links + links.T + 1e-6  # keeps the graph in one piece
    return np.asarray(
        spectral_clustering(affinity, n_clusters=n_clusters, random_state=settings.random_state)
    )


def overlap(positives: NDArray[np.bool_]) -> Matrix:
    """For two words, the items that have both, as a share of the larger word's items."""
    shared = np.zeros((len(positives), len(positives)), np.float32)
    for start in range(0, positives.shape[1], 1 << 14):
        block = positives[:, start : start + (1 << 14)].astype(np.float32)
        shared += block @ block.T
    sizes = np.maximum(shared.diagonal(), 1)
    return np.asarray(shared / np.maximum.outer(sizes, sizes))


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
    # Very few words would otherwise end up one to a cluster.
    return np.asarray(fcluster(tree, min(n_clusters, max(len(distances) // 3, 1)), "maxclust"))


def coverage(positives: NDArray[np.bool_]) -> int:
    """Equation 1: how many items have at least one of the words."""
    return int(positives.any(axis=0).sum())


def ranked_groups(labels: Labels, positives: NDArray[np.bool_]) -> list[Group]:
    """Clusters of the right size by coverage, and then the others by how near they come."""
    groups = (np.flatnonzero(labels == n) for n in np.unique(labels[labels >= 0]))

    def rank(group: Group) -> tuple[float, int]:
        misfit = max(_FEWEST_WORDS / len(group), len(group) / _MOST_WORDS, 1)
        return misfit, -coverage(positives[group])

    return sorted((group for group in groups if len(group) > 1), key=rank)
