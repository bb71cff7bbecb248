"""The `ConceptualSpace` estimator."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from facetsense.documents.reader import Corpus
from facetsense.documents.source import Source
from facetsense.errors import InputError, warn
from facetsense.estimator import Transformer
from facetsense.facets import queries, steering, tags
from facetsense.facets.columns import with_columns
from facetsense.facets.conditions import Where, items_where
from facetsense.facets.facet import Facet
from facetsense.facets.fitted import FacetKey, FittedSpace
from facetsense.facets.inputs import Inputs, Names, Vectors, read_inputs
from facetsense.facets.items import Item, listed
from facetsense.facets.passages import texts_of
from facetsense.facets.queries import Comparison, Concept, FacetMix, FacetSummary, Match, Trait
from facetsense.facets.schema import Schema, SchemaLike, read_schema
from facetsense.facets.settings import EncoderLike, FacetSettings
from facetsense.formats.model_file import Deferred, State
from facetsense.parameters import documented_by, settings_of
from facetsense.results import Results
from facetsense.vectors import Matrix, WordVectors


@documented_by(FacetSettings)
class ConceptualSpace(FacetSettings, Transformer[FittedSpace]):
    """Find the respects in which items differ, from their descriptions.

    A facet is given by its number, its name or one of its words. An item is given by its row or
    its name; of several items called Heat, "Heat#12" is the one in row 12.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> from itertools import product
    >>> materials = {"oak": "sawn grain", "steel": "welded alloy", "wool": "spun fleece",
    ...              "glass": "blown crystal"}
    >>> rooms = {"kitchen": "stove", "garden": "lawn", "office": "desk", "bedroom": "pillow"}
    >>> things = list(product(materials, rooms, ["red", "green", "blue", "grey", "pink"]))
    >>> texts = [f"Made of {m}, with a {materials[m]}. For the {r}, by the {rooms[r]}. In {c}."
    ...          for m, r, c in things]
    >>> space = ConceptualSpace(2, seed_words={"room": list(rooms)})
    >>> space = space.fit(texts, names=map(" ".join, things))
    >>> {match.name.split()[1] for match in space.similar("oak garden red", facet="room")}
    {'garden'}
    """

    kind = "facets"
    _unsaved = ("word_vectors", "senses")

    def fit(
        self,
        texts: Corpus,
        y: object = None,
        vectors: Vectors = None,
        *,
        names: Names = None,
        text: str | Sequence[str] | None = None,
        labels: Mapping[str, Iterable[Any]] | None = None,
    ) -> Self:
        """Find the facets, and the items' values in them.

        Parameters
        ----------
        texts : path, dataframe, Documents or iterable
            A table, or for each item a string, a token list or a mapping of word counts.
        y : ignored
            For scikit-learn's pipelines.
        vectors : array, path or str, optional
            The items' own vectors, of any width and scale: an array, a `.npy` file or a column.
        names : iterable or str, optional
            One for each item, or the column that holds them.
        text : str or list of str, optional
            The column that holds the descriptions.
        labels : mapping, optional
            Names of facets to teach, each with a cell for every item: a value, a list of values,
            or None if the item is not labelled.

        Returns
        -------
        self

        Raises
        ------
        FacetsenseError
            If a parameter or the input cannot be used, there are under 50 distinct items, or no
            group of words beats chance.
        """
        if names is None and _looks_like_names(y):
            warn("The second argument of fit is y, which is ignored. Give names as names=.")
        return self._fit_inputs(read_inputs(texts, text, names, vectors), labels)

    def _fit_inputs(self, inputs: Inputs, labels: object = None) -> Self:
        from facetsense.facets.fit import fit_space  # SciPy and Numba are imported for fitting only
        from facetsense.senses.estimator import SenseEmbeddings

        if not isinstance(self.senses, SenseEmbeddings | None):
            raise InputError("senses must be a fitted SenseEmbeddings. Open a file with load.")
        vectors = self.word_vectors
        if vectors is not None and not isinstance(vectors, WordVectors):
            vectors = WordVectors.read(vectors)
        files = [file for given in (vectors, self.senses) if given for file in given._files_read]
        if isinstance(self.facets, str | os.PathLike):
            files.append(Path(self.facets))
        inputs = inputs._replace(source=inputs.source.with_files(files))
        senses = self.senses._fitted if self.senses else None
        settings = settings_of(self, FacetSettings)
        return self._adopt(fit_space(settings, inputs, vectors, senses, labels))

    @property
    def facets_(self) -> tuple[Facet, ...]:
        """The facets: named, taught, seeded, and then found."""
        return self._fitted.facets

    @property
    def names_(self) -> list[str]:
        """The items' names."""
        return self._fitted.names

    @property
    def embedding_(self) -> Matrix:
        """The items in the whole space: centred, with a mean squared length of about 1."""
        return self._fitted.items

    @property
    def vocabulary_(self) -> list[str]:
        """The words and phrases that `rank` and `like` know."""
        return self._fitted.words

    def summary(self) -> Results[FacetSummary]:
        """List the facets.

        Returns
        -------
        list of named tuples
            With `facet`, `name`, `dimensions`, `reliability`, `words` and `examples`.
        """
        return queries.summary(self._fitted)

    _overview = summary

    def rename(self, names: Mapping[FacetKey, str]) -> Self:
        """Give facets names of your own.

        Parameters
        ----------
        names : mapping
            From facets to their new names, such as `{0: "setting"}`.

        Returns
        -------
        self

        Raises
        ------
        FacetsenseError
            If there is no such facet, or two would share a name.
        """
        return self._adopt(self._fitted.renamed(names))

    def scores(self, facet: FacetKey) -> Matrix:
        """Get how much each fitted item has each of a facet's values.

        Parameters
        ----------
        facet : int, str or Facet

        Returns
        -------
        array of shape (n_items, n_values)
            From 0 to 1, in the order of the facet's `values`. A labelled item has its labels.

        Raises
        ------
        FacetsenseError
            If there is no such facet.
        """
        return self._fitted.scores_of(self._fitted.facet_index(facet)).copy()

    def tags(
        self,
        texts: Corpus | None = None,
        vectors: Vectors = None,
        *,
        names: Names = None,
        text: str | Sequence[str] | None = None,
    ) -> Results[tags.Tag]:
        """List the values that the items have.

        Parameters
        ----------
        texts, vectors, names, text : optional
            New items, as in `fit`. By default the fitted ones are tagged.

        Returns
        -------
        list of named tuples
            With `row`, `name`, `facet`, `value` and `score`. If a tag is `stated` in the text,
            `evidence` is the passage.

        Raises
        ------
        FacetsenseError
            As in `embed`.
        """
        space = self._fitted if texts is None else self._placed(texts, vectors, text, names)
        return tags.tags(space, texts_of(space.source, len(space.names)))

    def schema(self) -> Schema:
        """Get the facets in the form that `revise` and the parameter `facets` take.

        Returns
        -------
        dict
            For each facet its values, and for each value its words.
        """
        return {f.name: {value.name: [*value.words] for value in f.values} for f in self.facets_}

    def revise(self, schema: SchemaLike) -> Self:
        """Merge, split, drop, add or rename facets and values, without fitting the space again.

        Parameters
        ----------
        schema : mapping or path
            All the facets that the space is to have, as `schema` gives them, or a TOML file.
            One whose values have the same words as before keeps its scores exactly.

        Returns
        -------
        self

        Raises
        ------
        FacetsenseError
            If the schema cannot be read.
        """
        from facetsense.facets.editing import revised

        return self._adopt(revised(self._fitted, read_schema(schema), self.facet_dim))

    def add(
        self,
        texts: Corpus,
        vectors: Vectors = None,
        *,
        names: Names = None,
        text: str | Sequence[str] | None = None,
    ) -> Self:
        """Take in more items. The facets, and the other items' scores, stay as they are.

        Parameters
        ----------
        texts, vectors, names, text
            As in `fit`. Of a table, the columns of the fit are read unless others are named.

        Returns
        -------
        self

        Raises
        ------
        FacetsenseError
            As in `embed`.
        """
        from facetsense.facets.editing import extended

        return self._adopt(extended(self._fitted, self._placed(texts, vectors, text, names)))

    def coordinates(self, facet: FacetKey | None = None) -> Matrix:
        """Get the fitted items' coordinates, which are to be compared by cosine.

        Parameters
        ----------
        facet : int, str or Facet, optional
            By default all the facets, side by side.

        Returns
        -------
        array of shape (n_items, n_dimensions)

        Raises
        ------
        FacetsenseError
            If there is no such facet.
        """
        return self._fitted.coordinates(facet)

    def embed(
        self, texts: Corpus, vectors: Vectors = None, *, text: str | Sequence[str] | None = None
    ) -> Matrix:
        """Place new items in the whole space.

        Parameters
        ----------
        texts, vectors, text
            As in `fit`. Of a table, the columns of the fit are read unless others are named.

        Returns
        -------
        array of shape (n_new_items, n_dimensions)
            Zeros for an item with no usable text.

        Raises
        ------
        FacetsenseError
            If a column is missing, or the space was fitted on `vectors` and these have none.
        """
        return self._placed(texts, vectors, text, with_names=False).items

    def _placed(
        self,
        texts: Corpus,
        vectors: Vectors,
        text: str | Sequence[str] | None,
        names: Names = None,
        *,
        with_names: bool = True,
    ) -> FittedSpace:
        """The fitted space with other items."""
        chosen = self._fitted.source.chosen
        inputs = read_inputs(texts, text, names, vectors, remembered=chosen, with_names=with_names)
        space = self._fitted.with_items(inputs)
        if not (is_placed := space.is_placed).all():
            warn(
                f"{np.count_nonzero(~is_placed):,} of {len(is_placed):,} items have no usable "
                f"text, the first in row {is_placed.argmin()}. They get zeros."
            )
        return space

    def transform(
        self, texts: Corpus, vectors: Vectors = None, *, text: str | Sequence[str] | None = None
    ) -> Any:
        """Place new items in every facet.

        Parameters
        ----------
        texts, vectors, text
            As in `embed`.

        Returns
        -------
        array or dataframe of shape (n_new_items, n_features)
            With the columns that `get_feature_names_out` names. `set_output` chooses the kind.

        Raises
        ------
        FacetsenseError
            As in `embed`.
        """
        placed = self._placed(texts, vectors, text, with_names=False)
        return self._as_output(placed.coordinates(), texts)

    def fit_transform(self, texts: Corpus, y: object = None, **params: Any) -> Any:
        """Find the facets, and return the items' coordinates in them.

        Parameters
        ----------
        texts, y, **params
            As in `fit`.

        Returns
        -------
        array or dataframe of shape (n_items, n_features)

        Raises
        ------
        FacetsenseError
            As in `fit`.
        """
        return self._as_output(self.fit(texts, **params).coordinates(), texts)

    def get_feature_names_out(
        self, input_features: object = None, *, facet: FacetKey | None = None
    ) -> NDArray[np.object_]:
        """Name the columns of `transform` and `coordinates`.

        Parameters
        ----------
        input_features : ignored
            For scikit-learn's pipelines.
        facet : int, str or Facet, optional
            Only this facet's.

        Returns
        -------
        array of str
        """
        names = [n for i in self._fitted.chosen(facet) for n in self.facets_[i]._columns()]
        return np.array(names, object)

    def without(self, facet: FacetKey, items: Matrix | None = None) -> Matrix:
        """Remove from the whole space all that one facet linearly predicts.

        Parameters
        ----------
        facet : int, str or Facet
        items : array, optional
            New items, from `embed`. By default the fitted ones.

        Returns
        -------
        array of the shape of `items`

        Raises
        ------
        FacetsenseError
            If there is no such facet.
        """
        return queries.without(self._fitted, facet, self.embedding_ if items is None else items)

    def similar(
        self,
        item: Item | None = None,
        facet: FacetMix = None,
        n: int = 10,
        *,
        unlike: FacetMix = None,
        text: str | None = None,
        where: Where = None,
        columns: str | Iterable[str] = (),
    ) -> Results[Match]:
        """List the items most like one item, or like a new text.

        Parameters
        ----------
        item : str or int, optional
        facet : facet, list of facets or mapping, optional
            The facets to be alike in, with weights if wanted. By default the whole space.
        n : int, default=10
            How many.
        unlike : facet, list of facets or mapping, optional
            The facets in which the results are to differ from the query.
        text : str, optional
            A description to ask about, in place of `item`.
        where : str, list of str or mapping, optional
            Conditions on tags or on the table's columns, all of which a result must meet:
            "genre=comedy|drama", "year>=1990", or names with a value, a list or a function.
        columns : str or list of str, optional
            Columns of the table to return too.

        Returns
        -------
        list of named tuples
            With `name`, `score` (a cosine), `row` and the `words` that explain it. Best first.

        Raises
        ------
        FacetsenseError
            If the item or a facet is unknown, or the query has no usable text.
        """
        weights = queries.facet_weights(self._fitted, facet, unlike)
        query = queries.locate(self._fitted, item, text)
        matches = queries.similar(self._fitted, query, weights, self._wanted(n, where))
        return with_columns(self._fitted, matches, listed(columns))

    def _wanted(self, n: int, where: Where) -> queries.Wanted:
        return queries.Wanted(n, items_where(self._fitted, where))

    def rank(
        self,
        word: str,
        n: int = 10,
        *,
        where: Where = None,
        columns: str | Iterable[str] = (),
    ) -> Results[Match]:
        """List the items that have most of a word's quality, whether or not they use the word.

        If the texts say too little about the word and there is no encoder, it warns, and lists
        only the items that use it.

        Parameters
        ----------
        word : str
            A word or phrase of `vocabulary_`, or an inflection of one. With an encoder, any phrase.
        n : int, default=10
            How many.
        where, columns : optional
            As in `similar`.

        Returns
        -------
        list of named tuples
            As from `similar`, with scores in standard deviations above the mean item.

        Raises
        ------
        FacetsenseError
            If the word is unknown.
        """
        matches = steering.rank(self._fitted, word, self._wanted(n, where))
        return with_columns(self._fitted, matches, listed(columns))

    def like(
        self,
        item: Item | None = None,
        more: str | Iterable[str] = (),
        less: str | Iterable[str] = (),
        n: int = 10,
        *,
        text: str | None = None,
        where: Where = None,
        columns: str | Iterable[str] = (),
    ) -> Results[Match]:
        """List items near one item, but with more of some words and less of others.

        Parameters
        ----------
        item : str or int, optional
        more, less : str or list of str
            Each as in `rank`.
        n : int, default=10
            How many.
        text : str, optional
            A description to start from, in place of `item`.
        where, columns : optional
            As in `similar`.

        Returns
        -------
        list of named tuples
            As from `similar`.

        Raises
        ------
        FacetsenseError
            If the item or a word is unknown, or the query has no usable text.
        """
        query = queries.locate(self._fitted, item, text)
        matches = steering.like(
            self._fitted, query, listed(more), listed(less), self._wanted(n, where)
        )
        return with_columns(self._fitted, matches, listed(columns))

    def compare(self, a: Item, b: Item) -> Results[Comparison]:
        """Compare two items facet by facet.

        Parameters
        ----------
        a, b : str or int

        Returns
        -------
        list of named tuples
            With `facet`, `similarity`, and the words of `both`, the `first` and the `second`.
            The facet in which they are most alike comes first.

        Raises
        ------
        FacetsenseError
            If an item is unknown or has no usable text.
        """
        first, second = (queries.locate(self._fitted, item) for item in (a, b))
        return queries.compare(self._fitted, first, second)

    def describe(self, item: Item | None = None, *, text: str | None = None) -> Results[Trait]:
        """List the words of each facet that an item's text uses, strongest first.

        Parameters
        ----------
        item : str or int, optional
        text : str, optional
            A description to ask about, in place of `item`.

        Returns
        -------
        list of named tuples
            With `facet`, `strength` and `words`. The strongest comes first.

        Raises
        ------
        FacetsenseError
            If the item is unknown, or the query has no usable text.
        """
        return queries.describe(self._fitted, queries.locate(self._fitted, item, text))

    def concept(
        self,
        examples: Iterable[Item],
        n: int = 10,
        *,
        where: Where = None,
        columns: str | Iterable[str] = (),
    ) -> Concept:
        """Generalise from a few items.

        Parameters
        ----------
        examples : list of str or int
            Two items or more.
        n : int, default=10
            How many others to list.
        where, columns : optional
            As in `similar`.

        Returns
        -------
        matches : list of named tuples
            The other items that fit, as from `similar`.
        facets : list of named tuples
            With `facet`, its `share` of what sets the examples apart, and their `words` there.

        Raises
        ------
        FacetsenseError
            If an item is unknown, or there is only one.
        """
        examples = [examples] if isinstance(examples, str) else examples
        matches, facets = queries.concept(self._fitted, examples, self._wanted(n, where))
        return Concept(with_columns(self._fitted, matches, listed(columns)), facets)

    def _state(self) -> State:
        return self._fitted.state()

    @classmethod
    def _result_from(cls, state: State, source: Source) -> FittedSpace:
        return FittedSpace.from_state(state, source)

    def _saved_params(self) -> dict[str, Any]:
        given = os.fspath(self.encoder) if isinstance(self.encoder, os.PathLike) else self.encoder
        is_file = isinstance(self.facets, str | os.PathLike)
        return super()._saved_params() | {
            "encoder": given if isinstance(given, str | bool) else None,
            "facets": self.facets if is_file else read_schema(self.facets) or None,
        }

    @classmethod
    def _loaded(cls, params: dict[str, Any], state: State, source: Source, file: Path) -> Self:
        """A refit, too, finds the encoder's folder from any working directory."""
        name, folder = "embedder.encoder.name", state.get("embedder.encoder.folder")
        is_there = folder and folder.is_dir() and params["encoder"] == state[name]
        if is_there and Path(state[name]).resolve() != folder:
            params["encoder"] = state[name] = str(folder)
        return super()._loaded(params, state, source, file)

    def _with_encoder(self, given: EncoderLike) -> Self:
        embedder = self._fitted.embedder.get()
        if embedder.encoder is None:
            raise InputError("This space was fitted without an encoder, so it takes none in load.")
        self.encoder = given
        embedder = replace(embedder, encoder=embedder.encoder.moved_to(given))
        return self._adopt(replace(self._fitted, embedder=Deferred.of(embedder)))


def _looks_like_names(y: Any) -> bool:
    """Labels recur, and names hardly do."""
    if not (isinstance(y, Collection) or hasattr(y, "dtype")) or getattr(y, "ndim", 1) != 1:
        return False
    return all(isinstance(name, str) for name in y) and len(set(y)) > 0.8 * len(y)
