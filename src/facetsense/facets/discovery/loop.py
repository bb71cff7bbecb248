"""The one loop that finds facets: group the words, then fit each group's subspace."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from facetsense.facets.discovery.data import DiscoveryData, Group
from facetsense.facets.discovery.subspace import complement
from facetsense.facets.settings import FacetSettings
from facetsense.facets.words.directions import best_words
from facetsense.progress import stage
from facetsense.vectors import Matrix

_POOL_WORDS, _RELATED_WORDS = 500, 30


class Found(NamedTuple):
    words: Group
    related: Group
    basis: Matrix


class Steps(NamedTuple):
    # Given the items in the space that remains, and the best words there: groups, best first.
    group: Callable[[DiscoveryData, FacetSettings, Matrix, Group], Iterator[Group]]
    subspace: Callable[[Matrix, sparse.csr_array, int], Matrix]
    incremental: bool  # whether a facet is projected away before the next is sought


def discover(data: DiscoveryData, settings: FacetSettings, steps: Steps) -> list[Found]:
    found: list[Found] = []
    with stage("Finding facets", settings.n_facets, "facets") as advance:
        for facet in islice(_facets(data, settings, steps), settings.n_facets):
            found.append(facet)
            advance(1)
    return found


def _facets(data: DiscoveryData, settings: FacetSettings, steps: Steps) -> Iterator[Found]:
    def best(n: int, items: Matrix, words: Group) -> Group:
        return words[best_words(items, data.mentions[words], n, settings.random_state)]

    unused = np.flatnonzero(data.allowed & data.word_vectors.any(axis=1))
    remainder = np.eye(data.items.shape[1], dtype=np.float32)
    pool_size = _POOL_WORDS
    while len(remainder):
        items, basis = data.items @ remainder.T, None
        pool = best(pool_size, items, unused)  # afresh in each remainder, as in the authors' code
        groups = steps.group(data, settings, items, pool)
        for words in islice(groups, 1 if steps.incremental else None):
            basis = steps.subspace(items, data.mentions[words], settings.facet_dim)
            related = best(_RELATED_WORDS, items @ basis.T, pool[~np.isin(pool, words)])
            unused = unused[~np.isin(unused, np.concatenate([words, related]))]
            yield Found(words, related, basis @ remainder)
        if basis is None and pool_size == _POOL_WORDS:
            pool_size *= 2  # as the paper does when HDBSCAN finds no cluster
        elif basis is not None and steps.incremental:
            remainder = complement(basis) @ remainder
        else:
            return
