"""The `SenseEmbeddings` estimator."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from facetsense.errors import InputError, check_whole
from facetsense.estimator import Estimator
from facetsense.formats.files import PathLike
from facetsense.formats.model_file import State, nested, part
from facetsense.results import Results
from facetsense.senses.annotator import UNKNOWN, Annotation, Annotator
from facetsense.senses.inventory import Inventory, Sense
from facetsense.text.corpus import LINE_END, Corpus, Ids
from facetsense.text.tokens import find_words, look_up
from facetsense.vectors import WordVectors
from facetsense.word2vec.estimator import Word2Vec


class TaggedWord(NamedTuple):
    token: str
    label: str | None  # None for a word that the model does not know
    start: int
    end: int
    confidence: float
    fallback: bool


class SenseEmbeddings(Estimator):
    """Split each word into its meanings, and train a vector for each.

    Parameters
    ----------
    method : "topics", or "k-embeddings", the method of Vu and Parker (2016).
    max_senses : the most senses of one word; the paper's K. `None` is 8, or 5 for the paper.
    random_state : seed of every random choice.
    word_model : a fitted `Word2Vec`, to serve as phase 1.
    iterations : how often the paper's method tags the text and trains the senses.
    vote_window : neighbours on either side that vote on a token's concept, in that method.
    predict_senses : whether phase 2 predicts tagged words, and not plain ones, from the tagged
        context. `None` does so for the paper's method alone.
    from_scratch : train the senses from random vectors, not from their words' vectors.
    n_examples : passages of the corpus that the model keeps for each sense.

    The other parameters are `Word2Vec`'s, and hold for both phases.

    Attributes
    ----------
    vectors_ : the sense vectors, by label, commonest first.
    word_vectors_ : phase 1's vectors, one for each word.
    """

    kind = "senses"
    _inputs = ("word_model", "client")

    word_vectors_: WordVectors

    def __init__(
        self,
        method: str = "topics",
        max_senses: int | None = None,
        random_state: int | None = 0,
        *,
        word_model: Word2Vec | None = None,
        iterations: int = 1,
        vote_window: int = 5,
        predict_senses: bool | None = None,
        from_scratch: bool = False,
        n_examples: int = 3,
        vector_size: int = 100,
        window: int = 5,
        min_count: int = 5,
        negative: int = 5,
        sample: float = 1e-3,
        epochs: int = 5,
        sg: bool = False,
        alpha: float | None = None,
        workers: int | None = None,
        pretokenized: bool = False,
        encoding: str | None = None,
        client: Any = None,
    ) -> None:
        self.method = method
        self.max_senses = max_senses
        self.random_state = random_state
        self.word_model = word_model
        self.predict_senses = predict_senses
        self.iterations = iterations
        self.vote_window = vote_window
        self.from_scratch = from_scratch
        self.n_examples = n_examples
        self.vector_size = vector_size
        self.window = window
        self.min_count = min_count
        self.negative = negative
        self.sample = sample
        self.epochs = epochs
        self.sg = sg
        self.alpha = alpha
        self.workers = workers
        self.pretokenized = pretokenized
        self.encoding = encoding
        self.client = client

    def fit(
        self,
        corpus: Corpus,
        y: object = None,
        *,
        checkpoint: PathLike | None = None,
        resume: bool = False,
    ) -> Self:
        """Train on a corpus, with a checkpoint if wanted, both as in `Word2Vec.fit`."""
        from facetsense.senses.fitting import fit_senses

        inventory, annotator = fit_senses(self, corpus, checkpoint, resume)
        self._adopt(inventory, annotator.state())
        return self

    def _adopt(self, inventory: Inventory, annotator: State) -> None:
        vars(self).pop("_annotator", None)
        self.word_vectors_ = inventory.words
        self.inventory_, self._annotator_state = inventory, annotator

    @cached_property
    def _annotator(self) -> Annotator:
        from facetsense.senses.topics import Topics  # Numba is imported once a text is tagged
        from facetsense.senses.vote import Vote

        state = self._annotator_state
        return Vote.from_state(state) if "rounds" in state else Topics.from_state(state)

    @property
    def vectors_(self) -> WordVectors:
        return self.inventory_.vectors

    def senses(self, word: str) -> Results[Sense]:
        """The senses of a word, commonest first."""
        return Results(map(self.inventory_.describe, self.inventory_.of_word(word)))

    def disambiguate(self, tokens: Sequence[str], position: int) -> Sense:
        """The sense of `tokens[position]` among those tokens."""
        if isinstance(tokens, str):
            raise InputError("disambiguate takes a list of tokens. For a string, use tag.")
        check_whole("position", position, -len(tokens), len(tokens) - 1)
        self.word_vectors_.row(tokens[position])
        senses, confidence = self._annotate(tokens)
        return replace(
            self.inventory_.describe(int(senses[position])),
            confidence=float(confidence[position]),
            fallback=not confidence[position],
        )

    def tag(self, text: str) -> list[TaggedWord]:
        """Every word of the text, with its sense's label and its character offsets."""
        labels = self.inventory_.labels
        found = find_words(text, self.pretokenized)
        senses, confidence = self._annotate([match[0] for match in found])
        return [
            TaggedWord(match[0], None, *match.span(), 0.0, False)
            if sense == UNKNOWN
            else TaggedWord(match[0], labels[sense], *match.span(), sure, not sure)
            for match, sense, sure in zip(found, senses.tolist(), confidence.tolist(), strict=True)
        ]

    def ids_of(self, tokens: Iterable[str]) -> Ids:
        rows = (look_up(self.word_vectors_.index, token) for token in tokens)
        return np.array([UNKNOWN if row is None else row for row in rows], np.int32)

    def annotate(self, ids: Ids) -> Annotation:
        """The sense of each id from `ids_of`. LINE_END parts the lines, and follows the last."""
        return self._annotator.annotate(np.ascontiguousarray(ids, np.int32))

    def _annotate(self, tokens: Sequence[str]) -> Annotation:
        senses, confidence = self.annotate(np.append(self.ids_of(tokens), LINE_END))
        return Annotation(senses[:-1], confidence[:-1])

    def _state(self) -> State:
        return {
            "words": self.word_vectors_.words,
            "vectors": self.word_vectors_.matrix,
            **nested("senses", self.inventory_.state()),
            **nested("annotator", self._annotator_state),
        }

    def _restore(self, state: State) -> None:
        words = WordVectors(state["words"], state["vectors"])
        self._adopt(Inventory(words, **part("senses", state)), part("annotator", state))
