"""The annotator of K-embeddings (Vu and Parker 2016).

Context vectors are clustered into K concepts, and each token is tagged with the commonest
concept among its neighbours. A later iteration clusters the tagged words instead.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from facetsense.forks import is_inherited
from facetsense.formats.model_file import State
from facetsense.jit import kernel
from facetsense.progress import stage
from facetsense.senses.annotators.interface import (
    Annotation,
    Annotator,
    AnnotatorData,
    Method,
    Written,
)
from facetsense.senses.numbering import UNKNOWN
from facetsense.text.corpus import LINE_END, Ids, IdStream
from facetsense.threads import map_in_order
from facetsense.vectors import Matrix, unit_rows

NO_CONCEPT = -2

Counts = NDArray[np.int64]


class Round(NamedTuple):
    concepts: Ids  # of each word or, after the first round, of each sense of the round before
    starts: NDArray[np.int64]
    sense_concepts: Ids  # NO_CONCEPT for a word that lost all its tagged forms


@dataclass(frozen=True)
class Vote(Annotator):
    window: int
    rounds: tuple[Round, ...] = ()

    @classmethod
    def fit(cls, data: AnnotatorData) -> Self:
        """Add a round to the earlier ones, and keep each tagged form that is seen often enough."""
        concepts = find_concepts(data.contexts, data.max_senses, data.training.random_state)
        earlier = (
            data.previous if isinstance(data.previous, cls) else cls(int(data.settings.vote_window))
        )
        counted = data.corpus.shards.map(
            earlier._count, concepts, len(data.words.vectors), data.workers
        )
        round_ = _round(concepts, np.sum(counted, axis=0), data.training.min_count)
        return cls(earlier.window, (*earlier.rounds, round_))

    def concepts(self) -> Ids:
        return self.rounds[-1].sense_concepts

    @property
    def starts(self) -> NDArray[np.int64]:
        return self.rounds[-1].starts

    @property
    def margin(self) -> int:
        return self.window * len(self.rounds)

    def annotate(self, ids: Ids, written: Written | None = None) -> Annotation:
        annotation = Annotation(ids, np.ones(len(ids), np.float32))
        for round_ in self.rounds:
            winners, shares = self._vote(annotation, round_.concepts)
            senses = _find_senses(ids, winners, shares, round_.starts, round_.sense_concepts)
            annotation = Annotation(senses, shares)
        return annotation

    def context(self, ids: Ids, position: int) -> Matrix:
        """The first round's votes for each concept."""
        concepts = self.rounds[0].concepts
        near = np.r_[ids[:position][-self.window :], ids[position + 1 :][: self.window]]
        known = near[(near >= 0) & (near < len(concepts))]
        return unit_rows(
            np.bincount(concepts[known], minlength=concepts.max() + 1).astype(np.float32)
        )

    def _vote(self, tokens: Annotation, concepts: Ids) -> tuple[Ids, NDArray[np.float32]]:
        return vote(_concept_ids(*tokens, concepts), self.window)

    def _count(self, ids: IdStream, concepts: Ids, n_words: int, workers: int) -> Counts:
        """How often each word is tagged with each concept."""
        margin = self.margin + self.window
        counts = np.zeros((n_words, concepts.max() + 1), np.int64)

        def vote_on(span: tuple[int, int]) -> tuple[Ids, Ids]:
            read = ids.read(span[0] - margin, span[1] + margin)
            winners, _ = self._vote(self.annotate(read), concepts)
            return read[margin:-margin], winners[margin:-margin]

        with stage("Voting", len(ids), "words") as advance:
            for words, winners in map_in_order(vote_on, ids.spans(), workers):
                _count_tags(words, winners, counts)
                advance(len(words))
        return counts

    def state(self) -> State:
        state: State = {"window": self.window, "rounds": len(self.rounds)}
        for i, round_ in enumerate(self.rounds):
            state |= {
                f"{i}.concepts": round_.concepts,
                f"{i}.starts": round_.starts,
                f"{i}.sense_concepts": round_.sense_concepts,
            }
        return state

    @classmethod
    def from_state(cls, state: State) -> Self:
        rounds = (
            Round(state[f"{i}.concepts"], state[f"{i}.starts"], state[f"{i}.sense_concepts"])
            for i in range(state["rounds"])
        )
        return cls(state["window"], tuple(rounds))


METHOD = Method(Vote, max_senses=5, iterates=True, starts_by_share=False)


def _round(concepts: Ids, counts: Counts, min_count: int) -> Round:
    """`counts` say how often each word is tagged with each concept."""
    kept = counts >= max(min_count, 1)
    # The last column gives a word that has no tagged form left its one, untagged sense.
    words, tags = np.nonzero(np.column_stack([kept, ~kept.any(axis=1)]))
    untagged = tags == counts.shape[1]
    tags[untagged] = 0
    order = np.lexsort((-counts[words, tags], words))
    starts = np.searchsorted(words, np.arange(len(counts) + 1))
    return Round(concepts, starts, np.where(untagged, NO_CONCEPT, tags)[order].astype(np.int32))


def find_concepts(contexts: Matrix, k: int, random_state: int | None) -> Ids:
    """Cluster the context vectors by direction: their lengths mostly tell frequency."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    clusters = KMeans(min(k, len(contexts)), n_init=1, copy_x=False, random_state=random_state)
    # Sums over more than two threads come out in varying order, and OpenMP hangs after a fork.
    with threadpool_limits(1 if is_inherited("sklearn") else 2, "openmp"):
        return np.asarray(clusters.fit_predict(unit_rows(contexts)), np.int32)


@kernel
def _concept_ids(tokens: Ids, confidence: NDArray[np.float32], concepts: Ids) -> Ids:
    concept_ids = np.full(len(tokens), NO_CONCEPT, np.int32)
    for i, token in enumerate(tokens):
        if token == LINE_END:
            concept_ids[i] = LINE_END
        elif token < len(concepts) and confidence[i] > 0:
            concept_ids[i] = concepts[token]
    return concept_ids


@kernel
def vote(concept_ids: Ids, window: int) -> tuple[Ids, NDArray[np.float32]]:
    """For each position, the commonest concept within `window` on its line, and its share.

    The nearer neighbour breaks a tie, and then the one on the left.
    """
    winners = np.full(len(concept_ids), NO_CONCEPT, np.int32)
    shares = np.zeros(len(concept_ids), np.float32)
    tally = np.zeros(max(concept_ids.max(), 0) + 1, np.int32)
    cast = np.empty(2 * window + 1, np.int32)
    start = stop = 0
    while start < len(concept_ids):
        while stop < len(concept_ids) and concept_ids[stop] != LINE_END:
            stop += 1
        for centre in range(start, stop):
            n_cast = 0
            for distance in range(1, window + 1):
                for i in (centre - distance, centre + distance):
                    if start <= i < stop and concept_ids[i] >= 0:
                        cast[n_cast] = concept_ids[i]
                        tally[concept_ids[i]] += 1
                        n_cast += 1
            most, winner = 0, NO_CONCEPT
            for i in range(n_cast):
                votes, tally[cast[i]] = tally[cast[i]], 0
                winner = cast[i] if votes > most else winner
                most = max(votes, most)
            winners[centre], shares[centre] = winner, most / max(n_cast, 1)
        start = stop = stop + 1
    return winners, shares


@kernel
def _count_tags(words: Ids, winners: Ids, counts: NDArray[np.int64]) -> None:
    for i, word in enumerate(words):
        if 0 <= word < len(counts) and winners[i] >= 0:
            counts[word, winners[i]] += 1


@kernel
def _find_senses(
    words: Ids,
    winners: Ids,
    shares: NDArray[np.float32],
    starts: NDArray[np.int64],
    sense_concepts: Ids,
) -> Ids:
    """The sense of each (word, concept). Where there is none, `shares` is set to 0."""
    senses = np.full(len(words), UNKNOWN, np.int32)
    for i, word in enumerate(words):
        share, shares[i] = shares[i], 0
        if word == LINE_END:
            senses[i] = LINE_END
        elif word < len(starts) - 1:
            senses[i] = starts[word]
            for sense in range(starts[word], starts[word + 1]):
                if sense_concepts[sense] == winners[i]:
                    senses[i], shares[i] = sense, share
                    break
    return senses
