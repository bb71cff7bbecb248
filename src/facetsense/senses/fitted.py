"""What fitting senses results in, and the questions about a word in its context that it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from facetsense.documents.source import Source
from facetsense.errors import InputError, check_whole
from facetsense.formats.model_file import Deferred, State, nested, part
from facetsense.senses.annotators.interface import Annotator
from facetsense.senses.examples import Examples
from facetsense.senses.inventory import Inventory, Sense
from facetsense.senses.methods import find_method
from facetsense.senses.similarity import WordInContext
from facetsense.senses.tagger import Tagger
from facetsense.text.corpus import Ids
from facetsense.text.excerpts import excerpt_of_tokens
from facetsense.vectors import WordVectors, unit_rows


class _Token(NamedTuple):
    ids: Ids  # of its line
    place: int
    sense: int
    confidence: float


@dataclass(frozen=True)
class FittedSenses:
    inventory: Inventory
    method: str  # whose annotator this is
    annotator: Deferred[Annotator]  # a loaded model imports Numba only once a text is tagged
    pretokenized: bool

    @property
    def source(self) -> Source:
        return self.inventory.examples.source

    @property
    def tagger(self) -> Tagger:
        return Tagger(self.inventory, self.annotator.get(), self.pretokenized)

    def _annotated(self, tokens: Sequence[str], position: int) -> _Token:
        if isinstance(tokens, str):
            raise InputError("Give a list of tokens, and a position in it. For a string, use tag.")
        check_whole("position", position, -len(tokens), len(tokens) - 1)
        self.inventory.words._row(tokens[position])
        numbers = list(map(self.tagger.token_id, tokens))
        kept = [i for i, number in enumerate(numbers) if number is not None]
        ids, place = (
            np.array([numbers[i] for i in kept], np.int32),
            kept.index(position % len(tokens)),
        )
        senses, confidence = self.annotator.get().annotate(
            ids, lambda places, reach: [excerpt_of_tokens(tokens, kept, i, reach) for i in places]
        )
        return _Token(ids, place, int(senses[place]), float(confidence[place]))

    def disambiguate(self, tokens: Sequence[str], position: int) -> Sense:
        token = self._annotated(tokens, position)
        (sense,) = self.inventory.describe([token.sense])
        fields: dict[str, Any] = {"confidence": token.confidence, "fallback": not token.confidence}
        return Sense(**vars(sense) | fields)  # unlike `replace`, this leaves the examples unread

    def in_context(self, tokens: Sequence[str], position: int) -> WordInContext:
        token, siblings = (
            self._annotated(tokens, position),
            self.inventory.of_word(tokens[position]),
        )
        chosen, probabilities = token.sense - siblings.start, self.inventory.shares[siblings]
        if token.confidence and len(siblings) > 1:  # the other senses share the rest
            probabilities *= (1 - token.confidence) / (probabilities.sum() - probabilities[chosen])
            probabilities[chosen] = token.confidence
        unit = unit_rows(self.inventory.matrix[siblings])
        context = self.annotator.get().context(token.ids, token.place)
        return WordInContext(unit[chosen], probabilities @ unit, context)

    def state(self) -> State:
        """Without the examples, which a model within a facets model does not have."""
        inventory = self.inventory
        return {
            "words": inventory.words.words,
            "vectors": inventory.words.matrix,
            "senses.starts": inventory.starts,
            "senses.counts": inventory.counts,
            "senses.matrix": inventory.matrix,
            "senses.context_words": inventory.context_words,
            "method": self.method,
            "pretokenized": self.pretokenized,
            **nested("annotator", self.annotator.state()),
        }

    @classmethod
    def from_state(cls, state: State, source: Source) -> Self:
        words, counts = WordVectors(state["words"], state["vectors"]), state["senses.counts"]
        inventory = Inventory(
            words=words,
            starts=state["senses.starts"],
            counts=counts,
            matrix=state["senses.matrix"],
            context_words=state["senses.context_words"],
            examples=Examples.from_state(part("examples", state), source, words.words, len(counts)),
        )
        annotator = Deferred(part("annotator", state), partial(_annotator_from, state["method"]))
        return cls(inventory, state["method"], annotator, state["pretokenized"])


def _annotator_from(method: str, state: State) -> Annotator:
    return find_method(method).annotator.from_state(state)
