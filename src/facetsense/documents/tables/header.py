"""Finding the header in a grid of cells, which may have titles above it, or no header at all."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import fmean

from facetsense.documents.choices import Choices
from facetsense.documents.tables.columns import NAME_HEADINGS, TEXT_HEADINGS, Row, plain_name
from facetsense.errors import InputError, warn

logger = logging.getLogger(__name__)

Line = tuple[int, list[str]]  # the line on which a row starts, and its cells

SAMPLE_ROWS = 200
_HEADING_WORDS = 4  # a longer cell is prose, unless it asks a question
_FEWEST_ROWS = 5  # that show what a column's cells are like
# Votes for a cell being a heading: by its name, by words above numbers, and for lack of evidence.
_KNOWN, _ABOVE_NUMBERS, _IN_DOUBT = 3.0, 1.5, 0.1
_MISSING = {"na", "n/a", "nan", "null", "none", "-", "?", "unknown"}
_YEAR = re.compile(r"(19|20)\d\d")
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"\W*\d[\d\W]*")
_TOTAL = re.compile(r"(grand )?(total[es]?|totaal|sum(me)?|gesamt|ergebnis|итого):?", re.IGNORECASE)
_SURVEY_MARKS = re.compile(r'\{"ImportId":.*|Open-Ended Response')


def rows_of(grid: Iterable[Line], name: str, choices: Choices, usual: Choices) -> Iterator[Row]:
    """The rows below the header, by their columns' names."""
    lines = _without_blanks(grid, name)
    sample = list(islice(lines, SAMPLE_ROWS))
    if not sample:
        return
    header, start = _find_header(sample, name, choices, usual)
    width = Counter(len(cells) for _, cells in sample[start:] or sample).most_common(1)[0][0]
    if header is not None:
        start += _further_header_rows(sample[start:], name)
    headings = _fitted(header, width, [cells for _, cells in sample[start:]], name)
    columns, least = _distinct(headings), max(_extent(headings), 0 if header else width)
    for line, cells in _without_total(chain(sample[start:], lines), name):
        if cells == header and len(cells) > 1:
            warn(f"{name}, line {line:,}: the header stands here again, and is left out.")
            continue
        if len(cells) != len(columns):
            if len(cells) < least or _extent(cells) > len(columns):
                raise InputError(
                    f"{name}, line {line:,}: {len(cells)} cells, but the table has {len(columns)} "
                    "columns. Mend the row: a cell that holds the separator needs quotation marks."
                )
            cells = [*cells, *[""] * len(columns)]
        yield dict(zip(columns, cells, strict=False))


def _without_total(lines: Iterator[Line], name: str) -> Iterator[Line]:
    """A spreadsheet's last row may hold nothing but the word *Total* and sums."""
    last = next(lines, None)
    for line in lines:
        yield last or line
        last = line
    if last is not None:
        label, *sums = [cell.strip() for cell in last[1] if cell.strip()] or [""]
        if sums and _TOTAL.fullmatch(label) and all(map(_NUMBER.fullmatch, sums)):
            warn(f"{name}, line {last[0]:,} holds totals, and is not a row.")
        else:
            yield last


def _extent(cells: Sequence[str]) -> int:
    """How many cells there are, up to the last that is not blank."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def _without_blanks(grid: Iterable[Line], name: str) -> Iterator[Line]:
    skipped = waiting = rows = 0
    for line, cells in grid:
        # A lone "" is how a table of one column writes a missing value.
        if any(map(str.strip, cells)) or cells == [""]:
            skipped, waiting, rows = skipped + waiting, 0, rows + 1
            yield line, cells
        elif rows:
            waiting += 1
    if skipped:
        logger.info("%s: %d blank rows are left out.", name, skipped)


def _find_header(
    sample: list[Line], name: str, choices: Choices, usual: Choices
) -> tuple[list[str] | None, int]:
    """The header, if there is one, and the position of the first row of data."""
    rows = [cells for _, cells in sample]
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    usual_filled = Counter(filled).most_common(1)[0][0]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    known = {*TEXT_HEADINGS, *NAME_HEADINGS, "id"}
    known |= {plain_name(name) for name in (*(choices.text or ()), choices.name or "id")}
    # Titles and notes fill fewer cells than the data do, but so may the header and the first rows.
    full = next(i for i, count in enumerate(filled) if count >= usual_filled)
    candidates = [i for i in range(full + 1) if len(rows[i]) >= width - 1 or i == full]
    votes = {i: _votes(rows[i], rows[full + 1 :], width, known) for i in reversed(candidates)}
    best = max(votes, key=lambda i: sum(votes[i]))
    for i in range(full + 1, min(full + 3, len(rows) - _FEWEST_ROWS)):
        # What stands above may be a note as wide as the table, or a first level of headings.
        votes[i] = _votes(rows[i], rows[i + 1 :], width, known)
        if _KNOWN in votes[i] and min(votes[i]) > 0 and _KNOWN not in votes[best]:
            best = i
    has_header = _KNOWN in votes[best] if usual.header is False else sum(votes[best]) > 0
    has_header = has_header if choices.header is None else choices.header
    if not has_header:
        best = next(i for i in candidates if len(rows[i]) >= width or i == full)
        if choices.header is None and usual.header is None:
            warn(
                f"{name} seems to have no header, so line {sample[best][0]:,} is its first row. "
                "If that is wrong, give --header, or header=True in Python."
            )
    elif choices.header is None and _KNOWN not in votes[best]:
        logger.info("%s: line %d is the header; --no-header makes it a row.", name, sample[best][0])
    if best:
        logger.info("%s: the table starts on line %d.", name, sample[best][0])
    return (rows[best], best + 1) if has_header else (None, best)


def _votes(cells: list[str], body: list[list[str]], width: int, known: set[str]) -> list[float]:
    """For each cell that is not blank: above 0 if it differs from those below as a heading does."""
    numbers = list(map(str, range(width)))
    if cells in (numbers, ["", *numbers[:-1]]):
        return [1]  # pandas numbers the columns that have no names
    votes = []
    for i, cell in enumerate(cells, max(width - len(cells), 0)):  # R has no first heading
        below = [value for row in body if i < len(row) and (value := row[i].strip())]
        if cell := cell.strip():
            votes.append(_KNOWN if plain_name(cell) in known else _vote(cell, below))
    return votes or [0]


def _vote(cell: str, below: list[str]) -> float:
    if cell in below:
        return -1
    if not below:
        return -1 if _NUMBER.fullmatch(cell) else _IN_DOUBT
    is_short = len(cell.split()) <= _HEADING_WORDS
    is_prose = fmean(len(value.split()) > _HEADING_WORDS for value in below)
    if is_prose < 0.5 and fmean(bool(_DIGIT.search(value)) for value in below) > 0.95:
        if _shape(cell) in set(map(_shape, below)) or _is_code_like(cell, below):
            return (
                -2 * _IN_DOUBT if _YEAR.fullmatch(cell) else -_ABOVE_NUMBERS
            )  # a year may head a column
        if cell.casefold() in _MISSING:
            return -_IN_DOUBT
        return 0.5 if _DIGIT.search(cell) else _ABOVE_NUMBERS
    if _NUMBER.fullmatch(cell):
        return -0.5
    if not is_short:
        asks = cell.endswith(("?", ":")) and fmean(value[-1] == cell[-1] for value in below) < 0.1
        if asks:
            return 1
        return -1 if is_prose > 0.25 else _IN_DOUBT
    if cell.endswith((".", "!")) or cell.casefold() in _MISSING:
        return -2 * _IN_DOUBT
    if len(set(below)) < len(below) / 10:  # categories, and this is none of them
        return 1
    is_alike = fmean(len(value.split()) == len(cell.split()) > 2 for value in below) > 0.5
    return -_IN_DOUBT if is_alike else max(is_prose, _IN_DOUBT)


def _shape(cell: str) -> str:
    """The same for 7 and 12.5, or for s1 and s27."""
    return "0" if _NUMBER.fullmatch(cell) else re.sub(r"\d+", "0", cell)


def _is_code_like(cell: str, below: list[str]) -> bool:
    """Random ids have no shape, but one length."""
    return bool(_DIGIT.search(cell)) and len(cell) > 7 and set(map(len, below)) == {len(cell)}


def _further_header_rows(lines: list[Line], name: str) -> int:
    """Survey tools put questions below the header, labs units, and pandas an index's name."""
    body = [cells for _, cells in lines[2:]]

    def is_header(cells: list[str]) -> bool:
        if any(map(_SURVEY_MARKS.fullmatch, cells)):
            return True
        if len(body) < _FEWEST_ROWS or len(cells) < 2:
            return False
        if not any(map(str.strip, cells[1:])):
            return plain_name(cells[0]) in (*NAME_HEADINGS, "id")
        votes = _votes(cells, body, len(cells), set())
        return min(votes) > 0 and votes.count(_ABOVE_NUMBERS) > 1

    count = max((i for i, (_, cells) in enumerate(lines[:2], 1) if is_header(cells)), default=0)
    for line, _ in lines[:count]:
        warn(f"{name}, line {line:,} belongs to the header, and is not a row.")
    return count


def _fitted(header: list[str] | None, width: int, body: list[list[str]], name: str) -> list[str]:
    """A heading for each column, blank where it has none."""
    if header is None:
        return [""] * width
    rows = [row for row in body if len(row) == len(header) + 1]
    if len(rows) < len(body) or not any(row[-1].strip() for row in rows):
        return header
    # R leaves out the first heading, unless the texts show that it is the last one that is missing.
    is_first = True
    for i, heading in enumerate(header):
        if plain_name(heading) in TEXT_HEADINGS:
            is_first = sum(len(row[i + 1]) - len(row[i]) for row in rows) > 0
    logger.info("%s: the %s column has no heading.", name, "first" if is_first else "last")
    return ["", *header] if is_first else [*header, ""]


def _distinct(headings: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for i, heading in enumerate(headings, 1):
        name = heading.strip() or f"column {i}"
        names[f"{name} (column {i})" if name in names else name] = None
    return list(names)
