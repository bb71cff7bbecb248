"""Items' descriptions: strings, token lists or bags of words, with one row for each item."""

import html
import math
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from facetsense.errors import InputError
from facetsense.text.lines import Lines
from facetsense.text.sources import is_missing
from facetsense.text.tokens import words_and_marks

Description = str | Sequence[str] | Mapping[str, float] | None

_MOST_REPEATS = 1000  # of one word in one bag, when the bag is spelt out
_MARKUP = re.compile(
    r"<(script|style)\b[^<>]*>[^<]*</\1>|<!--[^<>]*-->|</?[a-z][\w:-]*(\s[^<>]*)?/?>", re.IGNORECASE
)


def as_descriptions(texts: Iterable[Description]) -> list[Any]:
    """A list with an empty text for every missing one, so that rows stay in line."""
    if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
        raise InputError(f"Give a list with one text for each item, not a {type(texts).__name__}.")
    if hasattr(texts, "columns"):
        raise InputError("Give the table's column of texts, not the whole table.")
    return [_description(text, row) for row, text in enumerate(texts)]


def _description(text: object, row: int) -> Any:
    if isinstance(text, str):
        # Twice, because exports often escape text that was HTML already.
        return _MARKUP.sub(" ", html.unescape(html.unescape(text)))
    if isinstance(text, Mapping):
        return text
    if is_missing(text):
        return ""
    if isinstance(text, Iterable) and not isinstance(text, bytes):
        return list(text)
    raise InputError(
        f"The text of item {row} is {text!r:.40}. Give strings, token lists or word counts."
    )


def encode_descriptions(descriptions: list[Any]) -> Lines:
    """One line for each item, with its case and punctuation. Word counts are spelt out."""
    from facetsense.text.encoder import encode  # queries about known items need no Numba

    spelt = (
        _spell_out(text, row) if isinstance(text, Mapping) else text
        for row, text in enumerate(descriptions)
    )
    corpus = encode(spelt, words_and_marks)
    return Lines(corpus.words, corpus.ids.read(0, len(corpus.ids)))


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
