"""The model file: safetensors, with one JSON document in its header. See docs/files.md."""

import json
import os
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from facetsense.errors import InputError
from facetsense.formats.file_kinds import WrongKindError, is_model, refuse_known_kinds
from facetsense.formats.files import PathLike, relative_path, replacing
from facetsense.formats.input_files import InputFile
from facetsense.formats.migration import migrated

FORMAT_VERSION = 2
_HEADER_KEY = "facetsense"
_VALUES = "values.json"  # a tensor, since a vocabulary can outgrow the header's size limit

State = dict[str, Any]  # arrays, absolute paths, and values that JSON can hold


class SavedModel(NamedTuple):
    kind: str
    params: dict[str, Any]
    state: State


class Saveable(Protocol):
    def state(self) -> State: ...


Part = TypeVar("Part", bound=Saveable)


class Deferred(Generic[Part]):
    """A part of a model that is built from its saved state when it is first used.

    Queries that do without the part then do without its slow imports too.
    """

    def __init__(self, state: State, build: Callable[[State], Part] | None) -> None:
        self._state, self._build = state, build
        self._part: Part | None = None

    @classmethod
    def of(cls, built: Part) -> "Deferred[Part]":
        deferred = cls({}, None)
        deferred._part = built
        return deferred

    def get(self) -> Part:
        if self._part is None:
            assert self._build is not None
            self._part = self._build(self._state)
        return self._part

    def state(self) -> State:
        return self._state if self._part is None else self._part.state()


def nested(prefix: str, state: State) -> State:
    return {f"{prefix}.{name}": value for name, value in state.items()}


def part(prefix: str, state: State) -> State:
    """The reverse of `nested`."""
    start = f"{prefix}."
    return {name.removeprefix(start): v for name, v in state.items() if name.startswith(start)}


def write_model(path: PathLike, model: SavedModel) -> None:
    # safetensors writes an array's memory as it lies, which scrambles any other order than C's.
    arrays = {
        name: np.ascontiguousarray(value)
        for name, value in model.state.items()
        if isinstance(value, np.ndarray)
    }
    folder = Path(path).expanduser().resolve().parent
    paths = {k: relative_path(v, folder) for k, v in model.state.items() if isinstance(v, Path)}
    values = {k: v for k, v in model.state.items() if k not in arrays and k not in paths}
    document = {"kind": model.kind, "params": model.params, "state": values, "paths": paths}
    encoded = json.dumps(document, separators=(",", ":"), default=_plain)
    arrays[_VALUES] = np.frombuffer(encoded.encode(), np.uint8)
    header = {"version": FORMAT_VERSION, "checksum": _checksum(arrays)}
    with replacing(path) as draft:
        try:
            save_file(arrays, draft, metadata={_HEADER_KEY: json.dumps(header)})
        except SafetensorError as error:
            raise OSError(str(error)) from error


def _plain(value: Any) -> Any:
    """A NumPy number, a path or a collection that JSON does not know."""
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    return value.item() if isinstance(value, np.generic) else list(value)


def read_model(given: PathLike | InputFile) -> SavedModel:
    """A model of an earlier format comes back in today's."""
    path = InputFile.at(given)
    if not is_model(head := path.head()):
        try:
            refuse_known_kinds(path, head)
        except WrongKindError as error:
            cure = "It is not a facetsense model. Give a file made by `fit -o` or by `save`."
            raise WrongKindError(error.name, error.kind, cure) from None
    try:
        with safe_open(path.path, framework="numpy") as file:
            header = json.loads((file.metadata() or {})[_HEADER_KEY])
            if header["version"] > FORMAT_VERSION:
                raise InputError(f"{path} is from a newer facetsense. Upgrade to open it.")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if _checksum(arrays) != header["checksum"]:
            raise InputError(f"{path} is damaged: its checksum is wrong. Copy or fit it again.")
        document = json.loads(arrays.pop(_VALUES).tobytes())
    except InputError:
        raise
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is not a facetsense model, or is cut short or unreadable. "
            "Give a file made by `fit -o` or by `save`."
        ) from error
    kind, params, state = document["kind"], document["params"], document["state"] | arrays
    folder = path.path.resolve().parent
    state |= {k: Path(os.path.normpath(folder / v)) for k, v in document.get("paths", {}).items()}
    return SavedModel(kind, *migrated(header["version"], kind, params, state))


def _checksum(arrays: dict[str, NDArray[Any]]) -> int:
    checksum = 0
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.data, checksum)
    return checksum
