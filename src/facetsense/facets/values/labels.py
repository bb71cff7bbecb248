"""The labels from which a facet is taught."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.documents.tables.columns import is_missing
from facetsense.errors import InputError, suggestion

Cells = list[list[str] | None]  # for each item; None is not labelled


class Labels(NamedTuple):
    rows: NDArray[np.intp]
    has: NDArray[np.bool_]  # those rows by values

    @classmethod
    def none(cls, n_values: int) -> "Labels":
        return cls(np.empty(0, np.intp), np.empty((0, n_values), bool))

    @classmethod
    def of(cls, facet: str, cells: Cells, values: Sequence[str]) -> "Labels":
        rows = [row for row, cell in enumerate(cells) if cell is not None]
        columns = {value: column for column, value in enumerate(values)}
        has = np.zeros((len(rows), len(values)), bool)
        for i, row in enumerate(rows):
            for label in cells[row] or ():
                if label not in columns:
                    raise InputError(
                        f"Row {row} has the label {label!r}, which is no value of {facet!r}. "
                        f"Add it to the facet, or change the label.{suggestion(label, values)}"
                    )
                has[i, columns[label]] = True
        return cls(np.array(rows, np.intp), has)


def labels_in(cell: Any) -> list[str] | None:
    """A cell is one label or a list of them. An empty list has no class; a blank is unknown."""
    if isinstance(cell, Iterable) and not isinstance(cell, str):
        return [label for part in cell for label in labels_in(part) or ()]
    if isinstance(cell, float) and cell.is_integer():  # a column of numbers that has gaps
        cell = int(cell)
    return None if is_missing(cell) or not str(cell).strip() else [str(cell).strip()]


def read_cells(labels: object, n_items: int) -> dict[str, Cells]:
    if labels is None:
        return {}
    if not isinstance(labels, Mapping) or any(isinstance(c, str) for c in labels.values()):
        raise InputError('Give the labels by facet: {"genre": [one cell for each item]}.')
    columns = {str(name).strip(): list(map(labels_in, cells)) for name, cells in labels.items()}
    for name, cells in columns.items():
        if len(cells) != n_items:
            raise InputError(
                f"There are {n_items:,} items, but {name!r} has {len(cells):,} labels. "
                "Give one cell for each item, and None where it has no label."
            )
    return columns
