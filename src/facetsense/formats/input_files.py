"""The files that users give us: plain, compressed, piped, in folders or in zip archives."""

import os
import re
import shutil
import stat
import tempfile
import weakref
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath
from typing import IO

from facetsense.errors import FacetsenseError, InputError, warn
from facetsense.formats.files import PathLike, check_input, format_suffix

_HEAD_BYTES = 1 << 12
_SHARD_SUFFIXES = (".parquet", ".jsonl", ".json", ".csv", ".tsv")  # a README beside them is no text
_ZIP_SIGNATURE = b"PK\x03\x04"
# Also Office's lock files, and what macOS, Spark, Delta Lake and Hugging Face keep beside data.
_HIDDEN = re.compile(
    r"(\.|~\$).*|__MACOSX|_(SUCCESS|temporary|delta_log|(common_)?metadata|(started|committed)_\d+)"
    r"|dataset_(info|infos|dict)\.json",
    re.DOTALL,
)
# Zip archives too, but of a program's own parts.
_PACKAGE_SUFFIXES = (".docx", ".epub", ".npz", ".odt", ".ods", ".pptx", ".xlsm", ".xlsx")


@dataclass(frozen=True)
class InputFile:
    """A file that can be opened any number of times."""

    name: str  # as the user would write it
    path: Path  # of its bytes, or of its archive's
    inner: PurePath | None = None  # its path within the folder or archive that the user gave
    member: tuple[zipfile.ZipFile, zipfile.ZipInfo] | None = None
    is_pipe: bool = False

    @classmethod
    def at(cls, path: "PathLike | InputFile") -> "InputFile":
        """A pipe is copied to a temporary file first."""
        if isinstance(path, InputFile):
            return path
        path = check_input(path)
        mode = path.stat().st_mode
        if stat.S_ISREG(mode):
            return cls(str(path), path)
        if not stat.S_ISFIFO(mode):
            raise InputError(f"{path} is a {'folder' if path.is_dir() else 'device'}. Name a file.")
        descriptor, copy = tempfile.mkstemp(prefix="facetsense-")
        file = cls(str(path), Path(copy), is_pipe=True)
        weakref.finalize(file, Path(copy).unlink, missing_ok=True)
        with _read_errors(file.name), path.open("rb") as pipe, os.fdopen(descriptor, "wb") as out:
            shutil.copyfileobj(pipe, out)
        return file

    def __str__(self) -> str:
        return self.name

    @property
    def suffix(self) -> str:
        return format_suffix(Path(self.name))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The content, decompressed. A failure to read it names the file."""
        from xopen import xopen

        with _read_errors(self.name), ExitStack() as stack:
            packed = self.member[0].open(self.member[1]) if self.member else self.path.open("rb")
            yield stack.enter_context(xopen(stack.enter_context(packed), "rb", threads=0))

    def head(self) -> bytes:
        with self.open() as file:
            return file.read(_HEAD_BYTES)

    def unpacked(self) -> Iterator["InputFile"]:
        """The visible members if this is a zip archive, and otherwise the file itself."""
        if self.suffix in _PACKAGE_SUFFIXES or not self.head().startswith(_ZIP_SIGNATURE):
            yield self
            return
        with self.open() as file, zipfile.ZipFile(file) as archive:
            if "xl/workbook.xml" in archive.namelist():  # a spreadsheet without its suffix
                yield self
                return
            for info in sorted(archive.infolist(), key=lambda info: PurePosixPath(info.filename)):
                inner = PurePosixPath(info.filename)
                if not info.is_dir() and not any(map(_is_hidden, inner.parts)):
                    member = InputFile(f"{self.name}/{inner}", self.path, inner, (archive, info))
                    yield from member.unpacked() if not self.member else [member]


@contextmanager
def _read_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (FacetsenseError, MemoryError, Warning):
        raise
    except Exception as error:  # each decompressor has errors of its own
        reason = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        reason = "it needs a password. Unpack it first" if "password" in str(error) else reason
        raise InputError(f"Cannot read {name}: {reason}.") from error


def _is_hidden(name: str) -> bool:
    return name != ".." and bool(_HIDDEN.fullmatch(name))


def _is_readme(file: PurePath) -> bool:
    return file.stem.upper() in ("README", "LICENSE", "LICENCE")


def files_in(path: PathLike | InputFile) -> list[InputFile]:
    """The file itself, or every visible file below a folder, once each and in a fixed order."""
    if isinstance(path, InputFile) or not (folder := check_input(path)).is_dir():
        return [InputFile.at(path)]
    root = folder.resolve()
    found = list(_walk(folder, seen={root, *root.parents}))
    data = [file for file in found if not _is_readme(file)]
    if data and all(format_suffix(file) in _SHARD_SUFFIXES for file in data):
        found = data
    return [InputFile(str(file), file, file.relative_to(folder)) for file in found]


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    with _read_errors(str(folder)):
        entries = sorted(entry for entry in folder.iterdir() if not _is_hidden(entry.name))
    real_folder = folder.resolve()
    for entry in entries:
        if not os.path.exists(entry):  # noqa: PTH110 - Path.exists raises on some bad links
            warn(f"{entry} is a link to nothing, and is left out.")
        elif (real := entry.resolve() if entry.is_symlink() else real_folder / entry.name) in seen:
            continue
        elif entry.is_dir():
            seen.add(real)
            yield from _walk(entry, seen)
        elif entry.is_file():
            seen.add(real)
            yield entry
