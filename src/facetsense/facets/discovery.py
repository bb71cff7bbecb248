"""The one loop that finds facets: group the words, then fit each group's subspace."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from facetsense.facets import grouping
from facetsense.facets.catalogue import Catalogue, Group, Request
from facetsense.facets.contrast import contrast_sets
from facetsense.facets.directions import best_words, fit_and_test
from facetsense.facets.grouping import Features, Labels, ranked_groups
from facetsense.facets.subspace import complement, low_rank_subspace, main_subspace
from facetsense.progress import stage
from facetsense.vectors import Matrix

DEFAULT_METHOD = "contrast"
_FEATURES, _RELATED = 500, 30


class Found(NamedTuple):
    words: Group
    related: Group
    basis: Matrix


class Steps(NamedTuple):
    # Given the items in the space that remains, and the words that are left: groups, best first.
    group: Callable[[Catalogue, Request, Matrix, Group], Iterator[Group]]
    subspace: Callable[[Matrix, sparse.csr_array, int], Matrix]
    incremental: bool  # whether a facet is projected away before the next is sought


def _contrasts(catalogue: Catalogue, request: Request, *_: object) -> Iterator[Group]:
    return contrast_sets(catalogue, request)


def _clusters(
    cluster: Callable[[Features, Request], Labels],
    catalogue: Catalogue,
    request: Request,
    items: Matrix,
    words: Group,
) -> Iterator[Group]:
    if len(words) > 1:
        directions, kappas = fit_and_test(items, catalogue.mentions[words], request.random_state)
        positives = directions.positives(items)
        labels = cluster(Features(catalogue.word_vectors[words], directions, positives), request)
        for group in ranked_groups(labels, positives):
            yield words[group[np.argsort(-kappas[group], kind="stable")]]


STEPS = {
    DEFAULT_METHOD: Steps(_contrasts, main_subspace, False),
    "inc-agg": Steps(partial(_clusters, grouping.by_overlap), low_rank_subspace, True),
    "cos-inc-agg": Steps(partial(_clusters, grouping.by_cosine), low_rank_subspace, True),
    "inc-hdb": Steps(partial(_clusters, grouping.by_density), low_rank_subspace, True),
    "non-inc-agg": Steps(partial(_clusters, grouping.by_overlap), low_rank_subspace, False),
    "non-inc-hdb": Steps(partial(_clusters, grouping.by_density), low_rank_subspace, False),
    "ssc-omp": Steps(partial(_clusters, grouping.by_sparse_subspaces), low_rank_subspace, False),
}


def discover(catalogue: Catalogue, request: Request, method: str) -> list[Found]:
    found: list[Found] = []
    with stage("Finding facets", request.n_facets, "facets") as advance:
        for facet in islice(_facets(catalogue, request, STEPS[method]), request.n_facets):
            found.append(facet)
            advance(1)
    return found


def _facets(catalogue: Catalogue, request: Request, steps: Steps) -> Iterator[Found]:
    mentions, seed = catalogue.mentions, request.random_state
    candidates = np.flatnonzero(catalogue.allowed & catalogue.word_vectors.any(axis=1))

    def best(n: int, items: Matrix, words: Group) -> Group:
        return words[best_words(items, mentions[words], n, seed)]

    features, widened = best(_FEATURES, catalogue.items, candidates), False
    used = np.empty(0, np.intp)
    remainder = np.eye(catalogue.items.shape[1], dtype=np.float32)
    while len(remainder):
        items, left = catalogue.items @ remainder.T, features[~np.isin(features, used)]
        groups = steps.group(catalogue, request, items, left)
        basis = None
        for words in islice(groups, 1 if steps.incremental else None):
            basis = steps.subspace(items, mentions[words], request.facet_dim)
            related = best(_RELATED, items @ basis.T, left[~np.isin(left, words)])
            used = np.concatenate([used, words, related])
            yield Found(words, related, basis @ remainder)
        if basis is None and not widened:  # as the paper does when HDBSCAN finds no cluster
            features, widened = best(2 * _FEATURES, catalogue.items, candidates), True
        elif basis is not None and steps.incremental:
            remainder = complement(basis) @ remainder
        else:
            return
