"""What a word is. Training, tagging and look-up all use this one rule."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import regex

from facetsense.errors import InputError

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
_WORD_OR_MARK = regex.compile(_WORD.pattern + r"| [\p{P}\p{S}]", regex.VERBOSE)
_UNSPACED = regex.compile(r"[^\s\x00-\x1f]+")
_UNSEGMENTED = regex.compile(r"[\p{Han}\p{Hiragana}]{7}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{20}")
_TYPOGRAPHY = str.maketrans({"’": "'", "\u00ad": None, "\u2010": "-", "\u2011": "-", "İ": "i"})


def fold(word: str) -> str:
    """Lower the case, and spell accents, apostrophes and hyphens in one way."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFC", word).translate(_TYPOGRAPHY).lower()


def tokenize(text: str) -> list[str]:
    """Split a text into folded words."""
    if text.isascii() and text.isalnum():
        return [text.lower()]
    return [fold(word) for word in _WORD.findall(text)]


def split_at_spaces(text: str) -> list[str]:
    """Split a text that is tokenised already."""
    return list(_UNSPACED.findall(text))


def words_and_marks(text: str) -> list[str]:
    """The words as they are written, and the punctuation between them."""
    return list(_WORD_OR_MARK.findall(text))


def find_words(text: str, pretokenized: bool) -> list[Any]:
    """The words that `tokenize` finds, as matches that keep their place and spelling."""
    return list((_UNSPACED if pretokenized else _WORD).finditer(text))


def look_up(index: Mapping[str, int], word: str) -> int | None:
    """Find a word as it is given or, failing that, as the tokeniser would spell it."""
    found = index.get(word)
    return index.get(fold(word)) if found is None and isinstance(word, str) else found


def check_segmented(words: Sequence[str], counts: Sequence[int] | Any) -> None:
    """Refuse Chinese, Japanese or Thai without spaces, whose "words" would be whole clauses."""
    step = max(len(words) // 2000, 1)
    sample = list(zip(words[::step], counts[::step], strict=True))
    clauses = sum(len(word) * count for word, count in sample if _UNSEGMENTED.search(word))
    if 3 * clauses > sum(len(word) * count for word, count in sample if word[:1].isalpha()):
        raise InputError(
            "This text is in a script written without spaces, such as Chinese, Japanese or Thai. "
            "Segment it into words first (jieba, fugashi, pythainlp), with spaces between them."
        )
