"""Common phrases, such as *hong kong*, found in a text and joined into single tokens."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from facetsense.text.lines import Lines

Pair = tuple[str, str]

_LEAST_ASSOCIATION = 0.6  # normalised PMI: 0 by chance, 1 for words that never part
_FEWEST_LINES = 5
_MOST_LINES = 0.7
_MOST_REVERSED = 0.25  # uses in the other order, for each in this: 0 in a phrase, 1 in a bag
_STANDARD_ERRORS = 4


def _pair_keys(
    lines: Lines, joinable: Iterable[bool]
) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """Where two different joinable words meet, and a number for each such pair."""
    can_join, ids = lines.where(joinable), lines.ids
    places = np.flatnonzero(can_join[:-1] & can_join[1:] & (ids[:-1] != ids[1:]))
    return places, ids[places].astype(np.int64) * len(lines.words) + ids[places + 1]


def find_phrases(lines: Lines, joinable: Iterable[bool]) -> list[Pair]:
    """Pairs of words that keep close company in many lines, closest first."""
    places, all_keys = _pair_keys(lines, joinable)
    keys, pairs, together = np.unique(all_keys, return_inverse=True, return_counts=True)
    first, second = np.divmod(keys, len(lines.words))
    total = lines.counts.sum()
    by_chance = lines.counts[first] / total * lines.counts[second]
    association = np.log(together / by_chance) / np.log(total / together)
    close = (association > _LEAST_ASSOCIATION) & (together >= _FEWEST_LINES)
    is_template = _template_words(lines, first[close], second[close], together[close])
    close[close] = _keep_their_order(keys, together, close, len(lines.words))
    close &= ~is_template[first] & ~is_template[second]
    uses = np.unique((pairs << 32 | lines.line_numbers[places])[close[pairs]])
    kept = np.flatnonzero(np.bincount(uses >> 32, minlength=len(keys)) >= _FEWEST_LINES)
    kept = kept[np.argsort(-association[kept], kind="stable")]
    return [(lines.words[first[i]], lines.words[second[i]]) for i in kept]


def _keep_their_order(
    keys: NDArray[np.int64], together: NDArray[np.intp], close: NDArray[np.bool_], size: int
) -> NDArray[np.bool_]:
    """Which close pairs seldom swap places. Tags that go together do so in either order."""
    first, second = np.divmod(keys[close], size)
    swapped = second * size + first
    nearest = np.searchsorted(keys, swapped).clip(max=len(keys) - 1)
    forward, backward = together[close], together[nearest] * (keys[nearest] == swapped)
    keeps = backward <= _MOST_REVERSED * forward
    if 2 * keeps.sum() < len(keeps):  # where most pairs swap, some keep their order by chance
        keeps &= forward - backward > _STANDARD_ERRORS * np.sqrt(forward + backward)
    return np.asarray(keeps)


def _template_words(
    lines: Lines, first: NDArray[np.int64], second: NDArray[np.int64], together: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """In most lines, and mostly within such pairs: *setting* in "a desert setting", not *salt*."""
    bags, size = lines.bags(lines.words), len(lines.words)
    paired = np.bincount(first, together, size) + np.bincount(second, together, size)
    is_everywhere = np.bincount(bags.indices, minlength=size) > _MOST_LINES * bags.shape[0]
    return np.asarray(is_everywhere & (2 * paired > lines.counts))


def join_phrases(lines: Lines, phrases: list[Pair], ordered: NDArray[np.bool_]) -> Lines:
    """Join them in the `ordered` lines. Of two that overlap, the one listed first is joined."""
    index = lines.index
    phrases = [(a, b) for a, b in phrases if a in index and b in index]
    if not phrases:
        return lines
    parts = {word for phrase in phrases for word in phrase}
    places, keys = _pair_keys(lines, (word in parts for word in lines.words))
    known = np.array([index[a] * len(index) + index[b] for a, b in phrases])
    order = np.argsort(known)
    nearest = order[np.searchsorted(known, keys, sorter=order).clip(max=len(known) - 1)]
    ranks = np.full(len(lines.ids), len(phrases), np.int32)
    ranks[places] = np.where(known[nearest] == keys, nearest, len(phrases))
    joined = places[(ranks[places] <= ranks[places - 1]) & (ranks[places] < ranks[places + 1])]
    joined = joined[(ranks[joined] < len(phrases)) & ordered[lines.line_numbers[joined]]]
    ids = lines.ids.copy()
    ids[joined] = len(index) + ranks[joined]
    words = [*lines.words, *map(" ".join, phrases)]
    return Lines(words, np.delete(ids, joined + 1)).respelt(words)
