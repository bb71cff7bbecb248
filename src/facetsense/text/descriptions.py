"""Items' descriptions: strings, token lists or bags of words, with one row for each item."""

import math
import zlib
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from facetsense.documents.batches import list_batches
from facetsense.errors import InputError
from facetsense.text.lines import Lines
from facetsense.text.tokens import words_and_marks

_MOST_REPEATS = 1000  # of one word in one bag, when the bag is spelt out


def encode_descriptions(descriptions: list[Any]) -> Lines:
    """One line for each item, with its case and punctuation. Word counts are spelt out."""
    from facetsense.text.encoder import encode_in_memory  # queries about known items need no Numba

    spelt = (
        _spell_out(text, row) if isinstance(text, Mapping) else text
        for row, text in enumerate(descriptions)
    )
    return encode_in_memory(list_batches(spelt, is_verbatim=True), words_and_marks)


def _spell_out(bag: Mapping[str, Any], row: int) -> list[str]:
    """The words in a random order that depends on nothing but the bag's content."""
    tokens = []
    for word, count in bag.items():
        if not (isinstance(count, Real) and 0 <= float(count) < math.inf and count % 1 == 0):
            raise InputError(f"Item {row} counts {word!r} {count!r} times. Give whole numbers.")
        tokens += [word] * int(min(float(count), _MOST_REPEATS))
    tokens.sort(key=str)
    random = np.random.default_rng(zlib.crc32(ascii(list(map(str, tokens))).encode()))
    return [tokens[i] for i in random.permutation(len(tokens)).tolist()]
