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


class WordVectors:
    """A list of `words`, and a `matrix` with one row for each.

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

    def with_matrix(self, matrix: ArrayLike) -> Self:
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
        """Read a word2vec (text or binary), GloVe or `.vec` file, or its first `limit` words."""
        file = InputFile.at(path)
        return cls(*read_vectors(file, limit))._guarding(
            () if file.is_pipe else (file.path.resolve(),)
        )

    def write(self, path: PathLike, format: str | None = None) -> None:
        """Write as "text", "binary" or "glove". By default `.bin` is binary, the rest text."""
        write_vectors(check_output(path, self._files_read), self.words, self.matrix, format)

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: str) -> bool:
        return look_up(self.index, word) is not None

    def __getitem__(self, words: str | Iterable[str]) -> Matrix:
        rows = self.row(words) if isinstance(words, str) else [self.row(word) for word in words]
        return self.matrix[rows].copy()

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words, {self.matrix.shape[1]} dimensions>"

    def row(self, word: str) -> int:
        row = look_up(self.index, word)
        if row is None:
            raise NotFoundError(f"The word {word!r} is not in the vocabulary.", word, self.words)
        return row

    def similarity(self, word: str, other: str) -> float:
        """The cosine between two words."""
        return float(unit_rows(self[word]) @ unit_rows(self[other]))

    def most_similar(
        self, positive: Query, negative: Query = (), n: int = 10
    ) -> Results[Neighbour]:
        """The words nearest to the sum of `positive` less `negative`, leaving those out.

        Each is a word, a vector or a list of them, and counts with length 1.
        """
        target = np.zeros(self.matrix.shape[1], np.float32)
        given = []
        for sign, terms in ((1, positive), (-1, negative)):
            for term in _terms(terms):
                if isinstance(term, str):
                    given.append(self.row(term))
                    term = self.matrix[given[-1]]
                if np.shape(term) != target.shape or not np.isfinite(term).all():
                    raise InputError(f"Give words, or vectors of {len(target)} finite numbers.")
                target += sign * unit_rows(np.asarray(term, np.float32))
        return self._nearest(self.matrix @ unit_rows(target), given, n)

    def neighbours(self, words: Iterable[str], n: int = 10) -> list[Results[Neighbour]]:
        """`most_similar` for each of many words, several times as fast as one by one."""
        rows, found = [self.row(word) for word in words], list[Results[Neighbour]]()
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
        """`a` is to `b` as `c` is to what?"""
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
