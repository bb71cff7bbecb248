"""Checkpoints of a long fit: one file for each phase of training."""

import hashlib
import logging
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facetsense.errors import InputError, warn
from facetsense.formats.files import PathLike, check_output, remove_drafts
from facetsense.formats.model_file import SavedModel, read_model, write_model
from facetsense.text.corpus import EncodedCorpus, IdStream

logger = logging.getLogger(__name__)

INTERVAL = 5.0  # seconds
_MOST_TIME_SAVING = 1 / 30
_MOST_PHASES = 21

Arrays = dict[str, NDArray[Any]]


def _phase_files(path: Path) -> Iterator[Path]:
    return (Path(f"{path}-{phase}") if phase > 1 else path for phase in range(1, _MOST_PHASES + 1))


def remove_checkpoint(path: Path) -> None:
    for file in _phase_files(path.expanduser()):
        file.unlink(missing_ok=True)
        remove_drafts(file)


class Checkpoint:
    """With `resume`, a checkpoint of another fit is refused. Without, it is replaced."""

    def __init__(
        self, path: PathLike, resume: bool, corpus: EncodedCorpus, params: dict[str, Any]
    ) -> None:
        path = check_output(path)
        self._paths = _phase_files(path)
        self._resume = resume
        self._due = time.monotonic() + INTERVAL
        text = corpus.shards.map(IdStream.checksum), corpus.words
        self._fit = {"text": _digest(text), "settings": _digest(sorted(params.items()))}
        if resume and not any(file.exists() for file in _phase_files(path)):
            logger.info("There is no checkpoint at %s, so training starts at the beginning.", path)

    def begin(self, arrays: Arrays, counts: NDArray[np.int64]) -> int:
        """Enter the next phase. Fill the arrays from its file, and return the rounds done."""
        self._path, self._is_kept = next(self._paths), False
        self._counts = _digest(counts.tobytes())
        if not self._path.exists():
            return 0
        kind, fit, state = read_model(self._path)
        if kind != "checkpoint":
            raise InputError(f"{self._path} is a model, not a checkpoint. Name another file.")
        if other := [name for name in self._fit if fit[name] != self._fit[name]]:
            problem = f"The checkpoint {self._path} is from other {' and '.join(other)}."
            if self._resume:
                raise InputError(f"{problem} Resume with the same, or do not resume.")
            warn(f"{problem} It will be replaced.")
            return 0
        if state["counts"] != self._counts:  # an earlier phase was too short to keep, and differs
            return 0
        logger.info("Resuming from %s.", self._path)
        for name, array in arrays.items():
            array[:] = state[name]
        return int(state["rounds"])

    def offer(self, arrays: Arrays, rounds: int, is_last: bool) -> None:
        start = time.monotonic()
        if start >= self._due or (is_last and self._is_kept):
            state = arrays | {"rounds": rounds, "counts": self._counts}
            write_model(self._path, SavedModel("checkpoint", self._fit, state))
            now, self._is_kept = time.monotonic(), True
            self._due = now + max(INTERVAL, (now - start) / _MOST_TIME_SAVING)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()
