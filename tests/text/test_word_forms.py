import pytest

from facetsense.text.word_forms import WordForms

ENGLISH = """doctor doctors sailor sailors mirror mirrors car cars card standard leopard lizard
comedy comedies tragedy tragedies parody parodies remedy"""
ITALIAN = "libro libri gatto gatti tavolo tavoli museo musei treno trenta"


@pytest.mark.parametrize(
    ("vocabulary", "word", "forms"),
    [
        (ENGLISH, "car", ["car", "cars"]),
        (ENGLISH, "remedies", ["remedy"]),
        (ENGLISH, "card", ["card"]),
        (ENGLISH, "ox", []),
        (ITALIAN, "treni", ["treno"]),
    ],
)
def test_forms_follow_the_endings_that_alternate(vocabulary, word, forms):
    assert WordForms(vocabulary.split()).of(word) == forms
