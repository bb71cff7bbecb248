"""Placing items in the space, the same way for those of `fit` and for new ones."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from facetsense.documents.items import Description
from facetsense.errors import InputError
from facetsense.facets.items import check_vectors
from facetsense.facets.lsa import SmoothedLsa
from facetsense.facets.mds import LandmarkMds
from facetsense.facets.reading import Reader
from facetsense.facets.sentence_encoder import encode_sentences, has_text
from facetsense.formats.model_file import State, nested, part
from facetsense.vectors import Matrix

Embedding = SmoothedLsa | LandmarkMds
_EMBEDDINGS: dict[str, type[Embedding]] = {"lsa": SmoothedLsa, "mds": LandmarkMds}
_BLOCK_CELLS = 1 << 20


@dataclass(frozen=True)
class Frame:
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
class Placement:
    reader: Reader
    embedding: Embedding | None  # None where the vectors are the user's, or an encoder's
    encoder: str | None
    frame: Frame

    def place(self, descriptions: list[Description], vectors: ArrayLike | None) -> Matrix:
        """An item with nothing to go by is put at the origin."""
        if not descriptions:
            return np.empty((0, len(self.frame.centre)), np.float32)
        if self.embedding is not None:
            if vectors is not None:
                raise InputError("This space was built from texts alone. Give no vectors.")
            counts = self.reader.count(descriptions)
            return np.asarray(
                self.frame.apply(self.embedding.place(counts)) * has_words(counts)[:, None]
            )
        if vectors is None and self.encoder is None:
            raise InputError("This space was fitted on your own vectors. Give the new ones' too.")
        if vectors is None:
            placed = self.frame.apply(encode_sentences(str(self.encoder), descriptions))
            return np.asarray(placed * has_text(descriptions)[:, None])
        matrix = check_vectors(vectors, len(descriptions))
        if matrix.shape[1] != len(self.frame.centre):
            raise InputError(
                f"The space needs vectors of {len(self.frame.centre)} numbers, "
                f"not of {matrix.shape[1]}."
            )
        return self.frame.apply(matrix)

    def state(self) -> State:
        return {
            "kind": self.embedding and self.embedding.kind,
            "encoder": self.encoder,
            **nested("reader", self.reader.state()),
            **nested("embedding", self.embedding.state() if self.embedding else {}),
            **nested("frame", vars(self.frame)),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        kind = state["kind"]
        embedding = _EMBEDDINGS[kind].from_state(part("embedding", state)) if kind else None
        reader, frame = Reader.from_state(part("reader", state)), Frame(**part("frame", state))
        return cls(reader, embedding, state["encoder"], frame)


def has_words(counts: sparse.csr_array) -> NDArray[np.bool_]:
    return np.asarray(np.diff(counts.indptr) > 0)
