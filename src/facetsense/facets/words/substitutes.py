"""Word vectors in which near words are of one kind: they could stand in each other's place."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from facetsense.facets.embedding.lsa import main_axes, unit_sparse_rows
from facetsense.facets.features import bare_words
from facetsense.text.lines import Lines
from facetsense.vectors import Matrix, WordVectors, unit_rows
from facetsense.word2vec.fit import train_words
from facetsense.word2vec.settings import Settings

_TRAINING_TOKENS = 25_000_000
_CONTEXT_WORDS = 4000


def _standardised(vectors: Matrix) -> Matrix:
    known = vectors.any(axis=1, keepdims=True)
    unit = unit_rows(vectors)
    return unit_rows((unit - unit.sum(axis=0) / max(known.sum(), 1)) * known).astype(np.float32)


def given_vectors(vectors: WordVectors, features: Sequence[str]) -> Matrix:
    """A phrase that has no vector gets the mean of its words', and an unknown word zeros."""
    matrix = np.zeros((len(features), vectors.matrix.shape[1]), np.float32)
    for row, feature in enumerate(features):
        for words in ([feature], [feature.replace(" ", "_")], bare_words(feature)):
            if all(word in vectors for word in words):
                matrix[row] = unit_rows(vectors[words]).mean(axis=0)
                break
    return matrix


def trained_vectors(lines: Lines, features: Sequence[str], seed: int | None) -> Matrix:
    """CBOW with a narrow window, which groups words by kind rather than by topic."""
    epochs = min(max(math.ceil(_TRAINING_TOKENS / len(lines.ids)), 3), 50)
    # One thread, so that a seed always gives the same facets.
    settings = Settings(64, window=2, min_count=2, epochs=epochs, workers=1, random_state=seed)
    trained = train_words(settings, lines.as_corpus(), title=None)
    return _standardised(given_vectors(trained.vectors, features))


def given_or_trained_vectors(
    lines: Lines, features: Sequence[str], given: Matrix | None, seed: int | None
) -> Matrix:
    return trained_vectors(lines, features, seed) if given is None else given


def positional_vectors(lines: Lines, features: Sequence[str], seed: int | None) -> Matrix:
    """Which words and marks stand in each of the two places on either side, by PPMI.

    Unlike word2vec this tells left from right, which is much of what a part of speech is.
    """
    row_of = {feature: row for row, feature in enumerate(features)}
    ranked = lines.by_frequency()
    rows = np.array([*(row_of.get(word, -1) for word in ranked.words), -1], np.int32)[ranked.ids]
    places = np.flatnonzero(rows >= 0)
    rows = rows[places]
    uses = np.bincount(rows, minlength=len(features))
    shares = ranked.counts[:_CONTEXT_WORDS] / ranked.counts.sum()
    slots = []
    for offset in (-2, -1, 1, 2):
        contexts = ranked.ids.take(places + offset, mode="wrap")
        kept = (contexts >= 0) & (contexts < len(shares))
        entries = np.ones(kept.sum(), np.float32), (rows[kept], contexts[kept])
        slot = sparse.csr_array(entries, shape=(len(features), len(shares)))
        expected = np.repeat(uses, np.diff(slot.indptr)) * shares[slot.indices]
        shrinkage = slot.data / (slot.data + 1) / math.sqrt(abs(offset))
        slot.data = (np.maximum(np.log(slot.data / expected), 0) * shrinkage).astype(np.float32)
        slots.append(slot)
    profiles = unit_sparse_rows(sparse.hstack(slots, format="csr"))
    singular_values, axes = main_axes(profiles, 100, seed)
    return _standardised(profiles @ axes / np.sqrt(singular_values + 1e-6))


def blended_vectors(
    lines: Lines, features: Sequence[str], given: Matrix | None, seed: int | None
) -> Matrix:
    """Vectors whose cosine is the mean of the cosines by position, by CBOW and by `given`."""
    parts = [positional_vectors(lines, features, seed), trained_vectors(lines, features, seed)]
    return unit_rows(np.hstack(parts if given is None else [*parts, _standardised(given)]))
