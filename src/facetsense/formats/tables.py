"""Tables as people save them: CSV, TSV, Excel, Parquet, JSON, JSON Lines, or a folder of texts."""

import csv
import io
import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl
from numpy.typing import NDArray

from facetsense.errors import InputError, check_choice, warn
from facetsense.formats.files import (
    JSON,
    PARQUET,
    SPREADSHEETS,
    PathLike,
    check_input,
    files_in,
    format_suffix,
    open_bytes,
    write_bytes,
)
from facetsense.formats.text_files import read_text
from facetsense.results import printable

logger = logging.getLogger(__name__)

MAX_CELL = 10_000_000  # characters
_SAMPLE_ROWS = 200
OUTPUT_SUFFIXES = (".csv", ".tsv", ".parquet", ".jsonl")

Row = tuple[int, list[str]]  # the line on which it starts, and its cells


def read_table(path: PathLike, encoding: str | None = None) -> pl.DataFrame:
    """Read a table. Cells of CSV and Excel files stay strings, so an id keeps its zeros."""
    path = check_input(path)
    suffix = format_suffix(path)
    if path.is_dir():
        table = _from_folder(path, encoding)
    elif suffix in (*PARQUET, *SPREADSHEETS):
        table = _from_binary(path, suffix)
    elif suffix in JSON:
        table = _from_json(read_text(path, encoding), path)
    else:
        table = _from_rows(_delimited_rows(read_text(path, encoding), path), path)
    if table.is_empty():
        raise InputError(f"{path} has no rows. Give a table with a header and one item a row.")
    return table


def _from_folder(folder: Path, encoding: str | None) -> pl.DataFrame:
    files = files_in(folder)
    names = [file.relative_to(folder).with_suffix("").as_posix() for file in files]
    return pl.DataFrame({"name": names, "text": [read_text(file, encoding) for file in files]})


def _from_binary(path: Path, suffix: str) -> pl.DataFrame:
    import fastexcel

    with open_bytes(path) as file:
        content = file.read()
    try:
        if suffix in PARQUET:
            return pl.read_parquet(content)
        book = fastexcel.read_excel(content)
        sheet = book.load_sheet(0, header_row=None, dtypes="string").to_polars().fill_null("")
    except (pl.exceptions.PolarsError, fastexcel.FastExcelError) as error:
        raise InputError(f"{path} is not a whole {suffix} file. Save it again.") from error
    if len(book.sheet_names) > 1:
        warn(f"{path} has several sheets. Only the first, {book.sheet_names[0]!r}, is read.")
    return _from_rows(enumerate(map(list, sheet.iter_rows()), 1), path)


def _from_json(text: str, path: Path) -> pl.DataFrame:
    """An array of objects, or objects one after another."""
    decoder, text = json.JSONDecoder(), text.rstrip()
    records, position = [], 0
    while position < len(text):
        while text[position].isspace():
            position += 1
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno:,}: not JSON: {error.msg}.") from None
        except RecursionError:
            raise InputError(f"{path} is nested too deeply to be a table.") from None
        records += value if isinstance(value, list) else [value]
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f"{path} must hold one JSON object for each item.")
    names = dict.fromkeys(chain.from_iterable(records))
    return pl.DataFrame({name: _json_column([r.get(name) for r in records]) for name in names})


def _json_column(values: list[Any]) -> pl.Series:
    cells = [value for value in values if value is not None]
    if cells and all(isinstance(cell, list) for cell in cells):
        kinds = {type(element) for cell in cells for element in cell}
        if kinds <= {int, float} or kinds == {str}:
            return pl.Series(values, dtype=pl.List(pl.String if str in kinds else pl.Float64))
    spelt = (v if isinstance(v, str | None) else json.dumps(v, ensure_ascii=False) for v in values)
    return pl.Series(list(spelt), dtype=pl.String)


def _delimited_rows(text: str, path: Path) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    separator = max(",;\t|", key=lambda candidate: _regularity(text, candidate))
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=separator != "\t")
    line = 1
    try:
        for cells in reader:
            if separator == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
                raise csv.Error("a quotation mark is never closed")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line:,}: {error}. Check the quotation marks; "
            f"a cell may hold up to {MAX_CELL:,} characters."
        ) from None


def _regularity(text: str, separator: str) -> float:
    """The share of the first rows that the separator cuts into one same number of cells."""
    rows = csv.reader(io.StringIO(text[: 1 << 20]), delimiter=separator)
    widths = [len(cells) for cells in islice(rows, _SAMPLE_ROWS) if cells]
    width, times = Counter(widths or [1]).most_common(1)[0]
    return times / len(widths) + width / 1e6 if width > 1 else 0


def _extent(cells: list[str]) -> int:
    """How many cells there are, up to the last that is not blank."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def _from_rows(rows: Iterable[Row], path: Path) -> pl.DataFrame:
    # A lone "" is how a one-column table writes a missing value; other blank rows are spacing.
    filled = [(line, cells) for line, cells in rows if _extent(cells) or cells == [""]]
    if not filled:
        return pl.DataFrame()
    usual = Counter(_extent(cells) for _, cells in filled[:_SAMPLE_ROWS]).most_common(1)[0][0]
    start = next(i for i, (_, cells) in enumerate(filled) if _extent(cells) >= usual)
    header_line, header = filled[start]
    if start:
        logger.info("%s: the header is on line %d.", path, header_line)
    for line, cells in filled[start:]:
        if len(cells) < _extent(header) or _extent(cells) > len(header):
            raise InputError(
                f"{path}, line {line:,}: {len(cells)} cells, but the header has {len(header)}. "
                "Mend the row: a cell that holds the separator needs quotation marks."
            )
    columns: dict[str, list[str]] = {}
    for i, name in enumerate(header):
        name = name.strip() or f"column {i + 1}"
        name = f"{name} (column {i + 1})" if name in columns else name
        columns[name] = [cells[i] if i < len(cells) else "" for _, cells in filled[start + 1 :]]
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))


def check_table_output(path: PathLike) -> str:
    suffix = format_suffix(Path(path))
    check_choice("The output's suffix", suffix, OUTPUT_SUFFIXES)
    return suffix


def write_table(path: PathLike, table: pl.DataFrame) -> None:
    suffix = check_table_output(path)
    content = io.BytesIO()
    if suffix == ".parquet":
        table.write_parquet(content)
    elif suffix == ".jsonl":
        table.write_ndjson(content)
    else:
        safe = table.with_columns(_defused(column) for column in table.select(pl.col(pl.String)))
        safe.columns = _defused(pl.Series(table.columns)).to_list()
        safe.write_csv(content, separator="," if suffix == ".csv" else "\t")
    with write_bytes(path) as file:
        file.write(content.getbuffer())


def _defused(cells: pl.Series) -> pl.Series:
    """A spreadsheet would run a cell that begins like a formula."""
    return cells.str.replace(r"^(\s*[=+\-@]|[\t\r])", "'$1")


def write_matrix(
    path: PathLike, matrix: NDArray[Any], names: list[str] | None, headings: list[str] | None
) -> None:
    table = pl.DataFrame(matrix, schema=headings, orient="row")
    write_table(path, table if names is None else table.insert_column(0, pl.Series("name", names)))


def write_projector(path: Path, matrix: NDArray[Any], names: list[str]) -> Path:
    """Write the TensorBoard projector's vectors, and return the path of its metadata."""
    # The projector skips a blank line, which would put every later name on the wrong point.
    labels = _defused(pl.Series([printable(name).strip() or "?" for name in names]))
    vectors = pl.DataFrame(matrix, orient="row").write_csv(include_header=False, separator="\t")
    metadata = path.with_suffix(".metadata.tsv")
    with write_bytes(path) as vector_file, write_bytes(metadata) as name_file:
        vector_file.write(vectors.encode())
        name_file.write("".join(f"{label}\n" for label in labels).encode())
    return metadata
