"""Which words each item uses."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy import sparse


class WordCounts(NamedTuple):
    """Items by words, as a CSR matrix's three arrays, so that a query needs no SciPy."""

    starts: NDArray[np.int64]
    words: NDArray[np.uint16]
    counts: NDArray[np.uint8]  # up to 255

    @classmethod
    def of(cls, counts: "sparse.csr_array") -> "WordCounts":
        uses = np.clip(counts.data, 1, 255).astype(np.uint8)
        return cls(counts.indptr.astype(np.int64), counts.indices.astype(np.uint16), uses)

    def matrix(self, n_words: int) -> "sparse.csr_array":
        from scipy import sparse

        entries = self.counts.astype(np.float32), self.words.astype(np.int32), self.starts
        return sparse.csr_array(entries, (len(self.starts) - 1, n_words))

    def words_of(self, row: int) -> NDArray[np.intp]:
        return self.words[self.starts[row] : self.starts[row + 1]].astype(np.intp)

    def followed_by(self, other: "WordCounts") -> "WordCounts":
        return WordCounts(
            np.append(self.starts, self.starts[-1] + other.starts[1:]),
            np.append(self.words, other.words),
            np.append(self.counts, other.counts),
        )
