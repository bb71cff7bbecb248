"""A cell, or an entry of a Python list, as a document."""

from collections.abc import Iterable, Mapping
from typing import Any

from facetsense.documents.document import Document, Origin, TextBuilder
from facetsense.documents.markup import add_without_markup, may_hold_markup, one_line
from facetsense.documents.tables.columns import as_text, is_missing
from facetsense.errors import InputError


def document_of(value: Any, row: int, is_verbatim: bool) -> Document:
    """A string, a token list, a bag of words, or a missing value. `row` counts from 1."""
    if isinstance(value, str):
        return text_document(as_text(str(value)), row, is_verbatim)
    if type(value) is not list:
        if isinstance(value, Document):
            return value
        if isinstance(value, Mapping):
            return Document("", line=row, number=row, written="", counts=value)
        if is_missing(value):
            return Document("", line=row, number=row, written="")
        if not isinstance(value, Iterable) or isinstance(value, bytes):
            raise InputError(
                f"Give strings or token lists, not {type(value).__name__}: "
                f"row {row - 1} is {value!r:.40}."
            )
        value = list(value)
    try:
        text = " ".join(value)
    except TypeError:
        other = next(token for token in value if not isinstance(token, str))
        raise InputError(f"A token list must hold strings, but one holds {other!r:.40}.") from None
    return Document(one_line(as_text(text)), line=row, number=row, written=text, tokens=value)


def text_document(written: str, row: int, is_verbatim: bool) -> Document:
    """One passage, whatever line breaks it has."""
    text = one_line(written)
    if is_verbatim or not may_hold_markup(text):
        return Document(text, line=row, number=row, written=written)
    add_without_markup(builder := TextBuilder(), text, row)
    origins = builder.origins or [Origin(0, row, 0)]
    return Document(builder.text(), line=row, number=row, written=written, origins=origins)
