"""A fitted facet's scores for any items. It is frozen, so one item never moves another."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from facetsense.formats.model_file import State
from facetsense.vectors import Matrix

if TYPE_CHECKING:
    from scipy import sparse


class Views(NamedTuple):
    """What a scorer sees of some items."""

    dense: Matrix
    tf_idf: "sparse.csr_array"

    def of(self, rows: NDArray[np.intp]) -> "Views":
        return Views(self.dense[rows], self.tf_idf[rows])


@dataclass(frozen=True)
class Scorer:
    """Every matrix has a column for each value."""

    dense: Matrix  # weights of the dense view
    words: Matrix  # weights of the TF-IDF view; no rows unless the facet was taught
    cue_words: NDArray[np.intp]
    cues: Matrix  # how much each of those words speaks for each value
    cue_weights: Matrix
    bias: Matrix
    is_calibrated: bool = False  # each score is then a probability of its own

    def mentions(self, views: Views) -> Matrix:
        return np.asarray(np.sqrt(views.tf_idf[:, self.cue_words] @ self.cues))

    def logits(self, views: Views) -> Matrix:
        logits = views.dense @ self.dense + self.mentions(views) * self.cue_weights + self.bias
        return np.asarray(logits + views.tf_idf @ self.words if len(self.words) else logits)

    def scores(self, views: Views) -> Matrix:
        logits = self.logits(views)
        return np.asarray((1 + np.tanh(logits / 2)) / 2) if self.is_calibrated else shares(logits)

    def state(self) -> State:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(**state)


def shares(logits: Matrix) -> Matrix:
    """A softmax over the values and "none of them", whose logit is 0."""
    top = logits.max(axis=1, keepdims=True, initial=0)
    odds = np.exp(logits - top)
    return np.asarray(odds / (odds.sum(axis=1, keepdims=True) + np.exp(-top)))
