import numpy as np
import planted
import pytest
from scipy import sparse
from scipy.linalg import svd

import facetsense as fs
from facetsense.facets import layout
from facetsense.facets.embedding import reduction
from facetsense.facets.words import directions
from facetsense.vectors import unit_rows


def narrow_and_wide(table, width):
    """The same points in 40 coordinates and in `width`."""
    random = np.random.default_rng(0)
    parts = np.hstack([np.equal.outer(table[f], words) for f, words in planted.FACETS.items()])
    narrow = parts @ random.normal(size=(18, 40)) + random.normal(0, 0.5, (len(parts), 40))
    return narrow, narrow @ np.linalg.qr(random.normal(size=(width, 40)))[0].T


@pytest.fixture(autouse=True)
def no_large_decompositions(monkeypatch):
    monkeypatch.setattr(reduction, "MOST_DIMENSIONS", 150)

    def checked(decompose):
        def call(matrix, *arguments, **options):
            assert max(matrix.shape) <= 150
            return decompose(matrix, *arguments, **options)

        return call

    for name in ("eigh", "inv", "pinv", "svd"):
        monkeypatch.setattr(np.linalg, name, checked(getattr(np.linalg, name)))


@pytest.mark.parametrize("method", ["contrast", "inc-agg"])
@pytest.mark.parametrize(("n", "width"), [(120, 8192), (300, 3072)])
def test_the_width_changes_no_answer(n, width, method):
    table = planted.catalogue(n)
    vectors = narrow_and_wide(table, width)
    narrow, wide = (
        fs.ConceptualSpace(2, method=method).fit(table["text"], vectors=v) for v in vectors
    )
    assert [f.words for f in wide.facets_] == [f.words for f in narrow.facets_]
    centred = vectors[1] - vectors[1].mean(axis=0)
    expected = centred / np.sqrt(np.square(centred).sum() / n)
    np.testing.assert_allclose(wide.embedding_, expected, atol=1e-6)
    np.testing.assert_allclose(wide.embed(table["text"], vectors[1]), expected, atol=1e-6)
    basis = wide.facets_[0].basis
    np.testing.assert_allclose(basis @ basis.T, np.eye(len(basis)), atol=1e-4)
    for view in (lambda s: s.coordinates(0), lambda s: s.without(0)):
        ours, theirs = unit_rows(view(wide)), unit_rows(view(narrow))
        np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=0.02)
    scores = [[match.score for match in s.rank("robot", n)] for s in (wide, narrow)]
    np.testing.assert_allclose(*scores, atol=1e-3)


def test_the_main_subspace_survives_noise_in_every_dimension():
    table = planted.catalogue(400)
    clean = narrow_and_wide(table, 1000)[1]
    noisy = clean + np.random.default_rng(1).normal(0, 0.3, clean.shape)
    axes = reduction.reduce_width(noisy.astype(np.float32)).axes
    np.testing.assert_allclose(axes @ axes.T, np.eye(150), atol=1e-4)
    best = svd(noisy, full_matrices=False)[2][:150]
    assert np.square(clean @ axes.T).sum() > 0.97 * np.square(clean @ best.T).sum()


def test_directions_and_maps_of_the_whole_space():
    table = planted.catalogue(200)
    narrow, wide = (v.astype(np.float32) / 10 for v in narrow_and_wide(table, 3072))
    heroes = np.equal.outer(planted.FACETS["hero"], table["hero"])
    mentions = sparse.csr_array(heroes.astype(np.float32))
    scores = [v @ directions.fit_directions(v, mentions).weights.T for v in (narrow, wide)]
    np.testing.assert_allclose(*scores, atol=0.01)
    assert sorted(directions.best_words(wide, mentions, 6, 0)) == list(range(6))
    maps = [np.abs(layout.flat_map(v, v[:0])[0]) for v in (narrow, wide)]
    np.testing.assert_allclose(*maps, atol=1e-3)
