"""Sharing one list of parameters, a dataclass, among estimators and commands."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from textwrap import indent
from typing import Any, TypeVar

Settings = TypeVar("Settings")
Class = TypeVar("Class", bound=type)


def settings_of(estimator: object, kind: type[Settings], **changes: Any) -> Settings:
    """A copy of those of an estimator's parameters that `kind` lists."""
    values = {field.name: getattr(estimator, field.name) for field in fields(kind)}  # type: ignore[arg-type]
    return kind(**values | changes)


def parameter_docs(kind: type) -> str:
    """The entries of a class's Parameters section, which is its docstring's last."""
    return (inspect.getdoc(kind) or "").partition("----------\n")[2]


def documented_by(*kinds: type) -> Callable[[Class], Class]:
    """Put the entries of these classes in place of `{parameters}` in a docstring."""

    def decorate(estimator: Class) -> Class:
        entries = indent("\n".join(map(parameter_docs, kinds)), "    ").lstrip()
        docstring = indent(inspect.cleandoc(estimator.__doc__ or ""), "    ").lstrip()
        estimator.__doc__ = docstring.replace("{parameters}", entries)
        return estimator

    return decorate


def signature_of(*kinds: type, positional: tuple[str, ...]) -> inspect.Signature:
    """A constructor's, with the fields of all these classes. Only some come by position."""
    found = {k: p for kind in kinds for k, p in inspect.signature(kind).parameters.items()}
    first = [found.pop(k).replace(kind=inspect.Parameter.POSITIONAL_OR_KEYWORD) for k in positional]
    rest = [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in found.values()]
    return inspect.Signature([*first, *rest])
