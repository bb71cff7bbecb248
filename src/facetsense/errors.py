"""The errors that a user can mend, and the checks that raise them."""

import difflib
import math
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral, Real


class FacetsenseError(Exception):
    """Base of every error that the user can mend. The message names cause and cure."""


class InputError(FacetsenseError, ValueError):
    """A file, a text or a parameter cannot be used as it is."""


class NotFoundError(FacetsenseError, KeyError):
    """The model does not know this word, item or facet."""

    def __init__(self, message: str, wanted: object = None, known: Iterable[str] = ()) -> None:
        super().__init__(
            message + suggestion(wanted, known) if isinstance(wanted, str) else message
        )

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put the message in quotes


class DivergedError(FacetsenseError):
    """Training blew up."""


class FacetsenseWarning(UserWarning):
    """The work goes on, but some of the input is left out or was guessed at."""


_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


def warn(message: str) -> None:
    if (collected := _collected.get()) is None:
        warnings.warn(message, FacetsenseWarning, stacklevel=3)
    else:
        collected.append(message)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Hold back this thread's warnings, as a Dask worker must for its client to show them."""
    token = _collected.set(collected := list[str]())
    try:
        yield collected
    finally:
        _collected.reset(token)


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise FacetsenseError(
            f"This needs {error.name}. Install facetsense with the extra {extra!r}: "
            f'in its folder, pip install ".[{extra}]".'
        ) from error


def quoted(names: Iterable[object]) -> str:
    return ", ".join(map(repr, names))


def suggestion(wanted: str, known: Iterable[str]) -> str:
    """A sentence that names the near matches, or nothing."""
    spellings = {name.casefold(): name for name in known}
    wanted = wanted.casefold()
    longer = sorted((name for name in spellings if wanted in name), key=len)
    near = dict.fromkeys([*longer[:2], *difflib.get_close_matches(wanted, spellings, 3, 0.75)])
    return f" Did you mean {quoted(spellings[name] for name in near)}?" if near else ""


def check_whole(name: str, value: object, low: int, high: float = math.inf) -> None:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number {_range(low, high)}, not {value!r}.")


def check_seed(random_state: int | None) -> None:
    if random_state is not None:
        check_whole("random_state", random_state, 0, 2**32 - 1)


def check_number(name: str, value: object, low: float, high: float) -> None:
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number {_range(low, high)}, not {value!r}.")


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if value not in list(choices):
        raise InputError(f"{name} must be one of {quoted(choices)}, not {value!r}.")


def _range(low: float, high: float) -> str:
    return f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
