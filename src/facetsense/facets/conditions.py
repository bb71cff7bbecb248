"""Choosing items by their tags and by their table's columns."""

import operator
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facetsense.documents.tables.columns import is_missing
from facetsense.errors import InputError, NotFoundError, suggestion, warn
from facetsense.facets.columns import column_of
from facetsense.facets.fitted import FittedSpace
from facetsense.facets.items import listed, loose
from facetsense.facets.tags import tag_tables
from facetsense.facets.values.labels import labels_in

Where = str | Sequence[str] | Mapping[str, Any] | None
Mask = NDArray[np.bool_]

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"\s*(.+?)\s*(<=|>=|!=|==?|<|>)\s*(.+?)\s*", re.DOTALL)


def items_where(space: FittedSpace, where: Where) -> Mask | None:
    """Those that meet all the conditions."""
    if where is None:
        return None
    if isinstance(where, Mapping):
        masks = [_among(space, str(name), wanted) for name, wanted in where.items()]
    else:
        masks = [_meeting(space, condition) for condition in listed(where)]
    return np.logical_and.reduce(masks) if masks else None


def _meeting(space: FittedSpace, condition: str) -> Mask:
    if not (match := _CONDITION.fullmatch(condition)):
        raise InputError(f"Write a condition as genre=comedy or year>=1990, not as {condition!r}.")
    name, sign, wanted = match.groups()
    if sign in _ORDERS:
        return _ordered(column_of(space, name), name, _ORDERS[sign], wanted)
    mask = _among(space, name, wanted.split("|"))
    return ~mask if sign == "!=" else mask


def _among(space: FittedSpace, name: str, wanted: Any) -> Mask:
    """A facet goes before a column of its name, whose blanks it has filled in."""
    facets = [i for i, facet in enumerate(space.facets) if loose(facet.name) == loose(name)]
    if callable(wanted):
        return np.array([not is_missing(c) and bool(wanted(c)) for c in column_of(space, name)])
    values = labels_in(wanted) or []
    if facets:
        return _tagged(space, facets[0], values)
    rows = space.remembered(("rows", name), lambda: _rows_by_cell(column_of(space, name)))
    mask = np.zeros(len(space.names), bool)
    for value in values:
        if (key := _key(value)) not in rows:
            warn(f"No item has {value!r} in {name!r}.{suggestion(value, map(str, rows))}")
        mask[rows.get(key, [])] = True
    return mask


def _tagged(space: FittedSpace, facet: int, wanted: Collection[str]) -> Mask:
    tables = space.remembered("tags", lambda: [has for has, _ in tag_tables(space)])
    names = [value.name for value in space.facets[facet].values]
    for value in wanted:
        if loose(value) not in map(loose, names):
            problem = f"The facet {space.facets[facet].name!r} has no value {value!r}."
            raise NotFoundError(problem, value, names)
    chosen = [loose(name) in map(loose, wanted) for name in names]
    return np.asarray(tables[facet][:, chosen].any(axis=1))


def _rows_by_cell(cells: list[Any]) -> dict[str | float, list[int]]:
    rows: dict[str | float, list[int]] = {}
    for row, cell in enumerate(cells):
        for label in labels_in(cell) or ():
            rows.setdefault(_key(label), []).append(row)
    return rows


def _key(text: str) -> str | float:
    """A file's cells may all be strings, so 7 and 7.0 are one value. A long code is no number."""
    return float(text) if re.fullmatch(r"-?\d{1,15}(\.\d*)?", text.strip()) else loose(text)


def _ordered(cells: list[Any], name: str, compare: Callable[[Any, Any], bool], limit: str) -> Mask:
    is_date = bool(re.fullmatch(r"\d{4}-\d\d-\d\d", limit))

    def read(cell: Any, what: str) -> date | float:
        try:
            return date.fromisoformat(str(cell).strip()[:10]) if is_date else float(cell)
        except (TypeError, ValueError):
            raise InputError(
                f"{what} is {cell!r:.40}. Only numbers such as 1234.5 and dates such as "
                "2020-12-31 can be compared with < or >."
            ) from None

    bound, what = read(limit, f"The limit of {name!r}"), f"A cell of {name!r}"
    return np.array([bool(labels_in(cell)) and compare(read(cell, what), bound) for cell in cells])
