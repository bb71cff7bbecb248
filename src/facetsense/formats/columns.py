"""Finding the texts, names and vectors in a table."""

import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from facetsense.errors import InputError, quoted
from facetsense.formats.files import check_input

logger = logging.getLogger(__name__)


def _plain(name: str) -> str:
    return " ".join(re.split(r"[\s_]+", unicodedata.normalize("NFC", name).casefold())).strip()


def find_column(table: pl.DataFrame, wanted: str) -> pl.Series:
    """Find a column whatever its letter case and spacing."""
    found = [name for name in table.columns if _plain(name) == _plain(wanted)]
    if wanted in table.columns or len(found) == 1:
        return table[wanted if wanted in table.columns else found[0]]
    problem = "Several columns match" if found else "There is no column"
    raise InputError(f"{problem} {wanted!r}. The table has {quoted(table.columns)}.")


def _headed(columns: Sequence[str], *words: str) -> list[str]:
    """The columns that are called one of `words` or, failing that, end in one."""
    exact = [name for name in columns if _plain(name) in words]
    return exact or [name for name in columns if _plain(name).rpartition(" ")[2] in words]


def _as_text(column: pl.Series) -> pl.Series:
    try:
        if isinstance(column.dtype, pl.List):
            column = column.cast(pl.List(pl.String)).list.join("\n")
        return column.cast(pl.String).fill_null("")
    except pl.exceptions.PolarsError:
        raise InputError(f"The column {column.name!r} holds {column.dtype}, not text.") from None


def _word_counts(table: pl.DataFrame) -> dict[str, float]:
    texts = table.select(pl.col(pl.String, pl.List(pl.String))).head(5000)
    return {c.name: _as_text(c).str.count_matches(r"\p{L}+").to_numpy().mean() for c in texts}


def text_columns(table: pl.DataFrame, wanted: Sequence[str] = ()) -> list[str]:
    """The wanted columns or, with none wanted, the one that plainly holds the descriptions."""
    if wanted:
        return [find_column(table, name).name for name in wanted]
    lengths = _word_counts(table)
    longest = max(lengths.values(), default=0)
    prose = [name for name, length in lengths.items() if length > longest / 3]
    found = prose if len(prose) == 1 else _headed(prose, "text", "description")
    if len(found) != 1:
        raise InputError(f"Say which column holds the texts, with --text: {quoted(table.columns)}.")
    logger.info("Texts are taken from the column %r.", found[0])
    return found


def texts_of(table: pl.DataFrame, columns: Sequence[str]) -> list[str]:
    parts = [_as_text(table[name]).to_list() for name in columns]
    return ["\n".join(cells) for cells in zip(*parts, strict=True)]


def names_of(table: pl.DataFrame, wanted: str | None, texts: Sequence[str]) -> list[str] | None:
    """The wanted column, or the one that plainly holds the names, or none."""
    if wanted is None:
        others = [name for name in table.columns if name not in texts]
        distinct = [
            name
            for name, length in _word_counts(table.select(others)).items()
            if length >= 0.9 and _as_text(table[name]).n_unique() > 0.9 * len(table)
        ]
        found = _headed(others, "name", "title") or distinct[:1] or _headed(others, "id")[:1]
        if len(found) > 1:
            raise InputError(f"Say which column holds the names, with --name: {quoted(found)}.")
        if not found:
            logger.info("No column holds names, so the items are numbered from 0.")
            return None
        wanted = found[0]
        logger.info("Names are taken from the column %r.", wanted)
    return _as_text(find_column(table, wanted)).to_list()


def vectors_of(table: pl.DataFrame, source: str) -> NDArray[Any]:
    """Read the items' vectors from a `.npy` file, or from a column of lists."""
    if Path(source).suffix.lower() == ".npy":
        try:
            return np.asarray(np.load(check_input(source), mmap_mode="r"))
        except InputError:
            raise
        except (OSError, ValueError, EOFError):
            raise InputError(f"{source} is not an array of numbers from numpy.save.") from None
    column = find_column(table, source)
    try:
        if column.dtype == pl.String:
            column = column.str.json_decode(pl.List(pl.Float64))
        column = column.cast(pl.List(pl.Float64))
        return column.list.to_array(len(column[0])).to_numpy()
    except (pl.exceptions.PolarsError, TypeError):
        raise InputError(
            f"Every cell of the column {column.name!r} must be a list of as many numbers."
        ) from None


def flat_columns(table: pl.DataFrame) -> Iterator[list[str]]:
    """Every column that could hold names."""
    kinds = pl.Binary, pl.Struct, pl.List, pl.Array
    return (_as_text(c).to_list() for c in table if not isinstance(c.dtype, kinds))


def labels_of(table: pl.DataFrame, wanted: str, separator: str | None) -> list[Any]:
    cells = find_column(table, wanted).to_list()
    if not separator:
        return cells
    return [cell.split(separator) if isinstance(cell, str) and cell else cell for cell in cells]
