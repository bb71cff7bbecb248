"""Splitting one word's occurrences into uses, and pooling the uses into senses.

Two uses are two senses if their topics are unrelated and, unless each is closely tied to its
topic, the words right beside them differ too. The second test keeps *however* in one piece.
"""

import numpy as np
from numpy.typing import NDArray

from facetsense.jit import summing_kernel
from facetsense.senses.topics import NEARNESS, REACH
from facetsense.text.corpus import Ids
from facetsense.vectors import Matrix

Numbers = NDArray[np.float64]

_RELATED = 0.25  # cosine of two uses' topics
_DOUBT = 0.25  # added to that cosine in step with its sampling error
_LEAST_SIZE, _LEAST_SHARE = 5, 0.01
_SAME_GRAMMAR = 0.2  # cosine of two uses' near words, for each unit of 1 + log lift
_MANY_USES, _LEAST_LIFT = 4, 2  # a word with as many uses, and less lift on average, has one sense
_K_MEANS_STEPS, _MERGE_ROUNDS = 10, 3
_NEAR = (-2, -1, 1, 2)
_ECHO, _ECHO_REACH = 0.5, 10


@summing_kernel
def echo_offsets(
    passages: Ids,
    word_topics: Matrix,
    weights: Matrix,
    counts: NDArray[np.int64],
    tokens: int,
    meetings: Ids,
) -> Matrix:
    """What cancels the word's own part in the topics of the words around it.

    *Sedimentary* and *roll* both learned their topics beside *rock*, so they seem related. The
    echo grows with the share of a word's tokens that stand beside this one, beyond chance.
    `meetings` is zeros, and is left so.
    """
    own, offsets = passages[0, REACH], np.empty((len(passages), word_topics.shape[1]), np.float32)
    by_chance = 2 * _ECHO_REACH * counts[own] / tokens
    for step in (1, -1):
        for row in range(len(passages)):
            for place in range(REACH - _ECHO_REACH, REACH + _ECHO_REACH + 1):
                if 0 <= passages[row, place] < len(meetings) and passages[row, place] != own:
                    meetings[passages[row, place]] += step
        for row in range(len(passages) if step > 0 else 0):
            echo = 0.0
            for place, word in enumerate(passages[row]):
                if 0 <= word < len(meetings):
                    share = meetings[word] * counts[own] / (len(passages) * counts[word])
                    echo += NEARNESS[place] * weights[word] * max(min(share, 1) - by_chance, 0)
            scale = np.float32(-_ECHO * echo / weights[own])
            for i in range(offsets.shape[1]):
                offsets[row, i] = scale * word_topics[own, i]
    return offsets


@summing_kernel
def _nearest(contexts: Matrix, sums: Matrix, labels: Ids, fits: Matrix) -> int:
    """Label each context with the sum that points most its way. Return how many labels change."""
    scores, scales = np.dot(contexts, sums.T), np.empty(len(sums), np.float32)
    for use in range(len(sums)):
        scales[use] = 1 / np.sqrt(np.dot(sums[use], sums[use]) + 1e-30)
    changed = 0
    for row in range(len(contexts)):
        best, best_fit = 0, np.float32(-2)
        for use in range(len(sums)):
            fit = scores[row, use] * scales[use]
            best = use if fit > best_fit else best
            best_fit = max(fit, best_fit)
        changed += labels[row] != best
        labels[row], fits[row] = best, best_fit
    return changed


@summing_kernel
def _tally(rows: Matrix, labels: Ids, k: int) -> tuple[Matrix, Numbers]:
    sums, sizes = np.zeros((k, rows.shape[1]), np.float32), np.zeros(k)
    for row in range(len(rows)):
        label = labels[row]
        sizes[label] += 1
        for i in range(rows.shape[1]):
            sums[label, i] += rows[row, i]
    return sums, sizes


@summing_kernel
def _refine(contexts: Matrix, sums: Matrix, steps: int) -> tuple[Matrix, Numbers]:
    """Spherical k-means."""
    labels, fits = np.full(len(contexts), -1, np.int32), np.empty(len(contexts), np.float32)
    sizes = np.zeros(len(sums))
    for _ in range(steps):
        changed = _nearest(contexts, sums, labels, fits)
        sums, sizes = _tally(contexts, labels, len(sums))
        if changed <= len(contexts) // 200:
            break
    return sums, sizes


@summing_kernel
def _spread_starts(contexts: Matrix, draws: Numbers) -> Matrix:
    """k-means++, with one uniform draw for each start."""
    starts, distances = (
        np.empty((len(draws), contexts.shape[1]), np.float32),
        np.full(len(contexts), 4.0),
    )
    for start in range(len(draws)):
        left, row = draws[start] * distances.sum(), 0
        while row < len(contexts) - 1 and left >= distances[row]:
            left -= distances[row]
            row += 1
        for i in range(contexts.shape[1]):
            starts[start, i] = contexts[row, i]
        for row, fit in enumerate(np.dot(contexts, starts[start])):
            distances[row] = min(distances[row], (1 - fit) ** 2)
    return starts


@summing_kernel
def _agglomerate(
    sums: Matrix, noise: Numbers, sizes: Numbers, bars: Numbers, doubt: float, most: int
) -> Ids:
    """Merge the nearest two groups while their cosine passes both bars. Number the groups from 0.

    `noise` is the part of a sum's squared length that chance explains. Sizes of 0 join no group.
    """
    gram, k = np.dot(sums, sums.T), len(sums)
    noise, sizes, bars, groups = noise.copy(), sizes.copy(), bars.copy(), np.arange(k)
    while True:
        a, b, best, left = 0, 0, -np.inf, 0
        for j in range(k):
            left += sizes[j] > 0
            for i in range(j):
                if sizes[i] and sizes[j]:
                    own = max(gram[i, i] - noise[i], 1e-6) * max(gram[j, j] - noise[j], 1e-6)
                    margin = gram[i, j] / np.sqrt(own) - max(bars[i], bars[j])
                    margin += doubt * np.sqrt(1 / sizes[i] + 1 / sizes[j])
                    if margin > best:
                        a, b, best = i, j, margin
        if best < 0 and left <= most:
            break
        for i in range(k):
            gram[a, i] += gram[b, i]
        for i in range(k):
            gram[i, a] += gram[i, b]
            groups[i] = a if groups[i] == b else groups[i]
        bars[a] = (bars[a] * sizes[a] + bars[b] * sizes[b]) / (sizes[a] + sizes[b])
        noise[a], sizes[a], sizes[b] = noise[a] + noise[b], sizes[a] + sizes[b], 0
    numbers, left = np.full(k, -1, np.int32), 0
    for i in range(k):
        if sizes[i]:
            numbers[i], left = left, left + 1
        else:
            numbers[i] = numbers[groups[i]]
    return numbers


@summing_kernel
def find_uses(contexts: Matrix, draws: Numbers) -> Matrix:
    """Cluster the contexts finely, and merge the related clusters. Return each one's sum."""
    sums, sizes = _refine(contexts, _spread_starts(contexts, draws), _K_MEANS_STEPS)
    for round_ in range(_MERGE_ROUNDS):
        if round_:
            sums, sizes = _refine(contexts, sums, 1)
        k, least = len(sums), min(max(_LEAST_SIZE, _LEAST_SHARE * len(contexts)), sizes.max())
        for use in range(k):
            sizes[use] *= sizes[use] >= least
        groups = _agglomerate(sums, np.zeros(k), sizes, np.full(k, _RELATED), _DOUBT, k)
        n_uses = groups.max() + 1
        sums = _tally(sums, groups, n_uses + 1)[0][:n_uses]  # the dropped ones go to the last row
        if n_uses == 1:
            break
    return sums


@summing_kernel
def _log_lifts(labels: Ids, fits: Matrix, sums: Matrix, background: Matrix) -> Numbers:
    """How much more often the word is used amid each topic than any word is."""
    scores, lifts = np.dot(sums, background.T), np.zeros(len(sums))
    for use in range(len(sums)):
        size, total, length = 0, 0.0, np.sqrt(np.dot(sums[use], sums[use]))
        for row in range(len(labels)):
            if labels[row] == use:  # its fit to the others: a few contexts always fit their own sum
                product = fits[row] * length
                total += (product - 1) / np.sqrt(max(length * length - 2 * product + 1, 1e-6))
                size += 1
        typical = total / max(size, 1) * length
        as_near = 1
        for score in scores[use]:
            as_near += score >= typical
        lifts[use] = np.log(max(size / 2 / len(labels) / (as_near / len(background)), 1))
    return lifts


@summing_kernel
def pool_uses(
    contexts: Matrix, passages: Ids, sums: Matrix, kinds: Matrix, background: Matrix, most: int
) -> tuple[Ids, Numbers]:
    """The sense of each use, and its size. `kinds` are word vectors of length 1."""
    labels, fits = np.zeros(len(contexts), np.int32), np.empty(len(contexts), np.float32)
    _nearest(contexts, sums, labels, fits)
    k, size = len(sums), kinds.shape[1]
    near, noise = np.zeros((k, len(_NEAR) * size), np.float32), np.zeros(k)
    sizes = np.full(k, 1e-3)
    for row in range(len(labels)):
        use = int(labels[row])
        sizes[use] += 1
        for slot, offset in enumerate(_NEAR):
            word = np.uint32(passages[row, REACH + offset])
            if word < len(kinds):
                noise[use] += 0.8  # in full, it would make a small sum's length too unsteady
                for i in range(size):
                    near[use, np.uint64(slot * size + i)] += kinds[word, i]
    bars = _log_lifts(labels, fits, sums, background)
    is_everywhere = k >= _MANY_USES and np.dot(bars, sizes) / len(labels) < np.log(_LEAST_LIFT)
    for use in range(k):
        bars[use] = _SAME_GRAMMAR * (1 + bars[use])
    return _agglomerate(near, noise, sizes, bars, 0.0, 1 if is_everywhere else most), sizes
