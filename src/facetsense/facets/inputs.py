"""What `fit` and `transform` are given: texts, names and vectors, apart or in one table."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facetsense.documents.choices import Choices
from facetsense.documents.items import Description, read_items
from facetsense.documents.reader import Corpus, Documents
from facetsense.documents.source import Source
from facetsense.errors import InputError
from facetsense.formats.files import PathLike, check_input

Names = str | Iterable[object] | None  # a column, or one for each item
Vectors = ArrayLike | PathLike | None  # also a column, or a .npy file


class Inputs(NamedTuple):
    descriptions: list[Description]
    names: Iterable[object] | None
    vectors: ArrayLike | None
    source: Source


def read_inputs(
    texts: Corpus,
    text: str | Sequence[str] | None = None,
    names: Names = None,
    vectors: Vectors = None,
    *,
    remembered: Choices | None = None,
    with_names: bool = True,
) -> Inputs:
    """`remembered` are the columns of a fit, which hold for those that are not given."""
    name_column = names if isinstance(names, str) else None
    documents = Documents._of(texts, text=text, name=name_column)
    if isinstance(vectors, str | os.PathLike) and Path(vectors).suffix.lower() == ".npy":
        vectors = _load(vectors)
    if vectors is None and remembered is not None and documents._is_table():
        vectors = remembered.vectors
    column = os.fspath(vectors) if isinstance(vectors, str | os.PathLike) else None
    index: Any = getattr(texts, "index", None) if hasattr(texts, "dtype") else None
    if names is None and getattr(index, "name", None):  # a pandas column with a named index
        names = list(index)
    with_names = with_names and (names is None or name_column is not None)
    items = read_items(
        documents, remembered, columns=[column] if column else [], with_names=with_names
    )
    if (name_column or text) and items.source.chosen.text is None:
        raise InputError(
            f"{name_column or text!r} names a column, but the texts are no table. "
            "Give a table, or a list with one name for each item."
        )
    source = replace(items.source, chosen=replace(items.source.chosen, vectors=column))
    if column is not None:
        vectors = _from_cells(items.columns[column], column)
    elif isinstance(vectors, np.memmap) and vectors.filename:
        source = source.with_files([vectors.filename])
    return Inputs(items.descriptions, items.names if with_names else names, vectors, source)  # type: ignore[arg-type]


def _load(path: PathLike) -> Any:
    path = check_input(path)
    try:
        return np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError):
        raise InputError(f"{path} is not an array of numbers from numpy.save.") from None


def _from_cells(cells: list[Any], column: str) -> NDArray[np.float64]:
    try:
        return np.stack(
            [np.array(json.loads(c) if isinstance(c, str) else c, float) for c in cells]
        )
    except (ValueError, TypeError):
        raise InputError(
            f"Every cell of the column {column!r} must be a list of as many numbers."
        ) from None
