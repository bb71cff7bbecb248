"""The default grouping step: contrast sets.

The words of a facet are alternatives. They could stand in each other's place in a sentence,
yet they pick out different items. A set is grown around each salient word, and the best sets
that differ from one another are kept.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from facetsense.facets.discovery.data import DiscoveryData, Group
from facetsense.facets.discovery.subspace import main_subspace
from facetsense.facets.settings import FacetSettings
from facetsense.vectors import Matrix, nearest_rows, unit_rows

_CANDIDATES, _STARTS = 1200, 800
_FEWEST_WORDS, _MOST_WORDS, _MOST_SEEDED_WORDS = 3, 16, 24
_SYNONYM_COSINE = 0.5  # cosine of two directions above which the words begin to say the same
_LEAST_RELATIVE_FIT = 0.6  # a set stops growing when new words fit this much worse than its first
_LEAST_RELIABILITY = 0.25
_MOST_SHARED_WORDS = 0.25
_MOST_SHARED_NEIGHBOURS = 0.2


def contrast_sets(data: DiscoveryData, settings: FacetSettings, *_: object) -> Iterator[Group]:
    """The seeded sets, widened, and then the discovered ones, best first."""
    seeds = data.seeds
    seed_words = np.concatenate([np.empty(0, np.intp), *seeds])
    importance = word_importance(data)
    best = np.argsort(-importance, kind="stable")[: min(_CANDIDATES, np.count_nonzero(importance))]
    words = np.concatenate([seed_words, best[~np.isin(best, seed_words)]])
    if not len(words):
        return
    candidates = _Candidates(data, words, importance[words])
    overlap = _NeighbourOverlap(data, settings)
    seeded = np.split(np.arange(len(seed_words)), np.cumsum([len(s) for s in seeds]))[:-1]
    for members in seeded:
        candidates.take(members)
    chosen = []
    for members in seeded:
        chosen.append(candidates.widen(members))
        candidates.take(chosen[-1])
        overlap.admit(words[chosen[-1]], always=True)
        yield words[chosen[-1]]
    yield from (words[members] for members in _choose(candidates, chosen, overlap))


def word_importance(data: DiscoveryData) -> NDArray[np.float64]:
    """Salience, less for a word so rare that it marks one series and not a kind of item."""
    shares = np.diff(data.mentions.indptr) / len(data.items)
    eligible = data.allowed & ~data.is_incidental
    eligible &= data.scores.reliability > _LEAST_RELIABILITY
    return np.asarray(data.scores.salience * shares / (shares + 0.005) * eligible)


class _Candidates:
    """The candidate words, numbered from 0, and how each relates to each."""

    def __init__(self, data: DiscoveryData, words: Group, importance: NDArray[np.float64]) -> None:
        self.words = words
        self.importance = np.maximum(importance / max(importance.max(), 1e-9), 1e-3)
        self.substitutability = data.word_vectors[words] @ data.word_vectors[words].T
        self.directions = unit_rows(data.mentions[words] @ data.items)
        self.direction_cosines = self.directions @ self.directions.T
        self.variants = _variants([data.words[i] for i in words], self.direction_cosines)
        self.taken = np.zeros(len(words), bool)
        self._redundancy = 0.4 * np.maximum(self.direction_cosines - _SYNONYM_COSINE, 0)
        self._bonus = 0.04 * np.log(self.importance)

    def take(self, members: Group) -> None:
        self.taken |= self.variants[members].any(axis=0)

    def grow(self, start: int) -> Group:
        """Keep adding the word that is most like the set in kind and least in direction."""
        members, fits = [start], list[float]()
        substitutability, redundancy = self.substitutability[start].copy(), self._redundancy[start]
        excluded = self.variants[start].copy()
        while len(members) < _MOST_WORDS and not excluded.all():
            scores = substitutability / len(members) - redundancy + self._bonus
            word = int(np.where(excluded, -np.inf, scores).argmax())
            fit = substitutability[word] / len(members)
            if fit <= 0 or (fits and fit < _LEAST_RELATIVE_FIT * sum(fits[:4]) / len(fits[:4])):
                break
            members.append(word)
            fits.append(fit)
            substitutability += self.substitutability[word]
            redundancy = np.maximum(redundancy, self._redundancy[word])
            excluded |= self.variants[word]
        return np.array(members)

    def widen(self, seeds: Group) -> Group:
        """Add the words that are closest to some few of the seeds, which may be of mixed kinds."""
        fits = np.sort(self.substitutability[:, seeds], axis=1)[:, -3:].mean(axis=1)
        members, excluded = seeds.tolist(), self.taken.copy()
        least = _LEAST_RELATIVE_FIT * np.sort(np.where(excluded, 0, fits))[-4:].mean()
        for word in np.argsort(-(fits + 2.5 * self._bonus), kind="stable").tolist():
            if len(members) < _MOST_SEEDED_WORDS and fits[word] > least and not excluded[word]:
                members.append(word)
                excluded |= self.variants[word]
        return np.array(members)

    def quality(self, members: Group) -> float:
        """A good set is of one kind, salient, and spread over many directions."""
        size, block = len(members), np.ix_(members, members)
        coherence = (self.substitutability[block].sum() - size) / (size * (size - 1))
        dimensions = size**2 / np.square(self.direction_cosines[block]).sum()
        importance = self.importance[members].mean()
        return float(max(coherence, 0) ** 1.5 * importance**2 * dimensions**0.5 * size**0.25)

    def profile(self, members: Group) -> Matrix:
        return unit_rows(
            self.substitutability[members].mean(axis=0) - self.substitutability.mean(axis=0)
        )


def _variants(words: list[str], direction_cosines: Matrix) -> NDArray[np.bool_]:
    """Which words are forms of one word: spelt much alike, and used for much the same items."""
    variants = np.eye(len(words), dtype=bool)
    heads = np.array([word[:3] for word in words])
    for i, j in np.argwhere(
        np.triu((direction_cosines > 0.3) & (heads[:, None] == heads), 1)
    ).tolist():
        shorter, longer = sorted((words[i], words[j]), key=len)
        stem = next((k for k, letter in enumerate(shorter) if letter != longer[k]), len(shorter))
        endings = shorter[stem:], longer[stem:]
        is_ending = len(endings[0]) <= 2 and len(endings[1]) <= 4 and " " not in endings[1]
        variants[i, j] = is_ending and not any(map(str.isdigit, "".join(endings)))
    place = {word: i for i, word in enumerate(words)}
    for i, phrase in enumerate(words):
        parts = phrase.split(" ")
        for piece in (*parts, " ".join(parts[1:]), " ".join(parts[:-1]), "-".join(parts)):
            if piece in place and direction_cosines[i, place[piece]] > 0.6:
                variants[i, place[piece]] = True
    return variants | variants.T


class _NeighbourOverlap:
    """Some items' neighbours in each facet so far, to tell a new facet from a copy."""

    def __init__(self, data: DiscoveryData, settings: FacetSettings) -> None:
        rows = np.random.default_rng(settings.random_state).permutation(len(data.items))
        self._data, self._facet_dim = data, settings.facet_dim
        self._items = data.items[rows[:3000]]
        self._neighbours: list[NDArray[np.intp]] = []

    def admit(self, words: Group, always: bool = False) -> bool:
        data = self._data
        basis = main_subspace(data.items, data.mentions[words], self._facet_dim)
        unit = unit_rows(self._items @ basis.T)
        nearest = nearest_rows(unit, np.arange(min(len(unit), 500)), 10)
        shared = [(nearest[..., None] == n[:, None]).any(axis=2).mean() for n in self._neighbours]
        # Among fewer items, any two facets have more neighbours in common.
        limit = _MOST_SHARED_NEIGHBOURS * (3000 / len(unit)) ** 0.4
        if admitted := always or max(shared, default=0) <= limit:
            self._neighbours.append(nearest)
        return admitted


def _choose(
    candidates: _Candidates, chosen: list[Group], overlap: _NeighbourOverlap
) -> Iterator[Group]:
    grown = (candidates.grow(start) for start in range(min(_STARTS, len(candidates.words))))
    sets = [members for members in grown if len(members) >= _FEWEST_WORDS]
    if not sets:
        return
    qualities = np.array([candidates.quality(members) for members in sets])
    profiles = np.array([candidates.profile(members) for members in sets])
    nearest_profile = np.max(
        [np.zeros(len(sets)), *(profiles @ candidates.profile(c) for c in chosen)], axis=0
    )
    while True:
        shared = np.array([candidates.taken[members].mean() for members in sets])
        scores = (
            qualities * (shared <= _MOST_SHARED_WORDS) * (1 - shared) * (1 - nearest_profile**2 / 2)
        )
        best = int(scores.argmax())
        if scores[best] <= 0:
            return
        members = sets[best][~candidates.taken[sets[best]]]
        members = members[np.argsort(-candidates.importance[members], kind="stable")]
        candidates.take(members)
        qualities[best] = 0
        if overlap.admit(candidates.words[members]):
            nearest_profile = np.maximum(nearest_profile, profiles @ profiles[best])
            yield members
