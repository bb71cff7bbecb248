"""What training word vectors results in."""

import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from facetsense.documents.source import Source
from facetsense.formats.model_file import State
from facetsense.vectors import WordVectors


@dataclass(frozen=True)
class FittedWords:
    """The commonest word comes first."""

    vectors: WordVectors
    contexts: WordVectors
    counts: NDArray[np.int64]
    losses: list[float]
    source: Source

    def checksum(self) -> int:
        return zlib.crc32(self.vectors.matrix.data)

    def state(self) -> State:
        return {
            "words": self.vectors.words,
            "vectors": self.vectors.matrix,
            "contexts": self.contexts.matrix,
            "counts": self.counts,
            "losses": self.losses,
        }

    @classmethod
    def from_state(cls, state: State, source: Source) -> Self:
        vectors = WordVectors(state["words"], state["vectors"])
        contexts = vectors._with_matrix(state["contexts"])
        return cls(vectors, contexts, state["counts"], state["losses"], source)
