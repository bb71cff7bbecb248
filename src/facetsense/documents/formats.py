"""Telling a file's format from its suffix and its content, and opening it as rows or documents."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from facetsense.documents.choices import Choices
from facetsense.documents.corpora import (
    conllu,
    html,
    plain,
    subtitles,
    vertical,
    wikiextractor,
    xml,
)
from facetsense.documents.document import Document
from facetsense.documents.tables import binary, delimited, header, json_rows
from facetsense.documents.tables.columns import Row
from facetsense.formats.file_kinds import WrongKindError
from facetsense.formats.input_files import InputFile
from facetsense.formats.text_files import lines_of, read_chunks

_HEAD_CHARACTERS = 1 << 16
_SUFFIXES = {
    "csv": (".csv", ".tsv"),
    "json": (".json", ".jsonl", ".ndjson"),
    "excel": (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"),
    "parquet": (".parquet", ".pq"),
    "conllu": (".conllu", ".conllup", ".cupt"),
    "vertical": (".vrt", ".vert"),
    "html": (".html", ".htm", ".xhtml"),
    "xml": (".xml", ".tei"),
    "subtitles": (".srt", ".vtt", ".ass", ".ssa"),
}
_BY_SUFFIX = {suffix: format for format, suffixes in _SUFFIXES.items() for suffix in suffixes}
_BY_CONTENT = {
    "json": json_rows.is_json,
    "conllu": conllu.is_conllu,
    "subtitles": subtitles.is_subtitles,
    "html": html.is_html,
    "vertical": vertical.is_vertical,
    "wikiextractor": wikiextractor.is_wikiextractor,
    "xml": xml.is_xml,
}
_NOT_TEXTS = {".vec": "a file of word vectors", ".js": "a script", ".css": "a style sheet"}
_TABLES = ("csv", "json", "excel", "parquet")


class Table(NamedTuple):
    rows: Iterator[Row]


class Texts(NamedTuple):
    format: str
    documents: Iterator[Document]


def has_table_suffix(file: InputFile) -> bool:
    return _BY_SUFFIX.get(file.suffix) in _TABLES


def is_shard(file: InputFile) -> bool:
    """Hadoop gives its parts no suffix."""
    return file.inner is not None and bool(re.fullmatch(r"part-[\w-]+", file.inner.name))


def open_file(
    file: InputFile, choices: Choices, usual: Choices, plain_format: str | None
) -> Table | Texts:
    """`usual` choices hold in doubt. A text file of no format of its own has `plain_format`."""
    if not choices.format and (file.suffix == ".vec" or (file.inner and file.suffix in _NOT_TEXTS)):
        raise WrongKindError(file.name, _NOT_TEXTS[file.suffix])
    format = choices.format or _binary_format(file) or _BY_SUFFIX.get(file.suffix)
    if format == "parquet":
        return Table(binary.read_parquet(file))
    if format == "excel":
        return Table(
            header.rows_of(
                binary.read_sheet(file, choices.sheet, usual.sheet), file.name, choices, usual
            )
        )

    # A line break within a cell stays as it was written, so that offsets into the cell hold.
    rest = read_chunks(file, choices.encoding, keep_line_ends=format == "csv")
    first = next(rest)
    chunks, head = chain([first], rest), _whole_lines(first[:_HEAD_CHARACTERS], len(first))
    if format is None or (format == "xml" and not choices.format):
        found = next((name for name, test in _BY_CONTENT.items() if test(head)), None)
        if found == "xml" and format is None and not xml.is_well_formed(head):
            found = None if file.suffix == ".md" else "html"  # SGML, or XML that was never checked
        format = found or format or ("vertical" if file.suffix == ".conll" else plain_format)
    elif format == "csv" and choices.unit and not choices.format and vertical.is_vertical(head):
        format = "vertical"
    match format or ("paragraphs" if plain.is_wrapped(head) else "lines"):
        case "csv":
            grid = delimited.read_delimited(chunks, first, file.name, file.suffix)
            return Table(header.rows_of(grid, file.name, choices, usual))
        case "json":
            return Table(json_rows.read_json(chunks, file.name, choices, usual))
        case "conllu":
            return Texts(
                "CoNLL-U", conllu.read_conllu(lines_of(chunks), head, choices.unit, file.name)
            )
        case "vertical":
            sentences = vertical.read_vertical(lines_of(chunks), head, choices.unit, file.name)
            return Texts("vertical text", sentences)
        case "subtitles":
            return Texts("subtitles", subtitles.read_subtitles(lines_of(chunks), head))
        case "wikiextractor":
            return Texts("articles", wikiextractor.read_wikiextractor(lines_of(chunks)))
        case "html":
            return Texts("HTML", html.read_html(chunks))
        case "xml":
            return Texts("XML", xml.read_xml(chunks, head, file.name))
        case "paragraphs":
            return Texts("wrapped paragraphs", plain.read_paragraphs(chunks, head))
        case _:
            return Texts("lines", plain.read_lines(chunks))


def _binary_format(file: InputFile) -> str | None:
    head = file.head()
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    is_package = head.startswith(b"PK\x03\x04")
    return "excel" if is_package and file.suffix in ("", ".csv", ".zip") else None


def _whole_lines(head: str, size: int) -> str:
    return head[: head.rfind("\n") + 1] or head if size > len(head) else head
