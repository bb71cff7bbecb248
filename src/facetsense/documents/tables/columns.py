"""Finding the texts and the names among a table's columns."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from statistics import fmean
from typing import Any

from facetsense.errors import InputError, quoted

Row = dict[str, Any]

TEXT_HEADINGS, NAME_HEADINGS = ("text", "description"), ("name", "title")
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 5000, 1 << 21
_LONGEST_NAMES = 12  # words, on average; a longer cell is running text
_FEWEST_WORDS = 5
_WORD = re.compile(r"[^\W\d_]+")
_LINK = re.compile(r"\w+://\S+")
_SURROGATE = re.compile("[\ud800-\udfff]")


def flattened(row: Mapping[str, Any]) -> Row:
    """An object within a row becomes columns such as `author.name`."""
    if isinstance(row, dict) and not {dict, list} & set(map(type, row.values())):
        return row
    flat: Row = {}
    for name, cell in row.items():
        if isinstance(cell, list) and cell and all(isinstance(entry, dict) for entry in cell):
            keys = dict.fromkeys(chain.from_iterable(cell))
            cell = {key: [entry.get(key) for entry in cell] for key in keys}
        if isinstance(cell, dict):
            flat |= {f"{name}.{key}": value for key, value in flattened(cell).items()}
        else:
            flat[name] = cell
    return flat


def is_missing(cell: object) -> bool:
    """What pandas and polars put in an empty cell."""
    if isinstance(cell, float):
        return cell != cell
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def is_list(cell: object) -> bool:
    return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) == 1


def as_text(cell: Any) -> str:
    """Half of an emoji, which JSON can hold but UTF-8 cannot, becomes U+FFFD."""
    if isinstance(cell, str):
        return cell if cell.isascii() else _SURROGATE.sub("\ufffd", cell)
    if is_list(cell):
        return "\n".join(map(as_text, cell))
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return "" if is_missing(cell) else str(cell)


def plain_name(name: str) -> str:
    return " ".join(re.split(r"[\s_.]+", unicodedata.normalize("NFC", name).casefold())).strip()


def matching(columns: Collection[str], wanted: str) -> list[str]:
    """Whatever the letter case and spacing, unless one matches exactly."""
    if wanted in columns:
        return [wanted]
    return [name for name in columns if plain_name(name) == plain_name(wanted)]


def find_column(columns: Collection[str], wanted: str, table: str) -> str:
    if len(found := matching(columns, wanted)) == 1:
        return found[0]
    problem = "Several columns match" if found else "There is no column"
    raise InputError(f"{problem} {wanted!r} in {table}, which has {quoted(columns)}.")


class Sample:
    """The first rows of a table, by which its columns are chosen."""

    def __init__(self, rows: Iterator[Row], table: str) -> None:
        self.rows: list[Row] = []
        self.table, size = table, 0
        for row in rows:
            self.rows.append(row)
            size += sum(len(c) if isinstance(c, str | list) else 1 for c in row.values())
            if len(self.rows) == _SAMPLE_ROWS or (
                size > _SAMPLE_CHARACTERS and len(self.rows) > 50
            ):
                break
        self.columns = list(dict.fromkeys(chain.from_iterable(self.rows)))

    def take(self) -> Iterator[Row]:
        """Give the rows up, so that they need not stay in memory."""
        rows, self.rows = self.rows, []
        return iter(rows)

    def find(self, wanted: str) -> str:
        return find_column(self.columns, wanted, self.table)

    def has(self, wanted: Iterable[str]) -> bool:
        return all(len(matching(self.columns, name)) == 1 for name in wanted)

    def _cells(self, column: str) -> list[Any]:
        return [row.get(column) for row in self.rows]

    def _mean_words(self, column: str) -> float:
        cells = self._cells(column)[:: len(self.rows) // 500 + 1]
        texts = (as_text(cell) if _holds_strings(cell) else "" for cell in cells)
        return fmean(len(_WORD.findall(_LINK.sub("", text))) for text in texts)

    def text_column(self, taken: Collection[str]) -> str:
        """The one that plainly holds the texts."""
        lengths = {name: self._mean_words(name) for name in self.columns if name not in taken}
        longest = max(lengths.values(), default=0)
        prose = [name for name, length in lengths.items() if length > longest / 3]
        found = prose if len(prose) == 1 else _headed(prose, *TEXT_HEADINGS)
        if len(self.columns) == 1:
            return self.columns[0]
        if longest < _FEWEST_WORDS:  # the first rows may have no text
            found = [name for name in lengths if plain_name(name) in TEXT_HEADINGS] or found
        if len(found) != 1:
            raise InputError(
                f"Say which column of {self.table} holds the texts, with --text, "
                f"or text= in Python: {quoted(self.columns)}."
            )
        return found[0]

    def name_column(self, taken: Collection[str]) -> str | None:
        """The one that plainly holds the names, or none."""
        others = [
            name
            for name in self.columns
            if name not in taken and not any(map(is_list, self._cells(name)))
        ]
        distinct = (
            name
            for name in others
            if 0.9 <= self._mean_words(name) <= _LONGEST_NAMES
            and len(set(map(as_text, self._cells(name)))) > 0.9 * len(self.rows)
        )
        if len(headed := _headed(others, *NAME_HEADINGS)) > 1:
            raise InputError(
                "Say which column holds the names, with --name, "
                f"or names= in Python: {quoted(headed)}."
            )
        return next(chain(headed, distinct, _headed(others, "id")), None)

    def holds_tokens(self, column: str) -> bool:
        """Lists of single words are token lists. Other lists hold sentences or ingredients."""
        cells = [cell for cell in self._cells(column) if not is_missing(cell)]
        if not cells or not all(map(is_list, cells)):
            return False
        spaced = [" " in as_text(entry) for cell in cells for entry in cell]
        return bool(spaced) and fmean(spaced) < 0.1


def _holds_strings(cell: Any) -> bool:
    return isinstance(cell[0] if is_list(cell) and len(cell) else cell, str)


def _headed(columns: Sequence[str], *words: str) -> list[str]:
    """The columns that are called one of `words` or, failing that, end in one."""
    exact = [name for name in columns if plain_name(name) in words]
    return exact or [name for name in columns if plain_name(name).rpartition(" ")[2] in words]
