"""One round on a cluster: every worker trains on its shard, and the changed rows are merged."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.shards import Remote
from facetsense.text.corpus import IdStream
from facetsense.word2vec.hot_rows import merge
from facetsense.word2vec.kernel import Matrix
from facetsense.word2vec.learner import Learner, Round
from facetsense.word2vec.settings import Settings

_MAX_EXCHANGES = 16
_TOKENS_PER_EXCHANGE = 1 << 14  # a small shard needs fewer exchanges


class Change(NamedTuple):
    rows: NDArray[np.intp]
    values: Matrix


def exchanges(shard_lengths: list[int]) -> int:
    """How often in an epoch the workers' models are merged."""
    return min(max(shard_lengths) // _TOKENS_PER_EXCHANGE + 1, _MAX_EXCHANGES)


def run_round(learner: Learner, shards: Remote[IdStream], round_: Round) -> NDArray[np.float64]:
    matrices = learner.vectors, learner.contexts
    before = [matrix.copy() for matrix in matrices]
    results = shards.map(
        _train_shard, learner.counts, replace(learner.settings, client=None), before, round_
    )
    for _, changes in results:
        for matrix, start, (rows, values) in zip(matrices, before, changes, strict=True):
            merged = matrix[rows]
            merge(merged, start[rows], np.array(values))  # received arrays may be read-only
            matrix[rows] = merged
    return np.asarray(np.sum([loss for loss, _ in results], axis=0))


def _train_shard(
    ids: IdStream,
    counts: NDArray[np.int64],
    settings: Settings,
    before: list[Matrix],
    round_: Round,
) -> tuple[NDArray[np.float64], list[Change]]:
    from distributed import get_worker

    threads = settings.workers or get_worker().state.nthreads
    learner = Learner(counts, replace(settings, workers=threads))
    learner.vectors[:], learner.contexts[:] = before
    loss = learner.run(ids, round_, lambda _: None)
    changes = []
    for matrix, start in zip((learner.vectors, learner.contexts), before, strict=True):
        rows = np.flatnonzero((matrix != start).any(axis=1))
        changes.append(Change(rows, matrix[rows]))
    return loss, changes
