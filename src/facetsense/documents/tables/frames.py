"""The dataframes of pandas, polars and Arrow, as rows."""

from collections.abc import Iterator, Mapping
from typing import Any

from facetsense.documents.tables.columns import Row, flattened

_BATCH_ROWS = 8192


def is_frame(value: object) -> bool:
    """Also a list of records. A mapping whose values are all numbers is a bag of words."""
    if isinstance(value, list) and value and isinstance(value[0], Mapping):
        return any(isinstance(cell, str) for cell in value[0].values())
    return any(
        hasattr(type(value), method) for method in ("itertuples", "with_columns", "to_batches")
    )


def read_frame(frame: Any) -> Iterator[Row]:
    return map(flattened, _rows(frame))


def _rows(frame: Any) -> Iterator[Row]:
    if isinstance(frame, list):
        yield from frame
    elif hasattr(type(frame), "to_batches"):
        for batch in frame.to_batches(_BATCH_ROWS):
            yield from batch.to_pylist()
    elif hasattr(type(frame), "itertuples"):
        if all(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index()  # a named index is a column too
        names = list(map(str, frame.columns))
        for cells in frame.itertuples(index=False, name=None):
            yield dict(zip(names, cells, strict=True))
    else:
        frame = frame.collect() if hasattr(type(frame), "collect") else frame
        # Column by column, which needs none of polars's threads, and so works in a forked child.
        for start in range(0, len(frame), _BATCH_ROWS):
            parts = (column.slice(start, _BATCH_ROWS).to_list() for column in frame.get_columns())
            names = frame.columns
            yield from (dict(zip(names, cells, strict=True)) for cells in zip(*parts, strict=True))
