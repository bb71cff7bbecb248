"""How a sentence encoder is meant to be run, from the files that sentence-transformers writes."""

import re
from dataclasses import dataclass
from pathlib import Path

from facetsense.errors import InputError, warn
from facetsense.facets.embedding.encoder_files import Repository

# The 8-bit weights come first: MiniLM's are three times as fast, and agree to a cosine of 0.99.
_INT8 = "model_quantized.onnx", "model_quint8_avx2.onnx"
_WEIGHTS = [folder + file for file in (*_INT8, "model.onnx") for folder in ("onnx/", "")]
_POOLING_KEYS = {
    "cls": "cls_token",
    "max": "max_tokens",
    "mean": "mean_tokens",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean": "weightedmean_tokens",
    "lasttoken": "lasttoken",
}
# E5 needs prompts, but names them only in the prose of its model card.
_E5 = re.compile(r"\be5-(small|base|large)(-v2)?$")
# The models that fastembed knew to pool by their first token. It took the mean for others.
_FASTEMBED_CLS = re.compile(
    r"baai/bge-((small|base)-en|(small|base|large)-en-v1\.5|small-zh-v1\.5)"
    r"|mixedbread-ai/mxbai-embed-large-v1|snowflake/snowflake-arctic-embed-(xs|s|m|m-long|l)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class EncoderConfig:
    files: tuple[str, ...]  # the ONNX file, and then the others that running it needs
    pooling: tuple[str, ...] = ("mean",)  # side by side; none if only the graph can do it
    max_tokens: int | None = None
    query_prompt: str = ""
    document_prompt: str = ""
    pools_prompt: bool = True
    lower_case: bool = False
    like_fastembed: bool = False  # cut long texts short, and read the graph's first output


def read_config(name: str, repository: Repository) -> EncoderConfig:
    files = _needed_files(name, repository, _WEIGHTS)
    if not {"modules.json", "1_Pooling/config.json"} & set(repository.files):
        repository = _base_model(name, repository)
    modules = {m["type"].rpartition(".")[2]: m["path"] for m in repository.json("modules.json")}
    pooling = repository.json(f"{modules.get('Pooling', '1_Pooling')}/config.json")
    modes = pooling.get("pooling_mode") or [
        mode for mode, key in _POOLING_KEYS.items() if pooling.get(f"pooling_mode_{key}")
    ]
    modes = [modes] if isinstance(modes, str) else modes or ["mean"]
    has_other_layers = set(modules) - {"Transformer", "Pooling", "Normalize"}
    general = repository.json("config_sentence_transformers.json")
    prompts = {key: prompt for key, prompt in (general.get("prompts") or {}).items() if prompt}
    if not prompts and _E5.search(name):
        prompts = {"query": "query: ", "passage": "passage: "}
    default = prompts.get(general.get("default_prompt_name"), "")
    for_documents = (prompts[key] for key in ("document", "passage", "corpus") if key in prompts)
    transformer = repository.json("sentence_bert_config.json")
    return EncoderConfig(
        files=files,
        pooling=() if has_other_layers else tuple(modes),
        max_tokens=transformer.get("max_seq_length"),
        query_prompt=prompts.get("query", default),
        document_prompt=next(for_documents, default),
        pools_prompt=pooling.get("include_prompt", True),
        lower_case=transformer.get("do_lower_case", False),
    )


def fastembed_config(name: str, repository: Repository) -> EncoderConfig:
    """As release 0.1 ran a model, whatever its own files say."""
    return EncoderConfig(
        files=_needed_files(name, repository, ["model.onnx", "onnx/model.onnx"]),
        pooling=("cls" if _FASTEMBED_CLS.fullmatch(name) else "mean",),
        like_fastembed=True,
    )


def _needed_files(name: str, repository: Repository, choices: list[str]) -> tuple[str, ...]:
    weights = next((file for file in choices if file in repository.files), None)
    if weights is None or "tokenizer.json" not in repository.files:
        raise InputError(
            f"The encoder {name!r} has no {'tokenizer.json' if weights else 'onnx/model.onnx'}. "
            "Name an ONNX export of it, as Xenova/all-MiniLM-L6-v2 is of sentence-transformers/"
            "all-MiniLM-L6-v2, or in Python give a SentenceTransformer as the encoder."
        )
    # Large weights lie beside their graph, in a file such as model.onnx_data.
    beside = (file for file in repository.files if file.startswith(weights) and file != weights)
    optional = {"tokenizer_config.json"} & set(repository.files)
    return weights, *beside, "tokenizer.json", *optional


def _base_model(name: str, export: Repository) -> Repository:
    """An ONNX export often leaves the configuration with the model that it was made from."""
    card = re.search(r"(?m)^base_model:[\s'\"\[-]*([\w.-]+/[\w.-]+)", export.text("README.md"))
    base = card[1] if card else export.json("config.json").get("_name_or_path", "")
    if base == name or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", base):
        return export
    if isinstance(export.place, Path) and not export.revision:  # a folder must work offline
        cure = "Copy its modules.json, 1_Pooling and config_sentence_transformers.json there."
    else:
        try:
            return Repository.on_hub(base)
        except Exception:
            cure = "That model cannot be reached. Fit again when it can."
    warn(
        f"The encoder {name!r} does not say how to pool its tokens, so their mean is taken. "
        f"It was made from {base}, which may differ. {cure}"
    )
    return export
