"""Inflections, told by the endings that alternate in a vocabulary. No language is assumed."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import takewhile

_SHORTEST_STEM, _LONGEST_ENDING = 3, 3
_FEWEST_STEMS = 3


class WordForms:
    def __init__(self, words: Iterable[str]) -> None:
        self._words = sorted(words)
        self._reversed = sorted(word[::-1] for word in self._words)
        self._stems: dict[str, set[str]] = {}

    def of(self, word: str) -> list[str]:
        """The vocabulary's forms of a word or phrase, which need not be in it. Nearest first."""
        stem = word[: max(len(word) - _LONGEST_ENDING, _SHORTEST_STEM)]
        forms = [
            other
            for other in _starting_with(stem, self._words)
            if other == word or self._are_forms(word, other)
        ]
        return sorted(forms, key=lambda form: (form != word, abs(len(form) - len(word))))

    def _are_forms(self, a: str, b: str) -> bool:
        shared = sum(1 for _ in takewhile(bool, map(str.__eq__, a, b)))
        if shared < _SHORTEST_STEM or max(len(a), len(b)) - shared > _LONGEST_ENDING:
            return False
        # A bare stem takes its last letter along: "d" inflects bake, but not car.
        cut = shared - (shared in (len(a), len(b)))
        first, second = self._stems_before(a[cut:]), self._stems_before(b[cut:])
        both = len(first & second)
        return both >= _FEWEST_STEMS and 2 * both >= min(len(first), len(second))

    def _stems_before(self, ending: str) -> set[str]:
        if ending not in self._stems:
            words = _starting_with(ending[::-1], self._reversed)
            stems = (word[len(ending) :] for word in words)  # the shortest match by chance
            self._stems[ending] = {s for s in stems if len(s) > _SHORTEST_STEM}
        return self._stems[ending]


def _starting_with(prefix: str, ordered: list[str]) -> Iterable[str]:
    following = (ordered[i] for i in range(bisect_left(ordered, prefix), len(ordered)))
    return takewhile(lambda word: word.startswith(prefix), following)
