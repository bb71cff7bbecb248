"""Parquet files and spreadsheets."""

import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from facetsense.documents.tables.columns import Row, flattened
from facetsense.documents.tables.header import Line
from facetsense.errors import InputError, quoted, warn
from facetsense.forks import is_inherited, with_polars
from facetsense.formats.input_files import InputFile

logger = logging.getLogger(__name__)

Sheet = str | int | None  # by name, or by number from 1

_BATCH_ROWS = 8192
_MOST_NOTE_ROWS = 20  # a shorter first sheet may be a cover, with the table behind it


def read_parquet(file: InputFile) -> Iterator[Row]:
    with _on_disk(file) as path:
        for rows in (
            _slices(path, file.name) if is_inherited("polars") else _batches(path, file.name)
        ):
            yield from map(flattened, rows)


@contextmanager
def _on_disk(file: InputFile) -> Iterator[Path]:
    with file.path.open("rb") as raw:
        is_plain = raw.read(4) == b"PAR1"
    if is_plain:
        yield file.path.absolute()
        return
    with tempfile.TemporaryDirectory() as folder:
        with file.open() as packed, (path := Path(folder, "table")).open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
        yield path


@contextmanager
def _scanning(path: Path, name: str) -> Iterator[Any]:
    import polars as pl

    try:
        yield pl.scan_parquet(path, glob=False, hive_partitioning=False, low_memory=True)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{name} is not a whole Parquet file. Save it again.") from error


def _batches(path: Path, name: str) -> Iterator[list[Row]]:
    with _scanning(path, name) as table:
        for batch in table.collect_batches(chunk_size=_BATCH_ROWS):
            yield batch.to_dicts()


def _slices(path: Path, name: str) -> Iterator[list[Row]]:
    """Slower than `_batches`, but each call stands alone."""
    start, size = 0, 16 * _BATCH_ROWS
    while rows := with_polars(_slice, path, name, start, size):
        yield rows
        start += size


def _slice(path: Path, name: str, start: int, size: int) -> list[Row]:
    with _scanning(path, name) as table:
        return list(table.slice(start, size).collect().to_dicts())


def read_sheet(file: InputFile, wanted: Sheet, usual: Sheet) -> Iterator[Line]:
    """The wanted sheet, or the usual one if it is there, or the first visible table."""
    with file.open() as stream:
        sheet, others, rows = with_polars(_sheet, stream.read(), file.name, wanted, usual)
    if others:
        warn(f"{file} has several sheets. {sheet!r} is read; --sheet chooses {quoted(others)}.")
    return enumerate(map(list, rows), 1)


def _sheet(
    content: bytes, name: str, wanted: Sheet, usual: Sheet
) -> tuple[str, list[str], list[Any]]:
    import fastexcel

    try:
        book = fastexcel.read_excel(content)
        names = book.sheet_names
        numbers = {str(i): sheet for i, sheet in enumerate(names, 1)}
        keys = numbers | {sheet.casefold(): sheet for sheet in names}
        if wanted is None and usual is not None and str(usual).casefold() in keys:
            wanted = usual
        if wanted is not None:
            if (chosen := keys.get(str(wanted).casefold())) is None:
                raise InputError(f"There is no sheet {wanted!r}. {name} has {quoted(names)}.")
            names = [chosen]
        best = None
        for title in names:
            sheet = book.load_sheet(title, header_row=None, dtypes="string")
            is_shown = wanted is not None or sheet.visible == "visible"
            if is_shown and sheet.height > (best.height if best else 0):
                best = sheet
            if best and best.height > _MOST_NOTE_ROWS:
                break
        if best is not None:
            others = [title for title in names if title != best.name]
            return best.name, others, best.to_polars().fill_null("").rows()
    except fastexcel.FastExcelError as error:
        raise InputError(f"{name} is not a whole spreadsheet. Save it again.") from error
    return "", [], []
