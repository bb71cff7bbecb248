"""Stop words applied by each row's language: *war* is one in German rows, but not in English."""

import logging
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from facetsense.formats.model_file import State
from facetsense.text.corpus import LINE_END
from facetsense.text.languages import LanguageIdentifier, find_languages, language_codes
from facetsense.text.lines import Lines
from facetsense.text.stop_words import is_stop_word, stop_words
from facetsense.text.tokens import fold

logger = logging.getLogger(__name__)

STOPPED = "\0"  # ends a word that is a stop word in its row
_STRAY_MARGIN = 3


def _key(word: str) -> str:
    """A word as the lists spell it, without the number of its sense."""
    head, _, sense = word.partition("#")
    return fold(head if sense.isdigit() else word)


def _folded(lines: Lines) -> Lines:
    return lines.respelt(map(fold, lines.words))


def _content_nowhere(lines: Lines, rows: NDArray[np.intp], stops: list[frozenset[str]]) -> set[str]:
    """The stop words that no other language of the table uses as words of its own.

    Quotations, bilingual rows and misjudged ones carry all of a language's stop words into other
    languages' rows alike. A word of their own is there far more often than that explains.
    """
    listed = np.array([[is_stop_word(word, some) for word in lines.words] for some in stops], bool)
    uses = np.array([lines.only(rows == i).counts for i in range(len(stops))])
    elsewhere = (uses * ~listed).sum(axis=0)
    strays = np.zeros(len(lines.words), bool)
    for own, is_listed in zip(uses, listed, strict=True):
        typical = np.flatnonzero(is_listed & ~listed.all(axis=0) & (own > 0))
        ratios = np.repeat(elsewhere[typical] / own[typical], own[typical])
        usual = np.median(ratios) if len(ratios) else np.inf
        strays |= is_listed & (elsewhere <= _STRAY_MARGIN * usual * (own + 1))
    return set(compress(lines.words, strays))


@dataclass(frozen=True)
class StopFilter:
    stops: list[frozenset[str]]  # for each language
    identifier: LanguageIdentifier | None  # where there are several

    @classmethod
    def fit(
        cls,
        lines: Lines,
        language: str | Iterable[str] | None,
        is_prose: NDArray[np.bool_],
        wanted: Collection[str],
    ) -> Self:
        """`None` finds the languages. A `wanted` word is never marked in all of its rows."""
        lines = _folded(lines)
        codes = find_languages(lines) if language is None else language_codes(language)
        if len(codes) < 2:
            logger.info("Stop words: %s.", codes[0] if codes else "none")
            return cls([stop_words(code, lines.only(is_prose)) for code in codes], None)
        identifier = LanguageIdentifier.fit(lines, codes)
        rows = identifier.identify(lines)
        sizes = zip(codes, np.bincount(rows, minlength=len(codes)), strict=True)
        logger.info("Stop words: %s.", ", ".join(f"{code} ({n:,} rows)" for code, n in sizes))
        stops = [stop_words(c, lines.only((rows == i) & is_prose)) for i, c in enumerate(codes)]
        everywhere = _content_nowhere(lines, rows, stops)
        asked_for = everywhere.intersection(map(fold, wanted))
        return cls([(words | everywhere) - asked_for for words in stops], identifier)

    def always_stops(self, word: str) -> bool:
        """Whether a folded word is a stop word in every language."""
        return bool(self.stops) and all(is_stop_word(word, stops) for stops in self.stops)

    def identify(self, lines: Lines) -> NDArray[np.intp]:
        """For each row, the number of its language."""
        if self.identifier is None:
            return np.zeros(np.count_nonzero(lines.ids == LINE_END), np.intp)
        return self.identifier.identify(_folded(lines))

    def mark(self, lines: Lines, languages: NDArray[np.intp]) -> Lines:
        """Add `STOPPED` to the stop words that `always_stops` does not know, in their rows."""
        if self.identifier is None:
            return lines
        keys = list(map(_key, lines.words))
        stopped = np.zeros(len(lines.ids), bool)
        for i, stops in enumerate(self.stops):
            is_stop = lines.where(is_stop_word(key, stops) for key in keys)
            stopped |= is_stop & lines.in_lines(languages == i)
        stopped &= ~lines.where(map(self.always_stops, keys))
        used, numbers = np.unique(lines.ids[stopped], return_inverse=True)
        ids = lines.ids.copy()
        ids[stopped] = len(lines.words) + numbers
        return Lines([*lines.words, *(lines.words[i] + STOPPED for i in used.tolist())], ids)

    def state(self) -> State:
        """Only a filter of several languages needs saving."""
        assert self.identifier is not None
        return {
            "stops": [sorted(words) for words in self.stops],
            "languages": self.identifier.languages,
            "words": self.identifier.words,
            "weights": self.identifier.weights,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        identifier = LanguageIdentifier(state["languages"], state["words"], state["weights"])
        return cls(list(map(frozenset, state["stops"])), identifier)
