"""Vectors for texts from a sentence encoder: on Hugging Face, in a folder, or the user's object."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from facetsense.errors import FacetsenseError, InputError
from facetsense.facets.embedding.encoder_config import EncoderConfig, fastembed_config, read_config
from facetsense.facets.embedding.encoder_files import Repository
from facetsense.facets.embedding.encoder_onnx import OnnxModel, load_model
from facetsense.facets.settings import EncoderLike, HasEncode
from facetsense.formats.model_file import State
from facetsense.progress import Advance, stage
from facetsense.threads import count_workers, run_all
from facetsense.vectors import Matrix, unit_rows

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_FEW_TEXTS = 200  # done too soon for a progress bar
_OBJECT_BATCH = 256
_PASSAGE_WORDS = 90  # about 126 tokens


def has_text(descriptions: Sequence[Any]) -> NDArray[np.bool_]:
    """An encoder can place any text but a blank one, whether or not its words are features."""
    return np.array([bool(_as_text(text).strip()) for text in descriptions], bool)


def _as_text(description: Any) -> str:
    if isinstance(description, Mapping):
        description = [word for word, count in description.items() if count]
    try:
        return description if isinstance(description, str) else " ".join(description)
    except TypeError:
        raise InputError(f"Words must be strings, but one of {description!r:.40} is not.") from None


@dataclass(frozen=True)
class Encoder:
    """Says which model to run, and how. The model is loaded when a text is first read."""

    name: str  # as it was given; of an object, its class's
    folder: Path | None = None  # absolute
    revision: str | None = None  # the hub's commit, so that an update there moves no item
    config: EncoderConfig | None = None  # None for an object, and from release 0.1
    is_object: bool = False
    instance: HasEncode | None = None  # which is not saved

    @classmethod
    def of(cls, given: EncoderLike) -> Self:
        """From the `encoder` parameter."""
        if isinstance(given, HasEncode) and not isinstance(given, str | type):
            return cls(type(given).__name__, is_object=True, instance=given)
        if not (given is True or (isinstance(given, str | os.PathLike) and given)):
            raise InputError(
                "encoder must be True, a Hugging Face name, a folder or an object with an encode "
                f"method, not {given!r:.40}."
            )
        name = DEFAULT_MODEL if given is True else os.fspath(given)
        folder = _as_folder(name)
        if not folder and (isinstance(given, os.PathLike) or name.startswith((".", "/", "~"))):
            raise InputError(f"There is no folder {name}. Give the one with the encoder's files.")
        with _explaining(name):
            repository = Repository.in_folder(folder) if folder else Repository.on_hub(name)
            return cls(name, folder, repository.revision, read_config(name, repository))

    @property
    def is_from_fastembed(self) -> bool:
        """Whether release 0.1 made the fit."""
        return self.config is None and not self.is_object

    def moved_to(self, given: EncoderLike) -> Self:
        """The same model, given again. In a folder it is run as it was for the fit."""
        folder = _as_folder(os.fspath(given)) if isinstance(given, str | os.PathLike) else None
        if folder is None or self.is_object:
            return self if given == self.name and not self.is_object else self.of(given)
        return replace(self, name=str(given) if self.config else self.name, folder=folder)

    def documents(self, descriptions: Sequence[Any]) -> Matrix:
        """A row of length 1 for each text, token list or mapping of counts; zeros if blank."""
        return self._encode(descriptions, is_query=False)

    def queries(self, texts: Sequence[str]) -> Matrix:
        """The same for words and phrases that are to be compared with documents."""
        return self._encode(texts, is_query=True)

    def _encode(self, descriptions: Sequence[Any], is_query: bool) -> Matrix:
        texts = [text if text.strip() else "" for text in map(_as_text, descriptions)]
        distinct = list(dict.fromkeys(filter(None, texts))) or ["a"]  # zeros need a width too
        run = self._run_object if self.is_object else self._run_onnx
        is_slow = len(distinct) > _FEW_TEXTS
        bar = stage("Encoding", len(distinct), "texts") if is_slow else nullcontext(lambda _: None)
        with bar as advance:
            vectors = run(distinct, is_query, advance)
        rows = {text: row for row, text in enumerate(distinct)}
        vectors = unit_rows(vectors)[[rows.get(text, 0) for text in texts]]
        vectors[[not text for text in texts]] = 0
        return vectors

    def _run_onnx(self, texts: list[str], is_query: bool, advance: Advance) -> Matrix:
        model, config = self._load()
        prompt = config.query_prompt if is_query else config.document_prompt
        vectors = np.empty((len(texts), model.width), np.float32)

        def encode(row: int) -> None:
            vectors[row] = model.encode(texts[row], prompt)
            advance(1)

        run_all(encode, range(len(texts)), count_workers())
        return vectors

    def _load(self) -> tuple[OnnxModel, EncoderConfig]:
        with _explaining(self.name):
            repository = self._repository()
            config = self.config or fastembed_config(self.name, repository)
            return load_model(repository, config), config

    def _repository(self) -> Repository:
        if self.folder and self.folder.is_dir():
            return Repository.in_folder(self.folder)
        if self.revision and self.config:
            return Repository(self.name, self.config.files, self.revision)
        if folder := _as_folder(self.name):  # the model file has moved without it
            return Repository.in_folder(folder)
        if self.folder:
            raise InputError(
                f"The model's encoder {self.folder} has moved. Put it back, or say where it is "
                "with encoder= in load."
            )
        # Release 0.1 had a cache of their own.
        cached = Repository.cached(self.name, user_cache_path("facetsense"))
        return cached or Repository.on_hub(self.name)

    def _run_object(self, texts: list[str], is_query: bool, advance: Advance) -> Matrix:
        if (model := self.instance) is None:
            raise InputError(
                f"This needs the model's encoder, a {self.name}, which could not be saved with "
                "it. Give it again in Python: facetsense.load(path, encoder=...)."
            )
        encode = getattr(model, "encode_query" if is_query else "encode_document", model.encode)
        # A SentenceTransformer would drop whatever is past this limit.
        is_limited = bool(getattr(model, "max_seq_length", None))
        blocks = []
        for start in range(0, len(texts), _OBJECT_BATCH):
            batch = texts[start : start + _OBJECT_BATCH]
            split = [_passages(text) if is_limited else [text] for text in batch]
            passages = [passage for parts in split for passage in parts]
            vectors = self._checked(encode(passages), len(passages))
            blocks.append(np.add.reduceat(vectors, np.cumsum([0, *map(len, split[:-1])])))
            advance(len(batch))
        return np.concatenate(blocks)

    def _checked(self, returned: Any, n_texts: int) -> Matrix:
        try:
            vectors = np.asarray(returned, np.float32)
        except (TypeError, ValueError):
            vectors = np.empty(0, np.float32)
        if vectors.ndim != 2 or len(vectors) != n_texts or not np.isfinite(vectors).all():
            raise InputError(
                f"{self.name}.encode must take a list of strings, and return a row of finite "
                "numbers for each."
            )
        return unit_rows(vectors)

    def state(self) -> State:
        return {
            "name": self.name,
            "folder": self.folder,
            "revision": self.revision,
            "config": self.config and asdict(self.config),
            "is_object": self.is_object,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        if config := state["config"]:
            config = EncoderConfig(**config | {k: tuple(config[k]) for k in ("files", "pooling")})
        return cls(state["name"], state["folder"], state["revision"], config, state["is_object"])


def _as_folder(name: str) -> Path | None:
    with suppress(OSError, RuntimeError):  # too long a name, or an unknown user's home
        if (path := Path(name).expanduser()).is_dir():
            return path.resolve()
    return None


def _passages(text: str) -> list[str]:
    words = text.split()
    size = math.ceil(len(words) / math.ceil(len(words) / _PASSAGE_WORDS))
    parts = [" ".join(words[start : start + size]) for start in range(0, len(words), size)]
    return parts if len(parts) > 1 else [text]


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except FacetsenseError:
        raise
    except Exception as error:  # the hub, the tokeniser and the runtime each have their own kinds
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(
            f"Cannot load the encoder {name!r}: {cause}. Name a folder that has onnx/model.onnx "
            f"and tokenizer.json, or such a model on Hugging Face, like {DEFAULT_MODEL}. The "
            "first use of one needs the network."
        ) from error
