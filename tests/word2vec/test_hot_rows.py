from unittest.mock import patch

import numpy as np
import pytest

import facetsense as fs
from facetsense.threads import run_all
from facetsense.word2vec.hot_rows import HotRows, merge

N_WORDS, N_TOPICS = 2000, 20  # word i belongs to the topic i % N_TOPICS


def test_changes_are_added_if_orthogonal_and_averaged_if_parallel():
    shared = np.array([[1, 0], [2, 0]], np.float32)
    merge(shared, np.zeros_like(shared), np.array([[0, 3], [4, 0]], np.float32))
    np.testing.assert_allclose(shared, [[1, 3], [3, 0]])


def test_overlapping_jobs_keep_the_hot_rows_of_unequal_matrices_private_until_they_end():
    row_counts = 50, 6
    hot_rows = HotRows(row_counts, workers=2, longest_job=128)
    matrices = [np.arange(2 * n, dtype=np.float32).reshape(n, 2) for n in hot_rows.rows_needed]
    starts = [matrix[:n].copy() for matrix, n in zip(matrices, row_counts, strict=True)]

    with hot_rows.private(matrices, 128) as long_job, hot_rows.private(matrices, 64) as short_job:
        for matrix, start, long, short in zip(matrices, starts, long_job, short_job, strict=True):
            ids = np.arange(len(start), dtype=np.int32)
            np.testing.assert_array_equal(matrix[long.rows(ids)], start)
            np.testing.assert_array_equal(matrix[short.rows(ids)], start)
            matrix[long.rows(ids), 0] += 1
            matrix[short.rows(ids), 1] += 2
            # The long job has four hot rows, and the short one two.
            visible = np.column_stack([1 * (ids >= 4), 2 * (ids >= 2)])
            np.testing.assert_array_equal(matrix[: len(start)], start + visible)

    for matrix, start in zip(matrices, starts, strict=True):
        np.testing.assert_array_equal(matrix[: len(start)] - start, [[1, 2]] * len(start))


@pytest.fixture(scope="module")
def topic_lines():
    random = np.random.default_rng(0)
    topics = random.integers(N_TOPICS, size=(20_000, 1))
    ids = topics + N_TOPICS * random.integers(N_WORDS // N_TOPICS, size=(len(topics), 10))
    return ids.astype(str).tolist()


def fit(lines, sg, workers):
    """The input and output vectors. Every fit starts alike and draws the same samples."""
    model = fs.Word2Vec(sg=sg, sample=0, workers=workers, random_state=0).fit(lines)
    return np.vstack([model.vectors_.matrix, model.context_vectors_.matrix])


@pytest.mark.parametrize("sg", [False, True])
def test_threads_learn_every_hot_and_shared_row_much_as_one_thread_does(topic_lines, sg):
    expected = fit(topic_lines, sg, workers=1)
    with patch("facetsense.word2vec.hot_rows.merge", wraps=merge) as spy:
        found = fit(topic_lines, sg, workers=2)
    n_hot = max(len(before) for (_, before, _), _ in spy.call_args_list)
    assert N_WORDS / 10 < n_hot < N_WORDS / 2
    # The error is about 1 for a row whose training is lost, and more for one mixed up with another.
    errors = np.linalg.norm(found - expected, axis=1) / np.linalg.norm(expected, axis=1)
    assert errors.max() < 0.85


@pytest.mark.parametrize("sg", [False, True])
def test_private_copies_change_nothing_if_jobs_do_not_overlap(topic_lines, sg):
    expected = fit(topic_lines, sg, workers=1)
    with patch("facetsense.word2vec.learner.run_all", lambda work, jobs, _: run_all(work, jobs, 1)):
        found = fit(topic_lines, sg, workers=2)
    np.testing.assert_allclose(found, expected, atol=1e-4)
