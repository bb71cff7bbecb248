import random

import numpy as np
import pytest

import facetsense as fs
from facetsense.text.descriptions import encode_descriptions
from facetsense.text.languages import LanguageIdentifier, find_languages, language_codes
from facetsense.text.stop_words import is_stop_word, known_languages, short_list, stop_words
from facetsense.text.tokens import fold

FRAMES = {
    "en": "it is a {} with the {} | we have no {} but you can use this {} | they were in our {}",
    "de": "das ist ein {} mit dem {} | wir haben kein {} aber auch die {} | er war nicht im {}",
    "fr": "c'est un {} avec le {} | nous avons des {} mais pas de {} | il est dans les {} du {}",
    "it": "questo è un {} con la {} | non ho il {} ma anche una {} | sono nella {} che ha gli {}",
    "pl": "to jest {} oraz {} | nie ma {} ale jest też {} | on był w {} przez {} tylko dla {}",
}


def rows(language, n, nouns=()):
    r = random.Random(0)
    words = [*nouns, *(f"{language}noun{i}" for i in range(30))]
    frames = (" . ".join(r.sample(FRAMES[language].split("|"), 2)) for _ in range(n))
    return [frame.format(*r.choices(words, k=9)) for frame in frames]


def folded(texts):
    lines = encode_descriptions(texts)
    return lines.respelt(map(fold, lines.words))


@pytest.mark.parametrize(
    "sizes", [{"en": 200}, {"pl": 50}, {"en": 200, "de": 5}, {"fr": 200, "it": 50, "en": 20}]
)
def test_every_language_of_a_table_is_found(sizes):
    lines = folded([row for code, n in sizes.items() for row in rows(code, n)])
    assert find_languages(lines) == list(sizes)
    found = LanguageIdentifier.fit(lines, list(sizes)).identify(lines)
    assert found.tolist() == np.repeat(range(len(sizes)), list(sizes.values())).tolist()


def test_chance_hits_add_no_language():
    alike = ["die", "war", "man", "also", "hat", "pain", "chat", "ton", "son"]
    assert find_languages(folded([*rows("en", 200, alike * 5), *["die man war hat"] * 9])) == ["en"]
    tags = [f"{word} oak lamp" for word in alike] * 20
    assert find_languages(folded(tags)) in ([], ["en"])
    assert find_languages(folded(["oak, lamp!", ""])) == []


def test_two_languages_in_every_row():
    both = map(" ".join, zip(rows("en", 60), rows("de", 60), strict=True))
    assert sorted(find_languages(folded(list(both)))) == ["de", "en"]


@pytest.mark.parametrize(
    ("language", "content", "grammar"),
    [
        ("en", "fire bill system interest thin thick mill cry computer won", "the would however"),
        ("de", "mensch zeit jahr gut", "der wird für"),
        ("it", "città vita casa lavoro", "della perché sono"),
        ("fr", "personne bon nouveau", "les avec sont"),
    ],
)
def test_content_words_are_no_stop_words(language, content, grammar):
    for texts in ([], rows(language, 200, content.split())):
        stops = stop_words(language, folded(texts))
        assert stops.isdisjoint(content.split())
        assert stops.issuperset(grammar.split())


def test_use_decides_for_words_of_the_long_lists():
    french = rows("fr", 200)
    french[::4] = [text.replace(" le ", " cette ") for text in french[::4]]
    assert "cette" in stop_words("fr", folded(french)) - short_list("fr")
    stops = stop_words("pl", folded(rows("pl", 200, ["roku"])))
    assert "roku" in stop_words("pl", folded([])) - stops
    assert {"jest", "nie", "dla", "ale"} <= stops


def test_every_language_has_stop_words():
    assert all(stop_words(code, folded(["a b"])) for code in known_languages())


def test_contractions():
    stops = short_list("en")
    for word in ["i've", "isn't", "they'd", "can't", "ain't", "who'd've", "y'all", "n't", "'ll"]:
        assert is_stop_word(word, stops)
        assert not is_stop_word(word, ())
    assert not any(is_stop_word(word, stops) for word in ["o'clock", "o'brien", "rock'n'roll"])


@pytest.mark.parametrize(
    "given", [["en", "de"], ("en", "de", "en"), np.array(["en", "de"]), "en,de", "EN, de"]
)
def test_several_codes(given):
    assert language_codes(given) == ["en", "de"]


@pytest.mark.parametrize("given", ["english", "", [], ["en", "xx"], ["en", None], "en,none", 3])
def test_bad_codes(given):
    with pytest.raises(fs.FacetsenseError, match=r"language .*'none'"):
        language_codes(given)
