"""The `SenseEmbeddings` estimator."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from facetsense.errors import InputError, check_choice, check_whole
from facetsense.estimator import Estimator
from facetsense.formats.model_file import State, nested, part
from facetsense.senses.annotator import UNKNOWN, Annotation, Annotator
from facetsense.senses.inventory import Inventory, Sense
from facetsense.text.corpus import LINE_END, Corpus
from facetsense.text.tokens import find_words, look_up
from facetsense.vectors import WordVectors
from facetsense.word2vec.estimator import Word2Vec
from facetsense.word2vec.settings import Settings

METHODS = ("k-embeddings",)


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
    method : "k-embeddings" is the method of Vu and Parker (2016).
    max_senses : the most senses of one word; the paper's K.
    random_state : seed of every random choice.
    iterations : how often the text is tagged and the senses are trained.
    vote_window : neighbours on either side that vote on a token's concept.
    from_scratch : train the senses from random vectors, not from their words' vectors.
    n_examples : passages of the corpus that the model keeps for each sense.

    The other parameters are `Word2Vec`'s, and hold for both phases.

    Attributes
    ----------
    vectors_ : the sense vectors, by label, commonest first.
    word_vectors_ : phase 1's vectors, one for each word.
    """

    kind = "senses"

    word_vectors_: WordVectors

    def __init__(
        self,
        method: str = "k-embeddings",
        max_senses: int = 5,
        random_state: int | None = 0,
        *,
        iterations: int = 1,
        vote_window: int = 5,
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
    ) -> None:
        self.method = method
        self.max_senses = max_senses
        self.random_state = random_state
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

    def fit(self, corpus: Corpus, y: object = None) -> Self:
        """Train on a path, or on any iterable of `Path`s, of strings or of token lists."""
        from facetsense.senses.training import tag_corpus, train_senses
        from facetsense.senses.vote import Vote, find_concepts

        check_choice("method", self.method, METHODS)
        check_whole("max_senses", self.max_senses, 1, 1000)
        check_whole("iterations", self.iterations, 1, 100)
        check_whole("vote_window", self.vote_window, 1, 1000)
        check_whole("n_examples", self.n_examples, 0, 100)
        shared = inspect.signature(Word2Vec).parameters
        words = Word2Vec(**{k: v for k, v in self.get_params().items() if k in shared})
        encoded = words.encode(corpus)
        words.fit_encoded(encoded)
        settings = Settings.from_params(words.get_params())

        annotator, contexts = Vote(self.vote_window), words.context_vectors_.matrix
        for _ in range(self.iterations):
            concepts = find_concepts(contexts, self.max_senses, self.random_state)
            annotator = annotator.with_round(
                concepts, encoded.ids, len(words.counts_), self.min_count, settings.workers
            )
            tagged = tag_corpus(annotator, encoded.ids, self.n_examples, settings.workers)
            starts = annotator.starts
            if not tagged.counts.any():
                raise InputError("No tagged word is seen min_count times. Give more text.")
            matrix, contexts = train_senses(tagged, starts, words, settings, not self.from_scratch)

        counts = np.where(tagged.counts, tagged.counts, np.repeat(words.counts_, np.diff(starts)))
        inventory = Inventory.build(
            words.vectors_, starts, counts, matrix, tagged.passages, encoded.words
        )
        self._adopt(inventory, annotator.state())
        return self

    def _adopt(self, inventory: Inventory, annotator: State) -> None:
        vars(self).pop("_annotator", None)
        self.word_vectors_ = inventory.words
        self.inventory_, self._annotator_state = inventory, annotator

    @cached_property
    def _annotator(self) -> Annotator:
        from facetsense.senses.vote import Vote  # Numba is imported once a text is tagged

        return Vote.from_state(self._annotator_state)

    @property
    def vectors_(self) -> WordVectors:
        return self.inventory_.vectors

    def senses(self, word: str) -> list[Sense]:
        """The senses of a word, commonest first."""
        return [self.inventory_.describe(sense) for sense in self.inventory_.of_word(word)]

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

    def _annotate(self, tokens: Sequence[str]) -> Annotation:
        rows = (look_up(self.word_vectors_.index, token) for token in tokens)
        ids = [UNKNOWN if row is None else row for row in rows]
        senses, confidence = self._annotator.annotate(np.array([*ids, LINE_END], np.int32))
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
