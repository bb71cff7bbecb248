"""Each step of the default method, against planted truth or an oracle."""

import numpy as np
import planted
import pytest
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from facetsense.facets.discovery import loop
from facetsense.facets.discovery.contrast import contrast_sets
from facetsense.facets.discovery.data import DiscoveryData
from facetsense.facets.embedding import lsa
from facetsense.facets.features import Featuriser
from facetsense.facets.settings import FacetSettings
from facetsense.facets.words import directions, filters, substitutes
from facetsense.facets.words.salience import WordScores, score_words
from facetsense.text.descriptions import encode_descriptions
from facetsense.vectors import unit_rows

VALUES = [word for words in planted.FACETS.values() for word in words]
KINDS = np.repeat(np.arange(3), 6)


def featurised(texts):
    return Featuriser.fit(
        texts,
        encode_descriptions(texts),
        is_evidence=np.ones(len(texts), bool),
        language="en",
        min_count=3,
        max_item_share=1,
        with_phrases=True,
        nouns_and_adjectives=False,
        senses=None,
        wanted=[],
    )


@pytest.fixture(scope="module")
def read(films):
    featuriser, tokenised = featurised(films["text"])
    return featuriser.features, tokenised.lines, tokenised.lines.bags(featuriser.features)


def test_the_axes_are_those_of_the_singular_value_decomposition(read):
    counts = read[2].toarray().astype(float)
    idf = np.log((len(counts) + 1) / (counts > 0).sum(axis=0)) ** 1.25
    weights = normalize(np.where(counts > 0, 1 + np.log(np.maximum(counts, 1)), 0) * idf)
    oracle = TruncatedSVD(16, algorithm="arpack", random_state=0).fit(weights).components_
    axes = lsa.SmoothedLsa.fit(read[2], 16, 0).axes
    assert np.linalg.svd(oracle @ axes)[1].min() > 0.99  # the cosine of the widest principal angle


def test_smoothing_moves_an_item_halfway_to_the_mean_of_its_neighbours():
    centres = np.eye(50, dtype=np.float32)[np.arange(2950) % 50]
    anchors = unit_rows(
        centres + np.random.default_rng(0).normal(0, 0.05, centres.shape).astype(np.float32)
    )
    means = anchors.reshape(59, 50, 50).mean(axis=0)
    smoothed = lsa.SmoothedLsa(None, None, None, anchors)._smoothed(anchors[:50])
    np.testing.assert_allclose(smoothed, (anchors[:50] + means) / 2, atol=0.01)


def test_planted_words_are_salient_and_filler_is_not(read):
    words, _, counts = read
    salience, reliability = score_words(counts, None, 0)
    values = [words.index(word) for word in VALUES]
    assert salience[values].min() > 0.5
    assert reliability[values].min() > 0.8
    # 108 cue words and 18 values say something; of 150 fillers, few may pass by chance.
    assert 126 <= np.count_nonzero(salience) <= 126 / (1 - 0.25)


@pytest.mark.parametrize("find", [substitutes.positional_vectors, substitutes.trained_vectors])
def test_words_that_fill_one_slot_are_near(read, find):
    vectors = find(read[1], read[0], 0)[[read[0].index(word) for word in VALUES]]
    nearest = np.argsort(-vectors @ vectors.T, axis=1)[:, 1:6]
    assert (KINDS[nearest] == KINDS[:, None]).all()


def test_names_units_and_headings_are_told_by_their_use():
    texts = [f"Notes: Zed ate {i} grams of Thai soup, and then Zed left Zed." for i in range(9)]
    featuriser, tokenised = featurised([text.replace("Thai soup", "Thai, soup") for text in texts])
    words = featuriser.features
    marked = filters.incidental_words(tokenised, words, tokenised.lines.bags(words))
    assert {"thai", "soup"} <= set(words)
    assert set(np.array(words)[marked]) == {"notes", "zed", "grams"}


def planted_data(n_words, kinds, seeds=()):
    """Each item has one word of each kind, and lies at the sum of its words' directions."""
    random = np.random.default_rng(0)
    used = np.zeros((n_words, 900), np.float32)
    for kind in np.unique(kinds):
        used[random.choice(np.flatnonzero(kinds == kind), 900), np.arange(900)] = 1
    items = (used.T - used.mean(axis=1)) @ random.normal(size=(n_words, 40))
    items += random.normal(0, 0.5, items.shape)
    items -= items.mean(axis=0)
    word_vectors = unit_rows(
        np.eye(kinds.max() + 1)[kinds] + random.normal(0, 0.05, (n_words, kinds.max() + 1))
    )
    return DiscoveryData(
        items=(items / np.sqrt(np.square(items).sum(axis=1).mean())).astype(np.float32),
        words=[f"{i}{i}{i}" for i in range(n_words)],
        mentions=sparse.csr_array(used),
        word_vectors=word_vectors.astype(np.float32),
        scores=WordScores(np.full(n_words, 0.5), np.ones(n_words)),
        allowed=np.ones(n_words, bool),
        is_incidental=np.zeros(n_words, bool),
        seeds=list(map(np.array, seeds)),
    )


@pytest.mark.parametrize("seeds", [[], [[13, 14]]])
def test_contrast_sets_are_the_planted_kinds(seeds):
    sets = [
        sorted(words) for words in contrast_sets(planted_data(18, KINDS, seeds), FacetSettings())
    ]
    assert sorted(sets) == np.arange(18).reshape(3, 6).tolist()
    assert not seeds or sets[0] == list(range(12, 18))


def test_ranking_directions_are_ridge_regressions_with_unit_variance():
    data = planted_data(18, KINDS)
    found = directions.ranking_directions(data.items, data.mentions @ data.items)
    oracle = Ridge(4 / directions.STRENGTH).fit(data.items, data.mentions.toarray().T).coef_
    np.testing.assert_allclose(unit_rows(found), unit_rows(oracle), atol=1e-4)
    np.testing.assert_allclose((data.items @ found.T).std(axis=0), 1, atol=1e-4)


def test_an_incremental_method_gets_a_full_pool_in_each_remainder(monkeypatch):
    monkeypatch.setattr(loop, "_POOL_WORDS", 10)
    monkeypatch.setattr(loop, "_RELATED_WORDS", 2)
    pools = []

    def group(data, settings, items, words):
        pools.append((items.shape[1], words.tolist()))
        yield words[:3]

    steps = loop.Steps(group, lambda items, mentions, rank: np.eye(items.shape[1])[:rank], True)
    found = loop.discover(planted_data(30, np.arange(30) // 6), FacetSettings(3, 2), steps)
    assert [(width, len(words)) for width, words in pools] == [(40, 10), (38, 10), (36, 10)]
    assert not {*found[0].words, *found[0].related} & {*pools[1][1], *pools[2][1]}
