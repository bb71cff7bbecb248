"""Documents as items: one for each row of a table, each file of a folder or each article."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facetsense.documents.choices import Choices
from facetsense.documents.document import Document
from facetsense.documents.formats import Table, has_table_suffix, is_shard
from facetsense.documents.reader import (
    Documents,
    InMemory,
    Input,
    Purpose,
    Reader,
    file_columns,
    inputs_of,
)
from facetsense.documents.source import Recorder, Source
from facetsense.documents.tables.columns import Row, as_text, find_column
from facetsense.documents.tables.frames import is_frame, read_frame
from facetsense.errors import warn
from facetsense.formats.file_kinds import is_model
from facetsense.formats.input_files import InputFile

logger = logging.getLogger(__name__)

Description = str | Sequence[str] | Mapping[str, float]


class Items(NamedTuple):
    descriptions: list[Description]  # an empty text for each missing one, so that rows stay in line
    names: list[str] | None
    columns: dict[str, list[Any]]
    source: Source


def read_items(
    documents: Documents,
    remembered: Choices | None = None,
    *,
    columns: Sequence[str] = (),
    with_names: bool = True,
) -> Items:
    """`columns` are further ones to keep. Without `with_names`, none are looked for."""
    purpose: Purpose = "items" if with_names else "unnamed items"
    reader = Reader(documents.choices, remembered, purpose=purpose, reserved=columns)
    recorder, items = Recorder(reader), Items([], [], {name: [] for name in columns}, Source())
    names: list[str | None] = []
    for source, parts in _parts(documents.source):
        before = len(names)
        for part in parts:
            found: dict[str, str] = {}
            for _, group in groupby(reader.read_part(part), _item_of):
                first, *rest = group
                recorder.note_file(first.path if isinstance(part, InMemory) else None)
                items.descriptions.append(_description(first, rest))
                names.append(_name(first, part, reader.chosen.name))
                for name, cells in items.columns.items():
                    if name not in found:
                        found[name] = find_column(first.columns, name, first.file or "the texts")
                    cells.append(_compact(first.columns.get(found[name])))
        recorder.note(source, has_text=len(names) > before)
    has_names = with_names and any(name is not None for name in names)
    if with_names and reader.tables_read and not documents.choices.name:
        if reader.chosen.name is None:
            logger.info("No column holds names, so the items are numbered from 0.")
        else:
            logger.info("Names are taken from the column %r.", reader.chosen.name)
    spelt = [name or "" for name in names] if has_names else None
    return items._replace(names=spelt, source=recorder.source())


def inputs_again(source: Source) -> Iterator[Documents]:
    """Each input of a model's items, to be read as it was."""
    for one in source.verified_inputs():
        documents = Documents(one.values if isinstance(one, InMemory) else [one])
        documents.choices = source.given
        yield documents


def read_columns(documents: Documents, remembered: Choices | None = None) -> dict[str, list[Any]]:
    """Every column of a table, which need hold no texts."""
    reader = Reader(documents.choices, remembered, purpose="unnamed items")
    rows: list[Row] = []
    for part in chain.from_iterable(parts for _, parts in _parts(documents.source)):
        if isinstance(part, InMemory) and is_frame(part.values):
            rows += read_frame(part.values)
        elif isinstance(part, InputFile) and isinstance(content := reader.open(part), Table):
            place = {k: v for k, v in file_columns(part).items() if k not in ("file", "folder")}
            rows += (row | place for row in content.rows)
        else:
            rows += (dict(document.columns) for document in reader.read_part(part))
    return {name: [row.get(name) for row in rows] for name in dict.fromkeys(chain(*rows))}


def _parts(source: Any) -> Iterator[tuple[Input, Iterable[Input]]]:
    """Each input, with the members of an archive apart."""
    inputs = [
        InMemory(list(i.values), False, i.open_file)
        if isinstance(i, InMemory) and not i.is_repeatable
        else i
        for i in inputs_of(source)
    ]
    files = [part for i in inputs if isinstance(i, InputFile) for part in _listed(i)]
    n_tables = sum(is_table for _, is_table in files)
    # A folder holds shards or texts. What is neither there, such as a README, is no item.
    are_shards = 2 * n_tables >= len(files)
    others = dict.fromkeys(name for name, is_table in files if is_table != are_shards)
    if others:
        warn(
            f"The folder holds {'tables' if are_shards else 'texts'}, so {len(others):,} other "
            f"files are left out, the first {next(iter(others))}."
        )
    for one in inputs:
        parts = one.unpacked() if isinstance(one, InputFile) else [one]
        yield one, (p for p in parts if not isinstance(p, InputFile) or p.name not in others)


def _listed(file: InputFile) -> Iterator[tuple[str, bool]]:
    """The name of each file in a folder or an archive, and whether it is a table."""
    for part in file.unpacked():
        if part.inner is not None and not is_model(part.head()):
            yield part.name, has_table_suffix(part) or is_shard(part)


def _item_of(document: Document) -> object:
    return document.file, document.number


def _compact(cell: Any) -> Any:
    """A vector takes a quarter of the memory as an array."""
    is_vector = isinstance(cell, list) and cell and all(type(number) is float for number in cell)
    return np.array(cell) if is_vector else cell


def _description(first: Document, rest: list[Document]) -> Description:
    if first.counts is not None:
        return first.counts
    if first.tokens is not None and first.spans is None:
        return first.tokens
    if not rest and first.tokens is None:
        return first.text
    texts = (d.text if d.tokens is None else " ".join(d.tokens) for d in (first, *rest))
    return "\n".join(texts)


def _name(document: Document, part: Input, column: str | None) -> str | None:
    if column is not None and column in document.columns:
        return as_text(document.columns[column])
    if document.is_row or not isinstance(part, InputFile):
        return None
    if document.number and (title := document.columns.get("title", document.columns.get("id"))):
        return str(title)
    return (part.inner or Path(Path(part.name).name)).with_suffix("").as_posix()
