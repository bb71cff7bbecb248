"""Which words may join a facet, and which the user wants there."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facetsense.errors import InputError, suggestion, warn
from facetsense.facets.features import Featuriser, Tokenised, bare_words

MAX_ITEM_SHARE = 0.6  # of a word in a facet, as in the paper


def seed_groups(seeds: Mapping[str, list[str]], featuriser: Featuriser) -> list[NDArray[np.intp]]:
    groups = []
    for name, words in seeds.items():
        numbers = {word: featuriser.find(word) for word in words}
        missing = [
            f"The seed word {word!r} of {name!r} is not in the texts."
            + suggestion(word, featuriser.features)
            for word, number in numbers.items()
            if number is None
        ]
        if len(missing) == len(numbers):
            raise InputError(" ".join([*missing, f"Give {name!r} words that the texts use."]))
        for message in missing:
            warn(message)
        groups.append(np.array([*dict.fromkeys(n for n in numbers.values() if n is not None)]))
    return groups


def allowed_words(
    featuriser: Featuriser, mentions: sparse.csr_array, excluded: list[str]
) -> NDArray[np.bool_]:
    """Not excluded, alone or within a phrase, and used by neither one item nor most."""
    barred = {featuriser.spell(word) for word in excluded}
    is_free = [barred.isdisjoint([word, *bare_words(word)]) for word in featuriser.features]
    users = np.diff(mentions.indptr)
    return np.asarray(is_free & (users > 1) & (users <= MAX_ITEM_SHARE * mentions.shape[1]))


def incidental_words(
    tokenised: Tokenised, features: list[str], counts: sparse.csr_array
) -> NDArray[np.bool_]:
    """Characters' names, units and headings, told by how they are used and not from a list.

    A name has a capital and recurs within its text, a unit follows a number, and a heading
    stands before a colon.
    """
    lines = tokenised.lines
    after_number = lines.share(np.roll(lines.where(w[:1].isnumeric() for w in lines.words), 1))
    before_colon = lines.share(np.roll(lines.where(w == ":" for w in lines.words), -1))
    is_label = np.maximum(after_number, before_colon)[[lines.index[w] for w in features]] > 0.4
    uses = counts.sum(axis=0) / np.maximum(np.bincount(counts.indices, minlength=len(features)), 1)
    return np.asarray(is_label | ((tokenised.capitalised > 0.9) & (uses > 2.5)))
