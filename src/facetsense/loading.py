"""Opening a saved model of any kind."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

from facetsense.documents.source import Source
from facetsense.errors import InputError
from facetsense.formats.files import PathLike
from facetsense.formats.input_files import InputFile
from facetsense.formats.model_file import read_model

_CLASSES = {"words": "Word2Vec", "senses": "SenseEmbeddings", "facets": "ConceptualSpace"}


def load(
    path: PathLike | InputFile,
    *,
    source: PathLike | Iterable[PathLike] | None = None,
    encoder: object = None,
) -> Any:
    """Open a model that `save` or a `fit` command wrote. No code in the file is run.

    Parameters
    ----------
    path : str or Path
    source : path or list of paths, optional
        The files or folders in which the model's text is now, if it has moved.
    encoder : object or path, optional
        The encoder of a `ConceptualSpace` again, if it was an object or its folder has moved.

    Returns
    -------
    Word2Vec, SenseEmbeddings or ConceptualSpace

    Raises
    ------
    FacetsenseError
        If the file is no model, is damaged or is from a newer release, or if `source` holds none
        of the model's text.
    """
    file = InputFile.at(path)
    kind, params, state = read_model(file)
    if kind not in _CLASSES:
        raise InputError(f"{file} is a {kind}, not a finished model. Resume its training.")
    own = file.path.resolve()
    remembered = Source.from_state(state["source"], own.parent) if "source" in state else Source()
    if source is not None:
        remembered = remembered.moved_to(source)
    estimator = getattr(import_module("facetsense"), _CLASSES[kind])
    model = estimator._loaded(params, state, remembered, own)
    if encoder is not None and kind != "facets":
        raise InputError(f"{file} is a {kind} model, which takes no encoder in load.")
    return model if encoder is None else model._with_encoder(encoder)
