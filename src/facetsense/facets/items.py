"""The items' names and their own vectors, checked against their texts."""

import unicodedata
from collections.abc import Iterable
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facetsense.errors import InputError, NotFoundError, check_whole

Item = str | int  # a name, or a row number

MAX_WIDTH = 8192


class Names:
    def __init__(self, names: list[str]) -> None:
        self.names = names

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, name in enumerate(self.names):
            rows.setdefault(loose(name), []).append(row)
        return rows

    def row(self, item: Item) -> int:
        """Find an item by row number or by name. `Alien#12` means the Alien in row 12."""
        if isinstance(item, Integral):
            check_whole("An item's row", item, 0, len(self.names) - 1)
            return int(item)
        item = str(item)
        rows = self._rows.get(loose(item), [])
        rows = [row for row in rows if self.names[row] == item] or rows
        if len(rows) > 1:
            choices = ", ".join(repr(f"{self.names[row]}#{row}") for row in rows[:10])
            raise InputError(f"{len(rows)} items are named {item!r}. Choose by row: {choices}.")
        name, _, number = item.rpartition("#")
        rows = rows or [row for row in self._rows.get(loose(name), []) if str(row) == number]
        if not rows:
            raise NotFoundError(f"There is no item {item!r}.", item, self.names)
        return rows[0]


def loose(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def listed(words: str | Iterable[str]) -> list[str]:
    """One word, or several, as a list."""
    return [words] if isinstance(words, str) else [str(word) for word in words]


def check_names(names: Iterable[object] | None, n_items: int) -> list[str]:
    if names is None:
        return [str(row) for row in range(n_items)]
    if isinstance(names, str):
        raise InputError("names must be a list with one name for each item.")
    spelt = ["" if name is None else unicodedata.normalize("NFC", str(name)) for name in names]
    _check_in_line("names", len(spelt), n_items)
    return [name.strip() for name in spelt]


def check_vectors(vectors: ArrayLike, n_items: int) -> NDArray[Any]:
    try:
        matrix = np.asarray(vectors)
        if matrix.dtype.kind != "f":
            matrix = np.array(matrix.tolist(), np.float64)
    except (TypeError, ValueError):
        raise InputError("vectors must be numbers, with as many in every row.") from None
    if matrix.ndim != 2:
        raise InputError(f"vectors must have one row for each item, not the shape {matrix.shape}.")
    check_whole("The vectors' width", matrix.shape[1], 2, MAX_WIDTH)
    _check_in_line("vectors", len(matrix), n_items)
    broken = np.flatnonzero(~np.isfinite(matrix).all(axis=1))
    if len(broken):
        raise InputError(
            f"{len(broken):,} of the vectors hold NaN or infinity, the first in row {broken[0]}. "
            "Mend them, or drop those items."
        )
    return matrix


def _check_in_line(what: str, count: int, n_items: int) -> None:
    if count != n_items:
        raise InputError(
            f"There are {n_items:,} texts but {count:,} {what}. Give one for each text, in order."
        )
