"""For each sense, its most telling context words and its example passages."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.jit import kernel
from facetsense.senses.examples import REACH
from facetsense.senses.occurrences import Passages, map_passages
from facetsense.senses.tagged_corpus import TaggedCorpus
from facetsense.text.corpus import LINE_END, Ids
from facetsense.text.excerpts import NOWHERE

_PASSAGES, _CONTEXT_WORDS = 200, 8
_LEAST_KEYNESS = 5  # log likelihood ratio


class Descriptions(NamedTuple):
    """Word ids, and LINE_END where there is none."""

    context_words: Ids  # by sense
    passages: Ids  # by sense and example
    positions: NDArray[np.int64]  # of those in the corpus, or NOWHERE


def describe_senses(
    tagged: TaggedCorpus, word_counts: NDArray[np.int64], n_examples: int, workers: int
) -> Descriptions:
    word_ids = np.append(tagged.words, LINE_END).astype(np.int32)
    shares = word_counts[: len(tagged.starts) - 1] / word_counts.sum()
    context_words = np.full((len(tagged.counts), _CONTEXT_WORDS), LINE_END, np.int32)
    passages = np.full((len(context_words), n_examples, 2 * REACH + 1), LINE_END, np.int32)
    positions = np.full(passages.shape[:2], NOWHERE, np.int64)

    def describe_batch(batch: Passages) -> None:
        own = slice(batch.first, batch.first + len(batch.starts) - 1)
        rows, chosen = word_ids.take(batch.rows), np.full(positions[own].shape, -1, np.int64)
        _describe(rows, batch.starts, shares, context_words[own], passages[own], chosen)
        positions[own] = np.append(batch.positions, NOWHERE)[chosen]

    sample = {"most": _PASSAGES, "reach": REACH, "workers": workers}
    list(map_passages(describe_batch, tagged.shards, tagged.counts, **sample, title="Describing"))
    return Descriptions(context_words, passages, positions)


@kernel
def _describe(
    rows: Ids,
    starts: NDArray[np.int64],
    shares: NDArray[np.float64],
    context_words: Ids,
    passages: Ids,
    chosen: NDArray[np.int64],
) -> None:
    weights, last_rows = np.zeros(len(shares), np.float32), np.full(len(shares), -1, np.int32)
    seen = np.empty(len(shares), np.int32)
    for sense in range(len(starts) - 1):
        n_seen = tokens = 0
        for row in range(starts[sense], starts[sense + 1]):
            own = rows[row, rows.shape[1] // 2]
            for word in rows[row]:
                tokens += word != LINE_END
                if 0 <= word < len(shares) and word != own and last_rows[word] != row:
                    if not weights[word]:
                        seen[n_seen] = word
                        n_seen += 1
                    weights[word] += 1
                    last_rows[word] = row
        for word in seen[:n_seen]:  # from a count of passages to its log-likelihood ratio
            count, expected = weights[word], tokens * shares[word]
            is_notable = count > max(2 * expected, 1)
            weights[word] = count * np.log(count / expected) - count + expected if is_notable else 0
        first = starts[sense]
        _choose_examples(
            rows[first : starts[sense + 1]], first, weights, passages[sense], chosen[sense]
        )
        _choose_context_words(seen[:n_seen], weights, context_words[sense])
        for word in seen[:n_seen]:
            weights[word] = 0


@kernel
def _choose_context_words(words: Ids, weights: NDArray[np.float32], context_words: Ids) -> None:
    for place in range(len(context_words)):
        best, most = LINE_END, np.float32(_LEAST_KEYNESS)
        for word in words:
            if weights[word] > most:
                best, most = word, weights[word]
        if best == LINE_END:
            return
        context_words[place], weights[best] = best, 0


@kernel
def _choose_examples(
    rows: Ids, first: int, weights: NDArray[np.float32], passages: Ids, chosen: NDArray[np.int64]
) -> None:
    """Long passages with many different context words, and no two from the same boilerplate."""
    if not len(passages):
        return
    scores = np.zeros(len(rows))
    for row in range(len(rows)):
        for place, word in enumerate(rows[row]):
            is_new = word != LINE_END
            for earlier in range(place):
                is_new &= rows[row, earlier] != word
            if is_new:
                scores[row] += 1 + (np.sqrt(np.sqrt(weights[word])) if word < len(weights) else 0)
    kept = 0
    while kept < len(passages) and len(rows) and scores.max() > 0:
        best = scores.argmax()
        scores[best] = 0
        if not _repeats(passages[:kept], rows[best]):
            for place, word in enumerate(rows[best]):
                passages[kept, place] = word
            chosen[kept] = first + best
            kept += 1


@kernel
def _repeats(passages: Ids, passage: Ids) -> bool:
    """Whether most of the words are in one of the kept passages."""
    for kept in passages:
        same = length = 0
        for word in passage:
            is_there = False
            for other in kept:
                is_there |= other == word
            length += word != LINE_END
            same += is_there and word != LINE_END
        if 2 * same > length:
            return True
    return False
