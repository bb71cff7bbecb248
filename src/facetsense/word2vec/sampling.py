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
def _fill_alias_table(weights: NDArray[np.float64], table: NDArray[np.uint32]) -> None:
    """Vose's method, for weights whose mean is 1. It overwrites them."""
    small = [i for i in range(len(weights)) if weights[i] < 1]
    large = [i for i in range(len(weights)) if weights[i] >= 1]
    for i in range(len(weights)):
        table[i, 0], table[i, 1] = _ALWAYS, i
    while small and large:
        column, alias = small.pop(), large[-1]
        table[column, 0], table[column, 1] = weights[column] * _ALWAYS, alias
        weights[alias] -= 1 - weights[column]
        if weights[alias] < 1:
            small.append(large.pop())


@inlined
def _random(seed: int, counter: int) -> tuple[np.uint64, np.uint64]:
    """SplitMix64's output number `counter`, as 31 bits and 32 bits."""
    bits = np.uint64(seed) + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return bits >> np.uint64(33), bits & np.uint64(0xFFFFFFFF)


@inlined
def _uniform_below(bits: np.uint64, limit: int) -> np.uint64:
    """Scale 32 random bits to `range(limit)`, without a division."""
    return (bits * np.uint64(limit)) >> np.uint64(32)


@kernel
def draw_windows(
    ids: Ids, margin: int, thresholds: NDArray[np.uint32], window: int, stretches: int, seed: int
) -> tuple[Ids, Ids]:
    """Subsample the ids, and give each word that is left a window within its line.

    The `margin` ids at either end are context only: they are centres in the adjacent spans.
    The windows are interleaved from equal `stretches` of the text, because windows can share
    negatives at no cost in accuracy only if they are far apart.
    Return the kept ids, and the windows as rows of (start, centre, stop).
    """
    kept_ids = np.empty(len(ids), np.int32)
    lines = np.empty(len(ids), np.int32)
    line_starts = np.zeros(len(ids) + 2, np.int32)
    unknown = np.uint32(len(thresholds) - 1)
    kept = line = first = last = 0
    # Branch-free, since random choices defeat branch prediction: the next id overwrites a dropped
    # one. Unsigned indices skip Numba's wraparound, and make a line end count as unknown.
    for i in range(len(ids)):
        kept_ids[np.uint64(kept)], lines[np.uint64(kept)] = ids[i], line
        kept += _random(seed, i)[0] < thresholds[min(np.uint32(ids[i]), unknown)]
        line_starts[np.uint64(line + 1)] = kept
        line += ids[i] < 0
        first = kept if i < margin else first
        last = kept if i < len(ids) - margin else last

    windows = np.empty((last - first, 3), np.int32)
    stride, count = (last - first + stretches - 1) // stretches, 0
    for offset in range(stride):
        # Consecutive windows have one size, so that the kernel's loop branches are predictable.
        reach = 1 + np.int64(_uniform_below(_random(seed, offset)[1], window))
        for centre in range(first + offset, last, stride):
            start = max(centre - reach, line_starts[lines[centre]])
            stop = min(centre + reach + 1, line_starts[lines[centre] + 1])
            windows[count, 0], windows[count, 1], windows[count, 2] = start, centre, stop
            count += 1 if stop - start > 1 else 0  # a centre with no neighbour is overwritten
    return kept_ids[:kept], windows[:count]


@kernel
def draw_negatives(table: NDArray[np.uint32], count: int, seed: int) -> Ids:
    negatives = np.empty(count, np.int32)
    for i in range(count):
        chance, bits = _random(seed, i)
        column = _uniform_below(bits, len(table))
        alias = np.uint64(table[column, 1])
        negatives[i] = column if chance < table[column, 0] else alias
    return negatives
