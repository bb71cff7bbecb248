"""What a fitted space knows about its items, and the arithmetic of every query."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.facets.facet import Facet
from facetsense.facets.items import Names
from facetsense.results import Results
from facetsense.vectors import Matrix, best_first, unit_rows

NOTABLE = 0.5  # standard deviations above the mean at which an item is said to have a word
_EXPLAINING_WORDS = 3


class _Steering(NamedTuple):
    """What `like` asks for, in standard deviations along a word."""

    step: float = 1  # at least this much more, or less, than the query has
    high: float = 2  # "more" means at least this, and "less" at most the mean
    penalty: float = 1  # for falling far short, beside a cosine
    passes: int = 2


STEERING = _Steering()


class Match(NamedTuple):
    name: str
    score: float
    row: int
    words: tuple[str, ...]  # that explain the match


class Comparison(NamedTuple):
    facet: str
    similarity: float
    both: tuple[str, ...]
    first: tuple[str, ...]
    second: tuple[str, ...]


class Trait(NamedTuple):
    facet: str
    strength: float  # of the first word, in standard deviations above the mean item
    words: tuple[str, ...]


class FacetShare(NamedTuple):
    facet: str
    share: float  # of what sets the examples apart from the other items
    words: tuple[str, ...]


class Concept(NamedTuple):
    matches: Results[Match]
    facets: Results[FacetShare]


@dataclass
class Atlas:
    names: list[str]
    items: Matrix  # an item with nothing to go by is at the origin
    words: list[str]
    directions: Matrix  # an item's product with a word's row is its standard score
    word_starts: NDArray[np.int64]  # item i uses the words used[word_starts[i]:word_starts[i + 1]]
    used: NDArray[np.uint16]
    facets: tuple[Facet, ...]

    @cached_property
    def finder(self) -> Names:
        return Names(self.names)

    @cached_property
    def is_placed(self) -> NDArray[np.bool_]:
        return np.asarray(self.items.any(axis=1))

    @cached_property
    def facet_words(self) -> list[NDArray[np.intp]]:
        numbers = {word: i for i, word in enumerate(self.words)}
        return [np.array([numbers[word] for word in facet.words]) for facet in self.facets]

    @cached_property
    def _unit_items(self) -> dict[int | None, Matrix]:
        return {}

    def _project(self, points: Matrix, facet: int | None) -> Matrix:
        return unit_rows(points if facet is None else points @ self.facets[facet].basis.T)

    def cosines(self, point: Matrix, facet: int | None) -> Matrix:
        """Of every item with the point, in one facet or in the whole space."""
        if facet not in self._unit_items:
            self._unit_items[facet] = self._project(self.items, facet)
        return self._unit_items[facet] @ self._project(point, facet)

    def _matches(
        self,
        scores: Matrix,
        n: int,
        left_out: Sequence[int],
        explain: Callable[[int], tuple[str, ...]],
    ) -> Results[Match]:
        offered = np.where(self.is_placed, scores, -np.inf)
        offered[list(left_out)] = -np.inf
        rows = best_first(offered, n)
        return Results(
            Match(self.names[row], float(scores[row]), row, explain(row)) for row in rows
        )

    def _strongest(self, words: NDArray[np.intp], scores: Matrix, least: float) -> tuple[str, ...]:
        best = best_first(np.where(scores > least, scores, -np.inf), _EXPLAINING_WORDS)
        return tuple(self.words[i] for i in words[best].tolist())

    def _words_of(self, facets: Iterable[int]) -> NDArray[np.intp]:
        chosen = (self.facet_words[facet] for facet in facets)
        return np.unique(np.concatenate([np.empty(0, np.intp), *chosen]))

    def _shared_words(self, words: NDArray[np.intp], a: Matrix, b: Matrix) -> tuple[str, ...]:
        directions = self.directions[words]
        return self._strongest(words, np.minimum(directions @ a, directions @ b), NOTABLE)

    def _own_words(self, row: int, direction: Matrix) -> tuple[str, ...]:
        """The words of the item's text that point most in the direction."""
        words = self.used[self.word_starts[row] : self.word_starts[row + 1]].astype(np.intp)
        return self._strongest(words, unit_rows(self.directions[words]) @ unit_rows(direction), 0.1)

    def similar(
        self, point: Matrix, weights: Mapping[int | None, float], n: int, left_out: Sequence[int]
    ) -> Results[Match]:
        total = sum(map(abs, weights.values()))
        scores = np.sum([w / total * self.cosines(point, f) for f, w in weights.items()], axis=0)
        alike = [facet for facet, weight in weights.items() if weight > 0]
        words = self._words_of([facet for facet in alike if facet is not None])

        def explain(row: int) -> tuple[str, ...]:
            if None in alike:
                return self._own_words(row, point)
            return self._shared_words(words, point, self.items[row])

        return self._matches(scores, n, left_out, explain)

    def rank(self, word: int, n: int) -> Results[Match]:
        direction = self.directions[word]
        return self._matches(self.items @ direction, n, (), lambda r: self._own_words(r, direction))

    def like(
        self, point: Matrix, more: list[int], less: list[int], n: int, left_out: Sequence[int]
    ) -> Results[Match]:
        """Move the point to where it has the wanted scores, and rank by nearness to it there."""
        steers = np.concatenate([self.directions[more], -self.directions[less]])
        if not len(steers):
            return self.similar(point, {None: 1}, n, left_out)
        step, high, penalty, passes = STEERING
        goals = np.maximum(steers @ point + step, [high] * len(more) + [0] * len(less))
        levels = steers @ self.items.T
        shifts = steers / (np.square(steers).sum(axis=1, keepdims=True) + 1e-30)
        for steer, goal, shift in list(zip(steers, goals, shifts, strict=True)) * passes:
            point = (point + max(goal - steer @ point, 0) * shift).astype(np.float32)
        shortfalls = np.maximum(goals[:, None] - levels, 0).astype(np.float32)
        scores = self.cosines(point, None) - penalty * np.tanh(shortfalls / high).mean(axis=0)
        return self._matches(scores, n, left_out, lambda row: self._own_words(row, point))

    def describe(self, point: Matrix) -> Results[Trait]:
        traits = []
        for facet, words in zip(self.facets, self.facet_words, strict=True):
            scores = self.directions[words] @ point
            strongest = self._strongest(words, scores, NOTABLE)
            traits.append(Trait(facet.name, float(scores.max()), strongest))
        return Results(sorted(traits, key=lambda trait: -trait.strength))

    def compare(self, a: Matrix, b: Matrix) -> Results[Comparison]:
        rows = []
        for i, (facet, words) in enumerate(zip(self.facets, self.facet_words, strict=True)):
            first, second = self.directions[words] @ a, self.directions[words] @ b
            rows.append(
                Comparison(
                    facet.name,
                    float(self._project(a, i) @ self._project(b, i)),
                    self._shared_words(words, a, b),
                    self._strongest(words, np.minimum(first, first - second), NOTABLE),
                    self._strongest(words, np.minimum(second, second - first), NOTABLE),
                )
            )
        return Results(sorted(rows, key=lambda row: -row.similarity))

    def concept(self, examples: list[int], n: int) -> Concept:
        centre = self.items[examples].mean(axis=0)
        evidence = [region_evidence(self.items @ f.basis.T, examples) for f in self.facets]
        scores, distinctness = np.mean([e[0] for e in evidence], axis=0), [e[1] for e in evidence]
        total, words = sum(distinctness) + 1e-12, self._words_of(range(len(self.facets)))
        shares = [
            FacetShare(f.name, d / total, self._shared_words(own, centre, centre))
            for f, d, own in zip(self.facets, distinctness, self.facet_words, strict=True)
        ]
        matches = self._matches(
            scores, n, examples, lambda row: self._shared_words(words, centre, self.items[row])
        )
        return Concept(matches, Results(sorted(shares, key=lambda share: -share.share)))


def region_evidence(
    points: Matrix, examples: Sequence[int] | NDArray[np.intp]
) -> tuple[Matrix, float]:
    """A Gaussian around the examples in each dimension, against one around all the points.

    Return each point's mean log likelihood ratio, and how far the two Gaussians differ.
    """
    points = points / (points.std(axis=0) + 1e-12)
    mean = points[examples].mean(axis=0)
    # Two imagined examples of ordinary spread keep a few real ones from claiming too much.
    variance = (np.square(points[examples] - mean).sum(axis=0) + 2) / (len(examples) + 1)
    # The tails are heavy, so being even further out than the examples earns nothing.
    surprise = np.minimum(np.square(points), np.square(mean) + variance)
    ratio = surprise - np.square(points - mean) / variance - np.log(variance)
    return ratio.mean(axis=1) / 2, float(np.mean(mean**2 + variance - 1 - np.log(variance)))
