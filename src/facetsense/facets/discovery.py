"""The loop of Alshaikh et al. (2019): group the words, fit a subspace, remove it, and again."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from facetsense.facets.directions import best_words, fit_and_test
from facetsense.facets.facet import Facet
from facetsense.facets.grouping import average_linkage, dissimilarity, ranked_groups
from facetsense.facets.subspace import complement, low_rank_subspace
from facetsense.progress import stage
from facetsense.vectors import Matrix

_FEATURES, _RELATED = 500, 30


class Catalogue(NamedTuple):
    items: Matrix  # centred, with a mean squared length of 1
    words: list[str]
    mentions: sparse.csr_array  # words by items
    word_vectors: Matrix


def discover(
    catalogue: Catalogue,
    n_facets: int,
    facet_dim: int,
    overlap: float,
    n_clusters: int,
    seed: int | None,
) -> list[Facet]:
    items, words, mentions, word_vectors = catalogue
    facets: list[Facet] = []
    with stage("Finding facets", n_facets, "facets") as advance:
        features = best_words(items, mentions, _FEATURES, seed)
        remainder = np.eye(items.shape[1], dtype=np.float32)
        while len(facets) < n_facets and len(remainder) and len(features) > 1:
            rest = items @ remainder.T
            directions, kappas = fit_and_test(rest, mentions[features], seed)
            positives = directions.positives(rest)
            distances = dissimilarity(word_vectors[features], positives, overlap)
            labels = average_linkage(distances, min(n_clusters, max(len(features) // 3, 1)))
            group = ranked_groups(labels, positives)[0]
            own = features[group[np.argsort(-kappas[group], kind="stable")]]
            basis = low_rank_subspace(rest, mentions[own], facet_dim)
            others = np.delete(features, group)
            related = others[best_words(rest @ basis.T, mentions[others], _RELATED, seed)]
            facet_words = tuple(words[i] for i in own)
            name = "/".join(facet_words[:3])
            facets.append(Facet(name, facet_words, tuple(words[i] for i in related), basis @ remainder))
            features = others[~np.isin(others, related)]
            remainder = complement(basis) @ remainder
            advance(1)
    return facets
