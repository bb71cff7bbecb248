"""One respect in which the items differ, and its values."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from facetsense.facets.values.labels import Labels
from facetsense.facets.values.scorer import Scorer
from facetsense.formats.model_file import State, nested, part
from facetsense.vectors import Matrix


@dataclass(frozen=True)
class Value:
    """One of a facet's alternatives.

    Attributes
    ----------
    name : str
    words : tuple of str
        The words of the texts that state it, with their inflections.
    count : int
        How many items are tagged with it.
    """

    name: str
    words: tuple[str, ...]
    count: int


class Offsets(NamedTuple):
    """What is taken from an item's scores to give its coordinates."""

    dense: Matrix  # weights of the dense view
    centre: Matrix


@dataclass(frozen=True, eq=False)
class Facet:
    """Values of one kind, and the subspace in which their directions lie.

    Attributes
    ----------
    name : str
        Yours, or its first three words.
    values : tuple of Value
    words : tuple of str
        The facet's own words, most salient first.
    related : tuple of str
        Further words that the subspace models well.
    examples : tuple of str
        For each of the first values, the item that has most of it.
    reliability : float
        From 0 to 1, how well two halves of the items agree on the words' directions.
    accuracy : float or None
        If it was taught with enough labels: how often a held-out item's best value is right.
    basis : array of shape (n_dimensions, width)
        Orthonormal rows, in the coordinates of the whole space.
    """

    name: str
    values: tuple[Value, ...]
    words: tuple[str, ...]
    related: tuple[str, ...]
    examples: tuple[str, ...]
    reliability: float
    accuracy: float | None
    basis: Matrix = field(repr=False)
    _scorer: Scorer = field(repr=False)
    _labels: Labels = field(repr=False)
    _offsets: Offsets | None = field(repr=False)  # without them, items are compared in the subspace

    def __post_init__(self) -> None:
        self.basis.flags.writeable = False

    def _columns(self) -> list[str]:
        """The names of its coordinates."""
        if self._offsets is None:
            return [f"{self.name}_{i}" for i in range(len(self.basis))]
        return [f"{self.name}={value.name}" for value in self.values]

    def _state(self) -> State:
        return {
            "name": self.name,
            "values": [vars(value) for value in self.values],
            "words": self.words,
            "related": self.related,
            "examples": self.examples,
            "reliability": self.reliability,
            "accuracy": self.accuracy,
            "basis": self.basis,
            **nested("scorer", self._scorer.state()),
            **nested("labels", self._labels._asdict()),
            **nested("offsets", self._offsets._asdict() if self._offsets else {}),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        offsets = part("offsets", state)
        return cls(
            name=state["name"],
            values=tuple(Value(v["name"], tuple(v["words"]), v["count"]) for v in state["values"]),
            words=tuple(state["words"]),
            related=tuple(state["related"]),
            examples=tuple(state["examples"]),
            reliability=state["reliability"],
            accuracy=state["accuracy"],
            basis=state["basis"],
            _scorer=Scorer.from_state(part("scorer", state)),
            _labels=Labels(**part("labels", state)),
            _offsets=Offsets(**offsets) if offsets else None,
        )
