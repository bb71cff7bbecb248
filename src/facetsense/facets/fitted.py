"""What fitting a space results in, and how its items, words and facets are looked up."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from facetsense.documents.source import Source
from facetsense.errors import InputError, NotFoundError, check_whole, quoted
from facetsense.facets.facet import Facet
from facetsense.facets.items import Item, Names, check_names
from facetsense.facets.lexicon import Lexicon
from facetsense.facets.values.labels import Labels
from facetsense.facets.word_counts import WordCounts
from facetsense.formats.model_file import Deferred, State, nested, part
from facetsense.vectors import Matrix, unit_rows

if TYPE_CHECKING:
    from facetsense.facets.embedding.embedder import Embedder
    from facetsense.facets.inputs import Inputs
    from facetsense.facets.values.views import Viewer

logger = logging.getLogger(__name__)

FacetKey = int | str | Facet
Made = TypeVar("Made")


@dataclass(frozen=True)
class FittedSpace:
    """An edit makes a new one."""

    names: list[str]
    items: Matrix  # an item with nothing to go by is at the origin
    words: list[str]
    directions: Matrix  # an item's product with a word's row is its standard score
    word_counts: WordCounts
    word_reliability: Matrix  # NaN in a model of format 1
    idf: Matrix  # of the fit, which later items do not change
    word_centre: Matrix  # of the items, in the view that their words give
    facets: tuple[Facet, ...]
    method: str  # whose embedding the embedder has
    embedder: "Deferred[Embedder]"  # a loaded model imports SciPy only once it reads a text
    source: Source
    _memo: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def remembered(self, key: object, make: Callable[[], Made]) -> Made:
        if key not in self._memo:
            self._memo[key] = make()
        return cast(Made, self._memo[key])

    def __getstate__(self) -> dict[str, Any]:
        """A pickle leaves out what was worked out or read again, such as the table."""
        return {f.name: getattr(self, f.name) for f in fields(self)} | {"_memo": {}}

    @cached_property
    def _item_finder(self) -> Names:
        return Names(self.names)

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.words)

    @cached_property
    def is_placed(self) -> NDArray[np.bool_]:
        return np.asarray(self.items.any(axis=1))

    @cached_property
    def facet_words(self) -> list[NDArray[np.intp]]:
        return [self._numbered(facet.words) for facet in self.facets]

    @cached_property
    def value_words(self) -> list[NDArray[np.intp]]:
        """For each facet, all the words that state one of its values."""
        return [self._numbered(w for v in f.values for w in v.words) for f in self.facets]

    def _numbered(self, words: Iterable[str]) -> NDArray[np.intp]:
        return np.array([self.lexicon.numbers[word] for word in words], np.intp)

    def item_row(self, item: Item) -> int:
        """Find an item by row or by name. Of several items called Alien, `Alien#12` is row 12."""
        return self._item_finder.row(item)

    def word_index(self, word: str) -> int:
        if word in self.lexicon.numbers:
            return self.lexicon.numbers[word]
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
        if wanted.lower() not in (str(found), names[found].lower()):
            logger.info(
                "No facet is called %r. %r has that word, and is used.", wanted, names[found]
            )
        return found

    def chosen(self, facet: FacetKey | None) -> list[int]:
        """One facet, or all."""
        return [*range(len(self.facets))] if facet is None else [self.facet_index(facet)]

    @cached_property
    def viewer(self) -> "Viewer":
        from facetsense.facets.values.views import Viewer

        return Viewer(self.directions, self.idf, self.word_centre)

    @cached_property
    def _scored(self) -> list[tuple[Matrix, Matrix | None]]:
        """Each facet's scores and, if they follow those, its coordinates."""
        scores = [np.empty((len(self.items), len(f.values)), np.float32) for f in self.facets]
        shifts = [f._offsets and np.empty_like(s) for f, s in zip(self.facets, scores, strict=True)]
        for rows, views in self.viewer.blocks(self.items, self.word_counts):
            for facet, own, shift in zip(self.facets, scores, shifts, strict=True):
                own[rows] = facet._scorer.scores(views)
                if facet._offsets and shift is not None:
                    shift[rows] = views.dense @ facet._offsets.dense + facet._offsets.centre
        for facet, own, shift in zip(self.facets, scores, shifts, strict=True):
            own[~self.is_placed] = 0
            own[facet._labels.rows] = facet._labels.has
            own.flags.writeable = False
            if shift is not None:
                np.subtract(own, shift, out=shift)
                shift[~self.is_placed] = 0
        return list(zip(scores, shifts, strict=True))

    def scores_of(self, facet: int) -> Matrix:
        return self._scored[facet][0]

    def coordinates_of(self, facet: int) -> Matrix:
        by_scores = self._scored[facet][1] if self.facets[facet]._offsets else None
        return self.items @ self.facets[facet].basis.T if by_scores is None else by_scores

    def coordinates(self, facet: FacetKey | None = None) -> Matrix:
        return np.hstack([self.coordinates_of(i) for i in self.chosen(facet)])

    def unit_items(self, facet: int | None) -> Matrix:
        """In one facet or in the whole space, with length 1."""
        return self.remembered(
            ("unit items", facet),
            lambda: unit_rows(self.items if facet is None else self.coordinates_of(facet)),
        )

    def cosines(self, point: Matrix, facet: int | None) -> Matrix:
        """Of every item with a point in that facet's coordinates."""
        return np.asarray(self.unit_items(facet) @ unit_rows(point))

    def with_items(self, inputs: "Inputs") -> Self:
        """The same space and facets, with these items in place of its own."""
        items, counts = self.embedder.get().read(inputs.descriptions, inputs.vectors)
        return replace(
            self,
            names=check_names(inputs.names, len(items)),
            items=items,
            word_counts=WordCounts.of(counts),
            facets=tuple(replace(f, _labels=Labels.none(len(f.values))) for f in self.facets),
            source=inputs.source,
        )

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
            "idf": self.idf,
            "word_centre": self.word_centre,
            "facets": len(self.facets),
            **{
                key: value
                for i, facet in enumerate(self.facets)
                for key, value in nested(f"facets.{i}", facet._state()).items()
            },
            "method": self.method,
            **nested("embedder", self.embedder.state()),
        }

    @classmethod
    def from_state(cls, state: State, source: Source) -> Self:
        facets = (Facet._from_state(part(f"facets.{i}", state)) for i in range(state["facets"]))
        counts = part("word_counts", state)
        return cls(
            names=state["names"],
            items=state["items"],
            words=state["words"],
            directions=state["directions"],
            word_counts=WordCounts(counts["starts"], counts["words"], counts["counts"]),
            word_reliability=state["word_reliability"],
            idf=state["idf"],
            word_centre=state["word_centre"],
            facets=tuple(facets),
            method=state["method"],
            embedder=Deferred(part("embedder", state), partial(_embedder_from, state["method"])),
            source=source,
        )


def _embedder_from(method: str, state: State) -> "Embedder":
    from facetsense.facets.embedding.embedder import Embedder
    from facetsense.facets.methods import find_method

    return Embedder.from_state(state, find_method(method).embedding)
