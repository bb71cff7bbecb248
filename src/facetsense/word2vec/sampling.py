"""Every random choice of training: which tokens to keep, their windows, and the negatives."""

import numpy as np
from numpy.typing import NDArray

from facetsense.jit import inlined, kernel
from facetsense.text.corpus import Ids

_ALWAYS = 2**31  # a probability of 1, as a threshold on 31 random bits
_NOISE_POWER = 0.75


def keep_thresholds(counts: NDArray[np.int64], sample: float) -> NDArray[np.uint32]:
    """word2vec's subsampling of frequent words. One last entry drops the unknown words."""
    ratio = sample * counts.sum() / np.maximum(counts, 1)
    keep = np.minimum(np.sqrt(ratio) + ratio, 1) if sample else np.ones(len(counts))
    return np.append(keep * _ALWAYS, 0).astype(np.uint32)


def noise_table(counts: NDArray[np.int64]) -> NDArray[np.uint32]:
    """Walker's alias table: column i gives word i below a threshold, and another word above."""
    weights = counts**_NOISE_POWER
    table = np.empty((len(counts), 2), np.uint32)
    _fill_alias_table(weights / weights.mean(), table)
    return table


@kernel
def _fill_alias_table(heights: NDArray[np.float64], table: NDArray[np.uint32]) -> None:
    short = [i for i in range(len(heights)) if heights[i] < 1]
    tall = [i for i in range(len(heights)) if heights[i] >= 1]
    for i in range(len(heights)):
        table[i, 0], table[i, 1] = _ALWAYS, i
    while short and tall:
        taker, giver = short.pop(), tall[-1]
        table[taker, 0], table[taker, 1] = heights[taker] * _ALWAYS, giver
        heights[giver] -= 1 - heights[taker]
        if heights[giver] < 1:
            short.append(tall.pop())


@inlined
def _random(seed: int, counter: int) -> tuple[np.uint64, np.uint64]:
    """SplitMix64's output number `counter`, as 31 bits and 32 bits."""
    bits = np.uint64(seed) + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return bits >> np.uint64(33), bits & np.uint64(0xFFFFFFFF)


@inlined
def _below(bits: np.uint64, limit: int) -> np.uint64:
    return (bits * np.uint64(limit)) >> np.uint64(32)


@kernel
def draw_windows(
    ids: Ids, margin: int, thresholds: NDArray[np.uint32], window: int, runs: int, seed: int
) -> tuple[Ids, Ids]:
    """Subsample the ids, and give each word that is left a window within its line.

    The `margin` ids at either end are context only: they are centres in the spans next door.
    The windows come in turns, one from each of `runs` stretches of the text, because windows
    can share negatives at no cost in accuracy only if they are far apart.
    Return the words, and the windows as rows of (start, centre, stop).
    """
    words = np.empty(len(ids), np.int32)
    lines = np.empty(len(ids), np.int32)
    line_starts = np.zeros(len(ids) + 2, np.int32)
    unknown = np.uint32(len(thresholds) - 1)
    kept = line = first = last = 0
    for i in range(len(ids)):  # written without branches, which the coin would defeat
        words[np.uint64(kept)], lines[np.uint64(kept)] = ids[i], line
        kept += _random(seed, i)[0] < thresholds[min(np.uint32(ids[i]), unknown)]
        line_starts[np.uint64(line + 1)] = kept
        line += ids[i] < 0
        first = kept if i < margin else first
        last = kept if i < len(ids) - margin else last

    windows = np.empty((last - first, 3), np.int32)
    turns, count = -((first - last) // runs), 0
    for turn in range(turns):
        # One size a turn lets the processor predict the kernel's loops.
        reach = 1 + np.int64(_below(_random(seed, turn)[1], window))
        for centre in range(first + turn, last, turns):
            start = max(centre - reach, line_starts[lines[centre]])
            stop = min(centre + reach + 1, line_starts[lines[centre] + 1])
            windows[count, 0], windows[count, 1], windows[count, 2] = start, centre, stop
            count += 1 if stop - start > 1 else 0
    return words[:kept], windows[:count]


@kernel
def draw_negatives(table: NDArray[np.uint32], count: int, seed: int) -> Ids:
    negatives = np.empty(count, np.int32)
    for i in range(count):
        coin, bits = _random(seed, i)
        column = _below(bits, len(table))
        other = np.uint64(table[column, 1])
        negatives[i] = column if coin < table[column, 0] else other
    return negatives
