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
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"\W*\d[\d\W]*")
_TOTAL = re.compile(r"(grand )?(total[es]?|totaal|sum(me)?|gesamt|ergebnis|итого):?", re.IGNORECASE)
_SURVEY_MARKS = re.compile(r'\{"ImportId":.*|Open-Ended Response')


def rows_of(grid: Iterable[Line], name: str, choices: Choices) -> Iterator[Row]:
    """The rows below the header, by their columns' names."""
    lines = _without_blanks(grid, name)
    sample = list(islice(lines, SAMPLE_ROWS))
    if not sample:
        return
    header, start = _find_header(sample, name, choices)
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


def _find_header(sample: list[Line], name: str, choices: Choices) -> tuple[list[str] | None, int]:
    """The header, if there is one, and the position of the first row of data."""
    rows = [cells for _, cells in sample]
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    usual = Counter(filled).most_common(1)[0][0]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    # Titles and notes fill fewer cells than the data do, but so may the header and the first rows.
    full = next(i for i, count in enumerate(filled) if count >= usual)
    candidates = [i for i in range(full + 1) if len(rows[i]) >= width - 1 or i == full]
    body = rows[full + 1 :]
    scores = {i: _header_score(rows[i], body, width, choices) for i in reversed(candidates)}
    best = max(scores, key=scores.__getitem__)
    has_header = scores[best] > 0 if choices.header is None else choices.header
    if not has_header:
        best = next(i for i in candidates if len(rows[i]) >= width or i == full)
        if choices.header is None:
            warn(
                f"{name} seems to have no header, so line {sample[best][0]:,} is its first row. "
                "If that is wrong, give --header, or header=True in Python."
            )
    if best:
        logger.info("%s: the table starts on line %d.", name, sample[best][0])
    return (rows[best], best + 1) if has_header else (None, best)


def _header_score(cells: list[str], body: list[list[str]], width: int, choices: Choices) -> float:
    """Above 0 if the cells differ from those below them as headings do."""
    given = {plain_name(name) for name in (*(choices.text or ()), choices.name or "id")}
    known = given | {*TEXT_HEADINGS, *NAME_HEADINGS}
    first = max(width - len(cells), 0)  # R writes no heading above its row names
    score = 0.0
    for i, cell in enumerate(cells, first):
        below = [value for row in body if i < len(row) and (value := row[i].strip())]
        if cell := cell.strip():
            score += 3 if plain_name(cell) in known else _heading_score(cell, below)
    # pandas numbers the columns that have no names.
    is_numbered = [cell for cell in cells if cell] == list(map(str, range(width - ("" in cells))))
    return max(score, 1) if is_numbered else score


def _heading_score(cell: str, below: list[str]) -> float:
    """From 1 for a plain heading to -1 for plain data. A short cell is a heading in doubt."""
    words = len(cell.split())
    if cell in below:
        return -1
    if _NUMBER.fullmatch(cell):
        return -0.5  # a year may head a column
    if not below:
        return 0.1
    if fmean(bool(_DIGIT.search(value)) for value in below) > 0.95:
        return (
            -0.5 if _DIGIT.search(cell) and words <= _HEADING_WORDS else _by_length(cell, below, 1)
        )
    is_categorical = len(set(below)) < len(below) / 10
    return 1 if is_categorical and words <= _HEADING_WORDS else _by_length(cell, below, 0.1)


def _by_length(cell: str, below: list[str], in_doubt: float) -> float:
    words = len(cell.split())
    is_prose = fmean(len(value.split()) > _HEADING_WORDS for value in below)
    if words <= _HEADING_WORDS:
        return max(is_prose, in_doubt) if not cell.endswith((".", "!")) else -0.2
    if cell.endswith(("?", ":")) and fmean(value[-1] == cell[-1] for value in below) < 0.1:
        return 1
    return -1 if is_prose > 0.25 else in_doubt


def _further_header_rows(lines: list[Line], name: str) -> int:
    """Survey tools put the questions and their own ids below the header, and labs put units."""
    body = [cells for _, cells in lines[2:]]
    numeric = [
        i
        for i in range(min(map(len, body), default=0))
        if len(body) > 5 and all(_DIGIT.search(row[i]) and " " not in row[i][:5] for row in body)
    ]

    def is_header(cells: list[str]) -> bool:
        words = {cells[i].strip().lower() for i in numeric if i < len(cells)} - {""}
        has_no_number = len(words) > 1 and not any(map(_NUMBER.match, words))
        return any(map(_SURVEY_MARKS.fullmatch, cells)) or has_no_number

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
