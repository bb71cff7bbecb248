"""Lists of named tuples that show as tables, in a notebook and at the prompt."""

import html
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, is_dataclass
from typing import Any, TypeVar

Row = TypeVar("Row")

_SHOWN_ROWS = 60
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out the characters that would command a terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def as_record(row: Any) -> dict[str, Any]:
    if is_dataclass(row) and not isinstance(row, type):
        return asdict(row)
    return dict(row if isinstance(row, Mapping) else row._asdict())


def as_cell(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(as_cell, value))
    if isinstance(value, float):
        return f"{value:.3f}"
    return "" if value is None else printable(str(value))


def as_cells(rows: Iterable[Any]) -> tuple[list[str], list[list[str]]]:
    """The header and the cells of one or more rows."""
    records = [as_record(row) for row in rows]
    return list(map(printable, records[0])), [list(map(as_cell, r.values())) for r in records]


def text_table(header: list[str], rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in [header, *rows])


def html_table(header: Iterable[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Iterable[str]) -> str:
        opening = f'<{tag} style="text-align:left">'
        return "<tr>" + "".join(f"{opening}{html.escape(c)}</{tag}>" for c in cells) + "</tr>"

    return f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>"


class Results(list[Row]):
    """A plain list in every other way; `pandas.DataFrame` takes it as it is."""

    def _rest(self) -> str:
        return f"\n... and {len(self) - _SHOWN_ROWS:,} more" if len(self) > _SHOWN_ROWS else ""

    def __repr__(self) -> str:
        if not self:
            return "[]"
        header, rows = as_cells(self[:_SHOWN_ROWS])
        rows = [[c if len(c) <= 70 else f"{c[:69]}…" for c in row] for row in rows]
        return text_table(header, rows) + self._rest()

    def _repr_html_(self) -> str:
        return html_table(*as_cells(self[:_SHOWN_ROWS])) + self._rest() if self else "[]"
