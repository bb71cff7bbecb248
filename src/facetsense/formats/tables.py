"""Writing tables: CSV, TSV, Parquet and JSON Lines."""

import io
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from facetsense.errors import check_choice
from facetsense.forks import with_polars
from facetsense.formats.files import PathLike, check_output, format_suffix, write_bytes
from facetsense.results import printable

OUTPUT_SUFFIXES = (".csv", ".tsv", ".parquet", ".jsonl")
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"  # how a cell begins that a spreadsheet would run


def check_table_output(path: PathLike) -> str:
    suffix = format_suffix(Path(path))
    check_choice("The output's suffix", suffix, OUTPUT_SUFFIXES)
    return suffix


def write_table(path: PathLike, columns: Mapping[str, Any]) -> None:
    """Each column is a list or an array."""
    content = with_polars(_table_bytes, columns, check_table_output(path))
    with write_bytes(path) as file:
        file.write(content)


def _table_bytes(columns: Mapping[str, Any], suffix: str, has_header: bool = True) -> bytes:
    import polars as pl

    table, content = pl.DataFrame(columns, strict=False), io.BytesIO()
    if suffix == ".parquet":
        table.write_parquet(content)
    elif suffix == ".jsonl":
        table.write_ndjson(content)
    else:
        flat = (_as_cells(column) for column in table if column.dtype.is_nested())
        safe = table.with_columns(flat).with_columns(pl.col(pl.String).str.replace(_FORMULA, "'$1"))
        safe.columns = list(map(_defused, table.columns))
        separator = "," if suffix == ".csv" else "\t"
        safe.write_csv(content, separator=separator, include_header=has_header)
    return content.getvalue()


def _as_cells(column: Any) -> Any:
    """Lists of texts with semicolons between them, and other nested values as JSON."""
    import polars as pl

    if column.dtype in (pl.List(pl.String), pl.List(pl.Null)):
        return column.cast(pl.List(pl.String)).list.join("; ")
    cells = [
        None if c is None else json.dumps(c, default=str, ensure_ascii=False)
        for c in column.to_list()
    ]
    return pl.Series(column.name, cells, pl.String)


def _defused(cell: str) -> str:
    return re.sub(_FORMULA, r"'\1", cell)


def _columns_of(matrix: NDArray[Any], headings: list[str] | None = None) -> dict[str, Any]:
    headings = headings or [f"column_{i}" for i in range(matrix.shape[1])]
    return dict(zip(headings, matrix.T.copy(), strict=True))


def write_matrix(
    path: PathLike, matrix: NDArray[Any], names: list[str] | None, headings: list[str] | None
) -> None:
    write_table(path, ({} if names is None else {"name": names}) | _columns_of(matrix, headings))


def write_projector(
    path: Path, matrix: NDArray[Any], names: list[str], inputs: Iterable[Path]
) -> Path:
    """Write the TensorBoard projector's vectors, and return the path of its metadata."""
    metadata = check_output(path.with_suffix(".metadata.tsv"), inputs)
    # The projector skips a blank line, which would put every later name on the wrong point.
    labels = (_defused(printable(name).strip() or "?") for name in names)
    vectors = with_polars(_table_bytes, _columns_of(matrix), ".tsv", has_header=False)
    with write_bytes(path) as vector_file, write_bytes(metadata) as name_file:
        vector_file.write(vectors)
        name_file.write("".join(f"{label}\n" for label in labels).encode())
    return metadata
