"""Placing items in the space, the same way for those of `fit` and for new ones."""

from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from facetsense.documents.items import Description
from facetsense.errors import InputError
from facetsense.facets.embedding.encoder import Encoder, has_text
from facetsense.facets.features import Featuriser, has_words
from facetsense.facets.items import check_vectors
from facetsense.formats.model_file import State, nested, part
from facetsense.vectors import Matrix

_BLOCK_CELLS = 1 << 20


class Embedding(Protocol):
    """Vectors for items, from their counts of the features."""

    @classmethod
    def fit(cls, counts: sparse.csr_array, size: int, seed: int | None) -> Self: ...

    def embed(self, counts: sparse.csr_array) -> Matrix: ...

    def state(self) -> State: ...

    @classmethod
    def from_state(cls, state: State) -> Self: ...


@dataclass(frozen=True)
class Scaler:
    """Centres the items and gives them a mean squared length of 1, whatever their scale."""

    centre: NDArray[np.float64]
    scale: float

    @classmethod
    def fit(cls, vectors: NDArray[Any]) -> Self:
        centre = vectors.mean(axis=0, dtype=np.float64)
        blocks = _blocks(vectors)
        scale = np.sqrt(sum(np.square(block - centre).sum() for block in blocks) / len(vectors))
        if not scale > 1e-7 * np.linalg.norm(centre):
            raise InputError("All the items have the same vector. Give texts or vectors that vary.")
        return cls(centre, float(scale))

    def apply(self, vectors: NDArray[Any]) -> Matrix:
        items = np.empty(vectors.shape, np.float32)
        for block, out in zip(_blocks(vectors), _blocks(items), strict=True):
            np.divide(block - self.centre, self.scale, out=out)
        return items


def _blocks(vectors: NDArray[Any]) -> list[NDArray[Any]]:
    """Views of a few rows each, so that the copies in double precision stay small."""
    return np.array_split(vectors, vectors.size // _BLOCK_CELLS + 1)


@dataclass(frozen=True)
class Embedder:
    featuriser: Featuriser
    embedding: Embedding | None  # None where the vectors are the user's, or an encoder's
    encoder: Encoder | None
    scaler: Scaler

    def read(
        self, descriptions: list[Description], vectors: ArrayLike | None
    ) -> tuple[Matrix, sparse.csr_array]:
        """The items' places and word counts. One with nothing to go by is put at the origin."""
        counts = self.featuriser.count(descriptions)
        return self._embed(descriptions, counts, vectors), counts

    def _embed(
        self, descriptions: list[Description], counts: sparse.csr_array, vectors: ArrayLike | None
    ) -> Matrix:
        width = len(self.scaler.centre)
        if not descriptions:
            return np.empty((0, width), np.float32)
        if self.embedding is not None:
            if vectors is not None:
                raise InputError("This space was built from texts alone. Give no vectors.")
            return np.asarray(
                self.scaler.apply(self.embedding.embed(counts)) * has_words(counts)[:, None]
            )
        if vectors is None:
            if self.encoder is None:
                raise InputError(
                    "This space was fitted on your own vectors. Give the new ones' too."
                )
            encoded = self.encoder.documents(descriptions)
            if encoded.shape[1] != width:
                raise InputError(
                    f"The encoder gives vectors of {encoded.shape[1]} numbers, but that of the fit "
                    f"gave {width}. Give that one with encoder= in load, or fit again."
                )
            if self.encoder.is_from_fastembed:
                # It left some models' vectors unscaled, so these get the items' typical length.
                encoded *= np.hypot(np.linalg.norm(self.scaler.centre), self.scaler.scale)
            return np.asarray(self.scaler.apply(encoded) * has_text(descriptions)[:, None])
        matrix = check_vectors(vectors, len(descriptions))
        if matrix.shape[1] != width:
            raise InputError(
                f"The space needs vectors of {width} numbers, not of {matrix.shape[1]}."
            )
        return self.scaler.apply(matrix)

    def state(self) -> State:
        return {
            "centre": self.scaler.centre,
            "scale": self.scaler.scale,
            **nested("encoder", self.encoder.state() if self.encoder else {}),
            **nested("features", self.featuriser.state()),
            **nested("embedding", self.embedding.state() if self.embedding else {}),
        }

    @classmethod
    def from_state(cls, state: State, kind: type[Embedding]) -> Self:
        embedding, encoder = part("embedding", state), part("encoder", state)
        return cls(
            featuriser=Featuriser.from_state(part("features", state)),
            embedding=kind.from_state(embedding) if embedding else None,
            encoder=Encoder.from_state(encoder) if encoder else None,
            scaler=Scaler(state["centre"], state["scale"]),
        )
