import copy
import subprocess
import sys
from dataclasses import replace

import numpy as np
import planted
import pytest

import facetsense as fs
from facetsense.errors import FacetsenseWarning, InputError, NotFoundError
from facetsense.facets.lexicon import Lexicon

ALTERNATIONS = "easy easier early earlier chart charts plant plants coast coasts"


@pytest.fixture(scope="module")
def texts(films):
    """A few of the scary films have a vampire, and a few films of any kind have a teapot."""
    random, texts = np.random.default_rng(0), list(films["text"])
    scary = [row for row, mood in enumerate(films["mood"]) if mood == "scary"]
    for row in scary[:20]:
        texts[row] += " and a vampire"
    for word in ["teapot", "teapots", *ALTERNATIONS.split()]:
        for row in random.choice(len(texts), 8, replace=False):
            texts[row] += f" and {word}"
    return texts


@pytest.fixture(scope="module")
def model(texts):
    return fs.ConceptualSpace(3, space_dim=20).fit(texts)


class Synonyms:
    """Sums a random vector for each word, and knows one word that no text has."""

    def encode(self, texts):
        words = (text.replace("android", "robot").split() for text in texts)
        return [sum(map(self.vector, text)) for text in words]

    def vector(self, word):
        return np.random.default_rng(list(word.encode())).normal(size=96)


@pytest.fixture(scope="module")
def encoded(texts):
    return fs.ConceptualSpace(3, encoder=Synonyms()).fit(texts)


def with_reliability(model, value):
    changed, fitted = copy.copy(model), model._fitted
    changed._adopt(replace(fitted, word_reliability=np.full(len(fitted.words), value)))
    return changed


def test_more_of_a_word_gives_it_and_not_just_its_neighbours(model, films, texts):
    for row in [row for row, mood in enumerate(films["mood"]) if mood == "funny"][:5]:
        matches = model.like(row, more="vampire")
        assert sum("vampire" in texts[match.row] for match in matches) >= 7
        assert all((m.words[0] == "vampire") == ("vampire" in texts[m.row]) for m in matches)
        assert any(films[c][matches[0].row] == films[c][row] for c in ("hero", "setting"))


def test_less_of_a_word_leaves_out_all_its_forms(model, texts):
    row = next(row for row, text in enumerate(texts) if "teapots" in text)
    with pytest.warns(FacetsenseWarning):
        matches = with_reliability(model, 0).like(row, less="teapot", n=500)
    assert not any("teapot" in texts[match.row] for match in matches)


def test_a_word_without_a_direction_goes_by_its_mentions(model, texts):
    users = {row for row, text in enumerate(texts) if "teapot" in text}
    with pytest.warns(FacetsenseWarning, match="'teapot'.*only its mentions"):
        ranked, steered = model.rank("teapot", 50), model.like(0, "teapot")
    assert {match.row for match in ranked} == users >= {match.row for match in steered}
    assert {match.words[0] for match in ranked} == {"teapot", "teapots"}


def test_a_model_without_reliabilities_trusts_its_directions(model):
    assert len(with_reliability(model, np.nan).rank("teapot", 50)) == 50


def test_matches_are_explained_by_their_own_words(model, texts):
    for match in [*model.rank("robot", 100), *model.like(0, ["robot", "funny"], "gory", 100)]:
        assert all(word in texts[match.row].lower() for word in match.words)


def test_inflections(model):
    assert model.rank("Robots") == model.rank("robot")
    with pytest.warns(FacetsenseWarning, match="read as 'funny'"):
        assert model.like(0, "funnier") == model.like(0, "funny")
    with pytest.raises(NotFoundError, match="Did you mean 'wizard'"):
        model.like(0, "wizzard")


@pytest.mark.parametrize(
    ("word", "base"),
    [("scarier", "scary"), ("funnel", None), ("funnyy", None), ("carier", None), ("x", None)],
)
def test_rare_endings_need_precedents_and_no_likelier_typo(word, base):
    known = f"{ALTERNATIONS} scary scar bar barier war warier funny cary carrier"
    assert Lexicon(known.split()).guess_base(word) == base


def test_phrases_count_as_mentions_but_other_senses_do_not():
    assert Lexicon(["vampire", "vampire hunter", "hunter"]).uses("vampire") == [0, 1]
    senses = [f"{word}#{i}" for word in ("bank", "rock", "bass", "seal") for i in (1, 2)]
    assert Lexicon(senses).uses("bank#1") == [0]


def test_an_encoder_reads_any_phrase(encoded, films):
    row = films["hero"].index(planted.FACETS["hero"][1])
    for matches in encoded.rank("android", 30), encoded.like(row, "android android"):
        assert np.mean([films["hero"][match.row] == "robot" for match in matches]) >= 0.8
    assert len(with_reliability(encoded, 0).rank("teapot", 50)) == 50
    with pytest.raises(InputError, match="word or a phrase"):
        encoded.rank(" ")


def test_known_words_do_without_an_encoder_that_was_not_saved(encoded, tmp_path):
    with_reliability(encoded, 0).save(tmp_path / "films.facets")
    loaded = fs.load(tmp_path / "films.facets")
    with pytest.warns(FacetsenseWarning, match="only its mentions"):
        assert loaded.rank("teapot")
    with pytest.raises(InputError, match="encoder="):
        loaded.rank("android")


def test_known_words_need_no_slow_imports(model, tmp_path):
    model.save(path := tmp_path / "films.facets")
    script = (
        "import sys, facetsense as fs; space = fs.load(sys.argv[1]); space.rank('teapot');"
        "space.like(0, 'robot', 'teapot'); assert not {'scipy', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True, capture_output=True)
