"""Example passages of each sense, which a model reads from its source when they are asked for."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from facetsense.documents.source import Source
from facetsense.errors import warn
from facetsense.formats.model_file import State
from facetsense.text.corpus import LINE_END, Ids
from facetsense.text.excerpts import NOWHERE, read_excerpts

WordOf = Callable[[int], str]  # from a sense to its word

REACH = 10  # words on either side
_GROWTH = 16  # each pass over the source reads so many times as many senses ahead as the last

_reading = threading.RLock()


@dataclass
class TokenPassages:
    """What is left of a text that cannot be read again: ids, with LINE_END where there is none."""

    ids: Ids  # by sense and example
    words: Sequence[str]

    def spell(self, sense: int, example: int) -> str:
        return " ".join(self.words[i] for i in self.ids[sense, example].tolist() if i != LINE_END)


@dataclass
class Examples:
    places: NDArray[np.int64]  # by sense and example: (input, passage, use), or NOWHERE
    source: Source
    passages: TokenPassages | None = None
    _texts: dict[int, tuple[str, ...]] = field(default_factory=dict)
    _expected: set[int] = field(default_factory=set)
    _reported: set[int] = field(default_factory=set)  # the inputs that are known to be lost
    _ahead: int = 0

    def expect(self, sense: int) -> None:
        """Have this sense read along with the next one that is asked for."""
        self._expected.add(sense)

    def of(self, sense: int, word_of: WordOf) -> tuple[str, ...]:
        with _reading:
            if sense not in self._texts:
                ahead = range(min(self._ahead, len(self.places)))
                self._read({sense, *self._expected, *ahead}, word_of)
                self._expected, self._ahead = set(), max(self._ahead, 1) * _GROWTH
        return self._texts[sense]

    def read_all(self, word_of: WordOf) -> None:
        with _reading:
            self._read(range(len(self.places)), word_of)

    def _read(self, wanted: Iterable[int], word_of: WordOf) -> None:
        senses = np.array([sense for sense in wanted if sense not in self._texts], np.intp)
        rows, slots = np.nonzero(self.places[senses, :, 0] != NOWHERE)
        places = self.places[senses[rows], slots]
        words = list(map(word_of, senses[rows].tolist()))
        excerpts, problems = read_excerpts(self.source, places, words, REACH)
        if self.passages:
            problems = {i: error for i, error in problems.items() if self.source.inputs[i]}
        if new := [error for i, error in problems.items() if i not in self._reported]:
            more = f" So it is with {len(new) - 1:,} more files." if new[1:] else ""
            warn(f"Examples are left out. {new[0]}{more}")
        self._reported.update(problems)

        texts: dict[int, list[str]] = {sense: [] for sense in senses.tolist()}
        entries = senses[rows].tolist(), slots.tolist(), places[:, 0].tolist(), excerpts
        for sense, slot, number, excerpt in zip(*entries, strict=True):
            if excerpt is not None:
                texts[sense].append(excerpt.text)
            elif self.passages and self.source.inputs[number] is None:
                texts[sense].append(self.passages.spell(sense, slot))
        self._texts |= {sense: tuple(filter(None, found)) for sense, found in texts.items()}

    def state(self, word_of: WordOf | None) -> State:
        """With the senses' words, the texts themselves. Without, only where they are."""
        if word_of is None:
            return {"places": self.places}
        self.read_all(word_of)
        return {"places": self.places, "texts": [self._texts[s] for s in range(len(self.places))]}

    @classmethod
    def from_state(cls, state: State, source: Source, words: list[str], n_senses: int) -> Self:
        if "passages" in state:  # format 1 kept tokens, and knew of no source
            passages = TokenPassages(state["passages"], [*words, *state["rare_words"]])
            places = np.zeros((*passages.ids.shape[:2], 3), np.int64)
            return cls(places, Source(inputs=(None,)), passages)
        texts = dict(enumerate(map(tuple, state.get("texts", ()))))
        return cls(state.get("places", np.empty((n_senses, 0, 3), np.int64)), source, _texts=texts)
