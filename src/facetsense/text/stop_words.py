"""The grammar words of a language.

Published stop lists are either short or hold content words. So the short lists that come with
bm25s, mostly Snowball's, are taken as they are, and a word that is only in stopwordsiso's long
lists is judged by how the user's texts use it.
"""

import re
import runpy
from collections.abc import Collection
from functools import cache
from importlib.util import find_spec
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facetsense.text.corpus import LINE_END
from facetsense.text.lines import Lines
from facetsense.text.tokens import fold

_SHORT_LISTS = {
    "da": "DANISH",
    "de": "GERMAN",
    "en": "EN_PLUS",
    "es": "SPANISH",
    "fr": "FRENCH",
    "it": "ITALIAN",
    "nl": "DUTCH",
    "no": "NORWEGIAN",
    "pt": "PORTUGUESE",
    "ru": "RUSSIAN",
    "sv": "SWEDISH",
    "tr": "TURKISH",
}
# What the English lists hold besides grammar words: nouns, adjectives, full verbs, and the
# halves of contractions that are words of their own.
_ENGLISH_CONTENT = """
    amount back bill bottom co con de detail fire front inc interest ltd mill mine name part side
    system top un    due empty full serious sincere thick thin whole
    call cry describe fill find found get give go keep made move put see show take
    don haven ma won
"""
_ENGLISH_ENDING = re.compile(r"(?:'(?:s|d|m|ll|re|ve|em|all))+$")
_STANDARD_ERRORS = 2


def known_languages() -> list[str]:
    import stopwordsiso

    return sorted(stopwordsiso.langs())


@cache
def _bm25s_lists() -> dict[str, tuple[str, ...]]:
    # Importing the package would start JAX, and claim the GPU, wherever that is installed.
    package = find_spec("bm25s")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("No module named 'bm25s'", name="bm25s")
    return runpy.run_path(str(Path(package.origin).with_name("stopwords.py")))


@cache
def short_list(language: str) -> frozenset[str]:
    """Words that are surely grammar words. Most languages have no such list."""
    if language not in _SHORT_LISTS:
        return frozenset()
    words = frozenset(map(fold, _bm25s_lists()[f"STOPWORDS_{_SHORT_LISTS[language]}"]))
    if language != "en":
        return words
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return words.union(ENGLISH_STOP_WORDS).difference(_ENGLISH_CONTENT.split())


@cache
def long_list(language: str) -> frozenset[str]:
    """Words that may be grammar words. The short English list needs no additions."""
    import stopwordsiso

    more = () if language == "en" else stopwordsiso.stopwords(language)
    return short_list(language).union(fold(word) for word in more if any(map(str.isalpha, word)))


def stop_words(language: str, lines: Lines) -> frozenset[str]:
    """The language's grammar words, given folded running text in that language.

    Where the text does not settle a word of the long list, the short list decides. If there is
    none, the word is taken for a grammar word.
    """
    sure, listed = short_list(language), long_list(language)
    if sure == listed:
        return sure
    scores = _likeness_to_grammar(lines, sure or listed, listed)
    if sure:
        return sure | listed.intersection(compress(lines.words, scores > _STANDARD_ERRORS))
    return listed.difference(compress(lines.words, scores < -_STANDARD_ERRORS))


def is_stop_word(word: str, stops: Collection[str]) -> bool:
    """Whether a folded word is among `stops`, or is a contraction of one: *they'd*, *isn't*."""
    if "'" not in word or not stops:
        return word in stops
    host = _ENGLISH_ENDING.sub("", word)
    return word in stops or host in stops or not host or host.endswith("n't")


def _likeness_to_grammar(
    lines: Lines, grammar: Collection[str], listed: Collection[str]
) -> NDArray[np.float64]:
    """For each word, a z-score: are its neighbours those of `grammar` words, or of unlisted ones?

    Each use has a naive Bayes log-likelihood ratio from the tokens on either side. A noun that
    follows articles and ends clauses scores below zero, in whatever language.
    """
    size = len(lines.words)
    is_open = [word[:1].isalpha() and word not in listed for word in lines.words]
    classes = lines.where(word in grammar for word in lines.words), lines.where(is_open)
    if not all(members.any() for members in classes):
        return np.zeros(size)
    # As neighbours all unlisted words are one, so that topics play no part.
    neighbours = np.append(np.where(is_open, size, np.arange(size)), size + 1)[lines.ids]
    prior = (np.bincount(neighbours, minlength=size + 2) + 1) / (len(neighbours) + size + 2)
    smoothing = np.count_nonzero(np.bincount(neighbours))  # Witten-Bell
    ratios = np.zeros(len(neighbours))
    for side in (np.roll(neighbours, 1), np.roll(neighbours, -1)):
        as_grammar, as_content = (
            (np.bincount(side[members], minlength=size + 2) + smoothing * prior)
            / (members.sum() + smoothing)
            for members in classes
        )
        ratios += np.log(as_grammar / as_content)[side]
    is_token = lines.ids != LINE_END
    sums = np.bincount(lines.ids[is_token], ratios[is_token], size)
    return np.asarray(sums / np.sqrt(ratios.var() * lines.counts + 1e-12))
