"""The other columns of the items' table, which are read from it again when they are asked for."""

import re
from collections import namedtuple
from collections.abc import Iterable
from keyword import iskeyword
from typing import Any, cast

from facetsense.documents.items import inputs_again, read_columns
from facetsense.documents.source import SourceError
from facetsense.documents.tables.columns import find_column
from facetsense.errors import collected_warnings
from facetsense.facets.fitted import FittedSpace
from facetsense.facets.queries import Match
from facetsense.results import Results

Columns = dict[str, list[Any]]


def table_of(space: FittedSpace) -> Columns | None:
    """None if the items are not the rows of tables that the model knows."""
    return space.remembered("table", lambda: _read(space))


def _read(space: FittedSpace) -> Columns | None:
    source = space.source
    if not source.is_whole or source.chosen.text is None:
        return None
    with collected_warnings():  # the fit has given them
        parts = [read_columns(table, source.chosen) for table in inputs_again(source)]
    sizes = [max(map(len, part.values()), default=0) for part in parts]
    if sum(sizes) != len(space.names):
        return None
    return {
        name: [c for part, n in zip(parts, sizes, strict=True) for c in part.get(name, [None] * n)]
        for name in dict.fromkeys(name for part in parts for name in part)
    }


def column_of(space: FittedSpace, name: str) -> list[Any]:
    if (table := table_of(space)) is None:
        raise SourceError(
            f"{name!r} is no facet, and the model knows no table in which it could be a column. "
            "Fit it on a table's file, or on a dataframe in this program."
        )
    return table[find_column(table, name, "the model's table")]


def with_columns(space: FittedSpace, matches: Results[Match], names: Iterable[str]) -> Results[Any]:
    """The matches, with a further field for each column."""
    if not (columns := {name: column_of(space, name) for name in names}):
        return matches
    fields = [*Match._fields]
    for name in columns:
        field = re.sub(r"\W+", "_", name).strip("_")
        while not field.isidentifier() or iskeyword(field) or field in fields:
            field = f"column_{field}" if f"_{field}".isidentifier() else "column"
        fields.append(field)
    wider = cast(Any, namedtuple)("Match", fields)
    return Results(wider(*m, *(cells[m.row] for cells in columns.values())) for m in matches)
