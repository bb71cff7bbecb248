"""`facetsense facets`: finding facets in a table, and asking about its items."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import App, Parameter

import facetsense
from facetsense.cli.display import records, say, write, write_json, write_rows
from facetsense.cli.options import (
    Count,
    Encoding,
    Json,
    Output,
    check_new_output,
    comma_separated,
    open_model,
    save,
)
from facetsense.errors import InputError

if TYPE_CHECKING:
    from facetsense.facets.space import ConceptualSpace

app = App(name="facets", help="Find the respects in which items differ, and query them.")

Model = Annotated[Path, Parameter(help="A file from `facets fit`.")]
Table = Annotated[
    Path, Parameter(help="CSV, TSV, Excel, Parquet, JSON, JSON Lines, or a folder of texts.")
]
Item = Annotated[str | None, Parameter(help="A name; NAME#ROW if several items share it.")]
NewText = Annotated[str | None, Parameter(help="Ask about this description, not an item.")]
Words = Annotated[list[str] | None, Parameter(help="Words, with commas between them.")]
Mix = Annotated[list[str] | None, Parameter(help="A facet, or FACET=WEIGHT. Can be repeated.")]


@Parameter(name="*", group="Table")
@dataclass(kw_only=True)
class Columns:
    """
    Parameters
    ----------
    text : list[str]
        The column of descriptions. Repeat it to join several.
    name : str
        The column of names.
    vectors : str
        The items' own vectors: a .npy file, or a column of lists.
    """

    text: list[str] | None = None
    name: str | None = None
    vectors: str | None = None
    encoding: Encoding = None

    def read(self, path: Path) -> tuple[list[str], list[str] | None, Any]:
        """The table's texts, names and vectors."""
        from facetsense.formats import columns
        from facetsense.formats.tables import read_table

        table = read_table(path, self.encoding)
        vectors = None if self.vectors is None else columns.vectors_of(table, self.vectors)
        table = table.drop(self.vectors or [], strict=False)
        texts = columns.text_columns(table, self.text or ())
        return columns.texts_of(table, texts), columns.names_of(table, self.name, texts), vectors


@Parameter(name="*", group="Facets")
@dataclass(kw_only=True)
class Method:
    """
    Parameters
    ----------
    n_facets : int
        The most facets to find.
    facet_dim : int
        The most dimensions of one facet.
    method : str
        contrast, inc-agg, cos-inc-agg, inc-hdb, non-inc-agg, non-inc-hdb or ssc-omp.
    encoder : str
        A sentence encoder to place the items with: a Hugging Face name or a folder.
    language : str
        ISO 639-1 code of the stop words, or "none". Follows the texts if not given.
    min_count : int
        Words used less often are left out.
    nouns_and_adjectives : bool
        Keep only those, as the paper does. English only.
    space_dim : int
        Dimensions of the space that is built from the texts.
    overlap : float
        The paper's overlap threshold.
    n_clusters : int
        The paper's number of clusters.
    random_state : int
        Seed of every random choice.
    """

    n_facets: int = 10
    facet_dim: int = 10
    method: str = "contrast"
    encoder: str | None = None
    language: str | None = None
    min_count: int | None = None
    nouns_and_adjectives: bool = False
    space_dim: int = 100
    overlap: float = 0.5
    n_clusters: int = 100
    random_state: Annotated[int, Parameter(alias="--seed")] = 0


def open_space(path: Path) -> "ConceptualSpace":
    space: ConceptualSpace = open_model(path, "facets")
    return space


def write_facets(space: "ConceptualSpace", json: bool = False) -> None:
    if json:
        write_rows(space.summary(), json)
        return
    for i, facet in enumerate(space.facets_):
        write(f"{i}  {facet.name}  ({len(facet.basis)}-d, reliability {facet.reliability:.2f})")
        write(f"    {', '.join(facet.words)}")
        write(f"    e.g. {'; '.join(facet.examples[:3])}")


@app.command
def fit(
    table: Table,
    /,
    *,
    output: Output,
    seed_words: list[str] | None = None,
    exclude_words: Words = None,
    word_vectors: Path | None = None,
    senses: Path | None = None,
    columns: Columns | None = None,
    method: Method | None = None,
    json: Json = False,
) -> None:
    """Find the facets of a table's items.

    Parameters
    ----------
    seed_words
        NAME=word,word: a facet to grow from these words. Can be repeated.
    word_vectors
        Outside word vectors, to help tell which words are of a kind.
    senses
        A model from `senses fit`, to read the descriptions sense by sense.
    """
    from facetsense.cli.words import open_vectors

    check_new_output(output, [table, word_vectors, senses])
    space = facetsense.ConceptualSpace(
        seed_words=_seeds(seed_words or []) or None,
        exclude_words=comma_separated(exclude_words) or None,
        word_vectors=None if word_vectors is None else open_vectors(word_vectors),
        senses=None if senses is None else open_model(senses, "senses"),
        **vars(method or Method()),
    )
    save(space.fit(*(columns or Columns()).read(table)), output)
    write_facets(space, json)


def _seeds(given: list[str]) -> dict[str, list[str]]:
    seeds: dict[str, list[str]] = {}
    for seed in given:
        name, _, words = seed.partition("=")
        if not name.strip() or not comma_separated([words]):
            raise InputError(f"Write seed words as NAME=word,word, not as {seed!r}.")
        seeds.setdefault(name.strip(), []).extend(comma_separated([words]))
    return seeds


def _weights(facets: list[str] | None) -> dict[Any, float] | None:
    weights = {}
    for facet in facets or []:
        name, _, weight = facet.rpartition("=")
        try:
            weights[name or facet] = float(weight) if name else 1.0
        except ValueError:
            weights[facet] = 1.0  # the sign is part of the facet's name
    return weights or None


@app.command
def similar(
    model: Model,
    item: Item = None,
    /,
    *,
    facet: Mix = None,
    unlike: Mix = None,
    text: NewText = None,
    n: Count = 10,
    json: Json = False,
) -> None:
    """List the items most like one, in some facets only, or unlike it in others."""
    space = open_space(model)
    write_rows(space.similar(item, _weights(facet), n, unlike=_weights(unlike), text=text), json)


@app.command
def rank(model: Model, word: str, /, *, n: Count = 10, json: Json = False) -> None:
    """List the items that have most of a word's quality."""
    write_rows(open_space(model).rank(word, n), json)


@app.command
def like(
    model: Model,
    item: Item = None,
    /,
    *,
    more: Words = None,
    less: Words = None,
    text: NewText = None,
    n: Count = 10,
    json: Json = False,
) -> None:
    """List items near one, but with more of some words and less of others."""
    space = open_space(model)
    write_rows(space.like(item, comma_separated(more), comma_separated(less), n, text=text), json)


@app.command
def compare(model: Model, a: str, b: str, /, *, json: Json = False) -> None:
    """Compare two items facet by facet."""
    write_rows(open_space(model).compare(a, b), json)


@app.command
def describe(
    model: Model, item: Item = None, /, *, text: NewText = None, json: Json = False
) -> None:
    """List an item's strongest words in each facet."""
    write_rows(open_space(model).describe(item, text=text), json)


@app.command
def concept(model: Model, example: list[str], /, *, n: Count = 10, json: Json = False) -> None:
    """From a few example items, rank the rest and say which facets define them."""
    matches, facets = open_space(model).concept(example, n)
    if json:
        write_json({"matches": records(matches), "facets": records(facets)})
    else:
        write_rows(matches)
        write()
        write_rows(facets)


@app.command
def rename(model: Model, facet: str, name: str, /) -> None:
    """Give a facet a name of your own, in the model's file."""
    save(open_space(model).rename({facet: name}), model)


@app.command
def transform(
    model: Model,
    table: Table,
    /,
    *,
    output: Output,
    without: str | None = None,
    columns: Columns | None = None,
) -> None:
    """Write a table's items as named facet coordinates, to Parquet, CSV, TSV or JSON Lines.

    Parameters
    ----------
    without
        Write the whole space with this facet removed, not the facets.
    """
    from facetsense.formats.tables import check_table_output, write_matrix

    check_new_output(output, [model, table])
    check_table_output(output)
    space = open_space(model)
    texts, names, vectors = (columns or Columns()).read(table)
    if without is None:
        matrix, headings = space.transform(texts, vectors), list(space.get_feature_names_out())
    else:
        matrix, headings = space.without(without, space.embed(texts, vectors)), None
    write_matrix(output, matrix, names, headings)
    say(f"Wrote {len(texts):,} rows to {output}")
