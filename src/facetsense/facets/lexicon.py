"""Which of a vocabulary's words and phrases count as using a word."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from facetsense.text.word_forms import WordForms

_SHORTEST_STEM, _LONGEST_ENDING = 3, 4
_FEWEST_PAIRS, _LEAST_SHARE = 2, 1 / 8  # of the words with an ending: soldier has no "soldy"


class Lexicon:
    def __init__(self, words: list[str]) -> None:
        self.numbers = {word: i for i, word in enumerate(words)}

    @cached_property
    def _forms(self) -> WordForms:
        # A word's senses would pass as its inflections.
        return WordForms(word for word in self.numbers if "#" not in word)

    @cached_property
    def _phrases(self) -> dict[str, list[int]]:
        phrases = defaultdict(list)
        for phrase in (word for word in self.numbers if " " in word):
            for part in phrase.split():
                phrases[part].append(self.numbers[phrase])
        return phrases

    def inflections(self, word: str) -> list[str]:
        """Nearest first. The word itself need not be in the vocabulary."""
        return self._forms.of(word)

    def uses(self, word: str) -> list[int]:
        """A known word, then its inflections, then the phrases that hold any of those."""
        forms = [word, *self.inflections(word)]
        phrases = (phrase for form in forms for phrase in self._phrases.get(form, ()))
        return list(dict.fromkeys([*(self.numbers[form] for form in forms), *phrases]))

    def guess_base(self, word: str) -> str | None:
        """The known word of which this may be a form with a rare ending, as funnier is of funny.

        Other words must alternate in the same way, as easier and easy do.
        """
        shares = {base: self._share(word[cut:], base[cut:]) for base, cut in self._bases(word)}
        likely = [base for base, share in shares.items() if share >= _LEAST_SHARE]
        if not likely or self._may_be_typo(word):
            return None
        return max(likely, key=lambda base: (len(base), shares[base]))  # scary, not scar

    def _may_be_typo(self, word: str) -> bool:
        """Whether a known word has one letter more or fewer, or two of them swapped."""
        swaps = (word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1))
        if any(other in self.numbers for other in (*swaps, *_shortened(word))):
            return True
        longer = (w for w in self.numbers if len(w) == len(word) + 1 and w[0] == word[0])
        return any(word in _shortened(other) for other in longer)

    def _bases(self, word: str) -> Iterator[tuple[str, int]]:
        """Each with where the endings start. To be one letter longer is more like a slip."""
        for cut in range(max(len(word) - _LONGEST_ENDING, _SHORTEST_STEM), len(word) - 1):
            stem = word[:cut]
            if stem in self.numbers:
                yield stem, cut - 1  # a bare stem takes its last letter along, as in WordForms
            if cut + 2 < len(word):
                longer = (w for w in self.numbers if len(w) == cut + 1 and w.startswith(stem))
                yield from ((base, cut) for base in longer if not word.startswith(base))

    def _share(self, ending: str, base_ending: str) -> float:
        words = (word for word in self.numbers if word.endswith(ending) and " " not in word)
        stems = [stem for word in words if len(stem := word.removesuffix(ending)) >= _SHORTEST_STEM]
        pairs = sum(stem + base_ending in self.numbers for stem in stems)
        return pairs / len(stems) if pairs >= _FEWEST_PAIRS else 0


def _shortened(word: str) -> Iterator[str]:
    return (word[:i] + word[i + 1 :] for i in range(len(word)))
