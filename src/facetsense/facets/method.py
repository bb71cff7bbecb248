"""What a facet method must provide."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from facetsense.facets.discovery.loop import Steps
from facetsense.facets.embedding.embedder import Embedding
from facetsense.text.lines import Lines
from facetsense.vectors import Matrix


@dataclass(frozen=True)
class Method:
    """Every choice in which the methods differ. None has a default, so none is made unawares."""

    min_count: Callable[[int], int]  # for so many items, unless the user says
    max_item_share: float  # a word in more of the items is no feature
    joins_phrases: bool
    takes_seeds: bool
    embedding: type[Embedding]  # of the items, unless they come with vectors
    # From the texts, the features, the user's vectors for those if any, and a seed.
    word_vectors: Callable[[Lines, Sequence[str], Matrix | None, int | None], Matrix]
    steps: Steps
    tuned: Mapping[str, Sequence[float]]  # the values of parameters that `tune` tries
