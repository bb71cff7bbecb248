"""stdout and stderr, guarded so that a full or closed one ends no work and gives no traceback."""

import errno
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any, TextIO

_NO_READER = errno.EPIPE, errno.EINVAL if os.name == "nt" else errno.ECONNRESET
_SIGPIPE_STATUS = 141  # as a shell reports for other programs


class StreamError(Exception):
    """A standard stream is full or closed. No `OSError`, so that no file is blamed for it."""


class _GuardedBytes(io.BufferedIOBase):
    """Passes bytes on to a standard stream, and keeps its first error."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self.name = stream, getattr(stream, "name", None)
        self.error: OSError | None = None

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno()

    def write(self, data: Any) -> int:
        left = whole = memoryview(data).cast("B")
        while left:  # an unbuffered stream may take only a part
            left = left[self._attempt(self._stream.buffer.write, left) :]
        return len(whole)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[..., Any], *arguments: Any) -> Any:
        if self.error is None:
            try:
                return action(*arguments)
            except OSError as error:
                self.error = error
                # The stream's buffer still holds bytes, which the interpreter flushes at exit.
                with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
                    os.dup2(nowhere.fileno(), self.fileno())
        raise StreamError from self.error


class GuardedText(io.TextIOWrapper):
    """Drops the text that cannot be written, so that the work goes on.

    A write to its `buffer` raises `StreamError` instead: a command that streams bytes has no
    other work to go on with.
    """

    is_summary = False  # the text only describes a file that was saved

    def __init__(self, stream: TextIO) -> None:
        self._bytes = _GuardedBytes(stream)
        super().__init__(
            self._bytes,
            stream.encoding,
            "backslashreplace",  # the locale may lack a word's letters
            line_buffering=bool(stream.line_buffering),
            write_through=True,
        )

    @property
    def error(self) -> OSError | None:
        return self._bytes.error

    def write(self, text: str) -> int:
        with suppress(StreamError):
            super().write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(StreamError):
            super().flush()

    def close(self) -> None:
        """The standard stream stays open."""


def _fill_closed_descriptors() -> None:
    """Or the next file opened would take one, and receive whatever is printed."""
    for descriptor, flags in enumerate((os.O_RDONLY, os.O_RDONLY, os.O_WRONLY)):
        try:
            os.fstat(descriptor)
        except OSError:  # stdout gets a read-only file, so that writing results still fails
            os.set_inheritable(os.open(os.devnull, flags), True)


@contextmanager
def _guarded(stream: TextIO | None, descriptor: int) -> Iterator[TextIO]:
    if stream is None:  # it was closed when Python started
        stream = os.fdopen(descriptor, "w", buffering=1, encoding="utf-8", closefd=False)
    # A stream of text alone, such as a notebook's, is no file that could be full or closed.
    guarded = GuardedText(stream) if hasattr(stream, "buffer") else stream
    guarded.flush()
    try:
        yield guarded
    finally:
        guarded.flush()


@contextmanager
def guarded_streams() -> Iterator[None]:
    """Within the block, a full or closed stdout or stderr fails no `print`, ours or a library's."""
    _fill_closed_descriptors()
    with (
        _guarded(sys.stdout, 1) as results,
        _guarded(sys.stderr, 2) as messages,
        redirect_stdout(results),
        redirect_stderr(messages),
    ):
        yield


def results_status() -> int:
    """The exit status of a command that met no other error, by what became of its results."""
    results = sys.stdout
    if not isinstance(results, GuardedText) or results.error is None:
        return 0
    if results.error.errno in _NO_READER:  # the reader, such as `head`, has seen enough
        return 0 if results.is_summary else _SIGPIPE_STATUS
    reason = "it is closed" if results.error.errno == errno.EBADF else results.error.strerror
    print(
        f"Error: Cannot write the results to stdout: {reason}. Send them elsewhere.",
        file=sys.stderr,
    )
    return 1
