"""The training loop: epochs of short jobs, on threads that share the vectors without locks."""

import logging
import math

import numpy as np
from numpy.typing import NDArray

from facetsense.errors import DivergedError, InputError
from facetsense.progress import Advance, stage
from facetsense.text.corpus import IdStream
from facetsense.threads import run_all
from facetsense.word2vec.hot_rows import HotRows
from facetsense.word2vec.kernel import ALIGNMENT, LANES, Matrix, update
from facetsense.word2vec.sampling import draw_negatives, draw_windows, keep_thresholds, noise_table
from facetsense.word2vec.settings import Settings

logger = logging.getLogger(__name__)

_JOB_TOKENS = 1 << 14
_JOB_ARITHMETIC = 1 << 29  # keeps a job short whatever the settings, so that Ctrl-C is quick
_MARGIN_WINDOWS = 8  # a window reaches further than its size, over dropped tokens
_SHARE = 16  # windows that use the same negatives, which then stay in the cache


class Trainer:
    """Word and context vectors for the ids below `len(counts)`. Larger ids are skipped."""

    def __init__(self, counts: NDArray[np.int64], settings: Settings) -> None:
        self._settings = settings
        self._random = np.random.default_rng(settings.random_state)
        self._thresholds = keep_thresholds(counts, settings.sample)
        self._noise = noise_table(counts)
        self._hot_rows = HotRows(len(counts), settings.workers)
        size = settings.vector_size
        self._width = (0,) * math.ceil(size / LANES)
        shape = self._hot_rows.rows_needed, len(self._width) * LANES
        self._vectors, self._contexts = _aligned_zeros(*shape), _aligned_zeros(*shape)
        self._random.random(dtype=np.float32, out=self._vectors[: len(counts)])
        self._vectors -= 0.5
        self._vectors *= 2 / size
        self._vectors[:, size:] = 0
        # Views without the padding, which stays zero. Write to them to start from other values.
        self.vectors = self._vectors[: len(counts), :size]
        self.contexts = self._contexts[: len(counts), :size]

    def train(self, ids: IdStream, title: str = "Training") -> list[float]:
        """Run every epoch, and return the mean loss of each."""
        epochs, losses = self._settings.epochs, []
        with stage(title, epochs * len(ids), "words") as advance:
            for epoch in range(epochs):
                losses.append(self._run_epoch(ids, epoch, advance))
                self._check_stable(losses[-1])
                logger.info("%s, epoch %d of %d: loss %.4f", title, epoch + 1, epochs, losses[-1])
        if not self.contexts.any():
            raise InputError(
                "No word had a neighbour to learn from. Give lines or token lists of several "
                "words, with spaces between the words; for a tiny text, set sample to 0."
            )
        return losses

    def _run_epoch(self, ids: IdStream, epoch: int, advance: Advance) -> float:
        settings = self._settings
        # Shuffled, since a corpus in topic order would leave the last topic's mark on the vectors.
        spans = self._random.permutation(ids.spans(self._job_tokens()))
        done = epoch * len(ids) + np.append(0, np.cumsum(spans[:, 1] - spans[:, 0]))
        total = settings.epochs * len(ids)
        rates = np.interp(done, [0, total], [settings.first_rate, settings.last_rate])
        seeds = self._random.integers(2**63, size=(len(spans), 2))
        losses = np.zeros((len(spans), 2))

        def run_job(job: int) -> None:
            start, stop = spans[job].tolist()
            losses[job] = self._train_span(ids, start, stop, rates[job : job + 2], seeds[job])
            advance(stop - start)

        run_all(run_job, range(len(spans)), settings.workers)
        loss, predictions = losses.sum(axis=0)
        return float(loss / max(predictions, 1))

    def _train_span(
        self,
        ids: IdStream,
        start: int,
        stop: int,
        rates: NDArray[np.float64],
        seeds: NDArray[np.int64],
    ) -> tuple[float, int]:
        window, negative = self._settings.window, self._settings.negative
        margin = _MARGIN_WINDOWS * window
        span = ids.read(start - margin, stop + margin)
        words, windows = draw_windows(span, margin, self._thresholds, window, _SHARE, seeds[0])
        negatives = draw_negatives(self._noise, -(-len(windows) // _SHARE) * negative, seeds[1])
        with self._hot_rows.private([self._vectors, self._contexts], [words, negatives]):
            return update(
                self._vectors,
                self._contexts,
                self._width,
                words,
                windows,
                negatives,
                window,
                negative,
                _SHARE,
                self._settings.sg,
                rates[0],
                rates[1],
            )

    def _job_tokens(self) -> int:
        settings = self._settings
        targets = settings.negative + 1
        rows = targets * (settings.window + 1) if settings.sg else targets + settings.window
        return max(1, min(_JOB_TOKENS, _JOB_ARITHMETIC // (rows * self._vectors.shape[1])))

    def _check_stable(self, loss: float) -> None:
        untrained = (1 + self._settings.negative) * math.log(2)
        extremes = [f(m) for f in (np.min, np.max) for m in (self._vectors, self._contexts)]
        if not (loss < 1.5 * untrained and np.abs(extremes).max() < 1e6):
            raise DivergedError(
                f"Training diverged at the learning rate {self._settings.first_rate:g}. "
                "Set a lower alpha."
            )


def _aligned_zeros(rows: int, columns: int) -> Matrix:
    """A matrix whose rows start on cache lines."""
    memory = np.zeros(rows * columns + LANES, np.float32)
    skip = -memory.ctypes.data % ALIGNMENT // memory.itemsize
    return memory[skip : skip + rows * columns].reshape(rows, columns)
