"""Checkpoints of a long fit: one file for each phase of training."""

import json
import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from facetsense.errors import InputError, warn
from facetsense.formats.files import PathLike, check_output, remove_drafts
from facetsense.formats.model_file import SavedModel, State, nested, part, read_model, write_model
from facetsense.text.corpus import EncodedCorpus
from facetsense.word2vec.text_digest import TextDigest, digest

logger = logging.getLogger(__name__)

INTERVAL = 5.0  # seconds
_MOST_TIME_SAVING = 1 / 30
_MOST_PHASES = 21
_FREE_PARAMS = "workers", "encoding", "n_examples", "keep_texts"  # a fit may resume with others


@dataclass
class Progress:
    """One phase of training so far. It means the same with any number of rounds an epoch."""

    vectors: NDArray[np.float32]
    contexts: NDArray[np.float32]
    losses: NDArray[np.float64]  # of each epoch: the sum, and its number of terms
    seed: int
    done: Fraction = Fraction(0)  # the share of the phase's work


class _Header(NamedTuple):
    text: TextDigest | None  # None in a file of release 0.1
    settings: dict[str, Any]
    is_finished: bool = False  # the file holds the end of the fit's last phase

    def difference(self, other: Self) -> str:
        """What this fit is from that the other is not, if anything."""
        if self.text is None or other.text is None:
            return "an earlier release, which alone can resume it"
        problems = [] if self.text.matches(other.text) else ["other text"]
        ours = self.settings
        if ours.keys() != other.settings.keys():
            problems.append("another kind of fit")
        elif changed := [name for name in ours if ours[name] != other.settings[name]]:
            shown = ("another word model" if n == "start" else f"{n}={ours[n]}" for n in changed)
            problems.append(f"other settings ({', '.join(shown)})")
        return " and ".join(problems)


def _phase_files(path: Path) -> list[Path]:
    return [path, *(Path(f"{path}-{phase}") for phase in range(2, _MOST_PHASES + 1))]


def _read_headers(files: list[Path]) -> dict[Path, _Header]:
    """Of those files that are whole checkpoints, each of the phase that its name says."""
    headers = {}
    for phase, file in enumerate(files):
        if not file.is_file():
            continue
        try:
            kind, fit, state = read_model(file)
        except InputError:
            continue
        if kind == "checkpoint" and "phase" not in state:
            headers[file] = _Header(None, {})
        elif kind == "checkpoint" and state["phase"] == phase:
            headers[file] = _Header(TextDigest(*fit["text"]), fit["settings"], state["finished"])
    return headers


def _finished_files(headers: dict[Path, _Header]) -> list[Path]:
    ends = [header for header in headers.values() if header.is_finished]
    return [
        file for file, header in headers.items() if any(not header.difference(end) for end in ends)
    ]


def remove_checkpoint(path: Path) -> None:
    """Remove a finished fit's files. Any other file stays, as does another run's checkpoint."""
    files = _phase_files(path.expanduser())
    for file in _finished_files(_read_headers(files)):
        file.unlink(missing_ok=True)
    for file in files:
        remove_drafts(file)


class Checkpoint:
    """The files of one fit, which resumes from them if they are of its text and settings.

    Any other file in their place is refused, except that without `resume` the checkpoint of a
    finished fit is replaced. Of two fits that run with one path, the first to write keeps it.
    """

    def __init__(
        self,
        path: PathLike,
        resume: bool,
        corpus: EncodedCorpus,
        params: dict[str, Any],
        phases: int,
    ) -> None:
        self._files, self._phases = _phase_files(check_output(path)), phases
        self._fit = _Header(TextDigest.of(corpus), _as_json(params))
        self._phase, self._is_taken = -1, False
        self._unwritten: dict[Path, State] = {}
        self._annotator: State = {}
        self._lineage, self._losses = "", np.zeros(0)  # of the phase in hand
        # Only a file that is as this fit last saw it is read or replaced.
        self._stamps = {file: _stamp(file) for file in self._files}
        self._is_kept = self._check_files(resume)
        self._due = time.monotonic() + INTERVAL

    def _check_files(self, resume: bool) -> bool:
        """Refuse what is in this fit's way. Return whether the files were in use."""
        headers = _read_headers(self._files)
        found = [file for file in self._files[: self._phases] if self._is_as_seen(file)]
        if unknown := [file for file in found if file not in headers]:
            raise InputError(
                f"{unknown[0]} is not a checkpoint of this fit, or is damaged, and will not be "
                "replaced. Choose another name or, to start afresh, move or remove "
                f"{_listed(f for f in self._files if f in unknown or f in headers)}."
            )
        replaceable = [] if resume else _finished_files(headers)
        others = {f: problem for f in found if (problem := headers[f].difference(self._fit))}
        for file, problem in others.items():
            if file not in replaceable:
                raise InputError(
                    f"The checkpoint {file} is from {problem}. Run that fit again to resume it, "
                    f"or choose another name. To start afresh, remove {_listed(headers)}."
                )
        if others:
            file, problem = next(iter(others.items()))
            warn(f"The checkpoint {file} is of a finished fit, from {problem}. It is replaced.")
            for file in replaceable:
                file.resolve().unlink(missing_ok=True)  # a link is written through, as elsewhere
        return bool(found)

    def _is_as_seen(self, file: Path) -> bool:
        return self._stamps[file] is not None and self._stamps[file] == _stamp(file)

    def _read(self, phase: int) -> State:
        file = self._files[phase]
        try:
            state = read_model(file).state if self._is_as_seen(file) else {}
        except InputError:  # another run has just removed it
            return {}
        return state if self._is_as_seen(file) else {}

    def annotator(self, find: Callable[[], State]) -> State:
        """What tags the next phase's text. Found anew, it may differ with shards and threads."""
        self._annotator = part("annotator", self._read(self._phase + 1)) or find()
        return self._annotator

    def begin(self, progress: Progress, counts: NDArray[np.int64]) -> None:
        """Enter the next phase, and fill `progress` from its file."""
        self._phase += 1
        # The rows of a phase of senses are the same only if all that led to them is.
        self._lineage = digest(self._lineage.encode(), self._losses.tobytes(), counts.tobytes())
        self._losses = progress.losses
        if not (state := self._read(self._phase)):
            return
        file = self._files[self._phase]
        if state["lineage"] != self._lineage:
            later = [f for f in _read_headers(self._files) if f in self._files[self._phase :]]
            raise InputError(
                f"The checkpoint {file} holds other senses than this run found. Run as before, "
                "with the same workers, to resume it. To start this phase afresh, remove "
                f"{_listed(later)}."
            )
        logger.info("Resuming from %s.", file)
        progress.vectors[:], progress.contexts[:] = state["vectors"], state["contexts"]
        progress.losses[:] = state["losses"]
        progress.seed, progress.done = state["seed"], Fraction(state["done"])

    def offer(self, progress: Progress) -> None:
        """Write the phase's file if one is due. Once any is kept, so is every phase's end."""
        start, is_done = time.monotonic(), progress.done == 1
        is_due = start >= self._due or (is_done and self._is_kept)
        if self._is_taken or not (is_due or is_done):
            return
        # A phase that was too short to keep waits here, since a later one is lost without it.
        self._unwritten[self._files[self._phase]] = {
            "vectors": progress.vectors,
            "contexts": progress.contexts,
            "losses": progress.losses,
            "seed": progress.seed,
            "done": str(progress.done),
            "phase": self._phase,
            "finished": is_done and self._phase + 1 == self._phases,
            "lineage": self._lineage,
        } | nested("annotator", self._annotator)
        if is_due:
            self._write()
            now, self._is_kept = time.monotonic(), True
            self._due = now + max(INTERVAL, (now - start) / _MOST_TIME_SAVING)

    def _write(self) -> None:
        states, self._unwritten = self._unwritten, {}
        for file in self._files[: self._phases]:
            if _stamp(file) not in (None, self._stamps[file]):
                warn(f"Another run has written {file}, so this one keeps no checkpoint from here.")
                self._is_taken = True
                return
        fit = {"text": self._fit.text, "settings": self._fit.settings}
        for file, state in states.items():
            write_model(file, SavedModel("checkpoint", fit, state))
            self._stamps[file] = _stamp(file)


@dataclass(frozen=True)
class CheckpointRequest:
    """Where a fit is to keep its state, if anywhere. It is checked before the text is read."""

    path: PathLike | None
    resume: bool
    params: dict[str, Any]

    def __post_init__(self) -> None:
        if self.path is not None:
            check_output(self.path)
        elif self.resume:
            raise InputError("To resume, name the checkpoint's file too.")

    def open(
        self,
        corpus: EncodedCorpus,
        *,
        start: int | None = None,
        sense_phases: int = 0,
        trains_words: bool = True,
    ) -> Checkpoint | None:
        """`start` is the checksum of the word vectors from which the fit begins."""
        if self.path is None:
            return None
        params = {k: v for k, v in self.params.items() if k not in _FREE_PARAMS} | {"start": start}
        phases = trains_words + sense_phases
        return Checkpoint(self.path, self.resume, corpus, params, phases)


def _stamp(file: Path) -> tuple[int, int, int] | None:
    """Changes whenever the file is written."""
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def _as_json(params: dict[str, Any]) -> dict[str, Any]:
    """The parameters as they will be read back."""
    text = json.dumps(params, default=lambda v: v.item() if isinstance(v, np.generic) else str(v))
    return dict(json.loads(text))


def _listed(files: Iterable[Path]) -> str:
    return ", ".join(map(str, files))
