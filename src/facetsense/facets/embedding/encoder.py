"""Item vectors from a sentence encoder in ONNX form, on Hugging Face or in a folder."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facetsense.errors import InputError, needs_extra
from facetsense.progress import stage
from facetsense.vectors import Matrix

_BATCH = 16


def has_text(descriptions: list[Any]) -> NDArray[np.bool_]:
    """An encoder can place any text but a blank one, whether or not its words are features."""
    return np.array([bool(_as_text(text).strip()) for text in descriptions], bool)


def _as_text(description: Any) -> str:
    if isinstance(description, Mapping):
        description = [word for word, count in description.items() if count]
    try:
        return description if isinstance(description, str) else " ".join(description)
    except TypeError:
        raise InputError(f"Words must be strings, but one of {description!r:.40} is not.") from None


def encode_sentences(name: str, descriptions: list[Any]) -> Matrix:
    texts = list(map(_as_text, descriptions))
    model = _load(name, os.getpid())
    order = np.argsort([len(text) for text in texts])  # texts of a length need no padding
    vectors = []
    with stage("Encoding", len(texts), "items") as advance:
        for vector in model.embed([texts[row] for row in order], batch_size=_BATCH):
            vectors.append(vector)
            advance(1)
    return np.array(vectors, np.float32)[np.argsort(order)]


@cache
def _load(name: str, process: int) -> Any:
    """Once in each process, since a fork loses the runtime's threads."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    with needs_extra("encoder"):
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
    from platformdirs import user_cache_dir

    folder = Path(name).expanduser()
    options: dict[str, Any] = {"specific_model_path": str(folder)} if folder.is_dir() else {}
    if name.lower() not in {m["model"].lower() for m in TextEmbedding.list_supported_models()}:
        TextEmbedding.add_custom_model(
            name,
            PoolingType.MEAN,
            normalization=True,
            sources=ModelSource(hf=name),
            dim=0,
            model_file="model.onnx" if (folder / "model.onnx").is_file() else "onnx/model.onnx",
        )
    try:
        return TextEmbedding(name, cache_dir=user_cache_dir("facetsense"), **options)
    except Exception as error:  # the hub, the tokeniser and the runtime each have their own kinds
        raise InputError(
            f"Cannot load the encoder {name!r}: {error} Name a Hugging Face model or a folder "
            "that has onnx/model.onnx and tokenizer.json, such as Xenova/all-MiniLM-L6-v2."
        ) from error
