"""`facetsense facets`: finding facets in a table, and asking about its items."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import App, Parameter

import facetsense
from facetsense.cli.display import say, write, write_rows, write_tables
from facetsense.cli.facet_options import Columns, Labelled, Method, Selection
from facetsense.cli.options import (
    Count,
    Input,
    Json,
    Output,
    check_new_output,
    comma_separated,
    documents,
    given,
    open_model,
    save,
)
from facetsense.errors import InputError

if TYPE_CHECKING:
    from facetsense.facets.estimator import ConceptualSpace

app = App(name="facets", help="Find the respects in which items differ, and query them.")

Model = Annotated[Path, Parameter(help="A file from `facets fit`.")]
Table = Annotated[
    Path,
    Parameter(help="CSV, TSV, Excel, Parquet, JSON, JSON Lines, or a folder of these or of texts."),
]
Item = Annotated[str | None, Parameter(help="A name; NAME#ROW if several items share it.")]
NewText = Annotated[str | None, Parameter(help="Ask about this description, not an item.")]
Words = Annotated[list[str] | None, Parameter(help="Words, with commas between them.")]
Mix = Annotated[list[str] | None, Parameter(help="A facet, or FACET=WEIGHT. Can be repeated.")]


def open_space(path: Path) -> "ConceptualSpace":
    space: ConceptualSpace = open_model(path, "facets")
    return space


def _open_for(path: Path, selection: Selection | None) -> tuple["ConceptualSpace", dict[str, Any]]:
    """With the parameters of a query that the options stand for."""
    chosen = selection or Selection()
    space = open_model(path, "facets", source=chosen.source)
    return space, {"where": chosen.where, "columns": chosen.show or ()}


def write_facets(space: "ConceptualSpace", json: bool = False) -> None:
    if json:
        write_rows(space.summary(), json)
        return
    for i, facet in enumerate(space.facets_):
        accuracy = "" if facet.accuracy is None else f", held-out accuracy {facet.accuracy:.2f}"
        write(f"{i}  {facet.name}  (reliability {facet.reliability:.2f}{accuracy})")
        write("    " + ", ".join(f"{value.name} ({value.count:,})" for value in facet.values))
        write(f"    e.g. {'; '.join(facet.examples[:3])}")


@app.command
def fit(
    table: Table,
    /,
    *,
    output: Output,
    facets: Path | None = None,
    label: list[str] | None = None,
    split: str | None = None,
    seed_words: list[str] | None = None,
    exclude_words: Words = None,
    word_vectors: Path | None = None,
    senses: Path | None = None,
    tune: list[str] | None = None,
    columns: Columns | None = None,
    reading: Input | None = None,
    method: Method | None = None,
    json: Json = False,
) -> None:
    """Find the facets of a table's items.

    Parameters
    ----------
    facets
        A TOML file of facets with their values, such as `facets schema` writes.
    label
        A column that is filled for some items, to be filled in for the rest. Can be repeated.
    split
        What stands between several labels in one cell, such as ",".
    seed_words
        NAME=word,word: a facet to grow from these words. Can be repeated.
    word_vectors
        Outside word vectors, to help tell which words are of a kind.
    senses
        A model from `senses fit`, to read the descriptions sense by sense.
    tune
        A column of labels on which to tune the paper's overlap and number of clusters.
    """
    from facetsense.cli.words import open_vectors

    space = facetsense.ConceptualSpace(
        facets=facets,
        seed_words=_seeds(seed_words or []) or None,
        exclude_words=comma_separated(exclude_words) or None,
        word_vectors=None if word_vectors is None else open_vectors(word_vectors),
        senses=None if senses is None else open_model(senses, "senses"),
        **given(method),
    )
    columns, items = columns or Columns(), documents([table], reading)
    check_new_output(
        output, [table, facets, word_vectors, *columns.files()], *filter(None, [space.senses])
    )
    if tune and label:
        raise InputError("--tune is for the paper's methods, which take no labels. Give only one.")
    if tune:
        labels = Labelled(label=tune, split=split).read(items)
        best = facetsense.tune(space, labels, items, columns.name, columns.vectors)[0]
        say(f"Tuned: overlap {best.overlap}, {best.n_clusters} clusters, F1 {best.f1:.3f}.")
    else:
        taught = Labelled(label=label, split=split).read(items) if label else None
        space.fit(items, names=columns.name, vectors=columns.vectors, labels=taught)
    save(space, output)
    write_facets(space, json)


def _seeds(options: list[str]) -> dict[str, list[str]]:
    seeds: dict[str, list[str]] = {}
    for seed in options:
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
    selection: Selection | None = None,
    json: Json = False,
) -> None:
    """List the items most like one, in some facets only, or unlike it in others."""
    space, options = _open_for(model, selection)
    matches = space.similar(item, _weights(facet), n, unlike=_weights(unlike), text=text, **options)
    write_rows(matches, json)


@app.command
def rank(
    model: Model,
    word: str,
    /,
    *,
    n: Count = 10,
    selection: Selection | None = None,
    json: Json = False,
) -> None:
    """List the items that have most of a word's quality."""
    space, options = _open_for(model, selection)
    write_rows(space.rank(word, n, **options), json)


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
    selection: Selection | None = None,
    json: Json = False,
) -> None:
    """List items near one, but with more of some words and less of others."""
    space, options = _open_for(model, selection)
    up, down = comma_separated(more), comma_separated(less)
    write_rows(space.like(item, up, down, n, text=text, **options), json)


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
def concept(
    model: Model,
    example: list[str],
    /,
    *,
    n: Count = 10,
    selection: Selection | None = None,
    json: Json = False,
) -> None:
    """From a few example items, rank the rest and say which facets define them."""
    space, options = _open_for(model, selection)
    write_tables(space.concept(example, n, **options), json)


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
    reading: Input | None = None,
) -> None:
    """Write a table's items as named facet coordinates, to Parquet, CSV, TSV or JSON Lines.

    Parameters
    ----------
    without
        Write the whole space with this facet removed, not the facets.
    """
    from facetsense.formats.tables import check_table_output, write_matrix

    space, columns = open_space(model), columns or Columns()
    check_new_output(output, [table, *columns.files()], space)
    check_table_output(output)
    placed = space._placed(documents([table], reading), columns.vectors, None, columns.name)
    if without is None:
        matrix, headings = placed.coordinates(), list(space.get_feature_names_out())
    else:
        matrix, headings = space.without(without, placed.items), None
    write_matrix(output, matrix, placed.names, headings)
    say(f"Wrote {len(matrix):,} rows to {output}")


@app.command
def evaluate(
    model: Model,
    table: Table,
    /,
    *,
    labels: Labelled,
    reading: Input | None = None,
    json: Json = False,
) -> None:
    """Test the facets on label columns of the table that they were fitted on."""
    space = open_space(model)
    cells = labels.read(documents([table], reading), space._fitted)
    write_tables(facetsense.evaluate_facets(space, cells), json)
