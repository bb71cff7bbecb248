"""A small encoded text that is held in memory and can be rewritten: the items' descriptions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facetsense.shards import Local
from facetsense.text.corpus import LINE_END, EncodedCorpus, Ids, IdStream

_PASSAGE = 20  # tokens; a shorter run can recur by chance


@dataclass(frozen=True)
class Lines:
    words: list[str]
    ids: Ids  # each line is followed by LINE_END, so `table[ids]` reads a table's last entry

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        return np.bincount(self.ids[self.ids != LINE_END], minlength=len(self.words))

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self.words)}

    @cached_property
    def line_numbers(self) -> Ids:
        """For each word; a line's end counts to the next line."""
        return np.cumsum(self.ids == LINE_END, dtype=np.int32)

    def where(self, truths: Iterable[bool]) -> NDArray[np.bool_]:
        """Spread one truth value for each word over the tokens."""
        return np.array([*truths, False], bool)[self.ids]

    def share(self, marked: NDArray[np.bool_]) -> NDArray[np.float64]:
        """For each word, the share of its tokens that are marked."""
        found = np.bincount(self.ids[marked & (self.ids != LINE_END)], minlength=len(self.words))
        return found / np.maximum(self.counts, 1)

    def respelt(self, spellings: Iterable[str]) -> "Lines":
        """Give each word a new spelling. Words that are then spelt alike become one."""
        index: dict[str, int] = {}
        new_ids = [index.setdefault(spelling, len(index)) for spelling in spellings]
        return Lines(list(index), np.array([*new_ids, LINE_END], np.int32)[self.ids])

    def by_frequency(self) -> "Lines":
        order = np.argsort(-self.counts, kind="stable")
        new_ids = np.append(np.argsort(order), LINE_END).astype(np.int32)
        kept = order[: np.count_nonzero(self.counts)].tolist()
        return Lines([self.words[i] for i in kept], new_ids[self.ids])

    def as_corpus(self) -> EncodedCorpus:
        ranked = self.by_frequency()
        return EncodedCorpus(ranked.words, ranked.counts, Local(IdStream([ranked.ids])))

    def per_line(self, marked: NDArray[np.bool_]) -> NDArray[np.intp]:
        """How many tokens of each line are marked."""
        n_lines = np.count_nonzero(self.ids == LINE_END)
        return np.bincount(self.line_numbers[marked & (self.ids != LINE_END)], minlength=n_lines)

    def in_lines(self, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Spread one truth value for each line over its tokens and its end."""
        return np.asarray(chosen[self.line_numbers - (self.ids == LINE_END)])

    def only(self, chosen: NDArray[np.bool_]) -> "Lines":
        """The chosen lines."""
        return self if chosen.all() else Lines(self.words, self.ids[self.in_lines(chosen)])

    def shuffled(self, chosen: NDArray[np.bool_]) -> "Lines":
        """The same lines, the chosen ones each in a random order."""
        places = np.flatnonzero(self.in_lines(chosen) & (self.ids != LINE_END))
        keys = self.line_numbers[places] + np.random.default_rng(0).random(len(places))
        ids = self.ids.copy()
        ids[places] = ids[places[np.argsort(keys)]]
        return Lines(self.words, ids)

    def without_repeats(self) -> "Lines":
        """Drop each long passage that has been seen before: boilerplate, and copied texts."""
        starts = len(self.ids) - _PASSAGE + 1
        if starts < 2:
            return self
        hashes, ids = np.zeros(starts, np.uint64), self.ids.view(np.uint32)
        for offset in range(_PASSAGE):
            hashes *= np.uint64(0x9E3779B97F4A7C15)
            hashes += ids[offset : offset + starts]
        repeated = np.zeros(len(self.ids), bool)
        repeated[_seen_before(hashes)] = True
        covering = np.cumsum(repeated, dtype=np.int32)
        covering[_PASSAGE:] -= covering[:-_PASSAGE].copy()
        kept = (covering == 0) | (self.ids == LINE_END)
        # Texts made from a template are all repeats, and say what they say through them.
        return Lines(self.words, self.ids[kept]) if kept.mean() > 0.5 else self

    def bags(self, features: Sequence[str]) -> sparse.csr_array:
        """How often each line uses each feature."""
        column_of = {word: i for i, word in enumerate(features)}
        columns = np.array([*(column_of.get(w, -1) for w in self.words), -1], np.int32)[self.ids]
        counted = columns >= 0
        shape = np.count_nonzero(self.ids == LINE_END), len(features)
        cells = self.line_numbers[counted].astype(np.int64) << 32 | columns[counted]
        cells, uses = np.unique(cells, return_counts=True)  # quicker than SciPy's own summing
        places = (cells >> 32).astype(np.int32), cells.astype(np.int32)
        return sparse.csr_array((uses.astype(np.float32), places), shape=shape)


def _seen_before(hashes: NDArray[np.uint64]) -> NDArray[np.intp]:
    """A stable sort is slow, so it gets only the hashes that begin as a repeated one does."""
    ordered, may_repeat = np.sort(hashes), np.zeros(1 << 24, bool)
    may_repeat[ordered[1:][ordered[1:] == ordered[:-1]] >> 40] = True
    places = np.flatnonzero(may_repeat[hashes >> 40])
    return np.delete(places, np.unique(hashes[places], return_index=True)[1])
