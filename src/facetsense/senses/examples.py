"""Example passages of each sense, which a model reads from its source when they are asked for."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from facetsense.documents.source import Source, SourceError
from facetsense.errors import warn
from facetsense.formats.model_file import State
from facetsense.text.corpus import LINE_END, Ids
from facetsense.text.excerpts import excerpts
from facetsense.text.tokens import fold

WordOf = Callable[[int], str]  # from a sense to its word

REACH = 10  # words on either side
NOWHERE = -1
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
    places: NDArray[np.int64]  # by sense and example: (input, passage, word), or NOWHERE
    source: Source
    passages: TokenPassages | None = None
    _texts: dict[int, tuple[str, ...]] = field(default_factory=dict)
    _expected: set[int] = field(default_factory=set)
    _lost_inputs: set[int] = field(default_factory=set)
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
        places = self.places[senses]
        found = np.full(places.shape[:2], "", object)
        rows, slots = np.nonzero(places[..., 0] != NOWHERE)
        order = np.lexsort(places[rows, slots].T[::-1])
        rows, slots = rows[order], slots[order]
        inputs, firsts = np.unique(places[rows, slots, 0], return_index=True)
        problems = []
        for number, own in zip(
            inputs.tolist(), np.split(np.arange(len(rows)), firsts[1:]), strict=False
        ):
            own_rows, own_slots = rows[own], slots[own]
            entries = list(zip(senses[own_rows].tolist(), own_slots.tolist(), strict=True))
            try:
                texts = self._from_input(number, entries, word_of)
            except SourceError as error:
                self._lost_inputs.add(number)
                problems.append(error)
            else:
                found[own_rows[: len(texts)], own_slots[: len(texts)]] = texts
        if problems:
            more = f" So it is with {len(problems) - 1:,} more files." if problems[1:] else ""
            warn(f"Examples are left out. {problems[0]}{more}")
        for sense, texts in zip(senses.tolist(), found.tolist(), strict=True):
            self._texts[sense] = tuple(filter(None, texts))

    def _from_input(
        self, number: int, entries: list[tuple[int, int]], word_of: WordOf
    ) -> list[str]:
        """`entries` are (sense, example), in the order of their places."""
        if self.passages and self.source.inputs[number] is None:
            return [self.passages.spell(*entry) for entry in entries]
        if number in self._lost_inputs:
            return []
        places = self.places[tuple(np.transpose(entries))][:, 1:]
        found = excerpts(self.source.reread(number), places, REACH, self.source.is_verbatim)
        # A list in memory has no digest, and may have been changed since the fit.
        return [
            text if fold(word) == fold(word_of(sense)) else ""
            for (sense, _), (word, text) in zip(entries, found, strict=False)
        ]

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
