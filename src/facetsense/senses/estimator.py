"""The `SenseEmbeddings` estimator."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import IO, Any, Self

import numpy as np

from facetsense.documents.batches import Batch, read_batches
from facetsense.documents.reader import Corpus, Documents, InMemory, Input, Reader, inputs_of
from facetsense.documents.source import Source
from facetsense.documents.values import document_of
from facetsense.errors import InputError, check_choice, check_whole
from facetsense.estimator import Estimator
from facetsense.formats.files import (
    PathLike,
    check_not_input,
    check_output,
    format_suffix,
    write_bytes,
)
from facetsense.formats.model_file import State, nested, part
from facetsense.results import Results
from facetsense.senses.annotator import Annotation, Annotator
from facetsense.senses.examples import Examples
from facetsense.senses.inventory import Ambiguity, Inventory, Sense
from facetsense.senses.reading import ConcordanceLine, SenseCount, TaggedWord, Tagger
from facetsense.senses.similarity import Reading, similarity
from facetsense.text.corpus import Ids
from facetsense.vectors import WordVectors, unit_rows
from facetsense.word2vec.estimator import Word2Vec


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
    n_examples : passages of the corpus that show each sense.
    keep_texts : save those passages in the model's file. Otherwise they are read from the corpus.

    The other parameters are `Word2Vec`'s, and hold for both phases.

    Attributes
    ----------
    vectors_ : the sense vectors, by label, commonest first.
    word_vectors_ : phase 1's vectors, one for each word.
    """

    kind = "senses"
    _inputs = ("word_model", "client")

    inventory_: Inventory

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
        keep_texts: bool = False,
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
        self.keep_texts = keep_texts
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
        text: str | Sequence[str] | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
    ) -> Self:
        """Train on a corpus, with a checkpoint if wanted, both as in `Word2Vec.fit`."""
        from facetsense.senses.fitting import fit_senses

        documents = Documents.of(corpus, text=text)
        inventory, annotator = fit_senses(self, documents, checkpoint, resume)
        self._adopt(inventory, annotator.state())
        self._remember(inventory.examples.source)
        return self

    def _adopt(self, inventory: Inventory, annotator: State) -> None:
        vars(self).pop("_annotator", None)
        self.inventory_, self._annotator_state = inventory, annotator

    @cached_property
    def _annotator(self) -> Annotator:
        from facetsense.senses.topics import Topics  # Numba is imported once a text is tagged
        from facetsense.senses.vote import Vote

        state = self._annotator_state
        return Vote.from_state(state) if "rounds" in state else Topics.from_state(state)

    @property
    def vectors_(self) -> WordVectors:
        return self.inventory_.vectors._guarding(self._files_read)

    @property
    def word_vectors_(self) -> WordVectors:
        return self.inventory_.words._guarding(self._files_read)

    @property
    def _tagger(self) -> Tagger:
        return Tagger(self.inventory_, self._annotator, self.pretokenized)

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
        ids = list(map(self._tagger.token_id, tokens))
        kept = [i for i, number in enumerate(ids) if number is not None]
        return np.array([ids[i] for i in kept], np.int32), kept.index(position)

    def disambiguate(self, tokens: Sequence[str], position: int) -> Sense:
        """The sense of `tokens[position]` among those tokens."""
        ids, place = self._line(tokens, position)
        senses, confidence = self.annotate(ids)
        sense, sure = self.inventory_.describe([int(senses[place])])[0], float(confidence[place])
        fields: dict[str, Any] = {"confidence": sure, "fallback": not sure}
        return Sense(**vars(sense) | fields)  # unlike `replace`, this leaves the examples unread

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

    def tag(self, text: str | Sequence[str]) -> Results[TaggedWord]:
        """Every word of a text or a token list, with its sense's label and its offsets."""
        if not isinstance(text, str | list | tuple):
            raise InputError("tag takes a string. For files or many texts, use tag_corpus.")
        return Results(self._tagger.tag(document_of(text, 1, self.pretokenized)))

    def tag_corpus(
        self,
        corpus: Corpus | None,
        output: PathLike | IO[bytes],
        format: str | None = None,
        encoding: str | None = None,
    ) -> None:
        """Stream a corpus to `output`, as "text" or "jsonl". By default the suffix decides."""
        check_choice("format", format, ("text", "jsonl", None))
        if not isinstance(output, str | os.PathLike):
            written = None
            with suppress(OSError, AttributeError):  # it need not be a file
                written = os.fstat(output.fileno())
            self._write_tags(self._batches(corpus, encoding, written), output, format)
            return
        path = check_output(output, self._files_read)
        format = format or ("jsonl" if format_suffix(path) == ".jsonl" else None)
        batches = self._batches(corpus, encoding, path.stat() if path.exists() else None)
        with write_bytes(path) as file:
            self._write_tags(batches, file, format)

    def _write_tags(self, batches: Iterable[Batch], file: IO[bytes], format: str | None) -> None:
        write = Tagger.write_json_lines if format == "jsonl" else Tagger.write_text
        write(self._tagger, batches, file)

    def _batches(
        self, corpus: Corpus | None, encoding: str | None, output: os.stat_result | None = None
    ) -> Iterator[Batch]:
        """Without a corpus, the model's own. No input may be the file `output`."""
        source = self._source
        inputs: Iterable[Input]
        if corpus is None:
            choices, inputs = source.given, source.verified_inputs()
        else:
            documents = Documents.of(corpus, encoding=encoding)
            choices, inputs = documents.choices, inputs_of(documents.source)
        reader = Reader(choices, source.chosen, is_verbatim=self.pretokenized)
        for one in inputs:
            path = one.open_file if isinstance(one, InMemory) else one.path
            if output is not None and path is not None:
                check_not_input(str(path), output, [path])
            yield from read_batches(one, reader)

    def concordance(
        self,
        sense: str | Sense,
        corpus: Corpus | None = None,
        n: int | None = None,
        encoding: str | None = None,
    ) -> Results[ConcordanceLine]:
        """The first `n` lines, or all, that use a sense (`bank#2`) or any sense of a word."""
        check_whole("n", n or 0, 0)
        senses = self.inventory_.find(sense.label if isinstance(sense, Sense) else sense)
        return Results(islice(self._tagger.concordance(self._batches(corpus, encoding), senses), n))

    def count_senses(
        self,
        corpus: Corpus | None = None,
        words: str | Iterable[str] = (),
        encoding: str | None = None,
    ) -> Results[SenseCount]:
        """How often each file uses each sense of some words, or of every ambiguous word."""
        wanted = list(map(self.inventory_.of_word, [words] if isinstance(words, str) else words))
        return Results(self._tagger.count(self._batches(corpus, encoding), wanted))

    def ids_of(self, tokens: Iterable[str]) -> Ids:
        return np.fromiter(map(self._tagger.id_of, tokens), np.int32)

    def annotate(self, ids: Ids) -> Annotation:
        """The sense of each id from `ids_of`. LINE_END parts the lines."""
        return self._annotator.annotate(np.ascontiguousarray(ids, np.int32))

    def _state(self) -> State:
        examples = self.inventory_.examples.state(self.inventory_.word if self.keep_texts else None)
        return self._state_without_examples() | nested("examples", examples)

    def _state_without_examples(self) -> State:
        return {
            "words": self.inventory_.words.words,
            "vectors": self.inventory_.words.matrix,
            **nested("senses", self.inventory_.state()),
            **nested("annotator", self._annotator_state),
        }

    def _restore(self, state: State, source: Source) -> None:
        words = WordVectors(state["words"], state["vectors"])
        examples = Examples.from_state(
            part("examples", state), source, words.words, len(state["senses.counts"])
        )
        inventory = Inventory(words, **part("senses", state), examples=examples)
        self._adopt(inventory, part("annotator", state))
