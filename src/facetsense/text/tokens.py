"""What a word is. Training, tagging and look-up all use this one rule."""

import unicodedata
from collections.abc import Mapping
from typing import Any

import regex

# Unlike `re`, `regex` counts combining marks as word characters, which keeps Hindi whole.
_WORD = regex.compile(
    r"""
    \p{L} (?: \+\+ | \# ) (?!\w)            # c++, f#
    | [\p{L}\p{N}] \w*
      (?: [-'’\u00ad\u2010\u2011] \w+       # self-made, don't
        | (?<=\d) [.,] \d \w*               # 3.14, 1,000
      )*
    """,
    regex.VERBOSE,
)
_UNSPACED = regex.compile(r"[^\s\x00-\x1f]+")
_TYPOGRAPHY = str.maketrans({"’": "'", "\u00ad": None, "\u2010": "-", "\u2011": "-", "İ": "i"})


def fold(word: str) -> str:
    """Lower the case, and spell accents, apostrophes and hyphens in one way."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFC", word).translate(_TYPOGRAPHY).lower()


def tokenize(text: str, pretokenized: bool = False) -> list[str]:
    """Split a text into folded words or, if it is `pretokenized`, at white space alone."""
    if pretokenized:
        return list(_UNSPACED.findall(text))
    if text.isascii() and text.isalnum():
        return [text.lower()]
    return [fold(word) for word in _WORD.findall(text)]


def find_words(text: str, pretokenized: bool = False) -> list[Any]:
    """The words that `tokenize` finds, as matches that keep their place and spelling."""
    return list((_UNSPACED if pretokenized else _WORD).finditer(text))


def look_up(index: Mapping[str, int], word: str) -> int | None:
    """Find a word as it is given or, failing that, as the tokeniser would spell it."""
    found = index.get(word)
    return index.get(fold(word)) if found is None and isinstance(word, str) else found
