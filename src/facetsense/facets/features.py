"""Which words may describe an item."""

import numpy as np
from scipy import sparse

from facetsense.text.bags import count_words
from facetsense.text.corpus import EncodedCorpus
from facetsense.text.stop_words import stop_words
from facetsense.text.tokens import fold, look_up

_MOST_ITEMS = 0.6
_MOST_FEATURES = 30_000


def choose_features(
    corpus: EncodedCorpus, min_count: int, language: str | None
) -> tuple[list[str], sparse.csr_array]:
    """The words that are neither stop words, rare nor nearly everywhere, with their counts."""
    stops = stop_words(language)
    frequent = corpus.words[: corpus.vocabulary_size(min_count)]
    words = [word for word in frequent if _has_meaning(fold(word), stops)][:_MOST_FEATURES]
    counts = count_features(corpus, words)
    items = np.bincount(counts.indices, minlength=len(words))
    described = np.count_nonzero(np.diff(counts.indptr))
    kept = np.flatnonzero((items > 1) & (items <= _MOST_ITEMS * described))
    return [words[i] for i in kept], counts[:, kept]


def count_features(corpus: EncodedCorpus, features: list[str]) -> sparse.csr_array:
    index = {word: i for i, word in enumerate(features)}
    columns = (look_up(index, word) for word in corpus.words)
    found = np.array([-1 if column is None else column for column in columns], np.int32)
    return count_words(corpus, found, len(features))


def _has_meaning(word: str, stops: frozenset[str]) -> bool:
    is_initial = len(word) == 1 and word != word.upper()
    return word not in stops and not is_initial and any(map(str.isalpha, word))
