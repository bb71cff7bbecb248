"""Long steps announce themselves here; whoever listens decides how to show them."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[float], None]
Listener = Callable[[str, float | None, str], AbstractContextManager[Advance]]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def stage(title: str, total: float | None, unit: str) -> AbstractContextManager[Advance]:
    """Open a step of `total` units. Its value is called, from any thread, with work done."""
    listener = _listener.get()
    return listener(title, total, unit) if listener else nullcontext(lambda _: None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
