"""The facet methods, by name. To add one, make a `Method` in a module, and list it here."""

from dataclasses import replace
from functools import partial

from facetsense.errors import check_choice
from facetsense.facets.discovery import clustering
from facetsense.facets.discovery.contrast import contrast_sets
from facetsense.facets.discovery.loop import Steps
from facetsense.facets.discovery.subspace import low_rank_subspace, main_subspace
from facetsense.facets.embedding.lsa import SmoothedLsa
from facetsense.facets.embedding.mds import LandmarkMds
from facetsense.facets.method import Method
from facetsense.facets.words import substitutes
from facetsense.facets.words.filters import MAX_ITEM_SHARE

_CONTRAST = Method(
    min_count=lambda n_items: 5 if n_items > 1000 else 3,
    max_item_share=0.9,
    joins_phrases=True,
    takes_seeds=True,
    embedding=SmoothedLsa,
    word_vectors=substitutes.blended_vectors,
    steps=Steps(contrast_sets, main_subspace, incremental=False),
    tuned={},
)


def _paper(cluster: clustering.Clustering, *, incremental: bool) -> Method:
    """Alshaikh, Bouraoui and Schockaert (2019)."""
    return Method(
        min_count=lambda n_items: 10,
        max_item_share=MAX_ITEM_SHARE,
        joins_phrases=False,
        takes_seeds=False,
        embedding=LandmarkMds,
        word_vectors=substitutes.given_or_trained_vectors,
        steps=Steps(partial(clustering.clusters, cluster), low_rank_subspace, incremental),
        tuned={},
    )


_CLUSTER_COUNTS = {"n_clusters": (50, 100, 200)}
_BOTH = {"overlap": (0.3, 0.5, 0.7), **_CLUSTER_COUNTS}

METHODS = {
    "contrast": _CONTRAST,
    "inc-agg": replace(_paper(clustering.by_overlap, incremental=True), tuned=_BOTH),
    "cos-inc-agg": replace(_paper(clustering.by_cosine, incremental=True), tuned=_CLUSTER_COUNTS),
    "inc-hdb": _paper(clustering.by_density, incremental=True),
    "non-inc-agg": replace(_paper(clustering.by_overlap, incremental=False), tuned=_BOTH),
    "non-inc-hdb": _paper(clustering.by_density, incremental=False),
    "ssc-omp": _paper(clustering.by_sparse_subspaces, incremental=False),
}


def find_method(name: str) -> Method:
    check_choice("method", name, METHODS)
    return METHODS[name]
