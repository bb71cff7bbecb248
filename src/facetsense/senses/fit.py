"""The one pipeline of every method: train words, annotate their tokens, train the senses."""

from dataclasses import replace

import numpy as np

from facetsense.documents.reader import Documents
from facetsense.errors import InputError, check_whole
from facetsense.formats.model_file import Deferred
from facetsense.senses.annotators.interface import Annotator, AnnotatorData, Method
from facetsense.senses.descriptions import Descriptions, describe_senses
from facetsense.senses.examples import Examples, TokenPassages
from facetsense.senses.fitted import FittedSenses
from facetsense.senses.inventory import Inventory
from facetsense.senses.methods import find_method
from facetsense.senses.sense_vectors import train_senses
from facetsense.senses.settings import SenseSettings
from facetsense.senses.tagged_corpus import TaggedCorpus
from facetsense.text.corpus import EncodedCorpus, IdStream
from facetsense.text.excerpts import NOWHERE
from facetsense.text.places import places_of
from facetsense.threads import count_workers
from facetsense.word2vec.checkpoint import Checkpoint, CheckpointRequest
from facetsense.word2vec.fit import read_for_training, train_words
from facetsense.word2vec.fitted import FittedWords
from facetsense.word2vec.settings import Settings


def fit_senses(
    settings: SenseSettings,
    training: Settings,
    documents: Documents,
    request: CheckpointRequest,
    given: FittedWords | None,
) -> FittedSenses:
    """`given` are word vectors that serve as phase 1."""
    method, workers = _checked_method(settings), count_workers(training.workers)
    corpus, words, checkpoint = _phase_one(training, documents, request, given, settings.iterations)
    max_senses, contexts = settings.max_senses or method.max_senses, words.contexts.matrix
    annotator = None
    for iteration in range(1, settings.iterations + 1):
        data = AnnotatorData(
            corpus, words, contexts, annotator, max_senses, settings, training, workers
        )
        annotator, tagged = _annotate(method, data, checkpoint)
        del data
        if iteration == settings.iterations:  # frees the untagged ids before the peak of memory
            corpus = replace(corpus, shards=tagged.shards.derive(IdStream.renumbered, tagged.words))
        matrix, contexts = train_senses(
            tagged,
            words,
            training,
            checkpoint,
            from_scratch=settings.from_scratch,
            by_share=method.starts_by_share,
        )
    assert annotator is not None

    described = describe_senses(tagged, corpus.counts, settings.n_examples, workers)
    counts, firsts = tagged.counts.copy(), tagged.starts[:-1]
    untagged = corpus.counts[: len(firsts)] - np.add.reduceat(counts, firsts)
    counts[firsts] += untagged  # these fall back on the commonest sense
    examples = _examples(corpus, described)
    inventory = Inventory(
        words.vectors, tagged.starts, counts, matrix, described.context_words, examples
    )
    return FittedSenses(inventory, settings.method, Deferred.of(annotator), training.pretokenized)


def _checked_method(settings: SenseSettings) -> Method:
    method = find_method(settings.method)
    check_whole("max_senses", 1 if settings.max_senses is None else settings.max_senses, 1, 1000)
    check_whole("iterations", settings.iterations, 1, 20)
    check_whole("vote_window", settings.vote_window, 1, 1000)
    check_whole("n_examples", settings.n_examples, 0, 100)
    if settings.iterations > 1 and not method.iterates:
        raise InputError(f"The method {settings.method!r} takes only one iteration.")
    return method


def _phase_one(
    training: Settings,
    documents: Documents,
    request: CheckpointRequest,
    given: FittedWords | None,
    iterations: int,
) -> tuple[EncodedCorpus, FittedWords, Checkpoint | None]:
    corpus = read_for_training(training, documents)
    corpus = replace(corpus, source=corpus.source.with_digests())
    if given is None:
        checkpoint = request.open(corpus, sense_phases=iterations)
        return corpus, train_words(training, corpus, checkpoint), checkpoint
    checkpoint = request.open(
        corpus, start=given.checksum(), sense_phases=iterations, trains_words=False
    )
    corpus = corpus.starting_with(given.vectors.words)
    if np.count_nonzero(corpus.counts[: len(given.vectors)]) < 2:
        raise InputError("The word model knows none of the corpus's words. Give its own corpus.")
    return replace(corpus, source=corpus.source.with_files(given.source.files())), given, checkpoint


def _annotate(
    method: Method, data: AnnotatorData, checkpoint: Checkpoint | None
) -> tuple[Annotator, TaggedCorpus]:
    if checkpoint is None:
        annotator = method.annotator.fit(data)
    else:
        state = checkpoint.annotator(lambda: method.annotator.fit(data).state())
        annotator = method.annotator.from_state(state)
    tagged = TaggedCorpus.of(data.corpus, annotator, data.workers)
    if not tagged.counts.any():
        raise InputError("No tagged word is seen min_count times. Give more text.")
    annotator, new_ids = annotator.by_count(tagged.counts, data.training.min_count)
    return annotator, tagged.renumbered(new_ids, annotator.starts)


def _examples(corpus: EncodedCorpus, described: Descriptions) -> Examples:
    places = np.full((*described.positions.shape, 3), NOWHERE, np.int64)
    is_found = described.positions != NOWHERE
    places[is_found] = places_of(corpus, described.positions[is_found])[0]
    passages = None if corpus.source.is_whole else TokenPassages(described.passages, corpus.words)
    return Examples(places, corpus.source, passages)
