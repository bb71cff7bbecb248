"""Opening a saved model of any kind."""

from importlib import import_module
from typing import Any

from facetsense.formats.files import PathLike
from facetsense.formats.model_file import read_model

_CLASSES = {"words": "Word2Vec", "senses": "SenseEmbeddings", "facets": "ConceptualSpace"}


def load(path: PathLike) -> Any:
    """Open a `Word2Vec`, `SenseEmbeddings` or `ConceptualSpace` that `save` wrote."""
    kind, params, state = read_model(path)
    return getattr(import_module("facetsense"), _CLASSES[kind]).restored(params, state)
