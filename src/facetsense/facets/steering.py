"""Ranking items by a quality, and steering a query toward more or less of it."""

from typing import NamedTuple

import numpy as np

from facetsense.facets.fitted import FittedSpace
from facetsense.facets.qualities import Quality, find_quality, highest, mentions
from facetsense.facets.queries import (
    EXPLAINING_WORDS,
    Match,
    Query,
    Wanted,
    best_matches,
    own_words,
    similar,
    used_by,
)
from facetsense.results import Results
from facetsense.vectors import Matrix


class _Steering(NamedTuple):
    """What `like` asks for, in standard deviations along a word."""

    step: float = 1  # at least this much more, or less, than the query has
    high: float = 2  # "more" means at least this, and "less" at most the mean


STEERING = _Steering()


def rank(space: FittedSpace, word: str, n: Wanted) -> Results[Match]:
    quality = find_quality(space, word)
    direction = quality.direction
    if quality.is_trusted:
        return best_matches(
            space, space.items @ direction, n, (), lambda row: own_words(space, row, direction)
        )
    used = mentions(space, quality)
    scores = np.where(used > 0, (used - used.mean()) / max(used.std(), 1e-12), -np.inf)
    return best_matches(space, scores, n, (), lambda row: _used(space, row, quality))


def like(
    space: FittedSpace, query: Query, more: list[str], less: list[str], n: Wanted
) -> Results[Match]:
    """Rank by cosine with the query, less up to 1 for each wish that an item does not meet."""
    if not more and not less:
        return similar(space, query, {None: 1}, n)
    wanted, unwanted = ([find_quality(space, word) for word in words] for words in (more, less))
    scores = space.cosines(query.point, None)
    scores -= sum(_lack(space, query.point, quality) for quality in wanted)
    scores -= sum(_excess(space, query.point, quality) for quality in unwanted)

    def explain(row: int) -> tuple[str, ...]:
        asked = [word for quality in wanted for word in _evidence(space, row, quality)[:1]]
        words = dict.fromkeys([*asked, *own_words(space, row, query.point)])
        return tuple(words)[: max(EXPLAINING_WORDS, len(asked))]

    return best_matches(space, scores, n, query.rows, explain)


def _lack(space: FittedSpace, point: Matrix, quality: Quality) -> Matrix:
    """How far each item is, from 0 to 1, from having more than the point."""
    levels, is_user = space.items @ quality.direction, mentions(space, quality) > 0
    if not quality.is_trusted:
        return (~is_user).astype(np.float32)
    goal = max(float(point @ quality.direction) + STEERING.step, STEERING.high)
    # Any horror film is two deviations toward "vampire", but those that have one are ten.
    examples = levels[is_user] if is_user.any() else levels[highest(levels)]
    short = _squashed(max(goal, float(np.median(examples))) - levels)
    # A direction is shared with a word's neighbours, and a mention may be in passing.
    return ((short + ~is_user) / 2).astype(np.float32) if is_user.any() else short


def _excess(space: FittedSpace, point: Matrix, quality: Quality) -> Matrix:
    """The same for having less."""
    goal = min(float(point @ quality.direction) - STEERING.step, 0)
    beyond = _squashed(space.items @ quality.direction - goal) * quality.is_trusted
    return np.maximum(beyond, mentions(space, quality) > 0)


def _squashed(gaps: Matrix) -> Matrix:
    return np.tanh(np.maximum(gaps, 0) / STEERING.high)


def _used(space: FittedSpace, row: int, quality: Quality) -> tuple[str, ...]:
    """The forms of the word that the item's text has."""
    own = used_by(space, row, np.array(quality.words, np.intp))
    return tuple(space.words[word] for word in own[:EXPLAINING_WORDS])


def _evidence(space: FittedSpace, row: int, quality: Quality) -> tuple[str, ...]:
    """Those, or else the words that put the item high along the direction."""
    is_high = quality.is_trusted and space.items[row] @ quality.direction >= STEERING.high
    return _used(space, row, quality) or (
        own_words(space, row, quality.direction) if is_high else ()
    )
