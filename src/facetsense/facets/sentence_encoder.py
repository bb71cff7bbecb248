"""Item vectors from a sentence encoder in ONNX form, on Hugging Face or in a folder."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from facetsense.errors import InputError, needs_extra
from facetsense.progress import stage
from facetsense.vectors import Matrix

_BATCH = 16


def encode_sentences(name: str, descriptions: list[Any]) -> Matrix:
    texts = [text if isinstance(text, str) else " ".join(text) for text in descriptions]
    model = _load(str(name))
    order = np.argsort([len(text) for text in texts])  # texts of a length need no padding
    vectors = []
    with stage("Encoding", len(texts), "items") as advance:
        for vector in model.embed([texts[row] for row in order], batch_size=_BATCH):
            vectors.append(vector)
            advance(1)
    return np.array(vectors, np.float32)[np.argsort(order)]


@cache
def _load(name: str) -> Any:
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
