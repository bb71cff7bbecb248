"""Work in a forked child, where the thread pools of the parent's libraries are gone.

polars waits for ever on its lost threads, so such a child has a fresh process do that work.
"""

import os
import sys
from _thread import allocate_lock
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_SERVE = "import sys; sys.path[:] = sys.argv[1:]; from facetsense.forks import serve; serve()"


class _Process:
    def __init__(self, is_child: bool) -> None:
        self.inherited = frozenset(sys.modules if is_child else ())
        self.helper: Any = None
        self.lock = allocate_lock()


def _after_fork() -> None:
    global _process
    _process = _Process(is_child=True)


# This package may be imported only after the fork.
_multiprocessing = sys.modules.get("multiprocessing")
_process = _Process(is_child=bool(_multiprocessing and _multiprocessing.parent_process()))
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def is_inherited(module: str) -> bool:
    """Whether the module may have started its threads in a parent of this process."""
    return module in _process.inherited


def with_polars(
    work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Call a module's function that uses polars. Give it, and let it return, no polars objects."""
    if not is_inherited("polars"):
        return work(*args, **kwargs)
    import pickle
    from subprocess import PIPE, Popen

    with _process.lock:
        # Taken out while in use, so that an interrupted call leaves no answer for the next.
        helper: Any = _process.helper
        _process.helper = None
        helper = helper or Popen([sys.executable, "-c", _SERVE, *sys.path], stdin=PIPE, stdout=PIPE)
        helper.stdin.write(pickle.dumps((work, args, kwargs)))
        helper.stdin.flush()
        result: Result
        result, error = pickle.load(helper.stdout)
        _process.helper = helper
    if error is not None:
        raise error
    return result


def serve() -> None:
    """Answer the calls of `with_polars`, until the process that started this one ends."""
    import io
    import pickle

    calls = io.BufferedReader(io.FileIO(sys.stdin.fileno(), closefd=False))
    while calls.peek(1):
        work, args, kwargs = pickle.load(calls)
        answer: tuple[Any, Exception | None]
        try:
            answer = work(*args, **kwargs), None
        except Exception as error:
            answer = None, error
        sys.stdout.buffer.write(pickle.dumps(answer))
        sys.stdout.buffer.flush()
