import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from scipy.special import expit

from facetsense.word2vec import kernel, sampling


def step(hidden, positives, negatives, contexts, rate, losses):
    """One batch against five negatives at a time. Yields the change of each hidden vector."""
    for start in range(0, len(negatives), 5):
        targets = np.array([[row, *negatives[start : start + 5]] for row in positives])
        before, inputs = contexts[targets], hidden()
        scores = np.einsum("id,itd->it", inputs, before)
        labels = np.arange(targets.shape[1]) == 0
        counted = np.where(labels, start == 0, targets != targets[:, :1])
        losses.append(np.sum(counted * np.logaddexp(0, np.where(labels, -scores, scores))))
        gradients = rate * counted * (labels - expit(scores))
        np.add.at(contexts, targets, gradients[..., None] * inputs[:, None])
        yield np.einsum("it,itd->id", gradients, before)


def plain_update(vectors, contexts, input_rows, output_rows, windows, negatives, skip_gram, rates):
    """Return the loss, of which skip-gram takes only each window's first neighbour's."""
    losses = []
    for batch, noise in enumerate(negatives):
        first = batch * kernel.BATCH
        rate = np.interp(first, [0, len(windows)], rates)
        pairs = [
            (output_rows[centre], np.r_[input_rows[start:centre], input_rows[centre + 1 : stop]])
            for start, centre, stop in windows[first : first + kernel.BATCH]
        ]
        if skip_gram:
            for n in range(max(len(near) for _, near in pairs)):
                positives, rows = np.array([(p, near[n]) for p, near in pairs if n < len(near)]).T
                hidden, record = partial(vectors.take, rows, axis=0), losses if n == 0 else []
                for change in step(hidden, positives, noise, contexts, rate, record):
                    np.add.at(vectors, rows, change)
        else:
            means = np.array([vectors[near].mean(axis=0) for _, near in pairs])
            changes = sum(step(means.copy, [p for p, _ in pairs], noise, contexts, rate, losses))
            for (_, near), change in zip(pairs, changes, strict=True):
                np.add.at(vectors, near, change)
    return sum(losses)


@pytest.mark.parametrize("skip_gram", [False, True])
@pytest.mark.parametrize(
    ("size", "lanes", "negative", "n_inputs", "n_outputs"),
    [(100, kernel.LANES, 5, 700, 400), (230, 16, 7, 400, 700)],
)
def test_update_matches_numpy(size, lanes, negative, n_inputs, n_outputs, skip_gram):
    random = np.random.default_rng(0)
    block, width = kernel.layout(size, lanes)
    vectors = random.normal(0, 0.3, (n_inputs, width)).astype(np.float32)
    contexts = random.normal(0, 0.3, (n_outputs, width)).astype(np.float32)
    ids = random.integers(400, size=60).astype(np.int32)
    keep = sampling.keep_thresholds(np.ones(400, int), 0)
    ids, windows = sampling.draw_windows(ids, 0, keep, 3, kernel.BATCH, 1)
    input_rows = random.permutation(n_inputs).astype(np.int32)[ids]
    output_rows = random.permutation(n_outputs).astype(np.int32)[ids]
    negatives = random.integers(n_outputs, size=(4, negative)).astype(np.int32)
    negatives[0, 1] = output_rows[windows[0, 1]]  # a negative that is the positive is skipped
    negatives[0, 2] = input_rows[windows[1, 1]] % n_outputs  # one that equals the input row is not
    data, rates = (input_rows, output_rows, windows, negatives), (0.01, 0.005)

    expected_vectors, expected_contexts = vectors.astype(float), contexts.astype(float)
    expected_loss = plain_update(expected_vectors, expected_contexts, *data, skip_gram, rates)
    assert np.abs(expected_vectors - vectors).max() > 0.01
    loss, terms = kernel.update(vectors, contexts, *data, block, kernel.BATCH, 3, skip_gram, *rates)

    # A row that a batch meets twice sees its own first change, which is of second order.
    np.testing.assert_allclose(vectors, expected_vectors, atol=5e-4)
    np.testing.assert_allclose(contexts, expected_contexts, atol=5e-4)
    assert loss == pytest.approx(expected_loss, rel=1e-4)
    assert terms == len(windows)


def test_kernel_is_right_without_wide_registers(tmp_path):
    plain = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    command = sys.executable, "-m", "pytest", __file__, "-k", "matches_numpy and 100"
    result = subprocess.run(command, env=os.environ | plain, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_every_token_is_a_centre_once_and_windows_keep_to_their_line():
    ids = np.array([-1, -1, 0, 1, 2, -1, 3, 9, 4, -1, 5, -1, 6, 7], np.int32)
    keep = sampling.keep_thresholds(np.ones(8, int), 0)
    words, windows = sampling.draw_windows(ids, 1, keep, 50, 4, 3)
    found = {words[c]: set(words[a:b]) for a, c, b in windows}
    assert len(windows) == len(found)
    assert found == {0: {0, 1, 2}, 1: {0, 1, 2}, 2: {0, 1, 2}, 3: {3, 4}, 4: {3, 4}, 6: {6, 7}}


def test_margins_are_only_context_and_windows_take_every_size_alike():
    ids, keep = np.arange(4000, dtype=np.int32), sampling.keep_thresholds(np.ones(4000, int), 0)
    _, windows = sampling.draw_windows(ids, 10, keep, 4, 2, 0)
    starts, centres, stops = windows.T
    assert sorted(centres) == list(range(10, 3990))
    assert np.array_equal(centres - starts, stops - 1 - centres)
    shares = np.bincount(centres - starts) / len(windows)
    np.testing.assert_allclose(shares, [0, 0.25, 0.25, 0.25, 0.25], atol=0.03)


def test_frequent_words_are_subsampled_by_the_formula_of_word2vec():
    counts = np.array([90_000, 9000, 1000])
    ids = np.repeat(np.arange(3, dtype=np.int32), counts)
    kept, _ = sampling.draw_windows(ids, 0, sampling.keep_thresholds(counts, 0.009), 5, 1, 0)
    expected = [0.01**0.5 + 0.01, 0.1**0.5 + 0.1, 1]
    np.testing.assert_allclose(np.bincount(kept) / counts, expected, rtol=0.04)


def test_negatives_follow_the_counts_to_the_power_three_quarters():
    counts = np.array([1000, 300, 20, 5, 0])
    drawn = sampling.draw_negatives(sampling.noise_table(counts), 200_000, 7)
    expected = counts**0.75 / np.sum(counts**0.75)
    np.testing.assert_allclose(np.bincount(drawn, minlength=5) / len(drawn), expected, atol=0.004)
