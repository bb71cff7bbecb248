"""Checking paths, and never leaving half a file behind."""

import os
import secrets
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

from facetsense.errors import InputError

if TYPE_CHECKING:
    from filelock import BaseFileLock

PathLike = str | os.PathLike[str]

_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
_IS_WINDOWS = os.name == "nt"
_LOCK_SECONDS = 5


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


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """Refuse a path that cannot be written, or is one of the `inputs` by any path or link."""
    path = Path(path).expanduser()
    if os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a name that is too long
        check_not_input(str(path), path.stat(), inputs)
    folder = path.resolve().parent
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {folder}. Create it first.")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise InputError(f"Cannot write {path}: permission denied. Choose another place.")
    return path


def check_not_input(name: str, output: os.stat_result, inputs: Iterable[PathLike]) -> None:
    for path in map(Path, inputs):
        if os.path.isfile(path) and os.path.samestat(output, path.stat()):  # noqa: PTH113
            raise InputError(
                f"{name} is an input of this call or of its model, and would be lost. "
                "Name another output."
            )


def _draft_prefix(target: Path) -> str:
    return f".facetsense-{zlib.crc32(os.fsencode(target.name)):08x}-"


def _remove_draft(folder: Path, lock: "BaseFileLock") -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if _IS_WINDOWS:  # it cannot remove an open file
        lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()
    lock.release()


def _draft_lock(folder: Path) -> "BaseFileLock":
    """Held from before the folder is made until it is gone. A kill releases it."""
    from filelock import FileLock

    return FileLock(f"{folder}.lock")


def remove_drafts(path: Path) -> None:
    """Clear what killed writers of this file left, and nothing of a writer that still runs."""
    target = path.resolve()
    for found in target.parent.glob(f"{_draft_prefix(target)}*"):
        folder = found.with_suffix("")
        lock = _draft_lock(folder)
        with suppress(OSError):  # the lock is held, or is another user's
            lock.acquire(blocking=False)
            _remove_draft(folder, lock)


@contextmanager
def _draft_folder(target: Path, is_private: bool) -> Iterator[Path]:
    """A folder, so that a writer's own temporary files are removed with the draft."""
    # Not from `tempfile`: on Windows, files keep its folders' private ACL when they are moved.
    folder = target.with_name(_draft_prefix(target) + secrets.token_hex(6))
    lock = _draft_lock(folder)
    try:
        with suppress(OSError):  # where files cannot be locked, no draft is cleared either
            lock.acquire(timeout=_LOCK_SECONDS)
        folder.mkdir(0o700 if is_private and not _IS_WINDOWS else 0o777)
        yield folder
    finally:
        _remove_draft(folder, lock)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a draft path with the same suffix, and move it over `path` once it is whole.

    A new file gets its folder's usual permissions. A replaced one keeps its mode and group.
    """
    given = check_output(path)
    target = given.resolve()  # write through a link, not over it
    try:
        remove_drafts(target)
        earlier = target.stat() if target.exists() else None
        with _draft_folder(target, is_private=earlier is not None) as folder:
            draft = folder / f"draft{given.suffix.lower()}"
            draft.touch(0o600 if earlier else 0o666)
            wanted = earlier or draft.stat()  # a writer may put a file of its own in its place
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            if draft.stat().st_gid != wanted.st_gid:
                with suppress(OSError):  # only a member may give a file to a group
                    shutil.chown(draft, group=wanted.st_gid)
            draft.chmod(wanted.st_mode)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {given}: {error.strerror or error}.") from error


@contextmanager
def write_bytes(path: PathLike) -> Iterator[IO[bytes]]:
    """Write a whole file or none, compressed if its suffix says so."""
    from xopen import xopen

    with replacing(path) as draft, xopen(draft, "wb", threads=0) as file:
        yield file


def relative_path(path: Path, folder: Path) -> str:
    """So that the model's file and what it names can move together."""
    with suppress(ValueError):  # on another drive
        path = Path(os.path.relpath(path, folder))
    return path.as_posix()
