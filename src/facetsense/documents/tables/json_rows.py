"""JSON Lines, and the shapes in which a table is written as JSON."""

import json
import logging
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from facetsense.documents.choices import Choices
from facetsense.documents.tables.columns import Row, as_text, flattened
from facetsense.documents.tables.header import rows_of
from facetsense.errors import InputError, quoted, warn

logger = logging.getLogger(__name__)

_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"[\s\x1e\ufeff]*")
_SPACE_AND_COMMA = re.compile(r"\s*,?\s*")
_START = re.compile(r'\s*(\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*"\s*:')
_PAGE_KEYS, _SHORTEST_PAGE = ("results", "data", "items", "records", "rows", "hits", "value"), 10
_LONGEST_TOKEN = 64  # an error this near to the end of what has been read may be none


def is_json(head: str) -> bool:
    return bool(_START.match(head))


def read_json(chunks: Iterable[str], name: str, choices: Choices, usual: Choices) -> Iterator[Row]:
    """Lines and arrays stream. A file that is one object is read whole."""
    values = _Values(iter(chunks), name)
    try:
        first = list(islice(stream := iter(values), 2))
        if len(first) == 1 and not values.had_array and isinstance(first[0], dict):
            first = _records_in(first[0], name)
        records: Iterator[Any] = chain(first, stream)
        if key := _page_key(first):
            logger.info("%s: the rows are taken from each page's %r.", name, key)
            records = chain.from_iterable(
                _array(page.get(key, [])) if isinstance(page, dict) else [page] for page in records
            )
        if _all_of(list, first):
            grid = (
                (line, list(map(as_text, _array(cells)))) for line, cells in enumerate(records, 1)
            )
            yield from rows_of(grid, name, choices, usual)
            return
        for number, record in enumerate(records, 1):
            if not isinstance(record, dict | str | None):
                raise InputError(
                    f"{name} must hold a JSON object for each row, but {number:,} is not."
                )
            yield flattened(record) if isinstance(record, dict) else {"text": record}
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a table.") from None


def _array(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _page_key(first: list[Any]) -> str | None:
    """Where each page of an API's answers has its rows."""
    page = first[0] if first and isinstance(first[0], dict) else {}
    keys = (key for key in _PAGE_KEYS if _all_of(dict, page.get(key)))
    return next((key for key in keys if len(page[key]) >= _SHORTEST_PAGE), None)


class _Values:
    """The values at the top of a file and, of each array there, its elements."""

    def __init__(self, chunks: Iterator[str], name: str) -> None:
        self._chunks, self._name = chunks, name
        self._text, self._position, self._line = "", 0, 1
        self.had_array = False

    def __iter__(self) -> Iterator[Any]:
        while character := self._next_character(_SPACE):
            if character != "[":
                yield self._value()
                continue
            self._position, self.had_array = self._position + 1, True
            while self._next_character(_SPACE_AND_COMMA) != "]":
                yield self._value()
            self._position += 1

    def _read_more(self) -> bool:
        """Double what is held, so that a long value is not parsed too often."""
        rest, more, size = self._text[self._position :], [], 0
        while size <= len(rest) and (chunk := next(self._chunks, None)) is not None:
            more.append(chunk)
            size += len(chunk)
        if size:
            self._line += self._text.count("\n", 0, self._position)
            self._text, self._position = "".join([rest, *more]), 0
        return bool(size)

    def _next_character(self, skipped: re.Pattern[str]) -> str:
        while True:
            self._position = skipped.match(self._text, self._position).end()  # type: ignore[union-attr]
            if self._position < len(self._text) or not self._read_more():
                return self._text[self._position : self._position + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, self._position = _DECODER.raw_decode(self._text, self._position)
                return value
            except json.JSONDecodeError as error:
                is_near_end = len(self._text) - error.pos < _LONGEST_TOKEN
                if (is_near_end or error.msg.startswith("Unterminated")) and self._read_more():
                    continue
                line = self._line + error.lineno - 1
                raise InputError(
                    f"{self._name}, line {line:,}: not JSON: {error.msg}. Mend the line."
                ) from None


def _records_in(top: dict[str, Any], name: str) -> list[Any]:
    """The rows of a file that is one object, which may also be a single row."""
    if (rows := _as_table(top)) is not None:
        return rows
    tables = dict(_nested_tables(top, ""))
    sizes = {path: len(str(rows)) for path, rows in tables.items()}
    largest = max(sizes, key=sizes.__getitem__, default="")
    own_text = sum(len(value) for value in top.values() if isinstance(value, str))
    if not tables or (len(tables[largest]) < 50 and own_text > sizes[largest] / 10):
        return [top]
    alike = [path for path, rows in tables.items() if set(rows[0]) == set(tables[largest][0])]
    logger.info("%s: the rows are taken from %s.", name, quoted(alike))
    if others := [
        path for path in tables if path not in alike and sizes[path] > sizes[largest] / 20
    ]:
        warn(f"{name} also holds {quoted(others)}, with other columns, which is left out.")
    return [row for path in alike for row in tables[path]]


def _nested_tables(value: dict[str, Any], path: str) -> Iterator[tuple[str, list[Any]]]:
    for key, inner in value.items():
        if _all_of(dict, inner):
            yield path + key, inner
        elif isinstance(inner, dict):
            rows = _as_table(inner)
            yield from [(path + key, rows)] if rows else _nested_tables(inner, f"{path}{key}.")


def _all_of(kind: type, values: Any) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(v, kind) for v in values)


def _as_table(top: dict[str, Any]) -> list[Any] | None:
    """pandas's orients `split`, `columns` and `index`, lists by column, or texts by id."""
    values = list(top.values())
    if isinstance(top.get("data"), list) and top.keys() & {"columns", "index"}:
        is_frame = _all_of(str, top.get("columns")) and _all_of(list, top["data"])
        if is_frame or _all_of(str, top["data"]):
            columns = top["columns"] if is_frame else [top.get("name") or "text"]
            rows = [dict(zip(columns, _array(row), strict=False)) for row in top["data"]]
            names = top["index"] if _all_of(str, top.get("index")) else []
            return [{"id": i} | row for i, row in zip(names, rows, strict=False)] or rows
    if _all_of(list, top.get("values")) and "range" in top:  # Google Sheets
        return list(top["values"])
    if _all_of(list, values) and len(set(map(len, values))) == 1:
        if not all(_all_of(dict, column) for column in values):
            return [dict(zip(top, row, strict=True)) for row in zip(*values, strict=True)]
    elif _all_of(str, values) and (len(values) >= 50 or all(key[-1:].isdigit() for key in top)):
        return [{"id": key, "text": text} for key, text in top.items()]
    elif _all_of(dict, entries := [value for value in values if value is not None]):
        is_one_column = len(entries) == 1 and all(map(str.isdigit, entries[0]))
        typical = entries[len(entries) // 2].keys()
        if is_one_column or sum(bool(typical & entry.keys()) for entry in entries) > max(
            len(entries) / 2, 1
        ):
            notes = [
                key
                for key, row in top.items()
                if key[:1] == "_" and not typical & (row or {}).keys()
            ]
            return _by_id({key: row or {} for key, row in top.items() if key not in notes})
    return None


def _by_id(top: dict[str, dict[str, Any]]) -> list[Any]:
    """The rows are along the keys that are numbers, or else along the longer side."""
    inner = dict.fromkeys(chain.from_iterable(top.values()))
    are_rows = [(all(key.isdigit() for key in keys), len(keys)) for keys in (top, inner)]
    if are_rows[1] > are_rows[0]:
        top = {key: {column: cells.get(key) for column, cells in top.items()} for key in inner}
    return [{"key" if "id" in row else "id": key} | row for key, row in top.items()]
