"""The words that state a value, and those that only hint at it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.facets.features import Featuriser
from facetsense.text.tokens import is_word, tokenize
from facetsense.text.word_forms import WordForms
from facetsense.vectors import Matrix, unit_rows

_SAME_MEANING = 1 / 3  # cosine of two words' directions, below which corn is no form of corners


class Cues(NamedTuple):
    stating: list[list[int]]  # for each value
    words: NDArray[np.intp]
    weights: Matrix  # those words by values


class Vocabulary:
    def __init__(self, featuriser: Featuriser, directions: Matrix) -> None:
        self.words, self._featuriser = featuriser.features, featuriser
        self._directions, self._forms = directions, WordForms(self.words)

    def forms(self, word: str) -> list[int]:
        """The features that are this word or phrase, or inflections of it."""
        find = self._featuriser.find
        spelt = self._featuriser.spell(word) if (own := find(word)) is None else self.words[own]
        if not (forms := [n for form in self._forms.of(spelt) if (n := find(form)) is not None]):
            return []
        directions = unit_rows(self._directions[forms])
        is_same = directions[1:] @ directions[0] > _SAME_MEANING
        return [forms[0], *np.compress(is_same, forms[1:]).astype(int).tolist()]

    def joined(self, words: Iterable[int]) -> dict[str, list[str]]:
        """A value for each word that is no form of an earlier one."""
        values: dict[str, list[str]] = {}
        taken: set[int] = set()
        for word in words:
            if word not in taken:
                forms = [form for form in self.forms(self.words[word]) if form not in taken]
                values[self.words[word]] = [self.words[form] for form in forms]
                taken.update(forms)
        return values

    def cues(self, values: Mapping[str, Sequence[str]]) -> Cues:
        """A value is stated by its name and its words, and hinted at by the parts of its name."""
        given = [self._numbers(words) for words in values.values()]
        claimed = {number for numbers in given for number in numbers}
        stating = []
        for (name, words), own in zip(values.items(), given, strict=True):
            found = (form for word in (name, *words) for form in self.forms(word))
            stating.append([*dict.fromkeys(f for f in found if f in own or f not in claimed)])
        parts = [[forms for part in _parts(name) if (forms := self.forms(part))] for name in values]
        weights: dict[int, Matrix] = {}
        sharers = Counter(forms[0] for some in parts for forms in some)
        for value, some in enumerate(parts):
            hints = {form: 1 / len(some) / sharers[forms[0]] for forms in some for form in forms}
            hints = {word: weight for word, weight in hints.items() if word not in claimed}
            for word, weight in (hints | dict.fromkeys(stating[value], 1)).items():
                weights.setdefault(word, np.zeros(len(values), np.float32))[value] = weight
        matrix = np.array([*weights.values()], np.float32).reshape(-1, len(values))
        return Cues(stating, np.array([*weights], np.intp), matrix)

    def _numbers(self, words: Iterable[str]) -> set[int]:
        return {number for word in words if (number := self._featuriser.find(word)) is not None}


def _parts(name: str) -> list[str]:
    return [part for token in tokenize(name) if is_word(token) for part in token.split("-")]
