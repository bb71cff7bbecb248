import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit

from facetsense.word2vec import kernel, sampling
from facetsense.word2vec.hot_rows import merge


def step(hidden, words, negatives, contexts, rate):
    """One batch against five negatives at a time. Yields the change of each hidden vector."""
    for start in range(0, len(negatives), 5):
        targets = np.array([[word, *negatives[start : start + 5]] for word in words])
        before, inputs = contexts[targets], hidden()
        pulls = -expit(np.einsum("id,itd->it", inputs, before))
        pulls[:, 0] = 0 if start else pulls[:, 0] + 1
        pulls[:, 1:] *= targets[:, 1:] != targets[:, :1]
        np.add.at(contexts, targets, rate * pulls[..., None] * inputs[:, None])
        yield rate * np.einsum("it,itd->id", pulls, before)


def plain_update(vectors, contexts, words, windows, negatives, skip_gram, rate):
    for batch, noise in enumerate(negatives):
        own = windows[batch * kernel.BATCH :][: kernel.BATCH]
        pairs = [(words[c], np.r_[words[a:c], words[c + 1 : b]]) for a, c, b in own]
        if skip_gram:
            for turn in range(max(len(near) for _, near in pairs)):
                targets, rows = np.array(
                    [(w, near[turn]) for w, near in pairs if turn < len(near)]
                ).T
                for change in step(lambda rows=rows: vectors[rows], targets, noise, contexts, rate):
                    np.add.at(vectors, rows, change)
        else:
            means = np.array([vectors[near].mean(axis=0) for _, near in pairs])
            changes = sum(step(means.copy, [w for w, _ in pairs], noise, contexts, rate))
            for (_, near), change in zip(pairs, changes, strict=True):
                np.add.at(vectors, near, change)


@pytest.mark.parametrize("skip_gram", [False, True])
@pytest.mark.parametrize(("size", "lanes", "negative"), [(100, kernel.LANES, 5), (230, 16, 7)])
def test_update_matches_numpy(size, lanes, negative, skip_gram):
    random = np.random.default_rng(0)
    block, width = kernel.layout(size, lanes)
    vectors, contexts = random.normal(0, 0.3, (2, 400, width)).astype(np.float32)
    ids = random.integers(400, size=60).astype(np.int32)
    keep = sampling.keep_thresholds(np.ones(400, int), 0)
    words, windows = sampling.draw_windows(ids, 0, keep, 3, kernel.BATCH, 1)
    negatives = random.integers(400, size=(4, negative)).astype(np.int32)
    negatives[0, 1] = words[windows[0, 1]]
    expected, start = (vectors.astype(float), contexts.astype(float)), vectors.copy()
    plain_update(*expected, words, windows, negatives, skip_gram, 0.01)
    kernel.update(vectors, contexts, block, words, windows, negatives, 16, 3, skip_gram, 0.01, 0.01)
    assert np.abs(vectors - start).max() > 0.01
    # A row that a batch meets twice sees its own first change, which is of second order.
    np.testing.assert_allclose([vectors, contexts], expected, atol=5e-4)


def test_kernel_is_right_without_wide_registers(tmp_path):
    plain = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    command = sys.executable, "-m", "pytest", __file__, "-k", "matches_numpy and 100"
    subprocess.run(command, env=os.environ | plain, check=True, capture_output=True)


def test_every_token_is_a_centre_once_and_windows_keep_to_their_line():
    ids = np.array([-1, -1, 0, 1, 2, -1, 3, 9, 4, -1, 5, -1, 6, 7], np.int32)
    keep = sampling.keep_thresholds(np.ones(8, int), 0)
    words, windows = sampling.draw_windows(ids, 1, keep, 50, 4, 3)
    found = {words[c]: set(words[a:b]) for a, c, b in windows}
    assert len(windows) == len(found)
    assert found == {0: {0, 1, 2}, 1: {0, 1, 2}, 2: {0, 1, 2}, 3: {3, 4}, 4: {3, 4}, 6: {6, 7}}


def test_negatives_follow_the_counts_to_the_power_three_quarters():
    counts = np.array([1000, 300, 20, 5, 0])
    drawn = sampling.draw_negatives(sampling.noise_table(counts), 200_000, 7)
    expected = counts**0.75 / np.sum(counts**0.75)
    np.testing.assert_allclose(np.bincount(drawn, minlength=5) / len(drawn), expected, atol=0.004)


def test_changes_are_added_if_orthogonal_and_averaged_if_parallel():
    shared = np.array([[1, 0], [2, 0]], np.float32)
    merge(shared, np.zeros_like(shared), np.array([[0, 3], [4, 0]], np.float32))
    np.testing.assert_allclose(shared, [[1, 3], [3, 0]])
