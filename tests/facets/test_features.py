import logging
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import facetsense as fs
from facetsense.facets.features import Featuriser
from facetsense.text.descriptions import encode_descriptions

GERMAN = [
    f"Der Tisch war aus Eiche, und man hat die Säge nicht für das Brett {i}."
    if i % 2
    else f"Die Zeit ist mit dem Draht {i}, aber der Mensch wird von Stahl sein."
    for i in range(50)
]


def fitted(texts, **options):
    options = {"language": None, "senses": None, "wanted": [], "min_count": 3} | options
    written, options["is_evidence"] = encode_descriptions(texts), np.ones(len(texts), bool)
    return Featuriser.fit(
        texts, written, max_item_share=1, with_phrases=True, nouns_and_adjectives=False, **options
    )


def features(reader, text):
    counts = reader.count([text]).toarray()[0]
    return {word: n for word, n in zip(reader.features, counts, strict=True) if n}


def phrases(reader):
    return [feature for feature in reader.features if " " in feature]


def tag_lists(n=3000):
    """Three tags for each item, which always go together."""
    r = random.Random(0)
    return [[f"{c}{k}" for c in r.sample("abc", 3)] for k in r.choices(range(100), k=n)]


@pytest.fixture(scope="module")
def mixed(films):
    endings = [" The man will die in the war.", " I've a hat.", " It isn't new.", ""]
    return [text + endings[i % 4] for i, text in enumerate(films["text"][:200])] + GERMAN


@pytest.mark.parametrize("language", [None, "en,de", np.array(["de", "en"])])
def test_stop_words_go_by_each_rows_language(mixed, language, tmp_path, caplog):
    with caplog.at_level(logging.INFO, "facetsense"):
        space = fs.ConceptualSpace(2, space_dim=20, language=language).fit(mixed)
    assert "en (200 rows)" in caplog.text
    assert "de (50 rows)" in caplog.text
    assert {"war", "die", "man", "hat", "zeit", "mensch"} <= set(space.vocabulary_)
    assert {"der", "und", "wird", "the", "i've", "isn't"}.isdisjoint(space.vocabulary_)
    space.save(tmp_path / "model")
    space = fs.load(tmp_path / "model")
    np.testing.assert_allclose(space.transform(mixed), space.coordinates(), atol=1e-4)
    german, plain, english, war = space.embed(["Die war aus Eiche", "Eiche", "It is a war", "war"])
    np.testing.assert_allclose(german, plain)
    assert english.any()
    assert not war.any() or np.allclose(war, english)


def test_quotations_do_not_make_grammar_words_features(mixed):
    texts = [f"{text} Der Tisch und das Brett." for text in mixed[:9]] + mixed[9:]
    assert {"der", "und", "das"}.isdisjoint(fitted(texts)[0].features)


def test_wanted_words_are_features_even_if_stop_words(mixed):
    reader, _ = fitted(mixed, wanted=["und", "war", "aus Eiche"])
    assert features(reader, GERMAN[1]).keys() & {"und", "war", "aus eiche"} == {"und", "aus eiche"}


def test_no_stop_words(mixed):
    used = " ".join(fitted(mixed, language="none")[0].features).split()
    assert {"the", "der", "isn't"} <= set(used)


def test_emoji_are_features_but_links_and_clitics_are_not():
    text = "L'eau, d’eau, qu'il, dell'arte, 😍, ❤\ufe0f, ©, https://a.org/b, jo@a.org, 12"
    reader, _ = fitted([text] * 5, language="fr")
    assert features(reader, text) == {"eau": 2, "arte": 1, "😍": 1, "❤": 1}
    assert reader.find("l’eau") == reader.find("eau")


def test_a_wanted_phrase_may_hold_a_clitic():
    reader, _ = fitted(["Un peu d'huile d’olive."] * 5, wanted=["l'huile d'olive"])
    assert reader.count(["huile d'olive"])[0, reader.find("huile d'olive")] == 1


def test_a_model_of_format_1_reads_as_it_did():
    words = ["eau", "l'or", "huile olive", "ﬁn"]
    state = {"folds": True, "spelling": 1, "phrases": [[["huile", "olive"]]]}
    text = "L'eau, l'or, l'huile d’olive, ﬁn, d'Artagnan"
    french = Featuriser.from_state(state | {"elides": True, "features": words})
    assert features(french, text) == dict.fromkeys(words, 1)
    assert Featuriser.from_state(french.state()) == french
    english = Featuriser.from_state(state | {"elides": False, "features": ["d'artagnan", "eau"]})
    assert features(english, text) == {"d'artagnan": 1}


@pytest.mark.parametrize(
    "written",
    [Counter, list, " ".join, ", ".join, sorted, lambda tags: " ".join(sorted([*tags, tags[0]]))],
)
def test_bags_get_no_phrases(written):
    reader, _ = fitted([written(tags) for tags in tag_lists()])
    assert (len(reader.features), phrases(reader)) == (300, [])


@pytest.mark.parametrize("written", [Counter, sorted, " ".join])
def test_texts_among_bags_keep_their_phrases(films, written):
    texts = [*films["text"], *(written(tags) for tags in tag_lists())]
    reader, reading = fitted(texts)
    assert any("hong kong" in phrase for phrase in phrases(reader))
    assert not any(map(str.isdigit, "".join(phrases(reader))))
    assert (reading.lines.bags(reader.features) != reader.count(texts)).nnz == 0


def test_a_new_bag_gets_no_phrases(films):
    reader, _ = fitted(films["text"])
    assert features(reader, "Hong Kong") == {"hong kong": 1}
    for bag in [{"hong": 9, "kong": 9}, "hong hong kong kong"]:
        assert "hong kong" not in features(reader, bag)


@pytest.fixture(scope="module")
def reader(mixed):
    return fitted(mixed)[0]


WORDS = st.lists(st.sampled_from(["hong", "kong", "war", "die", "the", "und", "Eiche", "."]))


@given(st.lists(WORDS | WORDS.map(" ".join) | WORDS.map(Counter), min_size=1))
def test_features_depend_on_neither_row_nor_batch(reader, items):
    alone = np.vstack([reader.count([item]).toarray() for item in items])
    np.testing.assert_array_equal(reader.count(items).toarray(), alone)


def test_a_bag_is_spelt_out_alike_wherever_it_stands():
    lines = encode_descriptions([{"a": 3, "b": 4, "c": 2}, {"c": 2, "b": 4, "a": 3}])
    assert lines.ids[:10].tolist() == lines.ids[10:].tolist()
