"""Which languages a table of texts mixes, and which of them each row is in."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facetsense.errors import InputError, check_choice
from facetsense.text.lines import Lines
from facetsense.text.stop_words import known_languages, long_list, short_list

# Grammar words make up a fifth to a half of prose, in dozens of forms. Words that merely look
# like another language's (English "die", "war", "hat") are few, however often they are used.
_LEAST_SHARE = 0.2
_FEWEST_FORMS = 8
_FEWEST_ROWS = 3
_FEWEST_FORMS_IN_A_PASSAGE = 6
_PROFILE_WORDS, _FEWEST_PROFILE_ROWS = 5000, 3


def language_codes(language: str | Iterable[str]) -> list[str]:
    """Check the parameter `language`: ISO 639-1 codes, perhaps joined by commas, or "none"."""
    given = [language] if isinstance(language, str) or not np.iterable(language) else language
    codes = [code.lower() for one in given for code in str(one).replace(",", " ").split()]
    for code in codes or [""]:
        check_choice("language", code, [*known_languages(), "none"])
    if "none" in codes and len(set(codes)) > 1:
        raise InputError("language is either 'none' or one or more codes, not both.")
    return [code for code in dict.fromkeys(codes) if code != "none"]


class _Hits:
    """How the rows of a folded text use lists of words."""

    def __init__(self, lines: Lines, languages: Iterable[str]) -> None:
        listed = set().union(*map(long_list, languages))
        # A lone letter is as often a unit or an initial.
        self.words = [w for w in lines.words if w in listed and (len(w) > 1 or w == w.upper())]
        self.counts = lines.bags(self.words).tocsc()
        self.lengths = lines.per_line(lines.where(word[:1].isalpha() for word in lines.words))

    def of(self, words: Collection[str]) -> sparse.csc_array:
        return self.counts[:, np.flatnonzero([word in words for word in self.words])]

    def totals(self, language: str) -> NDArray[np.float32]:
        return np.asarray(self.of(long_list(language)).sum(axis=1))

    def rows_using(self, words: Collection[str], fewest_forms: int) -> NDArray[np.bool_]:
        """The rows that have so many of these words, and enough uses for half their text."""
        hits = self.of(words)
        is_varied = (hits > 0).sum(axis=1) >= fewest_forms
        return np.asarray(is_varied & (hits.sum(axis=1) >= _LEAST_SHARE / 2 * self.lengths))


def find_languages(lines: Lines) -> list[str]:
    """The languages of a folded text, the main one first.

    Each in turn is the one that explains most of the words that are still unexplained.
    """
    hits = _Hits(lines, known_languages())
    totals = {code: hits.totals(code) for code in known_languages()}
    found: list[str] = []
    while True:
        explained = set().union(*map(long_list, found))
        gains = {}
        for code in totals.keys() - set(found):
            own = (short_list(code) or long_list(code)) - explained
            against = hits.of(explained - long_list(code)).sum(axis=1)
            rows = hits.rows_using(own, 2) & (hits.of(own).sum(axis=1) > 2 * against)
            # A main language needs few forms if they are in most rows, as in a template.
            is_main = not found and 2 * rows.sum() > np.count_nonzero(hits.lengths)
            if not is_main:
                rows &= totals[code] >= _LEAST_SHARE * hits.lengths
            if short_list(code):  # sure enough to show a passage within another language
                rows |= hits.rows_using(own, _FEWEST_FORMS_IN_A_PASSAGE)
            forms = np.count_nonzero((hits.of(own)[rows] > 0).sum(axis=0) > 1)
            if is_main or (forms >= _FEWEST_FORMS and rows.sum() >= _FEWEST_ROWS):
                gains[code] = hits.of(long_list(code) - explained)[rows].sum(), code == "en", code
        if not gains:
            break
        found.append(max(gains.values())[-1])
    # Tags and titles show no language, and stray grammar words in them are mostly English.
    return found or ["en"] * bool(totals["en"].any())


@dataclass(frozen=True)
class LanguageIdentifier:
    """Naive Bayes on a table's own words, which places even a text without grammar words."""

    languages: list[str]
    words: list[str]
    weights: NDArray[np.float32]  # log probabilities: a row for each word, then the priors

    @classmethod
    def fit(cls, lines: Lines, languages: list[str]) -> Self:
        """Each row is first labelled with the language whose list it uses most."""
        hits = _Hits(lines, languages)
        totals = np.column_stack([hits.totals(code) for code in languages])
        is_best = totals == totals.max(axis=1, keepdims=True)
        labels = (is_best & (is_best.sum(axis=1, keepdims=True) == 1)).astype(np.float32)
        common = [word for word in lines.by_frequency().words if word[:1].isalpha()]
        used = lines.bags(common[:_PROFILE_WORDS]) > 0
        kept = np.flatnonzero(used.sum(axis=0) >= _FEWEST_PROFILE_ROWS)
        counts = used[:, kept].T @ labels
        # Smoothing towards the whole table keeps a rare language from claiming rare words.
        counts += (counts.sum(axis=1, keepdims=True) + 1) / (counts.sum() + 1) * len(kept) ** 0.5
        priors = (labels.sum(axis=0) + 1) / (labels.sum() + len(languages))
        weights = np.log(np.vstack([counts / counts.sum(axis=0), priors]))
        return cls(languages, [common[i] for i in kept], weights.astype(np.float32))

    def identify(self, lines: Lines) -> NDArray[np.intp]:
        """For each row, the number of its language."""
        used = (lines.bags(self.words) > 0).astype(np.float64)
        return np.asarray((used @ self.weights[:-1] + self.weights[-1]).argmax(axis=1))
