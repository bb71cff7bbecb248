"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk.

    Numba's cache watches only the defining file, so a kernel's helpers belong in that file.
    """
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, njit(cache=True, **options)(function))
    except RuntimeError:  # no folder is writable: compile in every process instead
        return cast(Function, njit(**options)(function))


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, which lets them use vector instructions."""
    return kernel(function, fastmath={"reassoc", "contract", "nsz"})


def inlined(function: Function) -> Function:
    """Compile a kernel's helper into each of its callers."""
    return cast(Function, njit(inline="always")(function))
