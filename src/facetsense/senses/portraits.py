"""For each sense, the words that tell it and the passages that show it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.jit import kernel
from facetsense.senses.examples import NOWHERE, REACH
from facetsense.senses.occurrences import Passages, map_passages
from facetsense.senses.tagging import TaggedCorpus
from facetsense.text.corpus import LINE_END, Ids

_PASSAGES, _CLUES = 200, 8
_WEAKEST_CLUE = 5  # log likelihood ratio


class Portraits(NamedTuple):
    """Word ids, and LINE_END where there is none."""

    clues: Ids  # by sense
    passages: Ids  # by sense and example
    positions: NDArray[np.int64]  # of those in the corpus, or NOWHERE


def portray(
    tagged: TaggedCorpus, word_counts: NDArray[np.int64], n_examples: int, workers: int
) -> Portraits:
    word_of = np.append(tagged.word_of, LINE_END).astype(np.int32)
    shares = word_counts[: len(tagged.starts) - 1] / word_counts.sum()
    clues = np.full((len(tagged.counts), _CLUES), LINE_END, np.int32)
    passages = np.full((len(clues), n_examples, 2 * REACH + 1), LINE_END, np.int32)
    positions = np.full(passages.shape[:2], NOWHERE, np.int64)

    def portray_batch(batch: Passages) -> None:
        own = slice(batch.first, batch.first + len(batch.starts) - 1)
        rows, chosen = word_of.take(batch.rows), np.full(positions[own].shape, -1, np.int64)
        _portray(rows, batch.starts, shares, clues[own], passages[own], chosen)
        positions[own] = np.append(batch.positions, NOWHERE)[chosen]

    sample = {"most": _PASSAGES, "reach": REACH, "workers": workers}
    list(map_passages(portray_batch, tagged.shards, tagged.counts, **sample, title="Describing"))
    return Portraits(clues, passages, positions)


@kernel
def _portray(
    rows: Ids,
    starts: NDArray[np.int64],
    shares: NDArray[np.float64],
    clues: Ids,
    passages: Ids,
    chosen: NDArray[np.int64],
) -> None:
    weights, last_rows = np.zeros(len(shares), np.float32), np.full(len(shares), -1, np.int32)
    met = np.empty(len(shares), np.int32)
    for sense in range(len(starts) - 1):
        n_met = tokens = 0
        for row in range(starts[sense], starts[sense + 1]):
            own = rows[row, rows.shape[1] // 2]
            for word in rows[row]:
                tokens += word != LINE_END
                if 0 <= word < len(shares) and word != own and last_rows[word] != row:
                    if not weights[word]:
                        met[n_met] = word
                        n_met += 1
                    weights[word] += 1
                    last_rows[word] = row
        for word in met[:n_met]:  # from the count of passages to the surprise at that count
            count, expected = weights[word], tokens * shares[word]
            is_notable = count > max(2 * expected, 1)
            weights[word] = count * np.log(count / expected) - count + expected if is_notable else 0
        first = starts[sense]
        _choose_examples(
            rows[first : starts[sense + 1]], first, weights, passages[sense], chosen[sense]
        )
        _choose_clues(met[:n_met], weights, clues[sense])
        for word in met[:n_met]:
            weights[word] = 0


@kernel
def _choose_clues(words: Ids, weights: NDArray[np.float32], clues: Ids) -> None:
    for place in range(len(clues)):
        best, most = LINE_END, np.float32(_WEAKEST_CLUE)
        for word in words:
            if weights[word] > most:
                best, most = word, weights[word]
        if best == LINE_END:
            return
        clues[place], weights[best] = best, 0


@kernel
def _choose_examples(
    rows: Ids, first: int, weights: NDArray[np.float32], passages: Ids, chosen: NDArray[np.int64]
) -> None:
    """Long passages with many different clues, and no two from the same boilerplate."""
    scores = np.zeros(len(rows))
    for row in range(len(rows) if len(passages) else 0):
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
