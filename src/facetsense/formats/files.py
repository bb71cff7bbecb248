"""Opening what users give us, and never leaving half a file behind."""

import codecs
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from facetsense.errors import FacetsenseError, InputError

PathLike = str | os.PathLike[str]

PARQUET, SPREADSHEETS = (".parquet", ".pq"), (".xlsx", ".xlsm", ".xls", ".ods")
JSON = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", *PARQUET, *SPREADSHEETS, *JSON)
_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")


def format_suffix(path: Path) -> str:
    """The suffix that tells the format: `.csv` for `Films.CSV.gz`."""
    if path.suffix.lower() in _COMPRESSIONS:
        path = path.with_suffix("")
    return path.suffix.lower()


def check_input(path: PathLike) -> Path:
    path = Path(path).expanduser()
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a text given as a path
        raise InputError(f"There is no file {str(path)[:200]!r}. Check the path.")
    return path


def files_in(path: PathLike) -> list[Path]:
    """The file itself, or every visible file below a folder, in a fixed order."""
    path = check_input(path)
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.is_file() and not any(p.startswith(".") for p in file.relative_to(path).parts)
    )


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a plain or compressed file; a failure to read it names the file."""
    from xopen import xopen

    try:
        with xopen(check_input(path), "rb", threads=0) as file:
            yield file
    except (FacetsenseError, MemoryError):
        raise
    except Exception as error:  # each decompressor that xopen may pick has errors of its own
        reason = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise InputError(f"Cannot read {path}: {reason}.") from error


def check_encoding(encoding: str) -> None:
    try:
        codecs.getincrementaldecoder(encoding)
        "".encode(encoding)
    except (LookupError, TypeError):
        raise InputError(f"Unknown encoding {encoding!r}. Try utf-8 or cp1252.") from None


def check_output(path: PathLike) -> Path:
    """Refuse a path that cannot be written, before any work is spent on its content."""
    path = Path(path).expanduser()
    folder = path.resolve().parent
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {folder}. Create it first.")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise InputError(f"Cannot write {path}: permission denied. Choose another place.")
    return path


def remove_drafts(target: Path) -> str:
    """Clear what killed writers of this file left. Return how such drafts' names begin."""
    prefix = f".facetsense-{zlib.crc32(os.fsencode(target.name)):08x}-"
    for draft in target.parent.glob(f"{prefix}*"):
        shutil.rmtree(draft, ignore_errors=True)
    return prefix


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a draft path with the same suffix, and move it over `path` once it is whole."""
    given = check_output(path)
    target = given.resolve()  # write through a link, not over it
    prefix = remove_drafts(target)
    try:
        # A folder, which is private, and also takes a writer's own temporary files with it.
        with tempfile.TemporaryDirectory(prefix=prefix, dir=target.parent) as folder:
            draft = Path(folder, f"draft{given.suffix.lower()}")
            draft.touch()
            mode = (target if target.exists() else draft).stat().st_mode
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.chmod(mode)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {given}: {error.strerror or error}.") from error


@contextmanager
def write_bytes(path: PathLike) -> Iterator[IO[bytes]]:
    """Write a whole file or none, compressed if its suffix says so."""
    from xopen import xopen

    with replacing(path) as draft, xopen(draft, "wb", threads=0) as file:
        yield file
