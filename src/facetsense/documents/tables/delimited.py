"""CSV and TSV, as a grid of cells."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from statistics import fmean
from typing import Any

from facetsense.documents.tables.header import SAMPLE_ROWS, Line
from facetsense.errors import InputError
from facetsense.formats.text_files import lines_of

MAX_CELL = 10_000_000  # characters

_SEPARATORS = "\t;|,"  # in a tie, the one that is rarer in prose
_HEADING_WORDS = 3
_NONE = "\x1f"  # the separator of a table with one column


def read_delimited(chunks: Iterable[str], head: str, name: str, suffix: str) -> Iterator[Line]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    sample = list(lines_of([head]))
    shapes = {separator: _shape(sample, separator) for separator in _SEPARATORS}
    separator = max(shapes, key=lambda candidate: shapes[candidate][0])
    if suffix == ".tsv" and shapes["\t"][0] > 0.5:
        separator = "\t"
    regularity, width = shapes[separator]
    if not regularity:
        separator, width = _NONE, 1
    lines = lines_of(chunks)
    if separator in ",;":
        return _quoted_rows(lines, _dialect(sample, separator), name)
    rows = _loosely_quoted_rows(lines, separator, width, name)
    if width == 1 and suffix == ".csv" and 3 * sum(map(str.isspace, sample)) < len(sample):
        return _blank_lines_as_cells(rows)
    return rows


def _blank_lines_as_cells(rows: Iterator[Line]) -> Iterator[Line]:
    """That is how polars writes a missing value in a table of one column."""
    blanks: list[Line] | None = None
    for line, cells in rows:
        if cells:
            yield from blanks or ()
            yield line, cells
            blanks = []
        elif blanks is not None:
            blanks.append((line, [""]))


def _dialect(sample: list[str], separator: str) -> dict[str, Any]:
    """Spark and MySQL escape with a backslash what others put in quotation marks, or double."""
    plain: dict[str, Any] = {
        "delimiter": separator,
        "skipinitialspace": _is_padded(sample, separator),
    }
    if not any('\\"' in line or f"\\{separator}" in line for line in sample):
        return plain

    def regular_rows(dialect: dict[str, Any]) -> int:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            widths.update(map(len, csv.reader(sample, strict=True, **dialect)))
        return max(widths.values(), default=0)

    escaped = plain | {"escapechar": "\\"}
    has_doubled = any(re.search(rf'[^\\{separator}"]""', line) for line in sample)
    return max((plain, escaped) if has_doubled else (escaped, plain), key=regular_rows)


def _shape(sample: list[str], separator: str) -> tuple[float, int]:
    """The share of the first rows that have the usual number of cells, and that number."""
    shapes, is_padded = [], _is_padded(sample, separator)
    for quote in ['"'] if separator in ",;" else ['"', None]:
        reader = csv.reader(
            sample, delimiter=separator, quotechar=quote, skipinitialspace=is_padded
        )
        rows = [cells for cells in islice(reader, SAMPLE_ROWS) if cells]
        width, times = Counter(list(map(len, rows)) or [1]).most_common(1)[0]
        is_table = width > 1 and not (separator in ",;" and _is_punctuation(rows, width))
        shapes.append((times / len(rows), width) if is_table else (0, 1))
    return max(shapes)


def _is_padded(sample: list[str], separator: str) -> bool:
    """Whether spaces follow the separators of the first line, as in `id, name, text`."""
    cells = "".join(sample[:1]).split(separator)
    is_short = all(len(cell.split()) <= _HEADING_WORDS for cell in cells)
    return (
        separator != "\t" and len(cells) > 1 and is_short and all(c[:1] == " " for c in cells[1:])
    )


def _is_punctuation(rows: list[list[str]], width: int) -> bool:
    """In a column of bare texts, a space follows each comma, and no row is a row of headings."""
    if fmean(cell[:1] in (" ", "") for cells in rows for cell in cells[1:]) < 0.8:
        return False
    first = next(cells for cells in rows if len(cells) == width)
    is_regular = fmean(len(cells) == width for cells in rows) > 0.9
    return not (is_regular and all(len(cell.split()) <= _HEADING_WORDS for cell in first))


def _refusal(name: str, line: int, problem: object) -> InputError:
    return InputError(
        f"{name}, line {line:,}: {problem}. Check the quotation marks; "
        f"a cell may hold up to {MAX_CELL:,} characters."
    )


def _quoted_rows(lines: Iterator[str], dialect: dict[str, Any], name: str) -> Iterator[Line]:
    reader = csv.reader(lines, strict=True, **dialect)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise _refusal(name, line, error) from None


def _loosely_quoted_rows(
    lines: Iterator[str], separator: str, width: int, name: str
) -> Iterator[Line]:
    """Some programs quote the cells of a TSV, and others write quotation marks as they come.

    A row counts as quoted if it is well-formed that way, and swallows no other whole row.
    """
    ahead: deque[str] = deque()
    taken: list[str] = []

    def following() -> Iterator[str]:
        yield taken[0]
        while line := ahead.popleft() if ahead else next(lines, ""):
            taken.append(line)
            if width > 1 and taken[0].count(separator) == line.count(separator) == width - 1:
                return
            yield line

    number = 1
    while first := ahead.popleft() if ahead else next(lines, ""):
        if len(first) > MAX_CELL * width:
            raise _refusal(name, number, "the row is too long")
        taken[:] = [first]
        cells = first.rstrip("\r\n").split(separator) if first.strip("\r\n") else []
        if '"' in first and any(cell.startswith('"') for cell in cells):
            try:
                cells = next(csv.reader(following(), delimiter=separator, strict=True))
            except csv.Error:
                ahead.extendleft(reversed(taken[1:]))
                del taken[1:]
        yield number, cells
        number += len(taken)
