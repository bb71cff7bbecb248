"""Telling whether a checkpoint is of this text, however the text is sharded."""

import hashlib
import zlib
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from facetsense.shards import Local
from facetsense.text.corpus import EncodedCorpus, IdStream


class TextDigest(NamedTuple):
    counts: str  # of each word
    lines: int
    pairs: int  # a sum over the neighbours within a line, and so the same for any sharding
    order: int | None  # known on one machine only: shards do not keep the order of the lines

    @classmethod
    def of(cls, corpus: EncodedCorpus) -> Self:
        spellings = (word.encode(errors="surrogatepass") for word in corpus.words)
        keys = np.fromiter(map(zlib.crc32, spellings), np.uint32)
        order = np.lexsort((keys, corpus.counts))
        shards = corpus.shards
        return cls(
            digest(keys[order].tobytes(), corpus.counts[order].tobytes()),
            sum(shards.map(len)) - int(corpus.counts.sum()),
            sum(shards.map(_sum_pairs, keys)) % 2**32,
            shards.shard.checksum() if isinstance(shards, Local) else None,
        )

    def matches(self, other: Self) -> bool:
        if self.order is not None and other.order is not None:
            return self == other
        # A cluster cuts very long lines, which parts some pairs.
        return self.counts == other.counts and (
            self.lines != other.lines or self.pairs == other.pairs
        )


def _sum_pairs(ids: IdStream, keys: NDArray[np.uint32]) -> int:
    keyed, total = ids.renumbered(keys), 0
    for start, stop in ids.spans():
        span = ~keyed.read(start, stop + 1).view(np.uint32)  # a line's end becomes 0
        total += int(span[:-1] @ (span[1:] >> 16))  # the shift tells `a b` from `b a`
    return total


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()
