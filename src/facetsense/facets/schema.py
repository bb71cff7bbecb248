"""Schemas: facets with their values and those values' words, in Python or in a TOML file."""

import os
import tomllib
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from facetsense.errors import InputError
from facetsense.facets.items import listed
from facetsense.formats.files import PathLike, check_input
from facetsense.formats.input_files import files_in
from facetsense.formats.text_files import read_text

Schema = dict[str, dict[str, list[str]]]
SchemaLike = Mapping[str, Iterable[str] | Mapping[str, Iterable[str]]] | PathLike

MOST_FACETS, MOST_VALUES = 100, 200
_EXAMPLE = '{"genre": ["comedy", "horror"], "setting": {"sea": ["ship", "ocean"]}}'
_HEADING = """\
# Each [facet] lists its values, and each value the words that state it.
# Rename, move, add or delete any of them. A facet that you leave alone stays as it is.

"""


def read_schema(given: SchemaLike | None) -> Schema:
    facets: Any = _read_file(given) if isinstance(given, str | os.PathLike) else given
    if facets is None:
        return {}
    if not isinstance(facets, Mapping):
        raise InputError(f"facets must map names to values: {_EXAMPLE}.")
    names = _names("facet", facets, MOST_FACETS)
    return {name: _values(name, facets[key]) for name, key in names.items()}


def _read_file(path: PathLike) -> dict[str, Any]:
    if check_input(path).is_dir():
        raise InputError(f"{path} is a folder. Give a schema's TOML file.")
    try:
        return tomllib.loads(read_text(files_in(path)[0]))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path} is not TOML: {error}. Write [facet], and below it value = ["word", "word"], '
            "with straight quotes, also around a name that has spaces or accents."
        ) from None


def _values(facet: str, given: Any) -> dict[str, list[str]]:
    if not isinstance(given, Collection) or isinstance(given, str) or not len(values := [*given]):
        raise InputError(f"The facet {facet!r} needs a list of values, as in {_EXAMPLE}.")
    names = _names(f"value of {facet!r}", values, MOST_VALUES)
    words: dict[str, Any] = {
        name: given[key] if isinstance(given, Mapping) else [] for name, key in names.items()
    }
    for name, some in words.items():
        if not isinstance(some, Collection) or isinstance(some, Mapping):
            raise InputError(
                f"The value {name!r} of {facet!r} needs a list of words. In a TOML file, put "
                "quotes around a name that has a full stop."
            )
    return {name: listed(some) for name, some in words.items()}


def _names(what: str, keys: Iterable[Any], most: int) -> dict[str, Any]:
    given = list(keys)
    names = {str(key).strip(): key for key in given}
    if "" in names or len(names) < len(given):
        raise InputError(f"Each {what} needs a name of its own.")
    if len(names) > most:
        raise InputError(f"There are {len(names):,} names for a {what}, and {most} is the most.")
    return names


def as_toml(schema: Schema) -> str:
    """With each value on one line, which is easier to edit than a line for each word."""
    import tomlkit

    return _HEADING + tomlkit.dumps(schema)
