"""What a word or phrase means in a space: a direction, its mentions, and which to trust."""

import math
from typing import NamedTuple

import numpy as np

from facetsense.errors import InputError, warn
from facetsense.facets.fitted import FittedSpace
from facetsense.vectors import Matrix, best_first

_RELIABLE = 0.5  # below this, a word's mentions rank the items as well as its direction, or better


class Quality(NamedTuple):
    direction: Matrix  # an item's product with it is its standard score
    is_trusted: bool  # if the direction is not, only the mentions count
    words: list[int]  # that count as mentions


def find_quality(space: FittedSpace, word: str) -> Quality:
    """Warns if it has to guess at the word, or can go only by its mentions."""
    if not isinstance(word, str) or not word.strip():
        raise InputError(f"Ask for a word or a phrase, not {word!r}.")
    number = _number(space, word)
    if number is None:
        return Quality(_encoded(space, word), True, [])
    quality = word_quality(space, number, word)
    if not quality.is_trusted:
        warn(
            f"The texts say too little about {space.words[number]!r} to tell which other items "
            "have it, so only its mentions count. A sentence encoder can tell more."
        )
    return quality


def word_quality(space: FittedSpace, number: int, asked: str) -> Quality:
    """Of a word of the vocabulary. An encoder reads it as it was `asked`."""
    direction, words = space.directions[number], space.lexicon.uses(space.words[number])
    # Nothing speaks against a word in a model that is too old to have reliabilities.
    if np.nan_to_num(space.word_reliability[number], nan=1) >= _RELIABLE:
        return Quality(direction, True, words)
    if _can_encode(space):
        return Quality(_standardised(space, direction + _encoded(space, asked)), True, words)
    return Quality(direction, False, words)


def mentions(space: FittedSpace, quality: Quality) -> Matrix:
    """How much of each item's text is about the word, from 0 if it never uses it to 1."""
    starts, words, counts = space.word_counts
    wanted = np.zeros(len(space.words), bool)
    wanted[quality.words] = True
    places = np.flatnonzero(wanted.take(words))
    rows, lengths = np.searchsorted(starts, places, side="right") - 1, np.diff(starts)
    uses = np.bincount(rows, counts[places], len(lengths))
    # As in BM25, repeats add less and less, and a long text needs more of them.
    return np.asarray(uses / np.maximum(uses + lengths / lengths.mean(), 1e-9), np.float32)


def highest(levels: Matrix) -> list[int]:
    """The items that serve as examples of a phrase, in place of those that mention it."""
    return best_first(levels, math.isqrt(len(levels)))


def _number(space: FittedSpace, word: str) -> int | None:
    """Of the vocabulary's word for this one, or None if only the encoder knows it."""
    lexicon = space.lexicon
    if word in lexicon.numbers:
        return lexicon.numbers[word]
    embedder = space.embedder.get()
    if (found := embedder.featuriser.find(word)) is not None:
        return found
    spelt = embedder.featuriser.spell(word)
    if forms := lexicon.inflections(spelt):
        return lexicon.numbers[forms[0]]
    if embedder.encoder:
        return None
    if (base := lexicon.guess_base(spelt)) is None:
        return space.word_index(word)  # which raises, with near matches
    warn(f"The texts hardly use {word!r}, so it is read as {base!r}.")
    return lexicon.numbers[base]


def _can_encode(space: FittedSpace) -> bool:
    # The saved state tells without the imports that building the embedder takes.
    if "encoder.name" not in space.embedder.state():
        return False
    encoder = space.embedder.get().encoder
    return encoder is not None and (encoder.instance is not None or not encoder.is_object)


def _encoded(space: FittedSpace, phrase: str) -> Matrix:
    encoder = space.embedder.get().encoder
    assert encoder is not None
    (vector,) = encoder.queries([phrase])
    if len(vector) != (width := space.items.shape[1]):
        raise InputError(
            f"The encoder gives vectors of {len(vector)} numbers, but that of the fit gave "
            f"{width}. Give that one with encoder= in load, or fit again."
        )
    # It is not centred as an item is: a word is so unlike any description that this would swamp it.
    direction = _standardised(space, vector)
    # The nearest items show how descriptions express the phrase.
    nearest = highest(space.items @ direction)
    return _standardised(space, direction + _standardised(space, space.items[nearest].mean(axis=0)))


def _standardised(space: FittedSpace, direction: Matrix) -> Matrix:
    return np.asarray(direction / max((space.items @ direction).std(), 1e-12), np.float32)
