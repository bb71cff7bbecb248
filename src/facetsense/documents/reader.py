"""`Documents`, and the one pass over any input that yields them."""

import io
import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain, groupby, islice
from pathlib import Path, PurePath
from typing import Any, Literal, Self
from urllib.parse import unquote

from facetsense.documents.choices import Choices
from facetsense.documents.document import Document
from facetsense.documents.formats import Table, Texts, is_shard, open_file
from facetsense.documents.tables.columns import Row, Sample, as_text
from facetsense.documents.tables.frames import is_frame, read_frame
from facetsense.documents.values import document_of, text_document
from facetsense.errors import InputError, quoted, warn
from facetsense.formats.file_kinds import MODEL, WrongKindError
from facetsense.formats.input_files import InputFile, files_in

logger = logging.getLogger(__name__)


class Documents:
    """A source of text, with the choices by which it is read.

    Everything that reads text takes one of these in place of the bare source. Iterate over it
    to see what will be read.

    Parameters
    ----------
    source : path, dataframe or iterable
        A file, folder or zip archive; a dataframe; or an iterable of `Path`s, of strings or of
        token lists. A bare string is a path, but a string in a list is a text.
    text : str or list of str, optional
        The column of a table that holds the texts. Several are joined.
    name : str, optional
        The column that holds the items' names.
    sheet : str or int, optional
        The sheet of a spreadsheet, by name or by its number from 1.
    header : bool, optional
        Whether a CSV file or a sheet has a header.
    unit : {"form", "lemma", "lemma-pos"}, optional
        What counts as a word in CoNLL-U and vertical files. The default is the form.
    format : str, optional
        "lines", "paragraphs", "conllu", "vertical", "xml", "html", "subtitles", "wikiextractor",
        "csv", "json", "excel" or "parquet".
    encoding : str, optional
        Of text files.

    Raises
    ------
    FacetsenseError
        If a choice is not one of those above.

    Examples
    --------
    >>> [document.text for document in Documents(["Fish &amp; <b>chips</b>"])]
    ['Fish & chips ']
    """

    def __init__(
        self,
        source: Any,
        *,
        text: str | Sequence[str] | None = None,
        name: str | None = None,
        sheet: str | int | None = None,
        header: bool | None = None,
        unit: str | None = None,
        format: str | None = None,
        encoding: str | None = None,
    ) -> None:
        columns = None if text is None else (text,) if isinstance(text, str) else tuple(text)
        self.source = source
        self.choices = Choices(columns or None, name, sheet, header, unit, format, encoding)

    @classmethod
    def _of(cls, source: Any, **choices: Any) -> Self:
        """The source, with these choices where it has made none."""
        if isinstance(source, Documents):
            made = {k: v for k, v in asdict(source.choices).items() if v is not None}
            source, choices = source.source, choices | made
        return cls(source, **choices)

    def _is_table(self) -> bool:
        """Whether the source is a dataframe or a path, and so may have columns."""
        first = self.source[0] if isinstance(self.source, list) and self.source else None
        return (
            is_frame(self.source)
            or isinstance(self.source, str)
            or any(map(_is_path, (self.source, first)))
        )

    def __iter__(self) -> Iterator[Document]:
        reader = Reader(self.choices)
        documents = chain.from_iterable(map(reader.read, inputs_of(self.source)))
        return chain.from_iterable(map(Document.passages, documents))

    def __repr__(self) -> str:
        shown = self.source if isinstance(self.source, str | os.PathLike) else type(self.source)
        made = (f", {k}={v!r}" for k, v in asdict(self.choices).items() if v is not None)
        return f"Documents({shown!r}{''.join(made)})"


Corpus = str | os.PathLike[str] | Documents | Iterable[Any]


@dataclass(frozen=True)
class InMemory:
    """A dataframe, or a run of texts and token lists."""

    values: Any
    is_repeatable: bool  # whether it can be read again
    open_file: Path | None = None  # whose lines these are


Input = InputFile | InMemory
Purpose = Literal["corpus", "items", "unnamed items"]


def inputs_of(source: Any) -> Iterator[Input]:
    """The files and the texts of a source, in order. Nothing is read yet."""
    if isinstance(source, str | os.PathLike | InputFile):
        yield from files_in(source)
    elif is_frame(source):
        yield InMemory(source, is_repeatable=True)
    elif not isinstance(source, Iterable) or isinstance(source, Mapping | bytes):
        raise InputError(
            "Give a path, a dataframe, or a list of paths, strings or token lists, "
            f"not {type(source).__name__}."
        )
    elif isinstance(source, io.IOBase):
        name = getattr(source, "name", None)
        lines = (as_text(line).rstrip("\r\n") for line in source)
        yield InMemory(lines, False, Path(name) if isinstance(name, str | os.PathLike) else None)
    else:
        if getattr(source, "shape", ())[1:] == (1,):  # as scikit-learn passes a column
            source = source[:, 0]  # type: ignore[index]
        elif isinstance(source, list) and _is_column(source):
            source = [text for (text,) in source]
        if hasattr(source, "dtype") and not any(map(_is_path, islice(source, 1))):
            yield InMemory(source, is_repeatable=True)  # an array, or a dataframe's column
            return
        for is_path, values in groupby(_flattened(source), _is_path):
            if is_path:
                yield from chain.from_iterable(map(files_in, values))
            else:
                yield _in_memory(values, is_list=isinstance(source, list | tuple))


def _flattened(source: Iterable[Any]) -> Iterable[Any]:
    """A list may hold `Documents`, each with choices of its own."""
    if isinstance(source, list | tuple) and Documents in set(map(type, source)):
        return chain.from_iterable(one if isinstance(one, Documents) else [one] for one in source)
    return source


def _is_column(rows: list[Any]) -> bool:
    """Lists of one text each, which no tokeniser would have left whole."""
    has_one = all(isinstance(row, list | tuple) and len(row) == 1 for row in rows)
    return has_one and any(isinstance(text, str) and " " in text for (text,) in rows)


def _in_memory(values: Iterator[Any], is_list: bool) -> InMemory:
    return InMemory(list(values) if is_list else values, is_repeatable=is_list)


def _is_path(value: object) -> bool:
    return type(value) not in (str, list) and isinstance(value, os.PathLike | InputFile)


class Reader:
    """Reads inputs one after another. A column that was chosen once is taken again if it is there.

    `remembered` are a model's choices, which hold where they apply. With `is_verbatim`, strings
    keep what looks like markup, and lines are never joined. `reserved` columns hold neither
    the texts nor the names.
    """

    def __init__(
        self,
        choices: Choices,
        remembered: Choices | None = None,
        *,
        is_verbatim: bool = False,
        purpose: Purpose = "corpus",
        reserved: Sequence[str] = (),
    ) -> None:
        remembered = remembered or Choices()
        self.given, self.is_verbatim, self._purpose = choices, is_verbatim, purpose
        self.chosen = replace(
            choices,
            text=choices.text or remembered.text,
            name=choices.name or remembered.name,
            unit=choices.unit or remembered.unit,
        )
        self._remembered, self._reserved = remembered, reserved
        self._usual = (
            remembered  # a sheet or a missing header, which holds unless a file says otherwise
        )
        self._said: set[str] = set()
        self.tables_read = 0

    @property
    def to_remember(self) -> Choices:
        """What a model keeps of the choices, for the next table that it reads."""
        header = self._usual.header if self.chosen.header is None else self.chosen.header
        return replace(self.chosen, header=header)

    def read(self, source: Input) -> Iterator[Document]:
        if isinstance(source, InputFile):
            return chain.from_iterable(map(self._read_file, source.unpacked()))
        return self.read_part(source)

    def read_part(self, source: Input) -> Iterator[Document]:
        """The same for what is no archive."""
        if isinstance(source, InputFile):
            return self._read_file(source)
        if is_frame(source.values):
            return self._read_rows(read_frame(source.values), None)
        values = enumerate(source.values, 1)
        return (document_of(value, row, self.is_verbatim) for row, value in values)

    def open(self, file: InputFile) -> Table | Texts:
        is_table = self.given.text or (self._purpose != "corpus" and file.inner is None)
        is_table = is_table or (self._purpose != "corpus" and is_shard(file))
        plain_format = "csv" if is_table else "lines" if self.is_verbatim else None
        return open_file(file, self.chosen, self._usual, plain_format)

    def _read_file(self, file: InputFile) -> Iterator[Document]:
        try:
            content = self.open(file)
        except WrongKindError as error:
            if file.inner is None:
                raise
            (logger.info if error.kind == MODEL else warn)(
                f"{file} is {error.kind}: it is left out."
            )
            return
        if isinstance(content, Table):
            yield from self._read_rows(content.rows, file)
            return
        if content.format != "lines":
            self._say_once(
                content.format, f"{file}, and any file like it, is read as {content.format}."
            )
        place = file_columns(file)
        first = next(content.documents, None if self._purpose == "corpus" else Document(""))
        if first is None and content.format != "lines":
            warn(f"{file} is read as {content.format}, and holds no running text.")
        for document in chain([first], content.documents) if first else ():
            if document.spans is None:
                self._check_unit(file.name)
            document.file, document.path = file.name, file.path
            document.columns = {**place, **document.columns}
            yield document

    def _say_once(self, topic: str, message: str) -> None:
        if topic not in self._said:
            self._said.add(topic)
            logger.info("%s", message)

    def _check_unit(self, name: str) -> None:
        if self.chosen.unit not in (None, "form") and "unit" not in self._said:
            self._said.add("unit")
            warn(
                f"Lemmas are read from CoNLL-U and vertical files only, so {name} gives its forms."
            )

    def _read_rows(self, rows: Iterator[Row], file: InputFile | None) -> Iterator[Document]:
        sample = Sample(rows, "the dataframe" if file is None else file.name)
        if not sample.rows:
            if file is not None and file.inner is None:
                raise InputError(f"{file} has no rows. Give a table with one text in each row.")
            return
        columns = self._choose_columns(sample)
        self.tables_read += 1
        if all(name == f"column {i}" for i, name in enumerate(sample.columns, 1)):
            self._usual = replace(self._usual, header=False)
        has_tokens = len(columns) == 1 and sample.holds_tokens(columns[0])
        if not has_tokens:
            self._check_unit(sample.table)
        place, name = ({}, None) if file is None else (file_columns(file), file.name)
        lacking = 0
        for number, row in enumerate(chain(sample.take(), rows), 1):
            lacking += columns[0] not in row
            if has_tokens:
                document = document_of(row.get(columns[0]), number, self.is_verbatim)
            else:
                text = "\n".join([as_text(row.get(column)) for column in columns])
                document = text_document(text, number, self.is_verbatim)
            document.file, document.path, document.columns = (
                name,
                file.path if file else None,
                place | row,
            )
            yield document
        if lacking:
            warn(f"{sample.table}: {lacking:,} rows have no {columns[0]!r}, and so no text.")

    def _choose_columns(self, sample: Sample) -> tuple[str, ...]:
        text = self.chosen.text
        # Items of one space must be described by the same columns. Corpora may differ.
        may_guess = not self.given.text and (self._purpose == "corpus" or len(sample.columns) == 1)
        if text is None or (may_guess and not sample.has(text)):
            text = (sample.text_column(self._reserved),)
        elif not self.given.text and not sample.has(text):
            raise InputError(
                f"The texts were in {quoted(text)}, but {sample.table} has "
                f"{quoted(sample.columns)}. Name the column with --text, or text= in Python."
            )
        text = tuple(map(sample.find, text))
        if not self.given.text:
            self._say_once(repr(text), f"Texts are taken from the column {quoted(text)}.")
        name = self._choose_names(sample, text) if self._purpose == "items" else None
        self.chosen = replace(self.chosen, text=text, name=name)
        return text

    def _choose_names(self, sample: Sample, text: tuple[str, ...]) -> str | None:
        name = self.chosen.name
        if name is not None and (self.given.name or self.tables_read or sample.has([name])):
            name = sample.find(name)
        elif self.tables_read or self._remembered.text:
            name = None
        else:
            name = sample.name_column([*text, *self._reserved])
        return name


def file_columns(file: InputFile) -> dict[str, str]:
    """Its name without its suffixes, and its folder within what the user gave."""
    path = PurePath(file.name)
    inner_folder = file.inner.parent.as_posix() if file.inner else "."
    folder = Path(file.name).absolute().parent.name if inner_folder == "." else inner_folder
    end = path.name.lower().rfind(file.suffix) if file.suffix else len(path.name)
    partitions = (part.split("=", 1) for part in inner_folder.split("/") if "=" in part)  # Hive's
    return {"file": path.name[:end], "folder": folder} | {k: unquote(v) for k, v in partitions}
