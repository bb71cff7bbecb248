"""The one pipeline of both methods: train words, annotate their tokens, train the senses."""

import inspect
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from facetsense.documents.reader import Documents
from facetsense.errors import InputError, check_choice, check_whole
from facetsense.formats.files import PathLike
from facetsense.formats.model_file import State
from facetsense.senses.annotator import DEFAULT_METHOD, METHODS, Annotator
from facetsense.senses.examples import NOWHERE, Examples, TokenPassages
from facetsense.senses.induction import induce
from facetsense.senses.inventory import Inventory
from facetsense.senses.portraits import Portraits, portray
from facetsense.senses.tagging import TaggedCorpus
from facetsense.senses.topics import Topics
from facetsense.senses.training import train_senses
from facetsense.senses.vote import Vote, find_concepts
from facetsense.text.corpus import EncodedCorpus
from facetsense.text.excerpts import places_of
from facetsense.threads import count_workers
from facetsense.word2vec.estimator import Word2Vec, keeping
from facetsense.word2vec.settings import Settings

if TYPE_CHECKING:
    from facetsense.senses.estimator import SenseEmbeddings


def fit_senses(
    model: "SenseEmbeddings", text: Documents, checkpoint_path: PathLike | None, resume: bool
) -> tuple[Inventory, Annotator]:
    _check_parameters(model)
    shared = inspect.signature(Word2Vec).parameters
    words = Word2Vec(**{k: v for k, v in model.get_params().items() if k in shared})
    if (given := model.word_model) is not None:
        words.set_params(vector_size=given.vectors_.matrix.shape[1], sg=given.sg)
    settings, workers = Settings.from_params(words.get_params()), count_workers(model.workers)
    corpus = words.encode(text, checkpoint_path, also_read=given._files_read if given else ())
    corpus = replace(corpus, source=corpus.source.with_digests())
    checkpoint = keeping(checkpoint_path, resume, corpus, model, given)
    if given is None:
        corpus = checkpoint.in_saved_order(corpus) if checkpoint else corpus
        words.fit_encoded(corpus, checkpoint)
    else:
        words, corpus = given, corpus.starting_with(given.vectors_.words)
    word_counts = corpus.counts[: len(words.vectors_)]
    if np.count_nonzero(word_counts) < 2:
        raise InputError("The word model knows none of the corpus's words. Give its own corpus.")

    is_default = model.method == DEFAULT_METHOD
    most = model.max_senses or METHODS[model.method]
    annotator: Annotator
    vote, contexts = Vote(model.vote_window), words.context_vectors_.matrix

    def find() -> State:
        if is_default:
            return induce(corpus, words, most, model.random_state, workers).state()
        return {"concepts": find_concepts(contexts, most, model.random_state)}

    for iteration in range(1, model.iterations + 1):
        found = checkpoint.annotator(find) if checkpoint else find()
        if is_default:
            topics = Topics.from_state(found)
            tagged = TaggedCorpus.of(corpus, topics, workers)
            annotator, new_ids = topics.by_count(tagged.counts, model.min_count)
            tagged = tagged.renumbered(new_ids, annotator.starts)
        else:
            annotator = vote = vote.with_round(
                found["concepts"], corpus.shards, len(word_counts), model.min_count, workers
            )
            tagged = TaggedCorpus.of(corpus, annotator, workers)
        if not tagged.counts.any():
            raise InputError("No tagged word is seen min_count times. Give more text.")
        if iteration == model.iterations:  # lets the untagged ids go, before the peak of memory
            corpus = replace(corpus, shards=tagged.shards)
        matrix, contexts = train_senses(
            tagged,
            words,
            settings,
            checkpoint,
            from_scratch=model.from_scratch,
            by_share=is_default,
        )

    portraits = portray(tagged, corpus.counts, model.n_examples, workers)
    counts, firsts = tagged.counts.copy(), tagged.starts[:-1]
    counts[firsts] += word_counts - np.add.reduceat(counts, firsts)  # the tokens that fell back
    examples = _examples(corpus, portraits)
    return Inventory(
        words.vectors_, tagged.starts, counts, matrix, portraits.clues, examples
    ), annotator


def _examples(corpus: EncodedCorpus, portraits: Portraits) -> Examples:
    places = np.full((*portraits.positions.shape, 3), NOWHERE, np.int64)
    is_found = portraits.positions != NOWHERE
    places[is_found] = places_of(corpus, portraits.positions[is_found])
    passages = None if corpus.source.is_whole else TokenPassages(portraits.passages, corpus.words)
    return Examples(places, corpus.source, passages)


def _check_parameters(model: "SenseEmbeddings") -> None:
    check_choice("method", model.method, METHODS)
    check_whole("max_senses", 1 if model.max_senses is None else model.max_senses, 1, 1000)
    check_whole("iterations", model.iterations, 1, 20)
    check_whole("vote_window", model.vote_window, 1, 1000)
    check_whole("n_examples", model.n_examples, 0, 100)
    if model.iterations > 1 and model.method == DEFAULT_METHOD:
        raise InputError("Only the method 'k-embeddings' takes more than one iteration.")
    if (given := model.word_model) is None:
        return
    if not isinstance(given, Word2Vec):
        raise InputError("word_model must be a fitted Word2Vec. Open a file with load.")
    check_choice("With this word model, pretokenized", model.pretokenized, [given.pretokenized])
