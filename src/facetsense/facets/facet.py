"""One respect in which the items differ."""

from dataclasses import dataclass, field

from facetsense.vectors import Matrix


@dataclass(frozen=True, eq=False)
class Facet:
    """A group of words of one kind, and the subspace in which their directions lie.

    Attributes
    ----------
    name : str
        Yours, or its first three words.
    words : tuple of str
        The facet's own words, most salient first.
    related : tuple of str
        Further words that the subspace models well.
    examples : tuple of str
        For each of the first words, the item that has most of it.
    reliability : float
        From 0 to 1, how well two halves of the items agree on the words' directions.
    basis : array of shape (n_dimensions, width)
        Orthonormal rows, in the coordinates of the whole space.
    """

    name: str
    words: tuple[str, ...]
    related: tuple[str, ...]
    examples: tuple[str, ...]
    reliability: float
    basis: Matrix = field(repr=False)

    def __post_init__(self) -> None:
        self.basis.flags.writeable = False
