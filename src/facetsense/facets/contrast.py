"""The default grouping step: contrast sets.

The words of a facet are alternatives. They could stand in each other's place in a sentence,
yet they pick out different items. A set is grown around each salient word, and the best sets
that differ from one another are kept.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from facetsense.facets.catalogue import Catalogue, Group, Request
from facetsense.facets.subspace import main_subspace
from facetsense.vectors import Matrix, unit_rows

_CANDIDATES, _STARTS = 1200, 800
_FEWEST_WORDS, _MOST_WORDS, _MOST_SEEDED_WORDS = 3, 16, 24
_TOO_ALIKE = 0.5  # cosine of two directions above which the words begin to say the same
_LOOSENING = 0.6  # a set stops growing when new words fit this much worse than its first
_LEAST_RELIABILITY = 0.25
_MOST_SHARED_WORDS = 0.25
_MOST_SHARED_NEIGHBOURS = 0.2


def contrast_sets(catalogue: Catalogue, request: Request) -> Iterator[Group]:
    """The seeded sets, widened, and then the discovered ones, best first."""
    seeds = list(request.seeds.values())
    seed_words = np.concatenate([np.empty(0, np.intp), *seeds])
    importance = word_importance(catalogue)
    best = np.argsort(-importance, kind="stable")[: min(_CANDIDATES, np.count_nonzero(importance))]
    words = np.concatenate([seed_words, best[~np.isin(best, seed_words)]])
    if not len(words):
        return
    pool = _Pool(catalogue, words, importance[words])
    sample = _Sample(catalogue, request)
    seeded = np.split(np.arange(len(seed_words)), np.cumsum([len(s) for s in seeds]))[:-1]
    for members in seeded:
        pool.take(members)
    chosen = []
    for members in seeded:
        chosen.append(pool.widen(members))
        pool.take(chosen[-1])
        sample.admit(words[chosen[-1]], insist=True)
        yield words[chosen[-1]]
    yield from (words[members] for members in _choose(pool, chosen, sample))


def word_importance(catalogue: Catalogue) -> NDArray[np.float64]:
    """Salience, less for a word so rare that it marks one series and not a kind of item."""
    shares = np.diff(catalogue.mentions.indptr) / len(catalogue.items)
    eligible = catalogue.allowed & ~catalogue.is_incidental
    eligible &= catalogue.evidence.reliability > _LEAST_RELIABILITY
    return np.asarray(catalogue.evidence.salience * shares / (shares + 0.005) * eligible)


class _Pool:
    """The candidate words, numbered from 0, and how each relates to each."""

    def __init__(self, catalogue: Catalogue, words: Group, importance: NDArray[np.float64]) -> None:
        self.words = words
        self.importance = np.maximum(importance / max(importance.max(), 1e-9), 1e-3)
        self.kinship = catalogue.word_vectors[words] @ catalogue.word_vectors[words].T
        self.directions = unit_rows(catalogue.mentions[words] @ catalogue.items)
        self.agreement = self.directions @ self.directions.T
        self.variants = _variants([catalogue.words[i] for i in words], self.agreement)
        self.taken = np.zeros(len(words), bool)
        self._redundancy = 0.4 * np.maximum(self.agreement - _TOO_ALIKE, 0)
        self._bonus = 0.04 * np.log(self.importance)

    def take(self, members: Group) -> None:
        self.taken |= self.variants[members].any(axis=0)

    def grow(self, start: int) -> Group:
        """Keep adding the word that is most like the set in kind and least in direction."""
        members, fits = [start], list[float]()
        kinship, redundancy = self.kinship[start].copy(), self._redundancy[start]
        barred = self.variants[start].copy()
        while len(members) < _MOST_WORDS and not barred.all():
            scores = kinship / len(members) - redundancy + self._bonus
            word = int(np.where(barred, -np.inf, scores).argmax())
            fit = kinship[word] / len(members)
            if fit <= 0 or (fits and fit < _LOOSENING * sum(fits[:4]) / len(fits[:4])):
                break
            members.append(word)
            fits.append(fit)
            kinship += self.kinship[word]
            redundancy = np.maximum(redundancy, self._redundancy[word])
            barred |= self.variants[word]
        return np.array(members)

    def widen(self, seeds: Group) -> Group:
        """Add the words that are closest to some few of the seeds, which may be of mixed kinds."""
        fits = np.sort(self.kinship[:, seeds], axis=1)[:, -3:].mean(axis=1)
        members, barred = seeds.tolist(), self.taken.copy()
        least = _LOOSENING * np.sort(np.where(barred, 0, fits))[-4:].mean()
        for word in np.argsort(-(fits + 2.5 * self._bonus), kind="stable").tolist():
            if len(members) < _MOST_SEEDED_WORDS and fits[word] > least and not barred[word]:
                members.append(word)
                barred |= self.variants[word]
        return np.array(members)

    def merit(self, members: Group) -> float:
        """A good set is of one kind, salient, and spread over many directions."""
        size, block = len(members), np.ix_(members, members)
        coherence = (self.kinship[block].sum() - size) / (size * (size - 1))
        dimensions = size**2 / np.square(self.agreement[block]).sum()
        importance = self.importance[members].mean()
        return float(max(coherence, 0) ** 1.5 * importance**2 * dimensions**0.5 * size**0.25)

    def kind(self, members: Group) -> Matrix:
        return unit_rows(self.kinship[members].mean(axis=0) - self.kinship.mean(axis=0))


def _variants(words: list[str], agreement: Matrix) -> NDArray[np.bool_]:
    """Which words are forms of one word: spelt much alike, and used for much the same items."""
    variants = np.eye(len(words), dtype=bool)
    heads = np.array([word[:3] for word in words])
    for i, j in np.argwhere(np.triu((agreement > 0.3) & (heads[:, None] == heads), 1)).tolist():
        shorter, longer = sorted((words[i], words[j]), key=len)
        stem = next((k for k, letter in enumerate(shorter) if letter != longer[k]), len(shorter))
        endings = shorter[stem:], longer[stem:]
        is_ending = len(endings[0]) <= 2 and len(endings[1]) <= 4 and " " not in endings[1]
        variants[i, j] = is_ending and not any(map(str.isdigit, "".join(endings)))
    place = {word: i for i, word in enumerate(words)}
    for i, phrase in enumerate(words):
        parts = phrase.split(" ")
        for piece in (*parts, " ".join(parts[1:]), " ".join(parts[:-1]), "-".join(parts)):
            if piece in place and agreement[i, place[piece]] > 0.6:
                variants[i, place[piece]] = True
    return variants | variants.T


class _Sample:
    """Some items' neighbours in each facet so far, to tell a new facet from a copy."""

    def __init__(self, catalogue: Catalogue, request: Request) -> None:
        rows = np.random.default_rng(request.random_state).permutation(len(catalogue.items))
        self._catalogue, self._facet_dim = catalogue, request.facet_dim
        self._items = catalogue.items[rows[:3000]]
        self._neighbours: list[NDArray[np.intp]] = []

    def admit(self, words: Group, insist: bool = False) -> bool:
        catalogue = self._catalogue
        basis = main_subspace(catalogue.items, catalogue.mentions[words], self._facet_dim)
        unit = unit_rows(self._items @ basis.T)
        cosines = unit[:500] @ unit.T
        np.fill_diagonal(cosines, -np.inf)
        nearest = np.argpartition(-cosines, 10, axis=1)[:, :10]
        shared = [(nearest[..., None] == n[:, None]).any(axis=2).mean() for n in self._neighbours]
        # Among fewer items, any two facets have more neighbours in common.
        limit = _MOST_SHARED_NEIGHBOURS * (3000 / len(unit)) ** 0.4
        if admitted := insist or max(shared, default=0) <= limit:
            self._neighbours.append(nearest)
        return admitted


def _choose(pool: _Pool, chosen: list[Group], sample: _Sample) -> Iterator[Group]:
    grown = (pool.grow(start) for start in range(min(_STARTS, len(pool.words))))
    sets = [members for members in grown if len(members) >= _FEWEST_WORDS]
    if not sets:
        return
    merits = np.array([pool.merit(members) for members in sets])
    kinds = np.array([pool.kind(members) for members in sets])
    nearest_kind = np.max([np.zeros(len(sets)), *(kinds @ pool.kind(c) for c in chosen)], axis=0)
    while True:
        shared = np.array([pool.taken[members].mean() for members in sets])
        scores = merits * (shared <= _MOST_SHARED_WORDS) * (1 - shared) * (1 - nearest_kind**2 / 2)
        best = int(scores.argmax())
        if scores[best] <= 0:
            return
        members = sets[best][~pool.taken[sets[best]]]
        members = members[np.argsort(-pool.importance[members], kind="stable")]
        pool.take(members)
        merits[best] = 0
        if sample.admit(pool.words[members]):
            nearest_kind = np.maximum(nearest_kind, kinds @ kinds[best])
            yield members
