"""The senses that were found, with their labels, counts, neighbours and examples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.errors import NotFoundError
from facetsense.results import Results
from facetsense.senses.examples import Examples
from facetsense.senses.numbering import word_of
from facetsense.text.corpus import LINE_END, Ids
from facetsense.vectors import Matrix, WordVectors, best_first, unit_rows

_NEIGHBOURS, _BLOCK = 10, 256
_RELIABLE_COUNT = 20  # a rarer sense's vector is near many others by chance


class Ambiguity(NamedTuple):
    word: str
    score: float  # the mean cosine distance between the senses of two of its tokens
    uses: int
    senses: tuple[str, ...]  # each by its most telling context words


class _ReadOnDemand:
    """A field that may be given as a function, which is called when the field is first read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, instance: object, value: object) -> None:
        vars(instance)[self._name] = value

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if instance is None:
            return ()
        if callable(value := vars(instance)[self._name]):
            value = vars(instance)[self._name] = value()
        return value


@dataclass(frozen=True)
class Sense:
    """One meaning of a word.

    Attributes
    ----------
    label : str
        Such as "bank#1", which is the commonest sense of *bank*.
    word : str
    count : int
        Its uses in the corpus.
    share : float
        Of the word's uses.
    neighbours : tuple of str
        Words that could stand in its place.
    context_words : tuple of str
        Words that occur near this sense more than chance would have it, most telling first.
    examples : tuple of str
        Passages of the corpus as it was written, read from there when first asked for.
    confidence : float or None
        From 0 to 1. Set by `disambiguate`.
    fallback : bool
        Set by `disambiguate` where the context said nothing, so the commonest sense was taken.
    """

    label: str
    word: str
    count: int
    share: float
    neighbours: tuple[str, ...]
    context_words: tuple[str, ...]
    examples: tuple[str, ...] = field(default=_ReadOnDemand(), compare=False)  # type: ignore[arg-type]
    confidence: float | None = field(default=None, compare=False)
    fallback: bool = field(default=False, compare=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"examples": self.examples}


@dataclass(frozen=True)
class Inventory:
    """The senses of word w are numbers `starts[w]` to `starts[w + 1]`, commonest first."""

    words: WordVectors
    starts: NDArray[np.int64]
    counts: NDArray[np.int64]
    matrix: Matrix
    context_words: Ids  # by sense; LINE_END where it has fewer
    examples: Examples
    _described: dict[int, Sense] = field(default_factory=dict, init=False)

    def word(self, sense: int) -> str:
        return self.words.words[int(self.word_of[sense])]

    @cached_property
    def word_of(self) -> NDArray[np.int64]:
        return word_of(self.starts)

    @cached_property
    def labels(self) -> list[str]:
        return [
            f"{word}#{number}"
            for word, size in zip(self.words, np.diff(self.starts).tolist(), strict=True)
            for number in range(1, size + 1)
        ]

    def label(self, sense: int) -> str:
        word = self.word_of[sense]
        return f"{self.words.words[word]}#{sense - self.starts[word] + 1}"

    @cached_property
    def vectors(self) -> WordVectors:
        order = np.argsort(-self.counts, kind="stable")
        return WordVectors([self.labels[sense] for sense in order.tolist()], self.matrix[order])

    def of_word(self, word: str) -> range:
        row = self.words._row(word)
        return range(self.starts[row], self.starts[row + 1])

    def find(self, label: str) -> range:
        """The one sense of a label, or else every sense of a word."""
        word, _, number = label.rpartition("#")
        if number.isdecimal() and word in self.words:
            if 1 <= int(number) <= len(senses := self.of_word(word)):
                return senses[int(number) - 1 : int(number)]
            if label not in self.words:
                raise NotFoundError(f"There is no sense {label!r}: {word!r} has {len(senses)}.")
        return self.of_word(label)

    @cached_property
    def shares(self) -> NDArray[np.float64]:
        counts = self.counts + 1e-9  # a word model may know words that the corpus lacks
        return np.asarray(counts / np.add.reduceat(counts, self.starts[:-1])[self.word_of])

    def mean_vectors(self) -> WordVectors:
        """For each word, the mean of its senses' vectors of length 1, by their shares."""
        weighted = unit_rows(self.matrix) * self.shares.astype(np.float32)[:, None]
        return self.words._with_matrix(np.add.reduceat(weighted, self.starts[:-1]))

    def ambiguous(self, n: int, min_count: int | None) -> Results[Ambiguity]:
        uses = np.add.reduceat(self.counts, self.starts[:-1])
        is_split = np.diff(self.starts) > 1
        if min_count is None:
            min_count = int(np.quantile(uses[is_split], 0.8)) if is_split.sum() > 5 * n else 0
        scores = 1 - np.square(self.mean_vectors().matrix).sum(axis=1)
        found = Results[Ambiguity]()
        for row in best_first(np.where(is_split & (uses >= min_count), scores, -np.inf), n):
            telling = self.context_words[self.starts[row] : self.starts[row + 1], :2]
            senses = tuple("/".join(self._spell(some)) for some in telling)
            found.append(
                Ambiguity(self.words.words[row], float(scores[row]), int(uses[row]), senses)
            )
        return found

    def is_ambiguous(self, senses: Ids) -> NDArray[np.bool_]:
        """For each annotated token, whether its word has more senses than this one."""
        has_siblings = np.append(np.diff(self.starts)[self.word_of] > 1, False)
        return np.asarray(has_siblings.take(senses.view(np.uint32), mode="clip"))

    def describe(self, senses: Sequence[int]) -> list[Sense]:
        new = [sense for sense in senses if sense not in self._described]
        for start in range(0, len(new), _BLOCK):
            block = new[start : start + _BLOCK]
            for sense, neighbours in zip(block, self._neighbours(block), strict=True):
                self._described[sense] = Sense(
                    label=self.label(sense),
                    word=self.word(sense),
                    count=int(self.counts[sense]),
                    share=float(self.shares[sense]),
                    neighbours=neighbours,
                    context_words=self._spell(self.context_words[sense]),
                    examples=partial(self.examples.of, sense, self.word),  # type: ignore[arg-type]
                )
                self.examples.expect(sense)
        return [self._described[sense] for sense in senses]

    @cached_property
    def _candidates(self) -> tuple[NDArray[np.int64], Matrix]:
        """The words and the vectors of the senses that may be neighbours."""
        is_reliable = self.counts >= _RELIABLE_COUNT
        kept = np.flatnonzero(is_reliable | (is_reliable.sum() < 100 * _NEIGHBOURS))
        return self.word_of[kept], unit_rows(self.matrix[kept])

    def _neighbours(self, senses: list[int]) -> Iterator[tuple[str, ...]]:
        """Other words, each as near as its nearest sense."""
        words, unit = self._candidates
        for sense, scores in zip(senses, self.matrix[senses] @ unit.T, strict=True):
            scores[slice(*np.searchsorted(words, self.word_of[sense] + np.arange(2)))] = -np.inf
            nearest = dict.fromkeys(words[best_first(scores, 5 * _NEIGHBOURS)].tolist())
            yield tuple(self.words.words[row] for row in nearest)[:_NEIGHBOURS]

    def _spell(self, ids: Ids) -> tuple[str, ...]:
        return tuple(self.words.words[i] for i in ids.tolist() if i != LINE_END)
