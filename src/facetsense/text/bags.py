"""Items' descriptions, as bags of words with one row for each item."""

import html
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from facetsense.errors import InputError
from facetsense.text.corpus import LINE_END, EncodedCorpus, Ids
from facetsense.text.encoder import encode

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
    if text is None or type(text).__name__ == "NAType" or (isinstance(text, Real) and text != text):
        return ""
    if isinstance(text, Iterable) and not isinstance(text, bytes):
        return list(text)
    raise InputError(
        f"The text of item {row} is {text!r:.40}. Give strings, token lists or word counts."
    )


def encode_descriptions(descriptions: list[Any]) -> EncodedCorpus:
    """One line for each item. Word counts are spelt out, in a shuffled order."""
    random = np.random.default_rng(0)
    return encode(
        _spell_out(text, row, random) if isinstance(text, Mapping) else text
        for row, text in enumerate(descriptions)
    )


def _spell_out(bag: Mapping[str, Any], row: int, random: np.random.Generator) -> list[str]:
    tokens = []
    for word, count in bag.items():
        if not (isinstance(count, Real) and 0 <= float(count) < math.inf and count % 1 == 0):
            raise InputError(f"Item {row} counts {word!r} {count!r} times. Give whole numbers.")
        tokens += [word] * int(min(float(count), _MOST_REPEATS))
    return [tokens[i] for i in random.permutation(len(tokens)).tolist()]


def count_words(corpus: EncodedCorpus, columns: Ids, n_columns: int) -> sparse.csr_array:
    """Count word w of each line in column `columns[w]`, or nowhere if that is negative."""
    columns = np.append(columns, -1)  # where LINE_END looks
    blocks, carried = [sparse.csr_array((0, n_columns), dtype=np.float32)], None
    for ids in corpus.ids:
        lines, found = np.cumsum(ids == LINE_END, dtype=np.int32), columns[ids].astype(np.int32)
        shape, counted = (lines[-1] + 1, n_columns), found >= 0
        ones = np.ones(counted.sum(), np.float32)
        block = sparse.csr_array((ones, (lines[counted], found[counted])), shape=shape)
        if carried is not None:  # the line that the last span left unfinished
            carried.resize(shape)
            block += carried
        blocks.append(block[:-1])
        carried = block[-1:]
    return sparse.vstack(blocks, format="csr")
