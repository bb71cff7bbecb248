"""The default annotator: a token takes the sense whose topic is nearest to its context's."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from facetsense.formats.model_file import State
from facetsense.jit import summing_kernel
from facetsense.senses.annotator import UNKNOWN, Annotation
from facetsense.text.corpus import LINE_END, Ids
from facetsense.vectors import Matrix

REACH = 25  # words on either side
NEARNESS = (4 / (4 + np.abs(np.arange(-REACH, REACH + 1)))).astype(np.float32)
_LITTLE_CONTEXT = 0.25  # a squared length that one telling word next door just exceeds
_SHARPNESS, _PRIOR_WEIGHT = 13, 0.4


@dataclass(frozen=True)
class Topics:
    """Word w has the uses `use_starts[w]` to `use_starts[w + 1]`, or none if it has one sense.

    A use is a kind of context. A sense that is not tied to a topic has several.
    """

    margin: ClassVar[int] = REACH

    word_topics: Matrix  # each word's part in a context; short for a frequent word
    starts: NDArray[np.int64]
    use_starts: NDArray[np.int64]
    use_topics: Matrix
    use_shares: Matrix
    use_senses: Ids

    def annotate(self, ids: Ids) -> Annotation:
        uses = self.use_starts, self.use_topics, self.use_shares, self.use_senses
        return Annotation(*_annotate(ids, self.word_topics, self.starts, *uses))

    def context(self, ids: Ids, position: int) -> Matrix:
        passage = np.pad(ids, REACH, constant_values=LINE_END)[position:][: 2 * REACH + 1]
        return np.asarray(contexts_of(passage[None], self.word_topics)[0])

    def by_count(self, counts: NDArray[np.int64], min_count: int) -> tuple[Self, Ids]:
        """Put each word's senses in order, and its rarest into its commonest. Return new ids."""
        word_of = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
        order = np.lexsort((-counts, word_of))
        kept = counts[order] >= max(min_count, 1)
        kept[self.starts[:-1]] = True
        numbers = np.cumsum(kept) - 1
        starts = np.append(numbers[self.starts[:-1]], kept.sum())
        new_ids = np.empty(len(order), np.int32)
        new_ids[order] = np.where(kept, numbers, starts[word_of])
        return replace(self, starts=starts, use_senses=new_ids[self.use_senses]), new_ids

    def state(self) -> State:
        return vars(self).copy()

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(**state)


@summing_kernel
def _context(ids: Ids, centre: int, word_topics: Matrix, context: Matrix) -> np.float32:
    """Add the other words' topics to `context`, the nearer the more. Return its squared length."""
    for side in (-1, 1):
        for distance in range(1, REACH + 1):
            place = centre + side * distance
            if not 0 <= place < len(ids) or ids[place] == LINE_END:
                break
            word, weight = np.uint32(ids[place]), NEARNESS[REACH + distance]
            if word < len(word_topics) and word != ids[centre]:
                for i in range(len(context)):
                    context[i] += weight * word_topics[word, i]
    square = np.float32(0)
    for i in range(len(context)):
        square += context[i] * context[i]
    return square


def contexts_of(passages: Ids, word_topics: Matrix, start: Matrix | None = None) -> Matrix:
    """The context of each passage's middle word, added to `start`, with length 1 or 0."""
    shape = len(passages), word_topics.shape[1]
    contexts = np.zeros(shape, np.float32) if start is None else start
    _add_contexts(passages, word_topics, contexts)
    return contexts


@summing_kernel
def _add_contexts(passages: Ids, word_topics: Matrix, contexts: Matrix) -> None:
    for row in range(len(passages)):
        square = _context(passages[row], REACH, word_topics, contexts[row])
        scale = np.float32(1 / np.sqrt(square + 1e-30))
        for i in range(contexts.shape[1]):
            contexts[row, i] *= scale


@summing_kernel
def _annotate(
    ids: Ids,
    word_topics: Matrix,
    starts: NDArray[np.int64],
    use_starts: NDArray[np.int64],
    use_topics: Matrix,
    use_shares: Matrix,
    use_senses: Ids,
) -> tuple[Ids, Matrix]:
    senses, confidence = np.empty(len(ids), np.int32), np.zeros(len(ids), np.float32)
    context, odds = np.empty(word_topics.shape[1], np.float32), np.empty(1024)
    for place, word in enumerate(ids):
        if not 0 <= word < len(word_topics):
            senses[place] = LINE_END if word == LINE_END else UNKNOWN
            continue
        senses[place], n_senses = starts[word], starts[word + 1] - starts[word]
        if n_senses == 1:
            confidence[place] = 1
            continue
        context[:] = 0
        square = _context(ids, place, word_topics, context)
        if square > 0:
            scale, total, best = _SHARPNESS / np.sqrt(square + _LITTLE_CONTEXT), 0.0, 0
            odds[:n_senses] = 0
            for use in range(use_starts[word], use_starts[word + 1]):
                fit = np.float32(0)
                for i in range(len(context)):
                    fit += context[i] * use_topics[use, i]
                weight = np.exp(scale * fit + _PRIOR_WEIGHT * np.log(use_shares[use]))
                sense = use_senses[use] - starts[word]
                odds[sense] += weight
                total += weight
                best = sense if odds[sense] > odds[best] else best
            senses[place] += best
            confidence[place] = odds[best] / total
    return senses, confidence
