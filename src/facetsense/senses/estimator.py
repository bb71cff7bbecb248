"""The `SenseEmbeddings` estimator."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

import numpy as np

from facetsense.errors import InputError, check_choice, check_whole
from facetsense.estimator import Estimator
from facetsense.formats.files import PathLike, format_suffix, write_bytes
from facetsense.formats.model_file import State, nested, part
from facetsense.results import Results
from facetsense.senses.annotator import UNKNOWN, Annotation, Annotator
from facetsense.senses.inventory import Ambiguity, Inventory, Sense
from facetsense.senses.reading import ConcordanceLine, SenseCount, Tagger, blocks_of
from facetsense.senses.similarity import Reading, similarity
from facetsense.text.corpus import Corpus, Ids
from facetsense.text.tokens import look_up
from facetsense.vectors import WordVectors, unit_rows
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
        return Results(self.inventory_.describe(self.inventory_.of_word(word)))

    @property
    def concepts_(self) -> Ids:
        """The paper's concept of each sense in `inventory_`; negative for an untagged word."""
        state = self._annotator_state
        if "rounds" not in state:
            raise AttributeError("Only the method 'k-embeddings' has concepts.")
        return np.asarray(state[f"{state['rounds'] - 1}.sense_concepts"])

    def ambiguous(self, n: int = 20, min_count: int | None = None) -> Results[Ambiguity]:
        """The most ambiguous words: by default, among the commonest fifth of those with senses."""
        return self.inventory_.ambiguous(n, min_count)

    def _overview(self) -> Results[Ambiguity]:
        return self.ambiguous(10)

    def _line(self, tokens: Sequence[str], position: int) -> tuple[Ids, int]:
        if isinstance(tokens, str):
            raise InputError("Give a list of tokens, and a position in it. For a string, use tag.")
        check_whole("position", position, -len(tokens), len(tokens) - 1)
        self.word_vectors_.row(tokens[position])
        position %= len(tokens)
        # Marks that training never saw must not push the words further apart.
        kept = [
            i
            for i, token in enumerate(tokens)
            if self.pretokenized or token in self.word_vectors_ or any(map(str.isalnum, token))
        ]
        return self.ids_of(tokens[i] for i in kept), kept.index(position)

    def disambiguate(self, tokens: Sequence[str], position: int) -> Sense:
        """The sense of `tokens[position]` among those tokens."""
        ids, place = self._line(tokens, position)
        senses, confidence = self.annotate(ids)
        sense, sure = self.inventory_.describe([int(senses[place])])[0], float(confidence[place])
        return replace(sense, confidence=sure, fallback=not sure)

    def reading(self, tokens: Sequence[str], position: int) -> Reading:
        """The vectors of `tokens[position]` in its context."""
        ids, place = self._line(tokens, position)
        senses, confidence = self.annotate(ids)
        siblings = self.inventory_.of_word(tokens[position])
        chosen, odds = senses[place] - siblings.start, self.inventory_.shares[siblings]
        if confidence[place] and len(siblings) > 1:  # the others share what doubt is left
            odds *= (1 - confidence[place]) / (odds.sum() - odds[chosen])
            odds[chosen] = confidence[place]
        unit = unit_rows(self.inventory_.matrix[siblings])
        return Reading(unit[chosen], odds @ unit, self._annotator.context(ids, place))

    def similarity(
        self, tokens: Sequence[str], position: int, other_tokens: Sequence[str], other_position: int
    ) -> float:
        """How alike two words are in their contexts, from -1 to 1."""
        a, b = self.reading(tokens, position), self.reading(other_tokens, other_position)
        return similarity(a.expected, b.expected, (a.context, b.context))

    def tag(self, text: str) -> Results[TaggedWord]:
        """Every word of the text, with its sense's label and its character offsets."""
        if not isinstance(text, str):
            raise InputError("tag takes a string. For files or many texts, use tag_corpus.")
        tags, label = Tagger(self).tag(text.replace("\n", " ")), self.inventory_.label
        columns = (c.tolist() for c in (tags.senses, tags.starts, tags.ends, tags.confidence))
        return Results(
            TaggedWord(token, None, start, end, 0.0, False)
            if sense == UNKNOWN
            else TaggedWord(token, label(sense), start, end, sure, not sure)
            for token, sense, start, end, sure in zip(tags.tokens, *columns, strict=True)
        )

    def tag_corpus(
        self,
        corpus: Corpus,
        output: PathLike | IO[bytes],
        format: str | None = None,
        encoding: str | None = None,
    ) -> None:
        """Stream a corpus to `output`, as "text" or "jsonl". By default the suffix decides."""
        if isinstance(output, str | os.PathLike):
            format = format or ("jsonl" if format_suffix(Path(output)) == ".jsonl" else None)
            with write_bytes(output) as file:
                return self.tag_corpus(corpus, file, format, encoding)
        check_choice("format", format, ("text", "jsonl", None))
        write = Tagger.write_json_lines if format == "jsonl" else Tagger.write_text
        return write(Tagger(self), blocks_of(corpus, encoding), output)

    def concordance(
        self, sense: str | Sense, corpus: Corpus, n: int | None = None, encoding: str | None = None
    ) -> Results[ConcordanceLine]:
        """The first `n` lines, or all, that use a sense (`bank#2`) or any sense of a word."""
        check_whole("n", n or 0, 0)
        senses = self.inventory_.find(sense.label if isinstance(sense, Sense) else sense)
        word = self.word_vectors_.words[self.inventory_.word_of[senses.start]]
        return Results(
            islice(Tagger(self).concordance(blocks_of(corpus, encoding), word, senses), n)
        )

    def count_senses(
        self, corpus: Corpus, words: str | Iterable[str] = (), encoding: str | None = None
    ) -> Results[SenseCount]:
        """How often each file uses each sense of some words, or of every ambiguous word."""
        wanted = list(map(self.inventory_.of_word, [words] if isinstance(words, str) else words))
        return Results(Tagger(self).count(blocks_of(corpus, encoding), wanted))

    def id_of(self, token: str) -> int:
        row = look_up(self.word_vectors_.index, token)
        return UNKNOWN if row is None else row

    def ids_of(self, tokens: Iterable[str]) -> Ids:
        return np.fromiter(map(self.id_of, tokens), np.int32)

    def annotate(self, ids: Ids) -> Annotation:
        """The sense of each id from `ids_of`. LINE_END parts the lines."""
        return self._annotator.annotate(np.ascontiguousarray(ids, np.int32))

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
