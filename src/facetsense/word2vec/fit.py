"""From settings and text to word vectors."""

from collections import Counter
from dataclasses import replace

from facetsense.documents.choices import Choices
from facetsense.documents.reader import Documents
from facetsense.errors import InputError, check_choice
from facetsense.text.corpus import EncodedCorpus, ranked_counts
from facetsense.text.reading import read_corpus
from facetsense.text.tokens import check_segmented
from facetsense.vectors import WordVectors
from facetsense.word2vec.checkpoint import Checkpoint, CheckpointRequest
from facetsense.word2vec.fitted import FittedWords
from facetsense.word2vec.learner import Learner
from facetsense.word2vec.settings import Settings
from facetsense.word2vec.training import train


def fit_words(
    settings: Settings, documents: Documents, request: CheckpointRequest, start: FittedWords | None
) -> FittedWords:
    """Train from random vectors, or go on from those of `start`."""
    if start is None:
        corpus = read_for_training(settings, documents)
        return train_words(settings, corpus, request.open(corpus))
    check_choice(
        "A fitted model's vector_size", settings.vector_size, start.vectors.matrix.shape[1:]
    )
    corpus = read_for_training(settings, documents, start.source.chosen)
    totals = Counter(dict(zip(start.vectors, start.counts.tolist(), strict=True)))
    for word, count in zip(corpus.words, corpus.counts.tolist(), strict=True):
        if word in totals or count >= settings.min_count:
            totals[word] += count
    ranked, counts = ranked_counts(totals)
    corpus = corpus.starting_with(ranked)
    corpus = replace(corpus, source=corpus.source.with_files(start.source.files()))
    learner = Learner(counts, settings)
    learner.randomise()
    rows = [i for i, word in enumerate(ranked) if word in start.vectors.index]
    old_rows = [start.vectors.index[corpus.words[i]] for i in rows]
    learner.vectors[rows] = start.vectors.matrix[old_rows]
    learner.contexts[rows] = start.contexts.matrix[old_rows]
    return _trained(learner, corpus, request.open(corpus, start=start.checksum()), "Training")


def read_for_training(
    settings: Settings, documents: Documents, remembered: Choices | None = None
) -> EncodedCorpus:
    documents = Documents._of(documents, encoding=settings.encoding)
    corpus = read_corpus(
        documents, remembered, settings.pretokenized, settings.min_count, settings.client
    )
    if not corpus.words:
        raise InputError("The corpus is empty: it holds no word. Give files or texts that do.")
    check_segmented(corpus.words, corpus.counts)
    return corpus


def train_words(
    settings: Settings,
    corpus: EncodedCorpus,
    checkpoint: Checkpoint | None = None,
    title: str | None = "Training",
) -> FittedWords:
    """Without a title nothing is logged."""
    size = corpus.vocabulary_size(settings.min_count)
    if size < 2:
        raise InputError(
            f"Fewer than two words occur min_count={settings.min_count} times in a corpus of "
            f"{corpus.counts.sum():,} words. Lower min_count or give more text. "
            "In a list, a string is a text and a pathlib.Path is a file."
        )
    learner = Learner(corpus.counts[:size].copy(), settings)
    learner.randomise()
    return _trained(learner, corpus, checkpoint, title)


def _trained(
    learner: Learner, corpus: EncodedCorpus, checkpoint: Checkpoint | None, title: str | None
) -> FittedWords:
    losses = train(learner, corpus.shards, title, checkpoint)
    vectors = WordVectors(corpus.words[: len(learner.counts)], learner.vectors)
    contexts = vectors._with_matrix(learner.contexts)
    return FittedWords(vectors, contexts, learner.counts, losses, corpus.source.without_texts())
