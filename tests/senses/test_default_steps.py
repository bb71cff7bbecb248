"""Each step of the default method, against planted truth or NumPy."""

import numpy as np
import planted
import pytest

import facetsense as fs
from facetsense.senses.annotators.topics import clustering, contexts, induction
from facetsense.senses.annotators.topics.contexts import DISTANCE_WEIGHTS, REACH
from facetsense.senses.numbering import UNKNOWN
from facetsense.senses.occurrences import map_passages
from facetsense.text.corpus import LINE_END
from facetsense.vectors import unit_rows
from facetsense.word2vec.fit import read_for_training
from facetsense.word2vec.settings import Settings

RANDOM = np.random.default_rng(0)
TOPICS = RANDOM.normal(size=(20, 8)).astype(np.float32)


def test_a_words_topic_is_near_those_of_its_field_alone(senses):
    topics = unit_rows(senses._fitted.annotator.get().word_topics)
    fields = [[senses.word_vectors_.index[w] for w in f.split()] for f in planted.TOPICS.values()]
    cosines = np.array([[(topics[a] @ topics[b].T).mean() for a in fields] for b in fields])
    assert cosines.diagonal().min() > 0.9
    assert (cosines - np.eye(6)).max() < 0.1


def test_decaying_context_sums_stop_at_line_ends():
    ids = np.array([1, 2, 3, LINE_END, 2, 4], np.int32)
    induction._add_decaying_contexts(ids, TOPICS, sums := np.zeros_like(TOPICS))
    np.testing.assert_allclose(sums[1], TOPICS[2] + 0.9 * TOPICS[3], rtol=1e-5)
    np.testing.assert_allclose(sums[2], TOPICS[[1, 3, 4]].sum(axis=0), rtol=1e-5)


def test_a_context_is_the_weighted_sum_of_the_other_words_topics():
    passages = RANDOM.integers(25, size=(5, 2 * REACH + 1)).astype(np.int32)
    weights = DISTANCE_WEIGHTS * (passages < 20) * (passages != passages[:, [REACH]])
    expected = np.einsum("pw,pwd->pd", weights, TOPICS[passages.clip(max=19)])
    np.testing.assert_allclose(
        contexts.contexts_of(passages, TOPICS), unit_rows(expected), atol=1e-5
    )


def test_occurrences_are_sampled_evenly_and_know_their_positions():
    corpus = read_for_training(Settings(), fs.Documents([["a", "a", f"w{i}"] for i in range(500)]))
    options = {"most": 100, "reach": 3, "workers": 1, "title": ""}
    (found,) = map_passages(lambda batch: batch, corpus.shards, corpus.counts[:1], **options)
    assert (corpus.shards.shard.read(0, 2000)[found.positions] == 0).all()
    assert np.bincount(found.positions // 200).tolist() == [10] * 10
    assert ((found.rows != LINE_END).sum(axis=1) == 3).all()


def clustered(sizes):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    points = unit_rows(np.eye(50)[labels] + RANDOM.normal(0, 0.15, (len(labels), 50)))
    return points.astype(np.float32), labels


@pytest.mark.parametrize("sizes", [[400], [300, 100], [200, 150, 50]])
def test_unrelated_contexts_make_as_many_clusters_as_were_planted(sizes):
    sums = clustering.cluster_contexts(clustered(sizes)[0], RANDOM.random(8))
    assert sorted(sums.argmax(axis=1)) == list(range(len(sizes)))


@pytest.mark.parametrize(("own_neighbours", "n_senses"), [(False, 1), (True, 2)])
def test_clusters_are_one_sense_if_the_words_beside_them_are_the_same(own_neighbours, n_senses):
    points, labels = clustered([200, 200])
    passages = (
        RANDOM.integers(10, size=(400, 2 * REACH + 1)) + 10 * own_neighbours * labels[:, None]
    )
    sums = np.array([points[labels == i].sum(axis=0) for i in (0, 1)])
    vectors, background = np.eye(20, dtype=np.float32), clustered([100] * 6)[0]
    senses, sizes = clustering.group_into_senses(
        points, passages.astype(np.int32), sums, vectors, background, 8
    )
    assert (len(set(senses)), sizes.round().tolist()) == (n_senses, [200, 200])


def test_a_words_own_part_is_cancelled_only_in_its_constant_companions():
    passages = np.full((2, 2 * REACH + 1), LINE_END, np.int32)
    passages[:, REACH], passages[:, REACH + 1] = 0, [1, 2]
    counts, weights, scratch = (
        np.array([2, 1, 10**5]),
        np.ones(3, np.float32),
        np.zeros(3, np.int32),
    )
    offsets = clustering.self_similarity_offsets(
        passages, DISTANCE_WEIGHTS, TOPICS[:3], weights, counts, 10**6, scratch
    )
    expected = [-0.5 * DISTANCE_WEIGHTS[REACH + 1] * TOPICS[0], np.zeros(8)]
    np.testing.assert_allclose(offsets, expected, atol=1e-3)
    assert not scratch.any()


def test_a_senses_probability_is_the_sum_over_its_clusters():
    centroids, shares = unit_rows(TOPICS[1:4]), np.array([0.5, 0.3, 0.2], np.float32)
    starts, cluster_starts = np.array([0, *range(2, 22)]), np.array([0, *[3] * 20])
    ids, senses = np.array([0, 5, 99], np.int32), np.array([0, 1, 1], np.int32)
    found, confidence = contexts.nearest_senses(
        ids, TOPICS / 9, starts, cluster_starts, centroids, shares, senses
    )
    context = DISTANCE_WEIGHTS[REACH + 1] * TOPICS[5] / 9
    odds = np.exp(13 * centroids @ context / np.sqrt(context @ context + 0.25)) * shares**0.4
    expected = np.bincount(senses, odds) / odds.sum()
    assert found.tolist() == [expected.argmax(), 6, UNKNOWN]
    assert confidence.tolist() == pytest.approx([expected.max(), 1, 0], abs=1e-4)
