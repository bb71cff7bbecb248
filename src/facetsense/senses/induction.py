"""Fitting the default annotator: the topic of every word, and then the senses of every word."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from facetsense.senses.occurrences import Passages, map_passages
from facetsense.senses.splitting import echo_offsets, find_uses, pool_uses, tally
from facetsense.senses.topics import REACH, Topics, contexts_of
from facetsense.text.corpus import EncodedCorpus, Ids
from facetsense.vectors import Matrix, unit_rows
from facetsense.word2vec.estimator import Word2Vec

_FREQUENT = 5e-4  # the share of the text at which a word counts half in a context
_TOPIC_PASSAGES, _SENSE_PASSAGES = 300, 2000
_CLUSTERS, _PASSAGES_A_CLUSTER = 8, 12
_BACKGROUND = 2000
_RIDGE = 0.02


class _Uses(NamedTuple):
    word: int
    topics: Matrix
    shares: NDArray[np.float64]
    senses: Ids


def induce(
    corpus: EncodedCorpus, words: Word2Vec, max_senses: int, seed: int | None, workers: int
) -> Topics:
    counts = corpus.counts[: len(words.vectors_)]
    tokens = int(counts.sum())
    weights = (_FREQUENT / (_FREQUENT + counts / tokens)).astype(np.float32)
    weights /= 2 * (weights @ counts) / tokens  # also where every word is frequent
    random = np.random.default_rng(seed)
    with threadpool_limits(1, "blas"):  # the products are small, and our own threads do them
        word_topics, background = _word_topics(corpus, words, weights, random, workers)
        kinds = _evened(words.vectors_.matrix, counts, whiten=False)
        draws = random.random((64, max(max_senses, _CLUSTERS)))

        def split(batch: Passages) -> list[_Uses]:
            found, meetings = [], np.zeros(len(counts), np.int32)
            for word, (start, stop) in enumerate(pairwise(batch.starts.tolist()), batch.first):
                if (k := (stop - start) // _PASSAGES_A_CLUSTER) < 2:
                    continue
                passages = batch.rows[start:stop]
                offsets = echo_offsets(passages, word_topics, weights, counts, tokens, meetings)
                contexts = contexts_of(passages, word_topics, offsets)
                if len(sums := find_uses(contexts, draws[word % len(draws), :k])) > 1:
                    senses, sizes = pool_uses(
                        contexts, passages, sums, kinds, background, max_senses
                    )
                    if senses.any():
                        found.append(_Uses(word, unit_rows(sums), sizes / sizes.sum(), senses))
            return found

        sample = {"most": _SENSE_PASSAGES, "reach": REACH, "workers": workers}
        batches = map_passages(split, corpus.shards, counts, **sample, title="Finding senses")
        return _assembled(word_topics, [uses for batch in batches for uses in batch])


def _word_topics(
    corpus: EncodedCorpus,
    words: Word2Vec,
    weights: Matrix,
    random: np.random.Generator,
    workers: int,
) -> tuple[Matrix, Matrix]:
    """A word's topic is its mean context, first by the context vectors and then by those topics.

    Also return the contexts of some random tokens.
    """
    counts = corpus.counts[: len(words.vectors_)]
    sums = words.context_vectors_.matrix.copy()
    drawn = np.sort(random.choice(len(counts), _BACKGROUND, p=counts / counts.sum()))
    places = random.random(_BACKGROUND)

    def topics() -> Matrix:
        return _evened(sums, counts * weights) * weights[:, None]

    def sum_contexts(word_topics: Matrix, batch: Passages) -> Ids:
        sizes = np.diff(batch.starts)
        labels = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        contexts = contexts_of(batch.rows, word_topics)
        sums[batch.first :][: len(sizes)] = tally(contexts, labels, len(sizes))[0]
        own = slice(*np.searchsorted(drawn, [batch.first, batch.first + len(sizes)]))
        chosen = drawn[own] - batch.first
        return batch.rows.take(batch.starts[chosen] + (places[own] * sizes[chosen]).astype(int), 0)

    sample = {"most": _TOPIC_PASSAGES, "reach": REACH, "workers": workers}
    for _ in range(2):
        work = partial(sum_contexts, topics())
        passages = list(map_passages(work, corpus.shards, counts, **sample, title="Finding topics"))
    word_topics = topics()
    return word_topics, contexts_of(np.concatenate(passages), word_topics)


def _evened(vectors: Matrix, weights: NDArray[np.generic], whiten: bool = True) -> Matrix:
    """Rows of length 1 around their weighted mean, in which unrelated words are orthogonal."""
    shares = (weights / weights.sum()).astype(np.float32)
    unit = unit_rows(vectors)
    unit -= shares @ unit * unit.any(axis=1, keepdims=True)
    if whiten:
        variances, axes = np.linalg.eigh((unit * shares[:, None]).T @ unit)
        unit = unit @ (axes / np.sqrt(variances + _RIDGE * variances.mean() + 1e-6))
    return unit_rows(unit)


def _assembled(word_topics: Matrix, found: list[_Uses]) -> Topics:
    n_senses, n_uses = np.ones(len(word_topics), np.int64), np.zeros(len(word_topics), np.int64)
    for uses in found:
        n_senses[uses.word], n_uses[uses.word] = uses.senses.max() + 1, len(uses.senses)
    starts, use_starts = (np.append(0, np.cumsum(sizes)) for sizes in (n_senses, n_uses))
    return Topics(
        word_topics,
        starts,
        use_starts,
        np.concatenate([word_topics[:0], *(uses.topics for uses in found)]),
        np.concatenate([[], *(uses.shares for uses in found)]).astype(np.float32),
        np.concatenate([[], *(starts[uses.word] + uses.senses for uses in found)]).astype(np.int32),
    )
