"""What the steps that find facets work on."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facetsense.facets.evidence import Evidence
from facetsense.vectors import Matrix

Group = NDArray[np.intp]  # numbers of words, the most telling first


@dataclass(frozen=True)
class Catalogue:
    items: Matrix  # centred, with a mean squared length of 1
    words: list[str]
    mentions: sparse.csr_array  # words by items
    word_vectors: Matrix  # zeros for a word that has none
    evidence: Evidence
    allowed: NDArray[np.bool_]  # whether a word may join a facet
    is_incidental: NDArray[np.bool_]  # a character's name, a unit or a heading


class Request(NamedTuple):
    n_facets: int
    facet_dim: int
    seeds: dict[str, Group]
    overlap: float
    n_clusters: int
    random_state: int | None
