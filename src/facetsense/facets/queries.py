"""The questions that a fitted space answers."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from facetsense.errors import InputError, check_number
from facetsense.facets.fitted import FacetKey, FittedSpace
from facetsense.facets.inputs import read_inputs
from facetsense.facets.items import Item
from facetsense.results import Results
from facetsense.vectors import Matrix, best_first, unit_rows

FacetMix = FacetKey | Sequence[FacetKey] | Mapping[FacetKey, float] | None
Weights = dict[int | None, float]  # by facet; None is the whole space

NOTABLE = 0.5  # standard deviations above the mean at which an item is said to have a word
EXPLAINING_WORDS = 3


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


class FacetSummary(NamedTuple):
    facet: int
    name: str
    dimensions: int
    reliability: float
    words: tuple[str, ...]
    examples: tuple[str, ...]


class Wanted(NamedTuple):
    """How many matches, and among which items."""

    most: int
    among: NDArray[np.bool_] | None


class Query(NamedTuple):
    rows: list[int]  # that the answer leaves out
    space: FittedSpace  # whose item it is; a new text has one to itself
    row: int

    @property
    def point(self) -> Matrix:
        return np.asarray(self.space.items[self.row])

    def unit_point(self, facet: int | None) -> Matrix:
        return np.asarray(self.space.unit_items(facet)[self.row])

    def used(self, words: NDArray[np.intp]) -> NDArray[np.intp]:
        return used_by(self.space, self.row, words)


def locate(space: FittedSpace, item: Item | None, text: str | None = None) -> Query:
    if (item is None) == (text is None):
        raise InputError("Ask about either an item or a new text.")
    if item is None:
        own = space.with_items(read_inputs([text], with_names=False))
        query = Query([], own, 0)
    else:
        query = Query([row := space.item_row(item)], space, row)
    if not query.point.any():
        what = "The text" if item is None else f"The text of {item!r}"
        lack = "is empty" if space.embedder.get().encoder else "has no word that the space knows"
        raise InputError(f"{what} {lack}, so it has no place there.")
    return query


def facet_weights(space: FittedSpace, alike: FacetMix, unlike: FacetMix) -> Weights:
    weights = _weights(space, alike) or {None: 1.0}
    for facet, weight in _weights(space, unlike).items():
        weights[facet] = weights.get(facet, 0) - weight
    if math.isclose(sum(map(abs, weights.values())), 0):
        raise InputError("The facets' weights cancel out. Ask for alike or unlike, not both.")
    return weights


def _weights(space: FittedSpace, facets: FacetMix) -> Weights:
    if facets is None:
        return {}
    if not isinstance(facets, Mapping):
        several = isinstance(facets, Sequence) and not isinstance(facets, str)
        facets = dict.fromkeys(cast(Sequence[FacetKey], facets if several else [facets]), 1)
    for weight in facets.values():
        check_number("A facet's weight", weight, -1e9, 1e9)
    return {space.facet_index(facet): weight for facet, weight in facets.items()}


def summary(space: FittedSpace) -> Results[FacetSummary]:
    return Results(
        FacetSummary(i, f.name, len(f._columns()), f.reliability, f.words, f.examples)
        for i, f in enumerate(space.facets)
    )


def without(space: FittedSpace, facet: FacetKey, items: Matrix) -> Matrix:
    basis = space.facets[space.facet_index(facet)].basis
    return np.asarray(
        items - items @ basis.T @ np.linalg.lstsq(space.items @ basis.T, space.items)[0]
    )


def best_matches(
    space: FittedSpace,
    scores: Matrix,
    n: Wanted,
    left_out: Sequence[int],
    explain: Callable[[int], tuple[str, ...]],
) -> Results[Match]:
    offered = np.where(space.is_placed & (True if n.among is None else n.among), scores, -np.inf)
    offered[list(left_out)] = -np.inf
    rows = best_first(offered, n.most)
    return Results(Match(space.names[row], float(scores[row]), row, explain(row)) for row in rows)


def _strongest(
    space: FittedSpace, words: NDArray[np.intp], scores: Matrix, least: float
) -> tuple[str, ...]:
    best = best_first(np.where(scores > least, scores, -np.inf), EXPLAINING_WORDS)
    return tuple(space.words[i] for i in words[best].tolist())


def _words_of(space: FittedSpace, facets: Iterable[int]) -> NDArray[np.intp]:
    chosen = (space.value_words[facet] for facet in facets)
    return np.unique(np.concatenate([np.empty(0, np.intp), *chosen]))


def used_by(space: FittedSpace, row: int, words: NDArray[np.intp]) -> NDArray[np.intp]:
    """Only words of an item's own text explain it: a direction can be wrong about one item."""
    return words[np.isin(words, space.word_counts.words_of(row))]


def _shared_words(
    space: FittedSpace, words: NDArray[np.intp], a: Matrix, b: Matrix
) -> tuple[str, ...]:
    directions = space.directions[words]
    return _strongest(space, words, np.minimum(directions @ a, directions @ b), NOTABLE)


def own_words(space: FittedSpace, row: int, direction: Matrix) -> tuple[str, ...]:
    """The words of the item's text that point most in the direction."""
    words = space.word_counts.words_of(row)
    return _strongest(space, words, unit_rows(space.directions[words]) @ unit_rows(direction), 0.1)


def similar(space: FittedSpace, query: Query, weights: Weights, n: Wanted) -> Results[Match]:
    point, left_out, total = query.point, query.rows, sum(map(abs, weights.values()))
    scores = np.zeros(len(space.items), np.float32)
    for facet, weight in weights.items():
        cosines = space.cosines(query.unit_point(facet), facet)
        # To differ is enough. Rewarding the opposite would outweigh being alike elsewhere.
        scores += weight / total * (cosines if weight > 0 else np.maximum(cosines, 0))
    alike = [facet for facet, weight in weights.items() if weight > 0]
    words = _words_of(space, [facet for facet in alike if facet is not None])

    def explain(row: int) -> tuple[str, ...]:
        if None in alike:
            return own_words(space, row, point)
        return _shared_words(space, used_by(space, row, words), point, space.items[row])

    return best_matches(space, scores, n, left_out, explain)


def describe(space: FittedSpace, query: Query) -> Results[Trait]:
    traits = []
    for facet, words in zip(space.facets, map(query.used, space.value_words), strict=True):
        scores = space.directions[words] @ query.point
        strongest = _strongest(space, words, scores, -np.inf)
        traits.append(Trait(facet.name, float(scores.max()) if len(words) else 0.0, strongest))
    return Results(sorted(traits, key=lambda trait: -trait.strength))


def compare(space: FittedSpace, one: Query, other: Query) -> Results[Comparison]:
    rows, a, b = [], one.point, other.point
    for i, (facet, words) in enumerate(zip(space.facets, space.value_words, strict=True)):
        first, second = one.used(words), other.used(words)
        parts = (
            np.intersect1d(first, second),
            np.setdiff1d(first, second),
            np.setdiff1d(second, first),
        )
        listed = (
            _strongest(space, own, space.directions[own] @ point, -np.inf)
            for own, point in zip(parts, (a + b, a, b), strict=True)
        )
        rows.append(Comparison(facet.name, float(one.unit_point(i) @ other.unit_point(i)), *listed))
    return Results(sorted(rows, key=lambda row: -row.similarity))


def concept(space: FittedSpace, items: Iterable[Item], n: Wanted) -> Concept:
    examples = list(dict.fromkeys(row for item in items for row in locate(space, item).rows))
    if len(examples) < 2:
        raise InputError("A concept needs at least two example items. For one, use similar.")
    centre = space.items[examples].mean(axis=0)
    regions = [region_likelihood(space.coordinates_of(i), examples) for i in space.chosen(None)]
    scores, distinctness = np.mean([e[0] for e in regions], axis=0), [e[1] for e in regions]
    total, words = sum(distinctness) + 1e-12, _words_of(space, range(len(space.facets)))
    shares = [
        FacetShare(f.name, d / total, _shared_words(space, own, centre, centre))
        for f, d, own in zip(space.facets, distinctness, space.facet_words, strict=True)
    ]
    matches = best_matches(
        space,
        scores,
        n,
        examples,
        lambda row: _shared_words(space, used_by(space, row, words), centre, space.items[row]),
    )
    return Concept(matches, Results(sorted(shares, key=lambda share: -share.share)))


def region_likelihood(
    points: Matrix, examples: Sequence[int] | NDArray[np.intp]
) -> tuple[Matrix, float]:
    """A Gaussian around the examples in each dimension, against one around all the points.

    Return each point's mean log likelihood ratio, and how far the two Gaussians differ.
    """
    points = points / (points.std(axis=0) + 1e-12)
    mean = points[examples].mean(axis=0)
    # A prior worth two examples of variance 1 keeps a few real ones from fitting too narrowly.
    variance = (np.square(points[examples] - mean).sum(axis=0) + 2) / (len(examples) + 1)
    # The tails are heavy, so being even further out than the examples earns nothing.
    surprise = np.minimum(np.square(points), np.square(mean) + variance)
    ratio = surprise - np.square(points - mean) / variance - np.log(variance)
    return ratio.mean(axis=1) / 2, float(np.mean(mean**2 + variance - 1 - np.log(variance)))
