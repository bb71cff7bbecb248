import logging
import random
from collections import Counter

import numpy as np
import planted
import pytest

import facetsense as fs
from facetsense.facets import fit
from facetsense.facets.copies import find_copies
from facetsense.text.descriptions import encode_descriptions

WORDS = ["".join(random.Random(i).choices("bcdfgklmnprst", k=7)) for i in range(1000)]


def distinct_rows(texts, seed):
    return np.flatnonzero(~find_copies(encode_descriptions(texts), seed).is_near)


def noise(n, length, times=1, changes=0):
    """Token lists of random words. Row i is a shuffled and changed copy of text i % n."""
    r, rows = random.Random(0), []
    for text in [r.sample(WORDS, length) for _ in range(n)] * times:
        rows.append(r.sample(text, length - changes) + r.sample(WORDS, changes))
    return rows


def templated(n, slots, values, words):
    """Each value of a slot brings the same few words."""
    drawn = np.random.default_rng(0).integers(values, size=(n, slots))
    return [[f"s{s}v{v}w{w}" for s, v in enumerate(row) for w in range(words)] for row in drawn]


@pytest.mark.parametrize(("length", "changes"), [(8, 1), (25, 3), (40, 5), (200, 10)])
@pytest.mark.parametrize(("n", "times"), [(400, 1), (400, 2), (400, 3), (60, 50)])
def test_one_row_is_kept_of_each_text(n, times, length, changes):
    rows = distinct_rows(noise(n, length, times, changes), 0)
    assert sorted(rows % n) == list(range(n))


def test_rare_tags_that_recur_together_are_copies():
    assert distinct_rows(noise(400, 4, 3), 0).tolist() == list(range(400))


@pytest.mark.parametrize("shape", [(3, 4, 1), (3, 30, 1), (6, 5, 1), (3, 6, 4), (8, 3, 3)])
def test_items_from_a_template_are_not_copies(shape):
    texts = templated(3000, *shape)
    kept = [texts[row] for row in distinct_rows(texts, 0)]
    assert set(map(tuple, kept)) == set(map(tuple, texts))
    assert len(kept) == (3000 if shape[2] == 1 else len(set(map(tuple, texts))))


@pytest.mark.parametrize("items", [templated(200, 4, 6, 2), noise(200, 20)])
def test_items_that_share_a_long_boilerplate_are_not_copies(items):
    brands = [[f"b{brand}w{word}" for word in range(150)] for brand in range(5)]
    texts = [own + brands[i % 5] for i, own in enumerate(items)]
    assert len(distinct_rows(texts, 0)) == len(set(map(tuple, texts)))


def test_placeholders_count_once_and_empty_rows_are_no_copies():
    texts = [["notes", *text] for text in noise(100, 20)] + [["Notes"]] * 200 + [""] * 3
    assert distinct_rows(texts, 0).tolist() == [*range(101), 300, 301, 302]


@pytest.mark.parametrize("form", [" ".join, list, Counter])
def test_copies_of_noise_have_no_facets(form):
    with pytest.raises(fs.FacetsenseError, match="no reliable facets"):
        fs.ConceptualSpace().fit([form(text) for text in noise(300, 25, 3, 2)])


def test_copies_of_noise_with_their_vectors_have_no_facets():
    vectors = np.tile(np.random.default_rng(0).normal(size=(300, 50)), (3, 1))
    with pytest.raises(fs.FacetsenseError, match="no reliable facets"):
        fs.ConceptualSpace().fit(noise(300, 25, 3, 2), vectors=vectors)


@pytest.mark.parametrize("method", ["contrast", "inc-agg"])
def test_a_table_given_five_times_is_the_table_given_once(method, caplog):
    texts = planted.catalogue(200)["text"]
    texts[0] += " zorblax quux zorblax"
    once = fs.ConceptualSpace(3, method=method, space_dim=20).fit(texts)
    with caplog.at_level(logging.INFO, "facetsense"):
        again = fs.ConceptualSpace(3, method=method, space_dim=20).fit(np.repeat(texts, 5))
    assert "800 of 1,000 rows repeat" in caplog.text
    assert again.vocabulary_ == once.vocabulary_
    assert not any("zorblax" in word for word in again.vocabulary_)
    assert [(f.words, f.reliability) for f in again.facets_] == [
        (f.words, f.reliability) for f in once.facets_
    ]
    np.testing.assert_allclose(again.embedding_, once.embedding_.repeat(5, 0), atol=1e-4)


def test_a_word_that_only_near_copies_use_can_be_asked_for():
    texts = planted.catalogue(200)["text"]
    space = fs.ConceptualSpace(3, space_dim=30).fit(
        texts
        + [f"{texts[0]} azure v{i}" for i in range(4)] * 2
        + [f"{texts[0]} w{i}" for i in range(9)]
    )
    assert {match.row for match in space.rank("azure")} <= {0, *range(200, 217)}


def test_each_variant_has_its_own_place_also_beyond_the_sample(monkeypatch):
    monkeypatch.setattr(fit, "_SAMPLE_ITEMS", 500)
    colours = ["crimson", "azure", "ochre"]
    texts = [f"{text} {colour}" for text in planted.catalogue(200)["text"] for colour in colours]
    space = fs.ConceptualSpace(3, space_dim=30).fit(texts)
    assert set(colours) <= set(space.vocabulary_)
    assert not np.allclose(space.embedding_[0], space.embedding_[1])
    np.testing.assert_allclose(space.embedding_, space.embed(texts), atol=1e-4)


@pytest.mark.parametrize("n", [1, 20])
def test_copies_do_not_make_up_the_fewest_items(n):
    with pytest.raises(fs.FacetsenseError, match=f"at least 50 .* only {n} of {60 * n:,} have"):
        fs.ConceptualSpace().fit(planted.catalogue(20)["text"][:n] * 60)


def test_an_encoder_places_every_text_that_is_not_blank():
    table = planted.catalogue(200)
    parts = [np.equal.outer(table[facet], words) for facet, words in planted.FACETS.items()]
    known = dict(zip(table["text"], np.hstack(parts), strict=True))

    class Encoder:
        def encode(self, texts):
            return [known.get(text, known[table["text"][0]]) for text in texts]

    odd = ["unheard-of", "the of", ["?"], "", " \n", None, [], {"robot": 0}]
    with pytest.warns(UserWarning, match="5 of 208 items have no text, the first in row 203"):
        space = fs.ConceptualSpace(3, encoder=Encoder()).fit(table["text"] + odd)
    expected = np.outer([1, 1, 1, 0, 0, 0, 0, 0], space.embedding_[0])
    np.testing.assert_allclose(space.embedding_[200:], expected)
    np.testing.assert_allclose(space.embed(odd), expected)
    assert {0, 200, 201, 202} <= {match.row for match in space.similar(text="xyzzy")}
