"""Keeping, for each sense, the few passages that show it most clearly."""

import numpy as np
from numpy.typing import NDArray

from facetsense.jit import kernel
from facetsense.senses.annotator import UNKNOWN, Annotation
from facetsense.text.corpus import LINE_END, Ids

REACH = 8  # words on either side


class ExampleCollector:
    """`passages[sense, i]` holds word ids around the sense, and LINE_END beyond its line."""

    def __init__(self, n_senses: int, n_examples: int) -> None:
        self.passages = np.full((n_senses, n_examples, 2 * REACH + 1), LINE_END, np.int32)
        self._scores = np.full((n_senses, n_examples), -1, np.float32)

    def offer(self, ids: Ids, annotation: Annotation) -> None:
        """`ids` goes on for REACH positions on either side of the annotation."""
        if self.passages.size:
            _keep_best(ids, *annotation, self._scores, self.passages)


@kernel
def _keep_best(
    ids: Ids,
    senses: Ids,
    confidence: NDArray[np.float32],
    scores: NDArray[np.float32],
    passages: Ids,
) -> None:
    for i, sense in enumerate(senses):
        if sense in (LINE_END, UNKNOWN) or confidence[i] <= scores[sense, -1]:
            continue
        start = stop = centre = i + REACH
        while start > i and ids[start - 1] != LINE_END:
            start -= 1
        while stop <= centre + REACH and ids[stop] != LINE_END:
            stop += 1
        score = confidence[i] * np.float32((stop - start) / (2 * REACH + 1))
        if score <= scores[sense, -1] or _repeats(passages[sense], ids[i : centre + REACH + 1]):
            continue
        place = scores.shape[1] - 1
        while place and scores[sense, place - 1] < score:
            scores[sense, place] = scores[sense, place - 1]
            for column in range(2 * REACH + 1):
                passages[sense, place, column] = passages[sense, place - 1, column]
            place -= 1
        scores[sense, place] = score
        for column in range(2 * REACH + 1):
            passages[sense, place, column] = (
                ids[i + column] if start <= i + column < stop else LINE_END
            )


@kernel
def _repeats(passages: Ids, passage: Ids) -> bool:
    """Whether most words stand in the same places in a kept passage, as in boilerplate."""
    for kept in passages:
        same = length = 0
        for column in range(len(passage)):
            length += kept[column] != LINE_END
            same += kept[column] == passage[column] != LINE_END
        if 2 * same > length:
            return True
    return False
