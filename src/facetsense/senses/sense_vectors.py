"""Phase 2: a vector for each sense, trained on the tagged corpus."""

import numpy as np

from facetsense.senses.tagged_corpus import TaggedCorpus
from facetsense.vectors import Matrix
from facetsense.word2vec.checkpoint import Checkpoint
from facetsense.word2vec.fitted import FittedWords
from facetsense.word2vec.learner import Learner
from facetsense.word2vec.settings import Settings
from facetsense.word2vec.training import train

_ALIGNING_ROWS = 20_000


def train_senses(
    tagged: TaggedCorpus,
    words: FittedWords,
    settings: Settings,
    checkpoint: Checkpoint | None,
    *,
    from_scratch: bool,
    by_share: bool,
) -> tuple[Matrix, Matrix]:
    """Return each sense's vector, in the space of the words' vectors, and its context vector."""
    order = np.argsort(-tagged.counts, kind="stable")  # the learner wants the commonest first
    ranks, word_ids = np.argsort(order).astype(np.int32), tagged.words[order]
    learner = Learner(tagged.counts[order], settings)
    if from_scratch:
        learner.randomise()
    else:
        learner.vectors[:] = words.vectors.matrix[word_ids]
        if by_share:  # a word's vector says little about a rare sense, and would outweigh it
            totals = np.add.reduceat(tagged.counts, tagged.starts[:-1])
            learner.vectors *= (tagged.counts[order] / np.maximum(totals[word_ids], 1))[:, None]
        learner.contexts[:] = words.contexts.matrix[word_ids]
    train(learner, tagged.renumbered(ranks, tagged.starts).shards, "Training senses", checkpoint)

    seen = np.count_nonzero(tagged.counts)
    common = slice(min(seen, _ALIGNING_ROWS))
    left, _, right = np.linalg.svd(
        learner.vectors[common].T @ words.vectors.matrix[word_ids[common]]
    )
    vectors = learner.vectors[ranks] @ (left @ right)  # orthogonal Procrustes
    vectors[order[seen:]] = words.vectors.matrix[word_ids[seen:]]  # no tagged form is left of these
    return vectors, learner.contexts[ranks]
