import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score

from facetsense.facets.discovery import clustering, subspace
from facetsense.facets.embedding import mds
from facetsense.facets.words import directions
from facetsense.vectors import unit_rows


@pytest.fixture(scope="module")
def planted_words():
    """Twelve words whose directions lie in the first three of twenty dimensions."""
    random = np.random.default_rng(0)
    items = (random.normal(size=(1500, 20)) / np.sqrt(20)).astype(np.float32)
    scores = unit_rows(random.normal(size=(12, 3))) @ items[:, :3].T
    return items, scores + random.normal(0, 0.1, scores.shape) > np.linspace(0.1, 0.5, 12)[:, None]


def test_directions_are_scikit_learns(planted_words):
    items, used = planted_words
    weights, biases = directions.fit_directions(items, sparse.csr_array(used))
    for word, labels in enumerate(used):
        oracle = LogisticRegression(C=directions.STRENGTH, class_weight="balanced", tol=1e-8).fit(
            items, labels
        )
        np.testing.assert_allclose(weights[word], oracle.coef_[0], atol=0.02)
        assert biases[word] == pytest.approx(oracle.intercept_[0], abs=0.02)


def test_kappa_is_scikit_learns(planted_words):
    _, used = planted_words
    expected = [cohen_kappa_score(a, b) for a, b in zip(used[::-1], used, strict=True)]
    np.testing.assert_allclose(directions.kappa(used[::-1], sparse.csr_array(used)), expected)


@pytest.mark.parametrize("find", [subspace.low_rank_subspace, subspace.main_subspace])
def test_the_planted_subspace_is_found(planted_words, find):
    items, used = planted_words
    basis = find(items, sparse.csr_array(used, dtype=np.float32), 3)
    assert np.square(basis[:, :3]).sum() > 2.9
    whole = np.concatenate([basis, subspace.complement(basis)])
    np.testing.assert_allclose(whole @ whole.T, np.eye(20), atol=1e-5)


def test_landmark_mds_is_classical_mds_when_every_item_is_a_landmark():
    counts = np.random.default_rng(0).poisson(0.6, (80, 40)).astype(np.float32)
    shares = counts / counts.sum()
    with np.errstate(divide="ignore"):
        pmi = np.log(shares / shares.sum(axis=0) / shares.sum(axis=1, keepdims=True))
    unit = unit_rows(np.maximum(pmi, 0).astype(float))
    squares, centring = (
        (2 / np.pi * np.arccos(np.minimum(unit @ unit.T, 1))) ** 2,
        np.eye(80) - 1 / 80,
    )
    values, axes = np.linalg.eigh(-0.5 * centring @ squares @ centring)
    placed = mds.LandmarkMds.fit(sparse.csr_array(counts), 10, 0).embed(sparse.csr_array(counts))
    np.testing.assert_allclose(
        pdist(placed), pdist(axes[:, -10:] * np.sqrt(values[-10:])), atol=1e-3
    )


POSITIVES = np.array([[1, 1, 1, 1, 0, 0], [1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 0]], bool)


def test_overlap_parts_words_that_pick_out_the_same_items():
    np.testing.assert_allclose(clustering.overlap(POSITIVES)[0], [1, 0.75, 0.25])
    distances = clustering.dissimilarity(np.array([[1, 0], [1, 0], [0.6, 0.8]]), POSITIVES, 0.5)
    np.testing.assert_allclose(distances[0], [0, 1, 0.4])


def test_a_cluster_scores_the_items_that_it_covers():
    assert [clustering.coverage(POSITIVES[rows]) for rows in ([0, 1], [1, 2])] == [4, 5]
