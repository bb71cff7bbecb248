"""Ranking items by a quality, and steering a query toward more or less of it."""

from typing import NamedTuple

import numpy as np

from facetsense.facets.fitted import FittedSpace
from facetsense.facets.queries import Match, Query, best_matches, own_words, similar
from facetsense.results import Results


class _Steering(NamedTuple):
    """What `like` asks for, in standard deviations along a word."""

    step: float = 1  # at least this much more, or less, than the query has
    high: float = 2  # "more" means at least this, and "less" at most the mean
    penalty: float = 1  # for falling far short, beside a cosine
    passes: int = 2


STEERING = _Steering()


def rank(space: FittedSpace, word: str, n: int) -> Results[Match]:
    direction = space.directions[space.word_index(word)]
    return best_matches(
        space, space.items @ direction, n, (), lambda r: own_words(space, r, direction)
    )


def like(
    space: FittedSpace, query: Query, more: list[str], less: list[str], n: int
) -> Results[Match]:
    """Move the point to where it has the wanted scores, and rank by nearness to it there."""
    point, left_out = query.point, query.rows
    up, down = (space.directions[list(map(space.word_index, words))] for words in (more, less))
    directions = np.concatenate([up, -down])
    if not len(directions):
        return similar(space, query, {None: 1}, n)
    step, high, penalty, passes = STEERING
    goals = np.maximum(directions @ point + step, [high] * len(more) + [0] * len(less))
    levels = directions @ space.items.T
    shifts = directions / (np.square(directions).sum(axis=1, keepdims=True) + 1e-30)
    for _ in range(passes):  # a step along one word can undo part of another's
        for direction, goal, shift in zip(directions, goals, shifts, strict=True):
            point = (point + max(goal - direction @ point, 0) * shift).astype(np.float32)
    shortfalls = np.maximum(goals[:, None] - levels, 0).astype(np.float32)
    scores = space.cosines(point, None) - penalty * np.tanh(shortfalls / high).mean(axis=0)
    return best_matches(space, scores, n, left_out, lambda row: own_words(space, row, point))
