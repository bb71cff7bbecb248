"""The `Word2Vec` estimator."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from facetsense.documents.choices import Choices
from facetsense.documents.reader import Corpus, Documents
from facetsense.documents.source import Source
from facetsense.errors import InputError, check_choice
from facetsense.estimator import Estimator
from facetsense.formats.files import PathLike, check_output
from facetsense.formats.model_file import State
from facetsense.text.corpus import EncodedCorpus
from facetsense.text.tokens import check_segmented
from facetsense.vectors import WordVectors
from facetsense.word2vec.checkpoint import Checkpoint
from facetsense.word2vec.settings import Settings

if TYPE_CHECKING:
    from facetsense.word2vec.learner import Learner


class Word2Vec(Estimator):
    """Word vectors by CBOW or skip-gram with negative sampling.

    Parameters
    ----------
    vector_size : dimensions of a vector, up to 2,048.
    window : greatest distance between a word and its context.
    min_count : words seen less often are left out.
    negative : noise words for each true one.
    sample : words above this share of the text are thinned out; 0 keeps every token.
    epochs : passes over the text.
    sg : skip-gram if true, CBOW if false.
    alpha : first learning rate. `None` is 0.05 for CBOW and 0.025 for skip-gram.
    workers : threads. `None` uses every core; 1 repeats bit for bit.
    random_state : seed of every random choice.
    min_alpha : the learning rate falls in a straight line to this.
    pretokenized : split text at white space alone, and keep its case and punctuation.
    encoding : of the corpus's files. `None` detects it.
    client : a Dask client, to read and train on its workers.

    Attributes
    ----------
    vectors_ : the word vectors, commonest word first.
    context_vectors_ : the context (output) vectors of the same words.
    counts_ : how often each word was seen.
    losses_ : mean loss of a prediction in each epoch.

    Examples
    --------
    >>> model = Word2Vec(min_count=1).fit(["The cat sat on the mat.", "The dog sat too."])
    >>> model.vectors_["cat"].shape
    (100,)
    """

    kind = "words"
    _inputs = ("client",)

    vectors_: WordVectors
    context_vectors_: WordVectors
    counts_: NDArray[np.int64]
    losses_: list[float]

    def __init__(
        self,
        vector_size: int = 100,
        window: int = 5,
        min_count: int = 5,
        negative: int = 5,
        sample: float = 1e-3,
        epochs: int = 5,
        sg: bool = False,
        alpha: float | None = None,
        workers: int | None = None,
        random_state: int | None = 0,
        *,
        min_alpha: float = 1e-4,
        pretokenized: bool = False,
        encoding: str | None = None,
        client: Any = None,
    ) -> None:
        self.vector_size = vector_size
        self.window = window
        self.min_count = min_count
        self.negative = negative
        self.sample = sample
        self.epochs = epochs
        self.sg = sg
        self.alpha = alpha
        self.workers = workers
        self.random_state = random_state
        self.min_alpha = min_alpha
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
        """Train on a path, or on any iterable of `Path`s, of strings or of token lists.

        A long fit keeps its state in the file `checkpoint`, and a later fit on the same text
        with the same settings goes on from there. With `resume`, any other fit is refused.
        """
        encoded = self.encode(Documents.of(corpus, text=text), checkpoint)
        return self.fit_encoded(encoded, keeping(checkpoint, resume, encoded, self))

    def partial_fit(
        self,
        corpus: Corpus,
        y: object = None,
        *,
        text: str | Sequence[str] | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
    ) -> Self:
        """Go on training on new text. Words that it uses `min_count` times join the vocabulary."""
        if not self.__sklearn_is_fitted__():
            return self.fit(corpus, text=text, checkpoint=checkpoint, resume=resume)
        check_choice(
            "A fitted model's vector_size", self.vector_size, self.vectors_.matrix.shape[1:]
        )
        documents, earlier = Documents.of(corpus, text=text), self._source
        encoded = self.encode(documents, checkpoint, earlier.chosen, also_read=earlier.files())
        totals = Counter(dict(zip(self.vectors_, self.counts_.tolist(), strict=True)))
        for word, count in zip(encoded.words, encoded.counts.tolist(), strict=True):
            if word in totals or count >= self.min_count:
                totals[word] += count
        ranked = dict(totals.most_common())
        encoded = encoded.starting_with(list(ranked))
        learner = self._learner(np.fromiter(ranked.values(), np.int64))
        rows = [i for i, word in enumerate(ranked) if word in self.vectors_.index]
        old_rows = [self.vectors_.index[encoded.words[i]] for i in rows]
        learner.vectors[rows] = self.vectors_.matrix[old_rows]
        learner.contexts[rows] = self.context_vectors_.matrix[old_rows]
        return self._train(learner, encoded, keeping(checkpoint, resume, encoded, self, self))

    def encode(
        self,
        corpus: Corpus,
        checkpoint: PathLike | None = None,
        remembered: Choices | None = None,
        also_read: Iterable[Path] = (),
    ) -> EncodedCorpus:
        """Check the parameters and read the corpus, for one or more calls of `fit_encoded`."""
        from facetsense.text.reading import read_corpus  # Numba is imported for fitting only

        Settings.from_params(self.get_params())
        if checkpoint is not None:
            check_output(checkpoint)
        documents = Documents.of(corpus, encoding=self.encoding)
        encoded = read_corpus(documents, remembered, self.pretokenized, self.client)
        encoded = replace(encoded, source=encoded.source.with_files(also_read))
        if not encoded.words:
            raise InputError("The corpus is empty: it holds no word. Give files or texts that do.")
        check_segmented(encoded.words, encoded.counts)
        return encoded

    def fit_encoded(
        self, corpus: EncodedCorpus, checkpoint: Checkpoint | None = None, *, quiet: bool = False
    ) -> Self:
        size = corpus.vocabulary_size(self.min_count)
        if size < 2:
            raise InputError(
                f"Fewer than two words occur min_count={self.min_count} times in a corpus of "
                f"{corpus.counts.sum():,} words. Lower min_count or give more text. "
                "In a list, a string is a text and a pathlib.Path is a file."
            )
        return self._train(self._learner(corpus.counts[:size].copy()), corpus, checkpoint, quiet)

    def _learner(self, counts: NDArray[np.int64]) -> "Learner":
        from facetsense.word2vec.learner import Learner

        learner = Learner(counts, Settings.from_params(self.get_params()))
        learner.randomise()
        return learner

    def _train(
        self,
        learner: "Learner",
        corpus: EncodedCorpus,
        checkpoint: Checkpoint | None,
        quiet: bool = False,
    ) -> Self:
        from facetsense.word2vec.training import train

        losses = train(learner, corpus.shards, None if quiet else "Training", checkpoint)
        self._remember(corpus.source.without_texts())
        self._restore(
            {
                "words": corpus.words[: len(learner.counts)],
                "vectors": learner.vectors,
                "contexts": learner.contexts,
                "counts": learner.counts,
                "losses": losses,
            },
            self._source,
        )
        return self

    def _state(self) -> State:
        return {
            "words": self.vectors_.words,
            "vectors": self.vectors_.matrix,
            "contexts": self.context_vectors_.matrix,
            "counts": self.counts_,
            "losses": self.losses_,
        }

    def _restore(self, state: State, source: Source) -> None:
        self.vectors_ = WordVectors(state["words"], state["vectors"])._guarding(self._files_read)
        self.context_vectors_ = self.vectors_.with_matrix(state["contexts"])
        self.counts_ = state["counts"]
        self.losses_ = state["losses"]


def keeping(
    path: PathLike | None,
    resume: bool,
    corpus: EncodedCorpus,
    model: Estimator,
    start: Word2Vec | None = None,
) -> Checkpoint | None:
    """The checkpoint of a model's fit, which may begin from the vectors of `start`."""
    if path is None:
        if resume:
            raise InputError("To resume, name the checkpoint's file too.")
        return None
    ignored = "workers", "encoding", "n_examples", "keep_texts"  # a fit may resume with others
    params = {k: v for k, v in model.saved_params().items() if k not in ignored}
    params["start"] = start and zlib.crc32(start.vectors_.matrix.data)
    trains_words = model.kind == "words" or start is None
    phases = trains_words + params.get("iterations", 0)
    return Checkpoint(path, resume, corpus, params, phases=phases, trains_words=trains_words)
