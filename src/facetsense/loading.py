"""Opening a saved model of any kind."""

from importlib import import_module
from typing import Any

from facetsense.errors import InputError
from facetsense.formats.files import PathLike
from facetsense.formats.model_file import read_model

_CLASSES = {"words": "Word2Vec", "senses": "SenseEmbeddings", "facets": "ConceptualSpace"}


def load(path: PathLike) -> Any:
    """Open a `Word2Vec`, `SenseEmbeddings` or `ConceptualSpace` that `save` wrote."""
    kind, params, state = read_model(path)
    if kind not in _CLASSES:
        raise InputError(f"{path} is a {kind}, not a finished model. Resume its training.")
    return getattr(import_module("facetsense"), _CLASSES[kind]).restored(params, state)
