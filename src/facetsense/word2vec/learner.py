"""The vectors in training, and one round of short jobs on threads that share them (Hogwild)."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.errors import InputError
from facetsense.progress import Advance
from facetsense.text.corpus import IdStream
from facetsense.threads import count_workers, run_all
from facetsense.word2vec.hot_rows import HotRows
from facetsense.word2vec.kernel import BATCH, Matrix, layout, update
from facetsense.word2vec.sampling import draw_negatives, draw_windows, keep_thresholds, noise_table
from facetsense.word2vec.settings import Settings, learning_rates

MAX_NUMBERS = 2**32  # in one matrix: 16 GB
# Long jobs copy and merge the hot rows less often, but work on staler copies.
_MIN_JOB_TOKENS = 1 << 14
_CONCURRENT_TOKENS = 1 << 18  # in the jobs of all threads together
_JOBS_PER_EPOCH = 128  # at least, if the text is long enough
_MAX_JOB_OPERATIONS = 1 << 29  # keeps a job short whatever the settings, so that Ctrl-C is quick
_MARGIN_WINDOWS = 8  # a window reaches further than its size, over dropped tokens
_ALIGNMENT = 64  # bytes


class Round(NamedTuple):
    """One of the equal parts of an epoch or, after a resume, what is left of one."""

    epoch: int
    start: Fraction  # shares of the epoch
    stop: Fraction
    parts: int
    seed: int


class Learner:
    """Word and context vectors for the ids below `len(counts)`. Larger ids are skipped."""

    def __init__(self, counts: NDArray[np.int64], settings: Settings) -> None:
        self.counts, self.settings = counts, settings
        size = settings.vector_size
        if len(counts) * size > MAX_NUMBERS:
            raise InputError(
                f"{len(counts):,} vectors of {size:,} numbers are past the limit of "
                f"{MAX_NUMBERS:,} numbers. Raise min_count or lower vector_size."
            )
        self._thresholds = keep_thresholds(counts, settings.sample)
        self._noise = noise_table(counts)
        self._batch = _batch_size(counts * self._thresholds[:-1].astype(float), settings)
        self._workers = count_workers(settings.workers)
        self._longest_job = max(_CONCURRENT_TOKENS // max(self._workers, 2), _MIN_JOB_TOKENS)
        self._block, width = layout(size)
        n_inputs = n_outputs = len(counts)
        self._hot_rows = HotRows((n_inputs, n_outputs), self._workers, self._longest_job)
        self._vectors, self._contexts = (
            _aligned_zeros(n, width) for n in self._hot_rows.rows_needed
        )
        # Views without the padding, which stays zero. Write to them to set the start.
        self.vectors = self._vectors[:n_inputs, :size]
        self.contexts = self._contexts[:n_outputs, :size]

    def randomise(self) -> None:
        rows, size = self._vectors[: len(self.vectors)], self.settings.vector_size
        np.random.default_rng(self.settings.random_state).random(dtype=np.float32, out=rows)
        rows -= 0.5
        rows *= 2 / size
        rows[:, size:] = 0

    def run(self, ids: IdStream, round_: Round, advance: Advance) -> NDArray[np.float64]:
        """Return the summed loss and its number of terms."""
        settings, size = self.settings, self._job_tokens(len(ids), round_.parts)
        random = np.random.default_rng([round_.seed, round_.epoch, len(ids)])
        # Shuffled, since a corpus in topic order would bias the vectors to the last topic.
        starts = random.permutation(np.arange(0, len(ids), size))
        stops = np.minimum(starts + size, len(ids))
        done = round_.epoch + np.append(0, np.cumsum(stops - starts)) / max(len(ids), 1)
        rates = np.interp(done, [0, settings.epochs], learning_rates(settings))
        seeds = random.integers(2**63, size=(len(starts), 2))
        losses = np.zeros((len(starts), 2))

        def run_job(job: int) -> None:
            start, stop = int(starts[job]), int(stops[job])
            losses[job] = self._train_span(ids, start, stop, rates[job : job + 2], seeds[job])
            advance(stop - start)

        first, last = int(len(starts) * round_.start), int(len(starts) * round_.stop)
        run_all(run_job, range(first, last), self._workers)
        return np.asarray(losses.sum(axis=0))

    def _train_span(
        self,
        ids: IdStream,
        start: int,
        stop: int,
        rates: NDArray[np.float64],
        seeds: NDArray[np.int64],
    ) -> tuple[float, int]:
        window, negative, batch = self.settings.window, self.settings.negative, self._batch
        margin = _MARGIN_WINDOWS * window
        span = ids.read(start - margin, stop + margin)
        word_ids, windows = draw_windows(span, margin, self._thresholds, window, batch, seeds[0])
        n_batches = math.ceil(len(windows) / batch)
        negative_ids = draw_negatives(self._noise, n_batches * negative, seeds[1])
        matrices = self._vectors, self._contexts
        with self._hot_rows.private(matrices, stop - start) as (inputs, outputs):
            input_rows = inputs.rows(word_ids)
            # One array for both, where they are equal, saves the kernel cache misses.
            output_rows = input_rows if outputs == inputs else outputs.rows(word_ids)
            return update(
                self._vectors,
                self._contexts,
                input_rows,
                output_rows,
                windows,
                outputs.rows(negative_ids).reshape(n_batches, negative),
                self._block,
                batch,
                window,
                self.settings.sg,
                rates[0],
                rates[1],
            )

    def _job_tokens(self, tokens: int, parts: int) -> int:
        settings = self.settings
        targets = settings.negative + 1
        rows_per_token = (
            targets * (settings.window + 1) if settings.sg else targets + settings.window
        )
        affordable = _MAX_JOB_OPERATIONS // (rows_per_token * self._vectors.shape[1])
        wanted = min(max(tokens // _JOBS_PER_EPOCH, _MIN_JOB_TOKENS), self._longest_job)
        return max(1, min(wanted, affordable, tokens // parts))


def _batch_size(kept_counts: NDArray[np.float64], settings: Settings) -> int:
    """Smaller where a few words dominate: a row's gradients in one batch add up, and overshoot."""
    collision_chance = np.square(kept_counts / max(kept_counts.sum(), 1)).sum()
    return int(np.clip(1 / (collision_chance * (settings.window + 1) + 1e-9), 1, BATCH))


def _aligned_zeros(rows: int, columns: int) -> Matrix:
    """A matrix that starts on a cache line."""
    memory = np.zeros(rows * columns + _ALIGNMENT, np.float32)
    skip = -memory.ctypes.data % _ALIGNMENT // memory.itemsize
    return memory[skip : skip + rows * columns].reshape(rows, columns)
