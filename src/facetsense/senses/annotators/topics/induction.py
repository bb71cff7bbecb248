"""Fitting the default annotator: the topic of every word, and then the senses of every word."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.jit import summing_kernel
from facetsense.progress import stage
from facetsense.senses.annotators.topics.clustering import (
    cluster_contexts,
    group_into_senses,
    self_similarity_offsets,
)
from facetsense.senses.annotators.topics.contexts import DISTANCE_WEIGHTS, REACH, contexts_of
from facetsense.senses.occurrences import Passages, map_passages, passages_anywhere
from facetsense.text.corpus import LINE_END, EncodedCorpus, Ids, IdStream
from facetsense.threads import one_blas_thread, run_all
from facetsense.vectors import Matrix, unit_rows
from facetsense.word2vec.fitted import FittedWords

_FREQUENT = 5e-4  # the share of the text at which a word counts half in a context
_DECAY = np.float32(0.9)
_MOST_SUMMING_THREADS = 4  # each needs a matrix of its own
_SENSE_PASSAGES = 2000
_CLUSTERS, _PASSAGES_A_CLUSTER = 8, 12
_BACKGROUND = 2000
_RIDGE = 0.02


class SplitWord(NamedTuple):
    word: int
    centroids: Matrix  # of its clusters of contexts
    shares: NDArray[np.float64]
    senses: Ids


def induce(
    corpus: EncodedCorpus, words: FittedWords, max_senses: int, seed: int | None, workers: int
) -> tuple[Matrix, list[SplitWord]]:
    """The topic of each word, and the clusters of those words that have several senses."""
    counts = corpus.counts[: len(words.vectors)]
    tokens = int(counts.sum())
    weights = (_FREQUENT / (_FREQUENT + counts / tokens)).astype(np.float32)
    weights /= 2 * (weights @ counts) / tokens  # also where every word is frequent
    random = np.random.default_rng(seed)
    with one_blas_thread():  # the products are small, and our own threads do them
        word_topics = _word_topics(corpus, words, weights, workers)
        anywhere = corpus.shards.map(passages_anywhere, _BACKGROUND, REACH)
        background = contexts_of(
            random.permutation(np.concatenate(anywhere))[:_BACKGROUND], word_topics
        )
        word_vectors = _standardised(words.vectors.matrix, counts, whiten=False)
        draws = random.random((64, max(max_senses, _CLUSTERS)))

        def split(batch: Passages) -> list[SplitWord]:
            found, cooccurrences = [], np.zeros(len(counts), np.int32)
            for word, (start, stop) in enumerate(pairwise(batch.starts.tolist()), batch.first):
                if (k := (stop - start) // _PASSAGES_A_CLUSTER) < 2:
                    continue
                passages = batch.rows[start:stop]
                offsets = self_similarity_offsets(
                    passages, DISTANCE_WEIGHTS, word_topics, weights, counts, tokens, cooccurrences
                )
                contexts = contexts_of(passages, word_topics, offsets)
                if len(sums := cluster_contexts(contexts, draws[word % len(draws), :k])) > 1:
                    senses, sizes = group_into_senses(
                        contexts, passages, sums, word_vectors, background, max_senses
                    )
                    if senses.any():
                        found.append(SplitWord(word, unit_rows(sums), sizes / sizes.sum(), senses))
            return found

        sample = {"most": _SENSE_PASSAGES, "reach": REACH, "workers": workers}
        batches = map_passages(split, corpus.shards, counts, **sample, title="Finding senses")
        return word_topics, [word for batch in batches for word in batch]


def _word_topics(
    corpus: EncodedCorpus, words: FittedWords, weights: Matrix, workers: int
) -> Matrix:
    """A word's topic is its mean context, first by the context vectors and then by those topics."""
    masses = corpus.counts[: len(weights)] * weights
    topics = _standardised(words.contexts.matrix, masses) * weights[:, None]
    for _ in range(2):
        sums = np.sum(corpus.shards.map(_context_sums, topics, workers), axis=0)
        topics = _standardised(sums, masses) * weights[:, None]
    return topics


def _context_sums(ids: IdStream, topics: Matrix, workers: int) -> Matrix:
    threads = min(workers, _MOST_SUMMING_THREADS)
    sums = np.zeros((threads, *topics.shape), np.float32)
    spans = ids.spans()
    with stage("Finding topics", len(ids), "words") as advance:
        for first in range(0, len(spans), 8 * threads):

            def add(thread: int, first: int = first) -> None:
                for start, stop in spans[first + thread : first + 8 * threads : threads]:
                    _add_decaying_contexts(ids.read(start, stop), topics, sums[thread])
                    advance(stop - start)

            run_all(add, range(threads), threads)
    return np.asarray(sums.sum(axis=0))


@summing_kernel
def _add_decaying_contexts(ids: Ids, topics: Matrix, sums: Matrix) -> None:
    """A context that decays by a fixed factor can be carried along, once in each direction."""
    context = np.zeros(topics.shape[1], np.float32)
    for step in range(2 * len(ids)):
        word = ids[step] if step < len(ids) else ids[2 * len(ids) - 1 - step]
        if word == LINE_END or step == len(ids):
            context[:] = 0
        if 0 <= word < len(topics):
            for i in range(len(context)):
                sums[word, i] += context[i]
                context[i] = _DECAY * context[i] + topics[word, i]


def _standardised(vectors: Matrix, weights: NDArray[np.generic], whiten: bool = True) -> Matrix:
    """Centred rows of length 1. Whitening makes unrelated ones orthogonal."""
    shares = (weights / weights.sum()).astype(np.float32)
    unit = unit_rows(vectors)
    unit -= shares @ unit * unit.any(axis=1, keepdims=True)
    if whiten:
        variances, axes = np.linalg.eigh((unit * shares[:, None]).T @ unit)
        unit = unit @ (axes / np.sqrt(variances + _RIDGE * variances.mean() + 1e-6))
    return unit_rows(unit)
