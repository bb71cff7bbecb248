"""A token's context, as the weighted sum of its neighbours' topics, and the sense nearest to it."""

import numpy as np
from numpy.typing import NDArray

from facetsense.jit import summing_kernel
from facetsense.senses.numbering import UNKNOWN
from facetsense.text.corpus import LINE_END, Ids
from facetsense.vectors import Matrix

REACH = 25  # words on either side
DISTANCE_WEIGHTS = (4 / (4 + np.abs(np.arange(-REACH, REACH + 1)))).astype(np.float32)
_SHRINKAGE = 0.25  # a squared length that one telling word next door just exceeds
_INVERSE_TEMPERATURE, _PRIOR_WEIGHT = 13, 0.4


@summing_kernel
def _context(ids: Ids, centre: int, word_topics: Matrix, context: Matrix) -> np.float32:
    """Add the other words' topics to `context`, the nearer the more. Return its squared length."""
    for side in (-1, 1):
        for distance in range(1, REACH + 1):
            place = centre + side * distance
            if not 0 <= place < len(ids) or ids[place] == LINE_END:
                break
            word, weight = np.uint32(ids[place]), DISTANCE_WEIGHTS[REACH + distance]
            if word < len(word_topics) and word != ids[centre]:
                for i in range(len(context)):
                    context[i] += weight * word_topics[word, i]
    square = np.float32(0)
    for i in range(len(context)):
        square += context[i] * context[i]
    return square


def contexts_of(passages: Ids, word_topics: Matrix, start: Matrix | None = None) -> Matrix:
    """The context of each passage's middle word, added to `start`, with length 1 or 0."""
    shape = len(passages), word_topics.shape[1]
    contexts = np.zeros(shape, np.float32) if start is None else start
    _add_contexts(passages, word_topics, contexts)
    return contexts


@summing_kernel
def _add_contexts(passages: Ids, word_topics: Matrix, contexts: Matrix) -> None:
    for row in range(len(passages)):
        square = _context(passages[row], REACH, word_topics, contexts[row])
        scale = np.float32(1 / np.sqrt(square + 1e-30))
        for i in range(contexts.shape[1]):
            contexts[row, i] *= scale


@summing_kernel
def nearest_senses(
    ids: Ids,
    word_topics: Matrix,
    starts: NDArray[np.int64],
    cluster_starts: NDArray[np.int64],
    centroids: Matrix,
    cluster_shares: Matrix,
    cluster_senses: Ids,
) -> tuple[Ids, Matrix]:
    senses, confidence = np.empty(len(ids), np.int32), np.zeros(len(ids), np.float32)
    context, odds = np.empty(word_topics.shape[1], np.float32), np.empty(1024)
    for place, word in enumerate(ids):
        if not 0 <= word < len(word_topics):
            senses[place] = LINE_END if word == LINE_END else UNKNOWN
            continue
        senses[place], n_senses = starts[word], starts[word + 1] - starts[word]
        if n_senses == 1:
            confidence[place] = 1
            continue
        context[:] = 0
        square = _context(ids, place, word_topics, context)
        if square > 0:
            scale, total, best = _INVERSE_TEMPERATURE / np.sqrt(square + _SHRINKAGE), 0.0, 0
            odds[:n_senses] = 0
            for cluster in range(cluster_starts[word], cluster_starts[word + 1]):
                fit = np.float32(0)
                for i in range(len(context)):
                    fit += context[i] * centroids[cluster, i]
                weight = np.exp(scale * fit + _PRIOR_WEIGHT * np.log(cluster_shares[cluster]))
                sense = cluster_senses[cluster] - starts[word]
                odds[sense] += weight
                total += weight
                best = sense if odds[sense] > odds[best] else best
            senses[place] += best
            confidence[place] = odds[best] / total
    return senses, confidence
