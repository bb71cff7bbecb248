"""The annotator: a token takes the sense of the cluster of contexts that is nearest to its own."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from facetsense.formats.model_file import State
from facetsense.senses.annotators.interface import (
    Annotation,
    Annotator,
    AnnotatorData,
    Method,
    Written,
)
from facetsense.senses.annotators.topics.contexts import REACH, contexts_of, nearest_senses
from facetsense.senses.annotators.topics.induction import induce
from facetsense.senses.numbering import Starts, word_of
from facetsense.text.corpus import LINE_END, Ids
from facetsense.vectors import Matrix


@dataclass(frozen=True)
class Topics(Annotator):
    """Word w has the clusters `cluster_starts[w]` to `cluster_starts[w + 1]`.

    A word of one sense has none. A sense that is not tied to one topic has several.
    """

    word_topics: Matrix  # each word's part in a context; short for a frequent word
    sense_starts: Starts
    cluster_starts: Starts
    centroids: Matrix
    cluster_shares: Matrix  # of its word's tokens
    cluster_senses: Ids

    @classmethod
    def fit(cls, data: AnnotatorData) -> Self:
        seed = data.training.random_state
        word_topics, split = induce(data.corpus, data.words, data.max_senses, seed, data.workers)
        n_senses, n_clusters = (
            np.ones(len(word_topics), np.int64),
            np.zeros(len(word_topics), np.int64),
        )
        for one in split:
            n_senses[one.word], n_clusters[one.word] = one.senses.max() + 1, len(one.senses)
        starts = np.append(0, np.cumsum(n_senses))
        senses = np.concatenate([[], *(starts[one.word] + one.senses for one in split)])
        return cls(
            word_topics=word_topics,
            sense_starts=starts,
            cluster_starts=np.append(0, np.cumsum(n_clusters)),
            centroids=np.concatenate([word_topics[:0], *(one.centroids for one in split)]),
            cluster_shares=np.concatenate([[], *(one.shares for one in split)]).astype(np.float32),
            cluster_senses=senses.astype(np.int32),
        )

    @property
    def starts(self) -> Starts:
        return self.sense_starts

    @property
    def margin(self) -> int:
        return REACH

    def annotate(self, ids: Ids, written: Written | None = None) -> Annotation:
        clusters = self.cluster_starts, self.centroids, self.cluster_shares, self.cluster_senses
        return Annotation(*nearest_senses(ids, self.word_topics, self.starts, *clusters))

    def context(self, ids: Ids, position: int) -> Matrix:
        passage = np.pad(ids, REACH, constant_values=LINE_END)[position:][: 2 * REACH + 1]
        return np.asarray(contexts_of(passage[None], self.word_topics)[0])

    def by_count(self, counts: NDArray[np.int64], min_count: int) -> tuple[Self, Ids]:
        """A word's rare senses are merged into its commonest."""
        words = word_of(self.starts)
        order = np.lexsort((-counts, words))
        kept = counts[order] >= max(min_count, 1)
        kept[self.starts[:-1]] = True
        numbers = np.cumsum(kept) - 1
        starts = np.append(numbers[self.starts[:-1]], kept.sum())
        new_ids = np.empty(len(order), np.int32)
        new_ids[order] = np.where(kept, numbers, starts[words])
        return replace(
            self, sense_starts=starts, cluster_senses=new_ids[self.cluster_senses]
        ), new_ids

    def state(self) -> State:
        return {
            "word_topics": self.word_topics,
            "starts": self.sense_starts,
            "cluster_starts": self.cluster_starts,
            "centroids": self.centroids,
            "cluster_shares": self.cluster_shares,
            "cluster_senses": self.cluster_senses,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            word_topics=state["word_topics"],
            sense_starts=state["starts"],
            cluster_starts=state["cluster_starts"],
            centroids=state["centroids"],
            cluster_shares=state["cluster_shares"],
            cluster_senses=state["cluster_senses"],
        )


METHOD = Method(Topics, max_senses=8, iterates=False, starts_by_share=True)
