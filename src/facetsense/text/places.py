"""From a position in an encoded corpus to its place in the source."""

import numpy as np
from numpy.typing import NDArray

from facetsense.jit import kernel
from facetsense.text.corpus import EncodedCorpus, Ids, IdStream

Numbers = NDArray[np.int64]


def places_of(corpus: EncodedCorpus, positions: Numbers) -> tuple[Numbers, list[str]]:
    """For positions counted over all the shards: rows of (input, passage, use), and the words.

    `use` counts the word's earlier uses in its passage. Unlike a position there, it does not
    let anyone put the passage's words back in order.
    """
    starts = np.array(corpus.batch_starts, np.int64).reshape(-1, 3)
    asked, back = np.unique(np.concatenate([starts[:, 0], positions]), return_inverse=True)
    is_start = np.isin(asked, starts[:, 0])
    offsets = np.cumsum([0, *corpus.shards.map(len)])
    shard_of = np.searchsorted(offsets[1:-1], asked, side="right")
    jobs = [
        (asked[shard_of == i] - offset, is_start[shard_of == i], len(corpus.words))
        for i, offset in enumerate(offsets[:-1])
    ]
    scans, line_counts = zip(*corpus.shards.map_each(_scan_shard, jobs), strict=True)
    lines, uses, words = np.concatenate(scans).T
    lines = (lines + np.cumsum([0, *line_counts])[shard_of])[back]
    own, batches = back[len(starts) :], np.searchsorted(starts[:, 0], positions, side="right") - 1
    passages = starts[batches, 2] + lines[len(starts) :] - lines[batches]
    places = np.column_stack([starts[batches, 1], passages, uses[own]])
    return places, [corpus.words[word] for word in words[own].tolist()]


def _scan_shard(ids: IdStream, job: tuple[Numbers, NDArray[np.bool_], int]) -> tuple[Numbers, int]:
    """A row of (line, use, word) for each of the sorted positions, and the count of lines."""
    positions, is_start, n_words = job
    found, last_uses = np.zeros((len(positions), 3), np.int64), np.zeros((n_words, 2), np.int64)
    line = passage = 0
    for start, stop in ids.spans():
        own = slice(*np.searchsorted(positions, [start, stop]))
        asked = positions[own] - start, is_start[own], found[own]
        line, passage = _scan(ids.read(start, stop), *asked, last_uses, line, passage)
    found[positions == len(ids), 0] = line
    return found, line


@kernel
def _scan(
    ids: Ids,
    positions: Numbers,
    is_start: NDArray[np.bool_],
    found: Numbers,
    last_uses: Numbers,
    line: int,
    passage: int,
) -> tuple[int, int]:
    """`last_uses` has, for each word, the passage in which it was last seen and its uses there."""
    next_asked = 0
    for position, word in enumerate(ids):
        is_asked = next_asked < len(positions) and positions[next_asked] == position
        if is_asked and is_start[next_asked]:  # a batch may start within a line
            passage += 1
        use = last_uses[word, 1] if word >= 0 and last_uses[word, 0] == passage else 0
        if is_asked:
            found[next_asked, 0], found[next_asked, 1], found[next_asked, 2] = line, use, word
            next_asked += 1
        if word < 0:
            line, passage = line + 1, passage + 1
        else:
            last_uses[word, 0], last_uses[word, 1] = passage, use + 1
    return line, passage
