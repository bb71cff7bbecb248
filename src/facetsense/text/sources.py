"""Files, strings and token lists, cut into batches of about one size."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from facetsense.errors import InputError
from facetsense.formats.files import files_in
from facetsense.formats.text_files import read_chunks
from facetsense.text.corpus import Corpus

END_OF_LIST = object()

_BATCH = 1 << 20  # characters or tokens
_LONGEST_RUN = 1 << 27  # characters without white space


def items_of(corpus: Corpus) -> Iterable[Any]:
    """A bare string is a path, never a list of characters."""
    if isinstance(corpus, str | os.PathLike):
        return [Path(corpus)]
    if hasattr(corpus, "columns"):
        raise InputError("Give the table's column of texts, not the whole table.")
    if not isinstance(corpus, Iterable) or isinstance(corpus, Mapping | bytes):
        raise InputError(_not_a_corpus(corpus))
    return ("" if is_missing(item) else item for item in corpus)


def is_missing(cell: object) -> bool:
    """What pandas and polars put in an empty cell."""
    return (
        cell is None
        or type(cell).__name__ == "NAType"
        or (isinstance(cell, float) and cell != cell)
    )


def kind_of(item: object) -> str:
    if isinstance(item, str):
        return "text"
    if isinstance(item, os.PathLike):
        return "file"
    if isinstance(item, Iterable) and not isinstance(item, Mapping | bytes):
        return "tokens"
    raise InputError(_not_a_corpus(item))


def _not_a_corpus(found: object) -> str:
    return f"A corpus holds paths, strings or lists of tokens, not {type(found).__name__}."


def file_batches(paths: Iterable[Any], encoding: str | None) -> Iterator[str]:
    return _batches(_file_chunks(paths, encoding))


def text_batches(texts: Iterable[str]) -> Iterator[str]:
    return _batches(_text_chunks(texts))


def _file_chunks(paths: Iterable[Any], encoding: str | None) -> Iterator[str]:
    for file in chain.from_iterable(map(files_in, paths)):
        last = "\n"
        for chunk in read_chunks(file, encoding):
            last = chunk[-1:] or last
            yield chunk
        if last != "\n":
            yield "\n"


def _text_chunks(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        for start in range(0, len(text), _BATCH):
            yield text[start : start + _BATCH].replace("\n", " ")
        yield "\n"


def _batches(chunks: Iterable[str]) -> Iterator[str]:
    """Cut text that ends in a line feed between lines or, in a long line, between words."""
    held: list[str] = []
    size = 0
    for chunk in chunks:
        held.append(chunk)
        size += len(chunk)
        if size >= _BATCH and (cut := chunk.rfind("\n") + 1 or max(map(chunk.rfind, " \t")) + 1):
            held[-1] = chunk[:cut]
            yield "".join(held)
            held, size = [chunk[cut:]], len(chunk) - cut
        if size > _LONGEST_RUN:
            raise InputError(f"The text runs for {_LONGEST_RUN:,} characters without a space.")
    yield "".join(held)


def token_batches(lists: Iterable[Any]) -> Iterator[list[Any]]:
    batch: list[Any] = []
    for tokens in lists:
        batch.extend(tokens)
        batch.append(END_OF_LIST)
        if len(batch) >= _BATCH:
            yield batch
            batch = []
    yield batch
