"""The corpus with each token's sense in place of its word."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Self

import numpy as np
from numpy.typing import NDArray

from facetsense.progress import stage
from facetsense.senses.annotators.interface import Annotator
from facetsense.senses.numbering import word_of
from facetsense.senses.occurrences import count_ids
from facetsense.shards import Shards
from facetsense.text.corpus import LINE_END, EncodedCorpus, Ids, IdStream
from facetsense.threads import map_in_order


@dataclass(frozen=True)
class TaggedCorpus:
    """A token that has no sense but the fallback has its word's id plus the number of senses."""

    shards: Shards[IdStream]
    starts: NDArray[np.int64]
    counts: NDArray[np.int64]  # of each sense
    n_words: int  # in the corpus, with those below min_count

    @classmethod
    def of(cls, corpus: EncodedCorpus, annotator: Annotator, workers: int) -> Self:
        parts = corpus.shards.derive(_tag_shard, annotator, workers)
        counts = np.sum(parts.map(itemgetter(1)), axis=0)
        return cls(parts.derive(itemgetter(0)), annotator.starts, counts, len(corpus.words))

    @property
    def words(self) -> Ids:
        """The word of every id."""
        return np.concatenate([word_of(self.starts), np.arange(self.n_words)], dtype=np.int32)

    def renumbered(self, new_ids: NDArray[np.integer], starts: NDArray[np.int64]) -> Self:
        table = np.concatenate([new_ids, starts[-1] + np.arange(self.n_words)])
        counts = np.bincount(new_ids, self.counts, starts[-1]).astype(np.int64)
        shards = self.shards.derive(IdStream.renumbered, table)
        return replace(self, shards=shards, starts=starts, counts=counts)


def _tag_shard(
    ids: IdStream, annotator: Annotator, workers: int
) -> tuple[IdStream, NDArray[np.int64]]:
    margin, counts = annotator.margin, np.zeros(annotator.starts[-1], np.int64)

    def tag(span: tuple[int, int]) -> Ids:
        words = ids.read(span[0] - margin, span[1] + margin)
        senses, confidence = annotator.annotate(words)
        is_tagged = (confidence > 0) | (words == LINE_END)
        return np.where(is_tagged, senses, words + len(counts))[margin:-margin]

    def tagged_spans() -> Iterator[Ids]:
        with stage("Tagging", len(ids), "words") as advance:
            for senses in map_in_order(tag, ids.spans(), workers):
                count_ids(senses, counts)
                advance(len(senses))
                yield senses

    return IdStream(tagged_spans()), counts
