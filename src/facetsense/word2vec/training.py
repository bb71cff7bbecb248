"""The training loop: epochs of rounds, here or on a cluster, with checkpoints between them."""

import logging
import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from facetsense.errors import DivergedError, InputError
from facetsense.progress import stage
from facetsense.shards import Local, Shards
from facetsense.text.corpus import IdStream
from facetsense.word2vec import cluster
from facetsense.word2vec.checkpoint import Checkpoint, Progress
from facetsense.word2vec.learner import Learner, Round
from facetsense.word2vec.settings import learning_rates

logger = logging.getLogger(__name__)

_ROUND_TOKENS = 1 << 24


def train(
    learner: Learner, shards: Shards[IdStream], title: str | None, checkpoint: Checkpoint | None
) -> list[float]:
    """Run every epoch, and return the mean loss of each. Without a title nothing is logged."""
    settings, lengths = learner.settings, shards.map(len)
    tokens = sum(lengths)
    is_local = isinstance(shards, Local)
    parts = max(math.ceil(tokens / _ROUND_TOKENS), 1) if is_local else cluster.exchanges(lengths)
    seed = int(np.random.default_rng(settings.random_state).integers(2**63))
    losses = np.zeros((settings.epochs, 2))
    progress = Progress(learner.vectors, learner.contexts, losses, seed)
    if checkpoint:
        checkpoint.begin(progress, learner.counts)
    left = float((1 - progress.done) * settings.epochs * tokens)
    with stage(title or "Training", left, "words") as advance:
        for round_ in _rounds(progress.done, settings.epochs, parts, progress.seed):
            epoch = round_.epoch
            if isinstance(shards, Local):
                losses[epoch] += learner.run(shards.shard, round_, advance)
            else:
                losses[epoch] += cluster.run_round(learner, shards, round_)
                advance(float(tokens * (round_.stop - round_.start)))
            progress.done = (epoch + round_.stop) / settings.epochs
            if round_.stop == 1:
                total, terms = losses[epoch].tolist()
                loss = total / max(terms, 1)
                _check_stable(learner, total, terms, progress.done == 1)
                if title:
                    logger.info(
                        "%s, epoch %d of %d: loss %.4f", title, epoch + 1, len(losses), loss
                    )
            if checkpoint:
                checkpoint.offer(progress)
    if not losses[:, 1].any():
        raise InputError(
            "No word had a neighbour to learn from. Give lines or token lists of several "
            "words, with spaces between the words; for a tiny text, set sample to 0."
        )
    return list((losses[:, 0] / np.maximum(losses[:, 1], 1)).tolist())


def _rounds(done: Fraction, epochs: int, parts: int, seed: int) -> Iterator[Round]:
    """The rounds after this share of the work, which may have been done in other parts."""
    for step in range(int(done * epochs * parts), epochs * parts):
        epoch, part = divmod(step, parts)
        start = max(Fraction(part, parts), done * epochs - epoch)
        yield Round(epoch, start, Fraction(part + 1, parts), parts, seed)


def _check_stable(learner: Learner, total_loss: float, terms: float, is_last: bool) -> None:
    untrained = (1 + learner.settings.negative) * math.log(2)
    matrices = (learner.vectors, learner.contexts) if is_last else (learner.vectors[:1000],)
    extremes = [extreme(matrix) for extreme in (np.min, np.max) for matrix in matrices]
    # A few predictions may all go badly by chance.
    if not (total_loss < 1.5 * untrained * (terms + 20) and np.abs(extremes).max() < 1e6):
        raise DivergedError(
            f"Training diverged at the learning rate {learning_rates(learner.settings)[0]:g}. "
            "Set a lower alpha."
        )
