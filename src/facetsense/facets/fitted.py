"""What fitting a space results in, and how its items, words and facets are looked up."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from facetsense.documents.source import Source
from facetsense.errors import InputError, NotFoundError, check_whole, quoted
from facetsense.facets.facet import Facet
from facetsense.facets.items import Item, Names
from facetsense.formats.model_file import Deferred, State, nested, part
from facetsense.vectors import Matrix, unit_rows

if TYPE_CHECKING:
    from facetsense.facets.embedding.embedder import Embedder

FacetKey = int | str | Facet


class WordCounts(NamedTuple):
    """Items by words, as a CSR matrix's three arrays, so that a query needs no SciPy."""

    starts: NDArray[np.int64]
    words: NDArray[np.uint16]
    counts: NDArray[np.uint8]  # up to 255

    def words_of(self, row: int) -> NDArray[np.intp]:
        return self.words[self.starts[row] : self.starts[row + 1]].astype(np.intp)


@dataclass(frozen=True)
class FittedSpace:
    """An edit makes a new one."""

    names: list[str]
    items: Matrix  # an item with nothing to go by is at the origin
    words: list[str]
    directions: Matrix  # an item's product with a word's row is its standard score
    word_counts: WordCounts
    word_reliability: Matrix  # NaN in a model of format 1
    facets: tuple[Facet, ...]
    method: str  # whose embedding the embedder has
    embedder: "Deferred[Embedder]"  # a loaded model imports SciPy only once it reads a text
    source: Source
    _unit_items: dict[int | None, Matrix] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def _item_finder(self) -> Names:
        return Names(self.names)

    @cached_property
    def is_placed(self) -> NDArray[np.bool_]:
        return np.asarray(self.items.any(axis=1))

    @cached_property
    def facet_words(self) -> list[NDArray[np.intp]]:
        numbers = {word: i for i, word in enumerate(self.words)}
        return [np.array([numbers[word] for word in facet.words]) for facet in self.facets]

    def item_row(self, item: Item) -> int:
        """Find an item by row or by name. Of several items called Alien, `Alien#12` is row 12."""
        return self._item_finder.row(item)

    def word_index(self, word: str) -> int:
        if word in self.words:
            return self.words.index(word)
        if (found := self.embedder.get().featuriser.find(word)) is None:
            problem = f"The word {word!r} is missing from the texts, too rare, or a stop word."
            raise NotFoundError(problem, word, self.words)
        return found

    def facet_index(self, facet: FacetKey) -> int:
        """Find a facet by its number, its name or one of its words."""
        if isinstance(facet, Integral):
            check_whole("A facet's number", facet, -len(self.facets), len(self.facets) - 1)
            return int(facet) % len(self.facets)
        wanted = facet.name if isinstance(facet, Facet) else str(facet)
        names = [f.name for f in self.facets]
        keys = {word: i for i, f in enumerate(self.facets) for word in f.words}
        keys |= {str(i): i for i in range(len(names))}
        keys |= {spelt: i for i, name in enumerate(names) for spelt in (name.lower(), name)}
        if (found := keys.get(wanted, keys.get(wanted.lower()))) is None:
            raise NotFoundError(
                f"There is no facet {wanted!r} among {quoted(names)}.", wanted, keys
            )
        return found

    def chosen(self, facet: FacetKey | None) -> tuple[Facet, ...]:
        """One facet, or all."""
        return self.facets if facet is None else (self.facets[self.facet_index(facet)],)

    def coordinates(self, items: Matrix, facet: FacetKey | None = None) -> Matrix:
        return items @ np.concatenate([one.basis for one in self.chosen(facet)]).T

    def unit_points(self, points: Matrix, facet: int | None) -> Matrix:
        """In one facet or in the whole space, with length 1."""
        return unit_rows(points if facet is None else points @ self.facets[facet].basis.T)

    def cosines(self, point: Matrix, facet: int | None) -> Matrix:
        """Of every item with the point."""
        if facet not in self._unit_items:
            self._unit_items[facet] = self.unit_points(self.items, facet)
        return self._unit_items[facet] @ self.unit_points(point, facet)

    def renamed(self, names: Mapping[FacetKey, str]) -> Self:
        new = {self.facet_index(facet): str(name).strip() for facet, name in names.items()}
        facets = tuple(replace(f, name=new.get(i, f.name)) for i, f in enumerate(self.facets))
        if len({facet.name for facet in facets} - {""}) < len(facets):
            raise InputError("Each facet needs a name of its own.")
        return replace(self, facets=facets)

    def state(self) -> State:
        return {
            "names": self.names,
            "items": self.items,
            "words": self.words,
            "directions": self.directions,
            "word_counts.starts": self.word_counts.starts,
            "word_counts.words": self.word_counts.words,
            "word_counts.counts": self.word_counts.counts,
            "word_reliability": self.word_reliability,
            "facets": [
                {
                    "name": facet.name,
                    "words": facet.words,
                    "related": facet.related,
                    "examples": facet.examples,
                    "reliability": facet.reliability,
                }
                for facet in self.facets
            ],
            **{f"basis.{i}": facet.basis for i, facet in enumerate(self.facets)},
            "method": self.method,
            **nested("embedder", self.embedder.state()),
        }

    @classmethod
    def from_state(cls, state: State, source: Source) -> Self:
        facets = (
            Facet(
                name=facet["name"],
                words=tuple(facet["words"]),
                related=tuple(facet["related"]),
                examples=tuple(facet["examples"]),
                reliability=facet["reliability"],
                basis=state[f"basis.{i}"],
            )
            for i, facet in enumerate(state["facets"])
        )
        counts = part("word_counts", state)
        return cls(
            names=state["names"],
            items=state["items"],
            words=state["words"],
            directions=state["directions"],
            word_counts=WordCounts(counts["starts"], counts["words"], counts["counts"]),
            word_reliability=state["word_reliability"],
            facets=tuple(facets),
            method=state["method"],
            embedder=Deferred(part("embedder", state), partial(_embedder_from, state["method"])),
            source=source,
        )


def _embedder_from(method: str, state: State) -> "Embedder":
    from facetsense.facets.embedding.embedder import Embedder
    from facetsense.facets.methods import find_method

    return Embedder.from_state(state, find_method(method).embedding)
