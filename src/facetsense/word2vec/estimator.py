"""The `Word2Vec` estimator."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from facetsense.documents.reader import Corpus, Documents
from facetsense.documents.source import Source
from facetsense.estimator import Estimator
from facetsense.formats.files import PathLike
from facetsense.formats.model_file import State
from facetsense.parameters import documented_by
from facetsense.vectors import WordVectors
from facetsense.word2vec.checkpoint import CheckpointRequest
from facetsense.word2vec.fitted import FittedWords
from facetsense.word2vec.settings import Settings, checked


@documented_by(Settings)
class Word2Vec(Settings, Estimator[FittedWords]):
    """Word vectors by CBOW or skip-gram with negative sampling.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> model = Word2Vec(min_count=1, sample=0).fit(["The cat sat on the mat.", "The dog sat too."])
    >>> model.vectors_["cat"].shape
    (100,)
    >>> "bird" in model.partial_fit(["A bird sat on the cat."]).vectors_
    True
    """

    kind = "words"
    _unsaved = ("client",)

    def fit(
        self,
        corpus: Corpus,
        y: object = None,
        *,
        text: str | Sequence[str] | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
    ) -> Self:
        """Train on a corpus.

        Parameters
        ----------
        corpus : path, dataframe, Documents or iterable
            A file or folder, or an iterable of `Path`s, of strings or of token lists. It is read
            once.
        y : ignored
            For scikit-learn's pipelines.
        text : str or list of str, optional
            The column of a table that holds the texts.
        checkpoint : str or Path, optional
            A long fit keeps its state in this file, and a later fit on the same text with the
            same settings goes on from there.
        resume : bool, default=False
            Refuse the checkpoint of any other fit, even of a finished one.

        Returns
        -------
        self

        Raises
        ------
        FacetsenseError
            If a parameter or the corpus cannot be used, another fit's checkpoint is in the way,
            or training diverges.
        """
        return self._fit(Documents._of(corpus, text=text), checkpoint, resume, start=None)

    def partial_fit(
        self,
        corpus: Corpus,
        y: object = None,
        *,
        text: str | Sequence[str] | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
    ) -> Self:
        """Go on training on new text. Words that it uses `min_count` times join the vocabulary.

        Parameters
        ----------
        corpus, y, text, checkpoint, resume
            As in `fit`.

        Returns
        -------
        self

        Raises
        ------
        FacetsenseError
            As in `fit`, or if `vector_size` has been changed.
        """
        return self._fit(Documents._of(corpus, text=text), checkpoint, resume, self._result)

    def _fit(
        self, documents: Documents, path: PathLike | None, resume: bool, start: FittedWords | None
    ) -> Self:
        from facetsense.word2vec.fit import fit_words  # Numba is imported for fitting only

        settings, request = checked(self), CheckpointRequest(path, resume, self._saved_params())
        return self._adopt(fit_words(settings, documents, request, start))

    @property
    def vectors_(self) -> WordVectors:
        """The word vectors, commonest word first."""
        return self._fitted.vectors._guarding(self._files_read)

    @property
    def context_vectors_(self) -> WordVectors:
        """The context (output) vectors of the same words."""
        return self._fitted.contexts._guarding(self._files_read)

    @property
    def counts_(self) -> NDArray[np.int64]:
        """How often each word was seen."""
        return self._fitted.counts

    @property
    def losses_(self) -> list[float]:
        """The mean loss of a prediction in each epoch."""
        return self._fitted.losses

    def _state(self) -> State:
        return self._fitted.state()

    @classmethod
    def _result_from(cls, state: State, source: Source) -> FittedWords:
        return FittedWords.from_state(state, source)
