"""Common phrases, such as *hong kong*, found in a text and joined into single tokens."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from facetsense.text.lines import Lines

Pair = tuple[str, str]

_LEAST_ASSOCIATION = 0.6  # normalised PMI: 0 by chance, 1 for words that never part
_FEWEST_LINES = 5
_MOST_LINES = 0.7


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
    close &= ~is_template[first] & ~is_template[second]
    uses = np.unique((pairs << 32 | lines.line_numbers[places])[close[pairs]])
    kept = np.flatnonzero(np.bincount(uses >> 32, minlength=len(keys)) >= _FEWEST_LINES)
    kept = kept[np.argsort(-association[kept], kind="stable")]
    return [(lines.words[first[i]], lines.words[second[i]]) for i in kept]


def _template_words(
    lines: Lines, first: NDArray[np.int64], second: NDArray[np.int64], together: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """In most lines, and mostly within such pairs: *setting* in "a desert setting", not *salt*."""
    bags, size = lines.bags(lines.words), len(lines.words)
    paired = np.bincount(first, together, size) + np.bincount(second, together, size)
    is_everywhere = np.bincount(bags.indices, minlength=size) > _MOST_LINES * bags.shape[0]
    return np.asarray(is_everywhere & (2 * paired > lines.counts))


def join_phrases(lines: Lines, phrases: list[Pair]) -> Lines:
    """Where two phrases overlap, the one that is listed first is joined."""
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
    joined = joined[ranks[joined] < len(phrases)]
    ids = lines.ids.copy()
    ids[joined] = len(index) + ranks[joined]
    words = [*lines.words, *map(" ".join, phrases)]
    return Lines(words, np.delete(ids, joined + 1)).respelt(words)
