"""Running a sentence encoder in ONNX form, on texts of any length."""

import json
import math
import os
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from facetsense.errors import InputError, needs_extra
from facetsense.facets.embedding.encoder_config import EncoderConfig
from facetsense.facets.embedding.encoder_files import Repository
from facetsense.vectors import Matrix, unit_rows

# With two special tokens, the 128 that MiniLM was trained on. Longer passages cost more a token.
_PASSAGE_TOKENS = 126
_POOLED_OUTPUT = "sentence_embedding"
_POOLING: dict[str, Callable[[Matrix], Any]] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=0) / math.sqrt(len(tokens)),
    "weightedmean": lambda tokens: np.average(tokens, 0, np.arange(1, len(tokens) + 1)),
    "lasttoken": lambda tokens: tokens[-1],
}


class OnnxModel:
    """Runs each passage alone, on the caller's thread.

    An 8-bit model scales its activations by the whole batch, so in a batch a text's vector would
    depend on the other texts. And a runtime with no threads of its own loses none in a fork.
    """

    def __init__(self, repository: Repository, config: EncoderConfig) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        with needs_extra("encoder"):
            import onnxruntime

        self._config, self._tokenizer = config, _tokenizer(repository)
        weights, *_ = map(repository.path, config.files)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        self._session = onnxruntime.InferenceSession(
            str(weights), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = {node.name for node in self._session.get_inputs()}
        outputs = [node.name for node in self._session.get_outputs()]
        is_pooled = _POOLED_OUTPUT in outputs and not config.like_fastembed
        if not (is_pooled or config.pooling):
            raise InputError(
                "The encoder has layers that its ONNX file lacks. Name another, or in Python "
                "give a SentenceTransformer as the encoder."
            )
        self._output = _POOLED_OUTPUT if is_pooled else outputs[0]

        stated = repository.json("tokenizer_config.json")
        limits = config.max_tokens, stated.get("model_max_length"), stated.get("max_length")
        self._max_tokens = int(min(filter(None, limits), default=512))
        special, word = self._ids(""), self._ids("a")
        self._n_opening = next((i for i, s in enumerate(special) if s != word[i]), len(special))
        self._n_closing = len(special) - self._n_opening
        self.width = len(self.encode("a", ""))

    def encode(self, text: str, prompt: str) -> Matrix:
        """The mean of the text's passages, each of which has the prompt and the special tokens."""
        ids = self._ids(prompt + text)
        # A prompt's last space belongs to the text's first token.
        start, end = len(self._ids(prompt.rstrip())) - self._n_closing, len(ids) - self._n_closing
        head, body, tail = ids[:start], ids[start:end], ids[end:]
        room = max(self._max_tokens - len(head) - len(tail), 1)
        if self._config.like_fastembed:
            passages = [body[:room]]
        else:
            n_passages = max(math.ceil(len(body) / min(room, _PASSAGE_TOKENS)), 1)
            passages = [part.tolist() for part in np.array_split(body, n_passages)]
        skipped = start if prompt and not self._config.pools_prompt else 0
        vectors = [self._pooled(head + passage + tail, skipped) for passage in passages]
        return np.asarray(unit_rows(np.array(vectors, np.float32)).mean(axis=0))

    def _ids(self, text: str) -> list[int]:
        text = text.encode(errors="replace").decode()  # the tokeniser refuses lone surrogates
        return list(self._tokenizer.encode(text.lower() if self._config.lower_case else text).ids)

    def _pooled(self, passage: list[int], skipped: int) -> Any:
        ids = np.array([passage or [0]], np.int64)  # the tokeniser may drop every character
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size, dtype=np.int64)[None],
        }
        inputs = {name: value for name, value in known.items() if name in self._inputs}
        output = self._session.run([self._output], inputs)[0][0].astype(np.float32, copy=False)
        if output.ndim == 1:
            return output
        text = output[min(skipped, len(output) - 1) :]
        modes = self._config.pooling
        return np.concatenate([_POOLING[m](output if m == "cls" else text) for m in modes])


def load_model(repository: Repository, config: EncoderConfig) -> OnnxModel:
    """Once in each process, and again if the weights have been replaced."""
    return _load(repository, config, os.getpid(), repository.path(config.files[0]).stat().st_mtime)


@lru_cache(maxsize=2)
def _load(repository: Repository, config: EncoderConfig, process: int, time: float) -> OnnxModel:
    return OnnxModel(repository, config)


def _tokenizer(repository: Repository) -> Any:
    with needs_extra("encoder"):
        from tokenizers import Tokenizer

    description = repository.json("tokenizer.json") | {"padding": None, "truncation": None}
    tokenizer = Tokenizer.from_str(json.dumps(description))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # from version 1
