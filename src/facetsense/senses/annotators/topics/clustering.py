"""Clustering one word's contexts, and grouping the clusters into senses.

Two clusters are two senses if their topics are unrelated and, unless each is closely tied to its
topic, the words right beside them differ too. The second test keeps *however* in one piece.
"""

import numpy as np
from numpy.typing import NDArray

from facetsense.jit import summing_kernel
from facetsense.text.corpus import Ids
from facetsense.vectors import Matrix

Numbers = NDArray[np.float64]

_RELATED = 0.25  # cosine of two clusters' topics
_ERROR_WEIGHT = 0.25  # added to that cosine in step with its sampling error
_LEAST_SIZE, _LEAST_SHARE = 5, 0.01
_SAME_GRAMMAR = 0.2  # cosine of two clusters' near words, for each unit of 1 + log lift
_MANY_CLUSTERS, _LEAST_LIFT = 4, 2  # with more clusters and less lift, a word has one sense
_K_MEANS_STEPS, _MERGE_ROUNDS = 10, 3
_NEAR = (-2, -1, 1, 2)
_CANCELLED, _COOCCURRENCE_REACH = 0.5, 10


@summing_kernel
def _count_near(passages: Ids, cooccurrences: Ids, step: int) -> None:
    middle = passages.shape[1] // 2
    for row in range(len(passages)):
        for place in range(middle - _COOCCURRENCE_REACH, middle + _COOCCURRENCE_REACH + 1):
            word = passages[row, place]
            if 0 <= word < len(cooccurrences) and word != passages[0, middle]:
                cooccurrences[word] += step


@summing_kernel
def self_similarity_offsets(
    passages: Ids,
    distance_weights: Matrix,
    word_topics: Matrix,
    weights: Matrix,
    counts: NDArray[np.int64],
    tokens: int,
    cooccurrences: Ids,
) -> Matrix:
    """What cancels the word's own part in the topics of the words around it.

    *Sedimentary* and *roll* both learned their topics beside *rock*, so they seem related. That
    part grows with the share of a word's tokens that stand beside this one, beyond chance.
    `cooccurrences` is scratch space: zeros, and left so.
    """
    own = passages[0, passages.shape[1] // 2]
    offsets = np.empty((len(passages), word_topics.shape[1]), np.float32)
    by_chance = 2 * _COOCCURRENCE_REACH * counts[own] / tokens
    _count_near(passages, cooccurrences, 1)
    for row in range(len(passages)):
        own_part = 0.0
        for place, word in enumerate(passages[row]):
            if 0 <= word < len(cooccurrences):
                share = cooccurrences[word] * counts[own] / (len(passages) * counts[word])
                excess = max(min(share, 1) - by_chance, 0)
                own_part += distance_weights[place] * weights[word] * excess
        scale = np.float32(-_CANCELLED * own_part / weights[own])
        for i in range(offsets.shape[1]):
            offsets[row, i] = scale * word_topics[own, i]
    _count_near(passages, cooccurrences, -1)
    return offsets


@summing_kernel
def _nearest(contexts: Matrix, sums: Matrix, labels: Ids, cosines: Matrix) -> int:
    """Label each context with the sum that points most its way. Return how many labels change."""
    scores, scales = np.dot(contexts, sums.T), np.empty(len(sums), np.float32)
    for cluster in range(len(sums)):
        scales[cluster] = 1 / np.sqrt(np.dot(sums[cluster], sums[cluster]) + 1e-30)
    changed = 0
    for row in range(len(contexts)):
        best, best_cosine = 0, np.float32(-2)
        for cluster in range(len(sums)):
            cosine = scores[row, cluster] * scales[cluster]
            best = cluster if cosine > best_cosine else best
            best_cosine = max(cosine, best_cosine)
        changed += labels[row] != best
        labels[row], cosines[row] = best, best_cosine
    return changed


@summing_kernel
def _sums_by_label(rows: Matrix, labels: Ids, k: int) -> tuple[Matrix, Numbers]:
    sums, sizes = np.zeros((k, rows.shape[1]), np.float32), np.zeros(k)
    for row in range(len(rows)):
        label = labels[row]
        sizes[label] += 1
        for i in range(rows.shape[1]):
            sums[label, i] += rows[row, i]
    return sums, sizes


@summing_kernel
def _spherical_k_means(contexts: Matrix, sums: Matrix, steps: int) -> tuple[Matrix, Numbers]:
    labels, cosines = np.full(len(contexts), -1, np.int32), np.empty(len(contexts), np.float32)
    sizes = np.zeros(len(sums))
    for _ in range(steps):
        changed = _nearest(contexts, sums, labels, cosines)
        sums, sizes = _sums_by_label(contexts, labels, len(sums))
        if changed <= len(contexts) // 200:
            break
    return sums, sizes


@summing_kernel
def _k_means_plus_plus(contexts: Matrix, draws: Numbers) -> Matrix:
    """The starting centroids, with one uniform draw for each start."""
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
        for row, cosine in enumerate(np.dot(contexts, starts[start])):
            distances[row] = min(distances[row], (1 - cosine) ** 2)
    return starts


@summing_kernel
def _agglomerate(
    sums: Matrix,
    noise: Numbers,
    sizes: Numbers,
    thresholds: Numbers,
    error_weight: float,
    most: int,
) -> Ids:
    """Merge the nearest two groups while their cosine passes both thresholds. Number them.

    `noise` is the part of a sum's squared length that chance explains. Sizes of 0 join no group.
    """
    gram, k = np.dot(sums, sums.T), len(sums)
    noise, sizes, thresholds, groups = noise.copy(), sizes.copy(), thresholds.copy(), np.arange(k)
    while True:
        a, b, best, left = 0, 0, -np.inf, 0
        for j in range(k):
            left += sizes[j] > 0
            for i in range(j):
                if sizes[i] and sizes[j]:
                    own = max(gram[i, i] - noise[i], 1e-6) * max(gram[j, j] - noise[j], 1e-6)
                    margin = gram[i, j] / np.sqrt(own) - max(thresholds[i], thresholds[j])
                    margin += error_weight * np.sqrt(1 / sizes[i] + 1 / sizes[j])
                    if margin > best:
                        a, b, best = i, j, margin
        if best < 0 and left <= most:
            break
        for i in range(k):
            gram[a, i] += gram[b, i]
        for i in range(k):
            gram[i, a] += gram[i, b]
            groups[i] = a if groups[i] == b else groups[i]
        thresholds[a] = (thresholds[a] * sizes[a] + thresholds[b] * sizes[b]) / (
            sizes[a] + sizes[b]
        )
        noise[a], sizes[a], sizes[b] = noise[a] + noise[b], sizes[a] + sizes[b], 0
    numbers, left = np.full(k, -1, np.int32), 0
    for i in range(k):
        if sizes[i]:
            numbers[i], left = left, left + 1
        else:
            numbers[i] = numbers[groups[i]]
    return numbers


@summing_kernel
def cluster_contexts(contexts: Matrix, draws: Numbers) -> Matrix:
    """Cluster the contexts finely, and merge the related clusters. Return each one's sum."""
    sums, sizes = _spherical_k_means(contexts, _k_means_plus_plus(contexts, draws), _K_MEANS_STEPS)
    for round_ in range(_MERGE_ROUNDS):
        if round_:
            sums, sizes = _spherical_k_means(contexts, sums, 1)
        k, least = len(sums), min(max(_LEAST_SIZE, _LEAST_SHARE * len(contexts)), sizes.max())
        for cluster in range(k):
            sizes[cluster] *= sizes[cluster] >= least
        groups = _agglomerate(sums, np.zeros(k), sizes, np.full(k, _RELATED), _ERROR_WEIGHT, k)
        n_clusters = groups.max() + 1
        sums = _sums_by_label(sums, groups, n_clusters + 1)[0][
            :n_clusters
        ]  # the dropped ones go to the last row
        if n_clusters == 1:
            break
    return sums


@summing_kernel
def _log_lifts(labels: Ids, cosines: Matrix, sums: Matrix, background: Matrix) -> Numbers:
    """How much more often the word is used amid each topic than any word is."""
    scores, lifts = np.dot(sums, background.T), np.zeros(len(sums))
    for cluster in range(len(sums)):
        size, total, length = 0, 0.0, np.sqrt(np.dot(sums[cluster], sums[cluster]))
        for row in range(len(labels)):
            if labels[row] == cluster:  # its leave-one-out cosine with the cluster
                product = cosines[row] * length
                total += (product - 1) / np.sqrt(max(length * length - 2 * product + 1, 1e-6))
                size += 1
        typical = total / max(size, 1) * length
        as_near = 1
        for score in scores[cluster]:
            as_near += score >= typical
        lifts[cluster] = np.log(max(size / 2 / len(labels) / (as_near / len(background)), 1))
    return lifts


@summing_kernel
def group_into_senses(
    contexts: Matrix,
    passages: Ids,
    sums: Matrix,
    word_vectors: Matrix,
    background: Matrix,
    most: int,
) -> tuple[Ids, Numbers]:
    """The sense of each cluster, and its size. `word_vectors` are word vectors of length 1."""
    labels, cosines = np.zeros(len(contexts), np.int32), np.empty(len(contexts), np.float32)
    _nearest(contexts, sums, labels, cosines)
    k, size = len(sums), word_vectors.shape[1]
    near, noise = np.zeros((k, len(_NEAR) * size), np.float32), np.zeros(k)
    sizes = np.full(k, 1e-3)
    for row in range(len(labels)):
        cluster = int(labels[row])
        sizes[cluster] += 1
        for slot, offset in enumerate(_NEAR):
            word = np.uint32(passages[row, passages.shape[1] // 2 + offset])
            if word < len(word_vectors):
                noise[cluster] += 0.8  # in full, it would make a small sum's length too unsteady
                for i in range(size):
                    near[cluster, np.uint64(slot * size + i)] += word_vectors[word, i]
    thresholds = _log_lifts(labels, cosines, sums, background)
    is_everywhere = k >= _MANY_CLUSTERS and np.dot(thresholds, sizes) / len(labels) < np.log(
        _LEAST_LIFT
    )
    for cluster in range(k):
        thresholds[cluster] = _SAME_GRAMMAR * (1 + thresholds[cluster])
    return _agglomerate(near, noise, sizes, thresholds, 0.0, 1 if is_everywhere else most), sizes
