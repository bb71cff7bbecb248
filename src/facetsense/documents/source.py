"""Where a model's text is, so that the model need not hold it."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from facetsense.documents.choices import Choices
from facetsense.documents.document import Document
from facetsense.documents.reader import InMemory, Input, Reader
from facetsense.errors import InputError, collected_warnings
from facetsense.formats.file_kinds import is_model
from facetsense.formats.files import PathLike, relative_path
from facetsense.formats.input_files import InputFile, files_in

FIND_IT = "Say where it is with --source, or with source= in load."


class SourceError(InputError):
    """A model's text cannot be read again."""


@dataclass(frozen=True)
class SourceFile:
    path: Path  # absolute
    text: tuple[str, ...] | None = None  # the columns that were read, if it is a table
    size: int | None = None
    digest: str | None = None  # SHA-256

    def is_at(self, path: Path) -> bool:
        return path.stat().st_size == self.size and _digest(path) == self.digest


@dataclass(frozen=True)
class Source:
    """The inputs of a fit, in order. `None` had no text, or its text is gone."""

    inputs: tuple[SourceFile | InMemory | None, ...] = ()
    given: Choices = field(default_factory=Choices)
    chosen: Choices = field(default_factory=Choices)  # those, and what the reader chose
    is_verbatim: bool = False
    is_whole: bool = False  # whether all the text can be read again
    other_files: tuple[Path, ...] = ()  # such as vectors: never read again, but never replaced

    def files(self) -> list[Path]:
        return [*(i.path for i in self.inputs if isinstance(i, SourceFile)), *self.other_files]

    def with_files(self, paths: Iterable[PathLike]) -> Self:
        others = dict.fromkeys(
            [*self.other_files, *(Path(p).expanduser().resolve() for p in paths)]
        )
        return replace(self, other_files=tuple(others))

    def without_texts(self) -> Self:
        """Let go of the texts that are in memory."""
        inputs = tuple(None if isinstance(i, InMemory) else i for i in self.inputs)
        has_texts = any(isinstance(i, InMemory) for i in self.inputs)
        return replace(self, inputs=inputs, is_whole=self.is_whole and not has_texts)

    def with_digests(self) -> Self:
        inputs = (
            replace(i, size=i.path.stat().st_size, digest=_digest(i.path))
            if isinstance(i, SourceFile)
            else i
            for i in self.inputs
        )
        return replace(self, inputs=tuple(inputs))

    def moved_to(self, places: PathLike | Iterable[PathLike]) -> Self:
        """Find the files among these files and folders, by their content."""
        places = [places] if isinstance(places, str | os.PathLike) else list(places)
        sizes = {i.size for i in self.inputs if isinstance(i, SourceFile) and i.digest}
        if not sizes:
            raise SourceError("This model reads no file again, so it takes no source.")
        paths = (file.path for place in places for file in files_in(place) if not file.is_pipe)
        found = {_digest(path): path.resolve() for path in paths if path.stat().st_size in sizes}
        inputs = tuple(
            replace(i, path=found[i.digest])
            if isinstance(i, SourceFile) and i.digest in found
            else i
            for i in self.inputs
        )
        if not any(isinstance(i, SourceFile) and i.digest in found for i in self.inputs):
            raise SourceError(
                f"{', '.join(map(str, places))} is not the text that the model was fitted on, "
                "or it has changed since. Give that text as it was, or fit again."
            )
        return replace(self, inputs=inputs)

    def verified(self, number: int) -> Input:
        """An input, if it is still as it was read."""
        source = self.inputs[number]
        if source is None:
            raise SourceError(
                "The model was not fitted on a file, and it keeps no text without keep_texts."
            )
        if isinstance(source, InMemory):
            return source
        try:
            is_same = source.is_at(source.path)
        except OSError:
            raise SourceError(f"The model's text {source.path} has moved. {FIND_IT}") from None
        if not is_same:
            raise SourceError(
                f"The model's text {source.path} has changed since the fit. "
                "Fit again, or give the earlier file with --source, or with source= in load."
            )
        return InputFile(_short(source.path), source.path, Path(source.path.name))

    def verified_inputs(self) -> list[Input]:
        if not self.is_whole:
            raise SourceError(
                "Give a text to read. The model knows no files of its own: it was fitted on texts "
                "in memory or from a pipe, or by release 0.1."
            )
        return [self.verified(i) for i, source in enumerate(self.inputs) if source is not None]

    def reread(self, number: int) -> Iterator[Document]:
        """The documents of one input. Whatever there was to warn of, the fit has said."""
        source = self.inputs[number]
        columns = (
            replace(self.chosen, text=source.text)
            if isinstance(source, SourceFile)
            else self.chosen
        )
        reader = Reader(self.given, columns, is_verbatim=self.is_verbatim)
        documents = reader.read(self.verified(number))
        while True:
            with collected_warnings():
                document = next(documents, None)
            if document is None:
                return
            yield document

    def __getstate__(self) -> dict[str, Any]:
        """A pickled model does not take the whole corpus along."""
        return vars(self.without_texts())

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def state(self, folder: Path) -> dict[str, Any]:
        """With paths relative to the folder of the model's file, so that both can move together."""
        return {
            "inputs": [
                {
                    "path": relative_path(i.path, folder),
                    "text": i.text,
                    "size": i.size,
                    "digest": i.digest,
                }
                if isinstance(i, SourceFile)
                else None
                for i in self.inputs
            ],
            "given": asdict(self.given),
            "chosen": asdict(self.chosen),
            "is_verbatim": self.is_verbatim,
            "is_whole": self.without_texts().is_whole,
            "other_files": [relative_path(path, folder) for path in self.other_files],
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], folder: Path) -> Self:
        def absolute(path: str) -> Path:
            return Path(os.path.normpath(folder / path))

        def columns(entry: dict[str, Any]) -> Any:
            return entry["text"] and tuple(entry["text"])

        inputs = (
            i and SourceFile(absolute(i["path"]), columns(i), i["size"], i["digest"])
            for i in state["inputs"]
        )
        given, chosen = (
            Choices(**c | {"text": columns(c)}) for c in (state["given"], state["chosen"])
        )
        others = tuple(map(absolute, state["other_files"]))
        return cls(tuple(inputs), given, chosen, state["is_verbatim"], state["is_whole"], others)


class Recorder:
    """Notes what a reader reads, as the source of a model."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._inputs: list[SourceFile | InMemory | None] = []
        self._others: list[Path] = []
        self._is_whole = True

    def note(self, source: Input | None, has_text: bool) -> None:
        """Call this once the input has been read."""
        entry: SourceFile | InMemory | None = None
        if isinstance(source, InMemory):
            entry = source if source.is_repeatable else None
            self._others += filter(None, [source.open_file])
            self._is_whole &= source.is_repeatable
        elif source is not None and source.is_pipe:
            self._is_whole = False
        elif source is not None and has_text:
            entry = SourceFile(source.path.resolve(), self._reader.chosen.text)
        elif source is not None and not is_model(source.head()):
            self._others.append(source.path)
        self._inputs.append(entry)

    def note_file(self, path: Path | None) -> None:
        """That of a document which was read elsewhere, and then given as a text."""
        if path is not None and path not in self._others[-1:]:
            self._others.append(path)

    def source(self) -> Source:
        reader = self._reader
        source = Source(
            tuple(self._inputs),
            reader.given,
            reader.to_remember,
            reader.is_verbatim,
            self._is_whole,
        )
        return source.with_files(self._others)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
