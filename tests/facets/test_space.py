import html
from collections import Counter

import numpy as np
import pandas as pd
import planted
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import facetsense as fs
from facetsense.facets import fit
from facetsense.facets.discovery import loop
from facetsense.facets.methods import METHODS
from facetsense.text.tokens import tokenize
from facetsense.vectors import unit_rows


def agreement(points, labels):
    cosines = unit_rows(points) @ unit_rows(points).T - 2 * np.eye(len(points))
    return np.mean(np.array(labels)[cosines.argmax(axis=1)] == labels)


def own_vectors(films):
    random = np.random.default_rng(0)
    parts = [np.equal.outer(films[facet], words) for facet, words in planted.FACETS.items()]
    return np.hstack(parts) @ random.normal(size=(18, 40)) + random.normal(0, 0.3, (600, 40))


def test_planted_facets_are_found(space, films):
    for name, words in planted.FACETS.items():
        facet = space.facets_[space._fitted.facet_index(name)]
        assert set(facet.words) == set(words)
        assert facet.reliability > 0.8
        assert len(facet.basis) <= 6
        for column in planted.FACETS:
            share = agreement(space.coordinates(name), films[column])
            assert share > 0.95 if column == name else share < 0.5


@pytest.mark.parametrize("method", list(METHODS)[1:])
def test_the_papers_methods(films, method, monkeypatch):
    monkeypatch.setattr(loop, "_RELATED_WORDS", 1)  # or the first facet takes all twenty words
    kinds = {
        word: i
        for i, words in enumerate(planted.FACETS.values())
        for w in words
        for word in w.split()
    }
    noise = np.random.default_rng(0).normal(0, 0.05, (len(kinds), 3))
    vectors = fs.WordVectors(kinds, np.eye(3)[list(kinds.values())] + noise)
    options = {"word_vectors": vectors, "space_dim": 30, "n_clusters": 3}
    space = fs.ConceptualSpace(3, 5, method, **options).fit(films["text"])
    shares = [
        max(agreement(space.coordinates(f), films[c]) for f in space.facets_)
        for c in planted.FACETS
    ]
    # HDBSCAN needs two clusters, so it finds none once a single kind of word is left.
    assert np.count_nonzero(np.array(shares) > 0.8) == (2 if method == "inc-hdb" else 3)
    if METHODS[method].steps.incremental:
        bases = np.concatenate([facet.basis for facet in space.facets_])
        np.testing.assert_allclose(bases @ bases.T, np.eye(len(bases)), atol=1e-4)
    np.testing.assert_allclose(
        space.transform(films["text"][:5]), space.coordinates()[:5], atol=1e-4
    )


def test_the_part_of_speech_filter(films):
    space = fs.ConceptualSpace(2, 3, "inc-agg", nouns_and_adjectives=True)
    space.fit([f"{text} quickly" if i % 3 else text for i, text in enumerate(films["text"])])
    assert {"pirate", "scary"} <= set(space.vocabulary_)
    assert not {"quickly", "meet"} & set(space.vocabulary_)


def test_seeds_are_widened_and_exclusions_kept(films):
    space = fs.ConceptualSpace(
        3, seed_words={"who": ["Robot", "wizard", "pirrate"]}, exclude_words=["gory"]
    )
    with pytest.warns(UserWarning, match="'pirrate'.*Did you mean 'pirate'"):
        space.fit(films["text"])
    assert (space.facets_[0].name, set(space.facets_[0].words)) == (
        "who",
        set(planted.FACETS["hero"]),
    )
    others = {word for facet in space.facets_[1:] for word in facet.words}
    assert {"scary", "jungle"} <= others
    assert "gory" not in others


def test_own_vectors_of_any_scale(films):
    vectors = own_vectors(films)
    one, other = (
        fs.ConceptualSpace(3).fit(films["text"], vectors=v) for v in (vectors, 1000 * vectors + 5)
    )
    assert [f.words for f in one.facets_] == [f.words for f in other.facets_]
    assert [m.row for m in one.similar(0, 0)] == [m.row for m in other.similar(0, 0)]
    np.testing.assert_allclose(one.transform(films["text"], vectors), one.coordinates(), atol=1e-5)
    with pytest.raises(fs.FacetsenseError, match="your own vectors"):
        one.transform(["a robot"])


def test_an_encoder_places_old_and_new_items(films):
    known = dict(zip(films["text"], own_vectors(films), strict=True))
    blank = np.zeros_like(known[films["text"][0]])  # for the values' names
    encoder = type("Encoder", (), {"encode": lambda _, texts: [known.get(t, blank) for t in texts]})
    space = fs.ConceptualSpace(3, encoder=encoder()).fit(films["text"])
    assert agreement(space.coordinates("robot"), films["hero"]) > 0.95
    np.testing.assert_allclose(
        space.transform(films["text"][:9]), space.coordinates()[:9], atol=1e-5
    )


def test_noise_has_no_facets(films):
    random = np.random.default_rng(0)
    soup = random.permutation(" ".join(films["text"]).split())[:15_000].reshape(600, -1).tolist()
    for arguments in ([soup], [films["text"], None, random.permutation(own_vectors(films))]):
        with pytest.raises(fs.FacetsenseError, match="no reliable facets"):
            fs.ConceptualSpace().fit(*arguments)


def test_bags_of_words_serve_as_texts(films):
    space = fs.ConceptualSpace(space_dim=30).fit(
        [Counter(tokenize(text)) for text in films["text"]]
    )
    assert all(films["hero"][match.row] == "robot" for match in space.rank("robot", 50))


@pytest.mark.parametrize("column", [pd.Series, pl.Series, np.array])
def test_markup_and_containers_change_nothing(space, films, column):
    marked = [f"<p class='x'>{html.escape(text)}&nbsp;<br/></p>" for text in films["text"]]
    again = clone(space).fit(column(marked), names=column(films["name"]))
    assert [f.words for f in again.facets_] == [f.words for f in space.facets_]


def test_stop_words_follow_the_language(films):
    texts = [
        f"{text} und der {'nicht die' * (i % 2)} in das" * 3
        for i, text in enumerate(films["text"][:200])
    ]
    assert "nicht" not in fs.ConceptualSpace(1).fit(texts).vocabulary_
    assert any(
        "nicht" in word for word in fs.ConceptualSpace(1, language="en").fit(texts).vocabulary_
    )


def test_items_without_text_keep_their_rows_also_beyond_the_sample(films, monkeypatch):
    monkeypatch.setattr(fit, "_SAMPLE_ITEMS", 400)
    with pytest.warns(UserWarning, match="3 of 603 items"):
        space = fs.ConceptualSpace(3, space_dim=30).fit([None, "", "the of", *films["text"]])
    assert agreement(space.coordinates("robot")[3:], films["hero"]) > 0.95
    assert {match.row for match in space.similar(3, n=1000)} == set(range(4, 603))
    with pytest.raises(fs.FacetsenseError, match="no word"):
        space.similar(0)


@pytest.mark.parametrize(
    ("size", "options", "message"),
    [
        (5, {}, "at least 50"),
        (600, {"names": ["a"]}, "600 texts but 1 names"),
        (600, {"vectors": np.ones((599, 3))}, "599 vectors"),
        (600, {"vectors": np.full((600, 3), np.nan)}, "NaN"),
    ],
)
def test_bad_input(films, size, options, message):
    with pytest.raises(fs.FacetsenseError, match=message):
        fs.ConceptualSpace().fit(films["text"][:size], **options)


def test_in_a_pipeline(space, films):
    pipeline = make_pipeline(clone(space), LogisticRegression()).fit(films["text"], films["mood"])
    new = planted.catalogue(100, seed=1)
    assert pipeline.score(new["text"], new["mood"]) > 0.95
    assert len(pipeline[:-1].get_feature_names_out()) == pipeline[0].coordinates().shape[1]


def test_descriptions_read_sense_by_sense(senses, tmp_path):
    texts, topics = planted.sentences(800, seed=2)
    seeds = {"topic": [words.split()[0] for words in planted.TOPICS.values()]}
    fs.ConceptualSpace(1, seed_words=seeds, senses=senses).fit(texts).save(tmp_path / "model")
    space = fs.load(tmp_path / "model")
    found = [{topics[match.row] for match in space.rank(label)} for label in ("bank#1", "bank#2")]
    assert sorted(map(sorted, found)) == [["money"], ["river"]]
    np.testing.assert_allclose(space.transform(texts[:20]), space.coordinates()[:20], atol=1e-4)
