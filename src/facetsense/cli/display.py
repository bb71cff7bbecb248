"""Results go to stdout and messages to stderr. Users' text is never read as markup or codes."""

import io
import json
import logging
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from facetsense.cli.bars import progress_bars
from facetsense.cli.streams import GuardedText
from facetsense.errors import FacetsenseWarning
from facetsense.results import as_cells, as_record, printable, text_table


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def say_saved(path: Path) -> None:
    """The file is the command's work, so it is done even if nobody reads what it prints."""
    say(f"Saved {path}")
    if isinstance(sys.stdout, GuardedText):
        sys.stdout.is_summary = True


def write(line: str = "") -> None:
    print(printable(line))


def write_json(value: Any) -> None:
    print(json.dumps(value, indent=1))


def records(rows: Iterable[Any]) -> list[dict[str, Any]]:
    return [as_record(row) for row in rows]


def write_rows(rows: Iterable[Any], as_json: bool = False) -> None:
    """Named tuples, dataclasses or mappings, as a table or as a JSON array."""
    found = records(rows)
    if as_json:
        write_json(found)
    elif not found:
        say("No results.")
    elif sys.stdout.isatty():
        _write_wrapped(*as_cells(found))
    else:
        print(text_table(*as_cells(found)))


def write_scores(scores: Mapping[Path, Iterable[Any]], as_json: bool) -> None:
    rows = ({"benchmark": path.name} | row for path in scores for row in records(scores[path]))
    write_rows(rows, as_json)


def write_tables(tables: Any, as_json: bool) -> None:
    """A named tuple of lists of rows."""
    if as_json:
        write_json({name: records(rows) for name, rows in tables._asdict().items()})
        return
    for i, (name, rows) in enumerate(tables._asdict().items()):
        print("\n" * bool(i) + name.replace("_", "-").capitalize())
        write_rows(rows)


class TerminalSafe(io.BytesIO):
    """Takes whole UTF-8 texts, and prints them without their control codes."""

    def writelines(self, texts: Iterable[Any]) -> None:
        for text in texts:
            print(*map(printable, text.decode().split("\n")), sep="\n", end="")


def _write_wrapped(header: list[str], rows: list[list[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(Text(name), overflow="fold") for name in header)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))
    Console().print(table)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's messages, warnings and progress."""
    logger, handler = logging.getLogger("facetsense"), _Messages()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings(), progress_bars():
            warnings.simplefilter("always", FacetsenseWarning)
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            yield
    finally:
        logger.removeHandler(handler)
