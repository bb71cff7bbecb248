"""Words with their vectors: look-up, neighbours, analogies, and the usual file formats."""

import copy
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facetsense.errors import InputError, NotFoundError, check_whole
from facetsense.formats.files import PathLike, check_output
from facetsense.formats.input_files import InputFile
from facetsense.formats.vector_files import read_vectors, write_vectors
from facetsense.results import Results
from facetsense.text.tokens import look_up

Matrix = NDArray[np.float32]
Query = str | NDArray[Any] | Sequence[str | NDArray[Any]]

_BLOCK_CELLS = 1 << 24


class Neighbour(NamedTuple):
    word: str
    similarity: float


def unit_rows(matrix: NDArray[Any]) -> NDArray[Any]:
    """Scale each row to length 1. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("...i,...i", matrix, matrix))[..., None]
    return np.asarray(matrix / np.where(lengths > 0, lengths, 1))


def best_first(scores: NDArray[Any], n: int) -> list[int]:
    """The positions of the `n` highest scores. A score of minus infinity is never chosen."""
    check_whole("n", n, 0)
    if not n:
        return []
    least = np.partition(scores, -n)[-n] if n < len(scores) else -np.inf
    best = np.flatnonzero((scores >= least) & (scores > -np.inf))
    return list(best[np.argsort(-scores[best], kind="stable")[:n]].tolist())


def nearest_rows(unit: Matrix, rows: NDArray[np.intp], n: int) -> NDArray[np.intp]:
    """For each of these rows, which have length 1, the `n` nearest others, in no order."""
    cosines = unit[rows] @ unit.T
    cosines[np.arange(len(rows)), rows] = -np.inf
    return np.argpartition(-cosines, n, axis=1)[:, :n]


class WordVectors:
    """Words with their vectors. `vectors[word]` is one vector, and `vectors[words]` a matrix.

    Parameters
    ----------
    words : iterable of str
    matrix : array of shape (n_words, n_dimensions)

    Attributes
    ----------
    words : list of str
    matrix : array of float32
    index : dict
        The row of each word.

    Raises
    ------
    FacetsenseError
        If a word is given twice, the rows do not line up, or a number is not finite.

    Examples
    --------
    >>> vectors = WordVectors(["cat", "dog", "car"], [[1, 0], [0.8, 0.6], [0, 1]])
    >>> vectors.most_similar("cat", n=1)[0].word
    'dog'
    """

    _files_read: tuple[Path, ...] = ()  # by these vectors or their model; never written over

    def __init__(self, words: Iterable[str], matrix: ArrayLike) -> None:
        self.words = list(words)
        self.matrix = self._checked(matrix)
        self.index = dict(zip(self.words, range(len(self.words)), strict=True))
        if len(self.index) < len(self.words):
            word, times = Counter(self.words).most_common(1)[0]
            raise InputError(f"The word {word!r} is given {times} times. Give each word once.")

    def _checked(self, values: ArrayLike) -> Matrix:
        matrix = np.ascontiguousarray(values, np.float32)
        if matrix.ndim != 2 or len(matrix) != len(self.words):
            raise InputError(
                f"{len(self.words):,} words need a matrix with as many rows, "
                f"not one of shape {matrix.shape}."
            )
        if not np.isfinite([matrix.min(initial=0), matrix.max(initial=0)]).all():
            word = self.words[np.argmin(np.isfinite(matrix).all(axis=1))]
            raise InputError(f"The vector of {word!r} holds NaN or infinity. Remove or mend it.")
        return matrix

    def _with_matrix(self, matrix: ArrayLike) -> Self:
        """The same words with other vectors."""
        other = copy.copy(self)
        other.matrix = self._checked(matrix)
        vars(other).pop("_inverse_lengths", None)
        return other

    def _guarding(self, files: tuple[Path, ...]) -> Self:
        self._files_read = files
        return self

    @classmethod
    def read(cls, path: PathLike | InputFile, *, limit: int | None = None) -> Self:
        """Read a word2vec (text or binary), GloVe or `.vec` file.

        Parameters
        ----------
        path : str or Path
            The format is told from the content.
        limit : int, optional
            Read only so many words.

        Returns
        -------
        WordVectors

        Raises
        ------
        FacetsenseError
            If the file is of another kind, is cut short or has a broken row.
        """
        file = InputFile.at(path)
        return cls(*read_vectors(file, limit))._guarding(
            () if file.is_pipe else (file.path.resolve(),)
        )

    def write(self, path: PathLike, format: str | None = None) -> None:
        """Write a file that gensim and others read.

        Parameters
        ----------
        path : str or Path
        format : {"text", "binary", "glove"}, optional
            By default `.bin` is binary, and the rest text.

        Raises
        ------
        FacetsenseError
            If a word holds white space, or the file is one that the vectors came from.
        """
        write_vectors(check_output(path, self._files_read), self.words, self.matrix, format)

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: str) -> bool:
        return look_up(self.index, word) is not None

    def __getitem__(self, words: str | Iterable[str]) -> Matrix:
        rows = self._row(words) if isinstance(words, str) else [self._row(word) for word in words]
        return self.matrix[rows].copy()

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words, {self.matrix.shape[1]} dimensions>"

    def _row(self, word: str) -> int:
        row = look_up(self.index, word)
        if row is None:
            raise NotFoundError(f"The word {word!r} is not in the vocabulary.", word, self.words)
        return row

    def similarity(self, word: str, other: str) -> float:
        """Get the cosine between two words.

        Parameters
        ----------
        word, other : str

        Returns
        -------
        float

        Raises
        ------
        FacetsenseError
            If a word is not in the vocabulary. It is a `KeyError` too.
        """
        return float(unit_rows(self[word]) @ unit_rows(self[other]))

    def most_similar(
        self, positive: Query, negative: Query = (), n: int = 10
    ) -> Results[Neighbour]:
        """List the words nearest to the sum of `positive` less `negative`, leaving those out.

        Parameters
        ----------
        positive, negative : str, array, or list of either
            Each word or vector counts with length 1.
        n : int, default=10
            How many.

        Returns
        -------
        list of named tuples
            With `word` and `similarity`, the nearest first.

        Raises
        ------
        FacetsenseError
            If a word is not in the vocabulary. It is a `KeyError` too.
        """
        target = np.zeros(self.matrix.shape[1], np.float32)
        given = []
        for sign, terms in ((1, positive), (-1, negative)):
            for term in _terms(terms):
                if isinstance(term, str):
                    given.append(self._row(term))
                    term = self.matrix[given[-1]]
                if np.shape(term) != target.shape or not np.isfinite(term).all():
                    raise InputError(f"Give words, or vectors of {len(target)} finite numbers.")
                target += sign * unit_rows(np.asarray(term, np.float32))
        return self._nearest(self.matrix @ unit_rows(target), given, n)

    def neighbours(self, words: Iterable[str], n: int = 10) -> list[Results[Neighbour]]:
        """Do `most_similar` for each of many words, several times as fast as one by one.

        Parameters
        ----------
        words : iterable of str
        n : int, default=10
            How many.

        Returns
        -------
        list of lists of named tuples

        Raises
        ------
        FacetsenseError
            If a word is not in the vocabulary. It is a `KeyError` too.
        """
        rows, found = [self._row(word) for word in words], list[Results[Neighbour]]()
        for start in range(0, len(rows), step := _BLOCK_CELLS // len(self) + 1):
            block = rows[start : start + step]
            products = unit_rows(self.matrix[block]) @ self.matrix.T
            found += (self._nearest(p, [row], n) for p, row in zip(products, block, strict=True))
        return found

    def _nearest(self, products: Matrix, given: list[int], n: int) -> Results[Neighbour]:
        scores = products * self._inverse_lengths
        scores[given] = -np.inf
        return Results(Neighbour(self.words[i], float(scores[i])) for i in best_first(scores, n))

    def analogy(self, a: str, b: str, c: str, n: int = 10) -> Results[Neighbour]:
        """Answer "`a` is to `b` as `c` is to what?" by 3CosAdd.

        Parameters
        ----------
        a, b, c : str
        n : int, default=10
            How many.

        Returns
        -------
        list of named tuples
            With `word` and `similarity`, the nearest first.

        Raises
        ------
        FacetsenseError
            If a word is not in the vocabulary. It is a `KeyError` too.
        """
        return self.most_similar([b, c], [a], n)

    @cached_property
    def _inverse_lengths(self) -> Matrix:
        lengths = np.sqrt(np.einsum("ij,ij->i", self.matrix, self.matrix))
        return np.asarray(1 / np.where(lengths > 0, lengths, 1))


def _terms(query: Query) -> Iterable[Any]:
    if isinstance(query, int):
        raise InputError(f"Give the number of results by name: n={query}.")
    is_vector = isinstance(query, np.ndarray) and query.ndim == 1 and query.dtype.kind in "fi"
    return [query] if isinstance(query, str) or is_vector else query
