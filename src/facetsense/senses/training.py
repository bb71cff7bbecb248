"""Phase 2: tag the corpus with an annotator, and train a vector for each sense."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.jit import kernel
from facetsense.progress import stage
from facetsense.senses.annotator import UNKNOWN, Annotator, annotate_stream
from facetsense.senses.examples import REACH, ExampleCollector
from facetsense.text.corpus import LINE_END, Ids, IdStream
from facetsense.vectors import Matrix
from facetsense.word2vec.estimator import Word2Vec
from facetsense.word2vec.settings import Settings
from facetsense.word2vec.training import Trainer


class TaggedCorpus(NamedTuple):
    ids: IdStream  # of senses; a token whose context said nothing is UNKNOWN
    counts: NDArray[np.int64]
    passages: Ids


def tag_corpus(annotator: Annotator, ids: IdStream, n_examples: int, workers: int) -> TaggedCorpus:
    n_senses = int(annotator.starts[-1])
    tagged, counts = IdStream(), np.zeros(n_senses, np.int64)
    examples = ExampleCollector(n_senses, n_examples)
    with stage("Tagging", len(ids), "words") as advance:
        for words, annotation in annotate_stream(annotator, ids, workers, REACH):
            examples.offer(words, annotation)
            _count_confident(*annotation, counts)
            tagged.append(annotation.senses)
            advance(len(annotation.senses))
    return TaggedCorpus(tagged, counts, examples.passages)


@kernel
def _count_confident(
    senses: Ids, confidence: NDArray[np.float32], counts: NDArray[np.int64]
) -> None:
    for i, sense in enumerate(senses):
        if confidence[i] > 0:
            counts[sense] += 1
        elif sense != LINE_END:
            senses[i] = UNKNOWN


def train_senses(
    tagged: TaggedCorpus,
    starts: NDArray[np.int64],
    words: Word2Vec,
    settings: Settings,
    warm_start: bool,
) -> tuple[Matrix, Matrix]:
    """Return each sense's vector and context vector. The tagged ids are used up."""
    order = np.argsort(-tagged.counts, kind="stable")  # the trainer wants the commonest first
    ranks = np.argsort(order).astype(np.int32)
    tagged.ids.renumber(ranks)
    word_of = np.repeat(np.arange(len(starts) - 1), np.diff(starts))[order]
    trainer = Trainer(tagged.counts[order], settings)
    if warm_start:
        trainer.vectors[:] = words.vectors_.matrix[word_of]
        trainer.contexts[:] = words.context_vectors_.matrix[word_of]
    trainer.train(tagged.ids, "Training senses")
    seen = np.count_nonzero(tagged.counts)
    if not warm_start:
        # A word with no tagged form keeps its phase-1 vector, carried into the new space.
        before = words.vectors_.matrix[word_of]
        carry = np.linalg.lstsq(before[:seen][:20_000], trainer.vectors[:seen][:20_000])[0]
        trainer.vectors[seen:] = before[seen:] @ carry
        trainer.contexts[seen:] = 0
    return trainer.vectors[ranks], trainer.contexts[ranks]
