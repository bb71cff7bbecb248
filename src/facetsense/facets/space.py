"""The `ConceptualSpace` estimator."""

import math
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from facetsense.documents.reader import Corpus
from facetsense.documents.source import Source
from facetsense.errors import InputError, NotFoundError, check_number, check_whole, quoted, warn
from facetsense.estimator import Transformer
from facetsense.facets.atlas import Atlas, Comparison, Concept, Match, Trait
from facetsense.facets.facet import Facet
from facetsense.facets.inputs import Inputs, Names, Vectors, read_inputs
from facetsense.facets.items import Item, listed
from facetsense.formats.files import PathLike
from facetsense.formats.model_file import State, nested, part
from facetsense.results import Results
from facetsense.vectors import Matrix, WordVectors

if TYPE_CHECKING:
    from facetsense.facets.placement import Placement
    from facetsense.senses.estimator import SenseEmbeddings

FacetKey = int | str | Facet
FacetMix = FacetKey | Sequence[FacetKey] | Mapping[FacetKey, float] | None


class FacetSummary(NamedTuple):
    facet: int
    name: str
    dimensions: int
    reliability: float
    words: tuple[str, ...]
    examples: tuple[str, ...]


class ConceptualSpace(Transformer):
    """Find the respects in which items differ, from their descriptions.

    Parameters
    ----------
    n_facets : the most facets to find. Fewer come back if the texts hold fewer.
    facet_dim : the most dimensions of one facet.
    method : "contrast", or from Alshaikh et al. (2019) "inc-agg", "cos-inc-agg", "inc-hdb",
        "non-inc-agg", "non-inc-hdb" or "ssc-omp".
    seed_words : names of facets, each with a few words that are widened into that facet.
    word_vectors : outside word vectors, or their file, to help tell which words are of a kind.
    random_state : seed of every random choice.
    exclude_words : words that no facet may use.
    encoder : a sentence encoder, on Hugging Face or in a folder, to place the items with.
    senses : a fitted `SenseEmbeddings`, to read the descriptions sense by sense.
    language : one or more ISO 639-1 codes of the stop words, or "none". `None` follows the texts.
    min_count : words used less often are left out. `None` is 10 for the paper's methods and
        5 for the default, or 3 with up to 1,000 items.
    nouns_and_adjectives : keep only those, as the paper does. English only.
    space_dim : dimensions of the space that is built from the texts.
    overlap, n_clusters : the paper's overlap threshold and number of clusters.

    Attributes
    ----------
    facets_ : the `Facet`s, seeded ones first.
    names_ : the items' names.
    embedding_ : the items in the whole space, centred, with a mean squared length of 1 over
        the distinct ones.
    vocabulary_ : the words and phrases that `rank` and `like` know.
    """

    kind = "facets"
    _inputs = ("word_vectors", "senses")

    atlas_: Atlas
    _placement: "Placement | None" = None

    def __init__(
        self,
        n_facets: int = 10,
        facet_dim: int = 10,
        method: str = "contrast",
        seed_words: Mapping[str, Iterable[str]] | None = None,
        word_vectors: WordVectors | PathLike | None = None,
        random_state: int | None = 0,
        *,
        exclude_words: Iterable[str] | None = None,
        encoder: str | None = None,
        senses: "SenseEmbeddings | None" = None,
        language: str | Iterable[str] | None = None,
        min_count: int | None = None,
        nouns_and_adjectives: bool = False,
        space_dim: int = 100,
        overlap: float = 0.5,
        n_clusters: int = 100,
    ) -> None:
        self.n_facets = n_facets
        self.facet_dim = facet_dim
        self.method = method
        self.seed_words = seed_words
        self.word_vectors = word_vectors
        self.random_state = random_state
        self.exclude_words = exclude_words
        self.encoder = encoder
        self.senses = senses
        self.language = language
        self.min_count = min_count
        self.nouns_and_adjectives = nouns_and_adjectives
        self.space_dim = space_dim
        self.overlap = overlap
        self.n_clusters = n_clusters

    def fit(
        self,
        texts: Corpus,
        y: object = None,
        vectors: Vectors = None,
        *,
        names: Names = None,
        text: str | Sequence[str] | None = None,
    ) -> Self:
        """Find the facets of a list of texts, a dataframe, or a table at a path.

        `text` and `names` may name a table's columns. `vectors` are the items' own, one row
        each, of any width and scale: an array, a `.npy` file or a column. `y` is ignored.
        """
        if names is None and _looks_like_names(y):
            warn("The second argument of fit is y, which is ignored. Give names as names=.")
        return self._fit_inputs(read_inputs(texts, text, names, vectors))

    def _fit_inputs(self, inputs: Inputs) -> Self:
        from facetsense.facets.fitting import fit_space

        placement, atlas = fit_space(self, inputs.descriptions, inputs.names, inputs.vectors)
        self._adopt(atlas, placement.state())
        source = inputs.source.without_texts().with_digests()
        for given in (self.word_vectors, self.senses):
            is_path = isinstance(given, str | os.PathLike)
            source = source.with_files([given] if is_path else getattr(given, "_files_read", ()))  # type: ignore[list-item]
        self._remember(source)
        return self

    def _adopt(self, atlas: Atlas, placement: State) -> None:
        self._placement = None
        self.atlas_, self.placement_state_ = atlas, placement

    def _placed_by(self) -> "Placement":
        from facetsense.facets.placement import Placement  # queries by name do without SciPy

        if self._placement is None:
            self._placement = Placement.from_state(self.placement_state_)
        return self._placement

    @property
    def facets_(self) -> tuple[Facet, ...]:
        return self.atlas_.facets

    @property
    def names_(self) -> list[str]:
        return self.atlas_.names

    @property
    def embedding_(self) -> Matrix:
        return self.atlas_.items

    @property
    def vocabulary_(self) -> list[str]:
        return self.atlas_.words

    def summary(self) -> Results[FacetSummary]:
        return Results(
            FacetSummary(i, f.name, len(f.basis), f.reliability, f.words, f.examples)
            for i, f in enumerate(self.facets_)
        )

    _overview = summary

    def facet_index(self, facet: FacetKey) -> int:
        """Find a facet by its number, its name or one of its words."""
        if isinstance(facet, Integral):
            check_whole("A facet's number", facet, -len(self.facets_), len(self.facets_) - 1)
            return int(facet) % len(self.facets_)
        wanted = facet.name if isinstance(facet, Facet) else str(facet)
        names = [f.name for f in self.facets_]
        keys = {word: i for i, f in enumerate(self.facets_) for word in f.words}
        keys |= {str(i): i for i in range(len(names))}
        keys |= {spelt: i for i, name in enumerate(names) for spelt in (name.lower(), name)}
        if (found := keys.get(wanted, keys.get(wanted.lower()))) is None:
            raise NotFoundError(
                f"There is no facet {wanted!r} among {quoted(names)}.", wanted, keys
            )
        return found

    def item_row(self, item: Item) -> int:
        """Find an item by row or by name. Of several items called Alien, `Alien#12` is row 12."""
        return self.atlas_.finder.row(item)

    def word_index(self, word: str) -> int:
        """The place of a word in `vocabulary_`."""
        if word in self.vocabulary_:
            return self.vocabulary_.index(word)
        if (found := self._placed_by().reader.find(word)) is None:
            raise NotFoundError(
                f"The word {word!r} is missing from the texts, too rare, or a stop word.",
                word,
                self.vocabulary_,
            )
        return found

    def rename(self, names: Mapping[FacetKey, str]) -> Self:
        """Give facets names of your own: `space.rename({0: "setting"})`."""
        new = {self.facet_index(facet): str(name).strip() for facet, name in names.items()}
        facets = tuple(replace(f, name=new.get(i, f.name)) for i, f in enumerate(self.facets_))
        if len({facet.name for facet in facets} - {""}) < len(facets):
            raise InputError("Each facet needs a name of its own.")
        self.atlas_.facets = facets
        return self

    def _chosen(self, facet: FacetKey | None) -> tuple[Facet, ...]:
        return self.facets_ if facet is None else (self.facets_[self.facet_index(facet)],)

    def _basis(self, facet: FacetKey | None = None) -> Matrix:
        return np.concatenate([one.basis for one in self._chosen(facet)])

    def coordinates(self, facet: FacetKey | None = None) -> Matrix:
        """The items in one facet, to be compared by cosine, or in all of them side by side."""
        return self.embedding_ @ self._basis(facet).T

    def embed(
        self, texts: Corpus, vectors: Vectors = None, *, text: str | Sequence[str] | None = None
    ) -> Matrix:
        """New items in the whole space. A space fitted on `vectors` needs theirs too.

        Of a table, the columns of the fit are read, unless `text` or `vectors` name others.
        """
        placement, remembered = self._placed_by(), self._source.chosen
        inputs = read_inputs(texts, text, None, vectors, remembered=remembered, with_names=False)
        return placement.place(inputs.descriptions, inputs.vectors)

    def transform(
        self, texts: Corpus, vectors: Vectors = None, *, text: str | Sequence[str] | None = None
    ) -> Any:
        """The coordinates in every facet, side by side, as `get_feature_names_out` names them."""
        return self._as_output(self.embed(texts, vectors, text=text) @ self._basis().T, texts)

    def fit_transform(self, texts: Corpus, y: object = None, **fit: Any) -> Any:
        """`y` is ignored: a `Pipeline` passes its labels there."""
        return self._as_output(self.fit(texts, **fit).coordinates(), texts)

    def get_feature_names_out(
        self, input_features: object = None, *, facet: FacetKey | None = None
    ) -> NDArray[np.object_]:
        names = [f"{f.name}_{i}" for f in self._chosen(facet) for i in range(len(f.basis))]
        return np.array(names, object)

    def without(self, facet: FacetKey, items: Matrix | None = None) -> Matrix:
        """`embedding_`, or `items` from `embed`, less all that the facet linearly predicts."""
        predicts = np.linalg.lstsq(self.coordinates(facet), self.embedding_)[0]
        items = self.embedding_ if items is None else items
        return np.asarray(items - items @ self._basis(facet).T @ predicts)

    def _point(self, item: Item | None, text: str | None = None) -> tuple[Matrix, list[int]]:
        """Where the query is, and the rows that its answer leaves out."""
        if (item is None) == (text is None):
            raise InputError("Ask about either an item or a new text.")
        rows = [] if item is None else [self.item_row(item)]
        point = self.embedding_[rows[0]] if rows else self.embed([text])[0]
        if not point.any():
            what = "The text" if item is None else f"The text of {item!r}"
            lack = "is empty" if self.encoder else "has no word that the space knows"
            raise InputError(f"{what} {lack}, so it has no place there.")
        return point, rows

    def _weights(self, facets: FacetMix, sign: int) -> dict[int | None, float]:
        if facets is None:
            return {}
        if not isinstance(facets, Mapping):
            several = isinstance(facets, Sequence) and not isinstance(facets, str)
            facets = dict.fromkeys(cast(Sequence[FacetKey], facets if several else [facets]), 1)
        for weight in facets.values():
            check_number("A facet's weight", weight, -1e9, 1e9)
        return {self.facet_index(facet): sign * weight for facet, weight in facets.items()}

    def similar(
        self,
        item: Item | None = None,
        facet: FacetMix = None,
        n: int = 10,
        *,
        unlike: FacetMix = None,
        text: str | None = None,
    ) -> Results[Match]:
        """The items most like an item, or a new `text`.

        `facet` is one facet, several, or a mapping from facets to weights; `None` is the whole
        space. The results differ from the query in the facets given as `unlike`.
        """
        weights = self._weights(facet, 1) or {None: 1.0}
        for key, weight in self._weights(unlike, -1).items():
            weights[key] = weights.get(key, 0) + weight
        if math.isclose(sum(map(abs, weights.values())), 0):
            raise InputError("The facets' weights cancel out. Ask for alike or unlike, not both.")
        point, rows = self._point(item, text)
        return self.atlas_.similar(point, weights, n, rows)

    def rank(self, word: str, n: int = 10) -> Results[Match]:
        """The items that have most of a word's quality, whether or not they use the word."""
        return self.atlas_.rank(self.word_index(word), n)

    def like(
        self,
        item: Item | None = None,
        more: str | Iterable[str] = (),
        less: str | Iterable[str] = (),
        n: int = 10,
        *,
        text: str | None = None,
    ) -> Results[Match]:
        """Items near an item or a new `text`, but with more of some words and less of others."""
        point, rows = self._point(item, text)
        up, down = ([self.word_index(word) for word in listed(words)] for words in (more, less))
        return self.atlas_.like(point, up, down, n, rows)

    def compare(self, a: Item, b: Item) -> Results[Comparison]:
        """Two items facet by facet, from the most alike."""
        return self.atlas_.compare(self._point(a)[0], self._point(b)[0])

    def describe(self, item: Item | None = None, *, text: str | None = None) -> Results[Trait]:
        """An item's strongest words in each facet."""
        return self.atlas_.describe(self._point(item, text)[0])

    def concept(self, examples: Iterable[Item], n: int = 10) -> Concept:
        """Generalise from a few items: the others that fit, and the facets that matter."""
        given = [examples] if isinstance(examples, str) else examples
        rows = list(dict.fromkeys(row for item in given for row in self._point(item)[1]))
        if len(rows) < 2:
            raise InputError("A concept needs at least two example items. For one, use similar.")
        return self.atlas_.concept(rows, n)

    def _state(self) -> State:
        atlas = self.atlas_
        arrays = "names", "items", "words", "directions", "word_starts", "used"
        return {
            **nested("atlas", {name: getattr(atlas, name) for name in arrays}),
            **nested("placement", self.placement_state_),
            **nested("basis", {str(i): facet.basis for i, facet in enumerate(atlas.facets)}),
            "facets": [
                [f.name, f.words, f.related, f.examples, f.reliability] for f in atlas.facets
            ],
        }

    def _restore(self, state: State, source: Source) -> None:
        facets = tuple(
            Facet(name, tuple(words), tuple(related), tuple(shown), trust, state[f"basis.{i}"])
            for i, (name, words, related, shown, trust) in enumerate(state["facets"])
        )
        self._adopt(Atlas(**part("atlas", state), facets=facets), part("placement", state))


def _looks_like_names(y: Any) -> bool:
    """Labels recur, and names hardly do."""
    if not (isinstance(y, Collection) or hasattr(y, "dtype")) or getattr(y, "ndim", 1) != 1:
        return False
    return all(isinstance(name, str) for name in y) and len(set(y)) > 0.8 * len(y)
