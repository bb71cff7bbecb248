"""What the steps that find facets work on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facetsense.facets.words.salience import WordScores
from facetsense.vectors import Matrix

Group = NDArray[np.intp]  # numbers of words, the most salient first


@dataclass(frozen=True)
class DiscoveryData:
    """Of the items that count as evidence."""

    items: Matrix  # centred, with a mean squared length of 1
    words: list[str]
    mentions: sparse.csr_array  # words by items
    word_vectors: Matrix  # zeros for a word that has none
    scores: WordScores
    allowed: NDArray[np.bool_]  # whether a word may join a facet
    is_incidental: NDArray[np.bool_]  # a character's name, a unit or a heading
    seeds: list[Group]
