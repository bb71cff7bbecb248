"""The `SenseEmbeddings` estimator."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import IO, Any, Self

from facetsense.documents.batches import Batch, query_batches
from facetsense.documents.reader import Corpus, Documents
from facetsense.documents.source import Source
from facetsense.documents.values import document_of
from facetsense.errors import InputError, check_choice, check_whole
from facetsense.estimator import Estimator
from facetsense.formats.files import PathLike, check_output, format_suffix, write_bytes
from facetsense.formats.model_file import State, nested
from facetsense.parameters import documented_by, settings_of, signature_of
from facetsense.results import Results
from facetsense.senses.fitted import FittedSenses
from facetsense.senses.inventory import Ambiguity, Sense
from facetsense.senses.settings import SenseSettings
from facetsense.senses.similarity import similarity
from facetsense.senses.tagger import ConcordanceLine, SenseCount, TaggedWord
from facetsense.vectors import WordVectors
from facetsense.word2vec.checkpoint import CheckpointRequest
from facetsense.word2vec.estimator import Word2Vec
from facetsense.word2vec.settings import Settings, checked


@documented_by(SenseSettings, Settings)
class SenseEmbeddings(SenseSettings, Settings, Estimator[FittedSenses]):
    """Split each word into its meanings, and train a vector for each.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> from random import Random
    >>> topics = ["river boat fish mud reeds otter", "loan cash debt fund rate coin",
    ...           "song band drum tune chord piano", "goal team match coach score pitch"]
    >>> draw = Random(0).choices
    >>> corpus = [draw(topic.split() + ["bank"] * (i < 2), k=9)
    ...           for i, topic in enumerate(topics) for _ in range(900)]
    >>> model = SenseEmbeddings(workers=1).fit(corpus)
    >>> [sense.label for sense in model.senses("bank")]
    ['bank#1', 'bank#2']
    >>> "loan" in model.disambiguate(["cash", "from", "the", "bank"], 3).neighbours[:6]
    True
    """

    kind = "senses"
    _unsaved = ("word_model", "client")
    __signature__ = signature_of(
        SenseSettings, Settings, positional=("method", "max_senses", "random_state")
    )

    def __init__(self, *args: Any, **params: Any) -> None:
        given = self.__signature__.bind(*args, **params)
        given.apply_defaults()
        vars(self).update(given.arguments)

    def fit(
        self,
        corpus: Corpus,
        y: object = None,
        *,
        text: str | Sequence[str] | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
    ) -> Self:
        """Train word vectors, split the words into senses, and train the senses' vectors.

        Parameters
        ----------
        corpus, y, text, checkpoint, resume
            As in `Word2Vec.fit`. Each later phase has a checkpoint file of its own.

        Returns
        -------
        self

        Raises
        ------
        FacetsenseError
            As in `Word2Vec.fit`, or if `word_model` does not suit the corpus.
        """
        from facetsense.senses.fit import fit_senses  # Numba is imported for fitting only

        training, words = checked(self), None
        if (given := self.word_model) is not None:
            if not isinstance(given, Word2Vec):
                raise InputError("word_model must be a fitted Word2Vec. Open a file with load.")
            check_choice(
                "With this word model, pretokenized", self.pretokenized, [given.pretokenized]
            )
            words = replace(
                given._fitted, source=given._fitted.source.with_files(given._files_read)
            )
            training = replace(
                training, vector_size=words.vectors.matrix.shape[1], sg=bool(given.sg)
            )
        request = CheckpointRequest(checkpoint, resume, self._saved_params())
        settings, documents = settings_of(self, SenseSettings), Documents._of(corpus, text=text)
        return self._adopt(fit_senses(settings, training, documents, request, words))

    @property
    def vectors_(self) -> WordVectors:
        """The sense vectors, by label, commonest first."""
        return self._fitted.inventory.vectors._guarding(self._files_read)

    @property
    def word_vectors_(self) -> WordVectors:
        """The vectors of phase 1, one for each word, in the same space."""
        return self._fitted.inventory.words._guarding(self._files_read)

    def senses(self, word: str) -> Results[Sense]:
        """List the senses of a word.

        Parameters
        ----------
        word : str

        Returns
        -------
        list of Sense
            The commonest first.

        Raises
        ------
        FacetsenseError
            If the word is not in the vocabulary. It is a `KeyError` too.
        """
        inventory = self._fitted.inventory
        return Results(inventory.describe(inventory.of_word(word)))

    def ambiguous(self, n: int = 20, min_count: int | None = None) -> Results[Ambiguity]:
        """List the words whose senses lie furthest apart.

        Parameters
        ----------
        n : int, default=20
            How many.
        min_count : int, optional
            Leave out rarer words. By default, all but the commonest fifth of those with senses.

        Returns
        -------
        list of named tuples
            With `word`, `score`, `uses` and `senses`.
        """
        return self._fitted.inventory.ambiguous(n, min_count)

    def _overview(self) -> Results[Ambiguity]:
        return self.ambiguous(10)

    def disambiguate(self, tokens: Sequence[str], position: int) -> Sense:
        """Find the sense of one token among others.

        Parameters
        ----------
        tokens : list of str
        position : int
            Of the token in that list.

        Returns
        -------
        Sense
            With its `confidence` and `fallback` set.

        Raises
        ------
        FacetsenseError
            If the token is not in the vocabulary, or the position is not in the list.
        """
        return self._fitted.disambiguate(tokens, position)

    def similarity(
        self, tokens: Sequence[str], position: int, other_tokens: Sequence[str], other_position: int
    ) -> float:
        """Say how alike two words are, each in its context.

        Parameters
        ----------
        tokens, other_tokens : list of str
        position, other_position : int
            Of the two words in those lists.

        Returns
        -------
        float
            From -1 to 1: three parts the senses' cosine, and one part the contexts'.

        Raises
        ------
        FacetsenseError
            As in `disambiguate`.
        """
        a = self._fitted.in_context(tokens, position)
        b = self._fitted.in_context(other_tokens, other_position)
        return similarity(a.expected, b.expected, (a.context, b.context))

    def tag(self, text: str | Sequence[str]) -> Results[TaggedWord]:
        """Find the sense of every word of one text.

        Parameters
        ----------
        text : str or list of str
            A text, or its tokens.

        Returns
        -------
        list of named tuples
            With `token`, `label` (`None` for an unknown word), `start`, `end`, `confidence` and
            `fallback`.

        Raises
        ------
        FacetsenseError
            If `text` is neither.
        """
        if not isinstance(text, str | list | tuple):
            raise InputError("tag takes a string. For files or many texts, use tag_corpus.")
        return Results(self._fitted.tagger.tag(document_of(text, 1, self._fitted.pretokenized)))

    def tag_corpus(
        self,
        corpus: Corpus | None,
        output: PathLike | IO[bytes],
        format: str | None = None,
        encoding: str | None = None,
    ) -> None:
        """Write the sense of every word of a corpus, which may be of any size.

        Parameters
        ----------
        corpus : as in `fit`, or None
            `None` is the corpus of the fit.
        output : str, Path or binary file
        format : {"text", "jsonl"}, optional
            Each line as its labels, or an object for each word. By default the suffix decides.
        encoding : str, optional
            Of the corpus's files.

        Raises
        ------
        FacetsenseError
            If the corpus cannot be read, or `output` is a file that this call or its model reads.
        """
        check_choice("format", format, ("text", "jsonl", None))
        tagger, existing = self._fitted.tagger, None
        if isinstance(output, str | os.PathLike):
            path = check_output(output, self._files_read)
            existing = path.stat() if path.exists() else None
            format = format or ("jsonl" if format_suffix(path) == ".jsonl" else "text")
            with write_bytes(path) as file:
                tagger.write(self._batches(corpus, encoding, existing), file, format)
        else:
            with suppress(OSError, AttributeError):  # it need not be a file
                existing = os.fstat(output.fileno())
            tagger.write(self._batches(corpus, encoding, existing), output, format or "text")

    def concordance(
        self,
        sense: str | Sense,
        corpus: Corpus | None = None,
        n: int | None = None,
        encoding: str | None = None,
    ) -> Results[ConcordanceLine]:
        """List the lines of a corpus that use a sense.

        Parameters
        ----------
        sense : str or Sense
            A label such as "bank#2", or a word for all its senses.
        corpus : as in `fit`, optional
            By default the corpus of the fit.
        n : int, optional
            Stop after so many.
        encoding : str, optional
            Of the corpus's files.

        Returns
        -------
        list of named tuples
            With `file`, `line`, `label`, `confidence`, and the word's `start` and `end` in `text`.

        Raises
        ------
        FacetsenseError
            If there is no such sense, or the corpus cannot be read.
        """
        check_whole("n", n or 0, 0)
        senses = self._fitted.inventory.find(sense.label if isinstance(sense, Sense) else sense)
        lines = self._fitted.tagger.concordance(self._batches(corpus, encoding), senses)
        return Results(islice(lines, n))

    def count_senses(
        self,
        corpus: Corpus | None = None,
        words: str | Iterable[str] = (),
        encoding: str | None = None,
    ) -> Results[SenseCount]:
        """Count how often each file of a corpus uses each sense.

        Parameters
        ----------
        corpus : as in `fit`, optional
            By default the corpus of the fit.
        words : str or list of str, optional
            By default every ambiguous word that the file uses.
        encoding : str, optional
            Of the corpus's files.

        Returns
        -------
        list of named tuples
            With `file`, `label`, `uses`, and `share` of the word's uses in that file.

        Raises
        ------
        FacetsenseError
            If a word is not in the vocabulary, or the corpus cannot be read.
        """
        wanted = list(
            map(self._fitted.inventory.of_word, [words] if isinstance(words, str) else words)
        )
        return Results(self._fitted.tagger.count(self._batches(corpus, encoding), wanted))

    def _batches(
        self, corpus: Corpus | None, encoding: str | None, output: os.stat_result | None = None
    ) -> Iterator[Batch]:
        documents = None if corpus is None else Documents._of(corpus, encoding=encoding)
        return query_batches(documents, self._fitted.source, self._fitted.pretokenized, output)

    def _state(self) -> State:
        inventory = self._fitted.inventory
        examples = inventory.examples.state(inventory.word if self.keep_texts else None)
        return self._fitted.state() | nested("examples", examples)

    @classmethod
    def _result_from(cls, state: State, source: Source) -> FittedSenses:
        return FittedSenses.from_state(state, source)
