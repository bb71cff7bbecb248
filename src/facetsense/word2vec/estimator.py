"""The `Word2Vec` estimator."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from facetsense.errors import InputError
from facetsense.estimator import Estimator
from facetsense.formats.model_file import State
from facetsense.text.corpus import Corpus, EncodedCorpus
from facetsense.text.tokens import split_at_spaces, tokenize
from facetsense.vectors import WordVectors
from facetsense.word2vec.settings import Settings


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

    def fit(self, corpus: Corpus, y: object = None) -> Self:
        """Train on a path, or on any iterable of `Path`s, of strings or of token lists."""
        return self.fit_encoded(self.encode(corpus))

    def encode(self, corpus: Corpus) -> EncodedCorpus:
        """Read the corpus as `fit` does, for one or more calls of `fit_encoded`."""
        from facetsense.text.encoder import encode  # Numba is imported for fitting only

        Settings.from_params(self.get_params())  # a bad value is refused before the reading
        return encode(corpus, split_at_spaces if self.pretokenized else tokenize, self.encoding)

    def fit_encoded(self, corpus: EncodedCorpus) -> Self:
        from facetsense.word2vec.training import Trainer

        settings = Settings.from_params(self.get_params())
        size = corpus.vocabulary_size(self.min_count)
        if not corpus.words:
            raise InputError("The corpus is empty: it holds no word. Give files or texts that do.")
        if size < 2:
            raise InputError(
                f"Fewer than two words occur min_count={self.min_count} times in a corpus of "
                f"{corpus.counts.sum():,} words. Lower min_count or give more text. "
                "In a list, a string is a text and a pathlib.Path is a file."
            )
        trainer = Trainer(corpus.counts[:size], settings)
        losses = trainer.train(corpus.ids)
        self._restore(
            {
                "words": corpus.words[:size],
                "vectors": trainer.vectors,
                "contexts": trainer.contexts,
                "counts": corpus.counts[:size].copy(),
                "losses": losses,
            }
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

    def _restore(self, state: State) -> None:
        self.vectors_ = WordVectors(state["words"], state["vectors"])
        self.context_vectors_ = self.vectors_.with_matrix(state["contexts"])
        self.counts_ = state["counts"]
        self.losses_ = state["losses"]
