"""Commands for a model of any kind."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import facetsense
from facetsense.cli.display import records, say, write, write_json
from facetsense.cli.facets import write_facets
from facetsense.cli.options import Json, Moved, Output, check_new_output
from facetsense.errors import InputError

Model = Annotated[Path, Parameter(help="A file from any `fit`.")]


def show(model: Model, /, *, json: Json = False) -> None:
    """Say what a model holds."""
    fitted = facetsense.load(model)
    facts = {"kind": fitted.kind, **_sizes(fitted)}
    if json:
        facets = {"facets": records(fitted.summary())} if fitted.kind == "facets" else {}
        write_json(facts | {"parameters": fitted._saved_params()} | facets)
        return
    write(repr(fitted))
    write(", ".join(f"{size:,} {name}" for name, size in _sizes(fitted).items()))
    if fitted.kind == "facets":
        write_facets(fitted)


def _sizes(model: Any) -> dict[str, int]:
    if model.kind == "facets":
        items, dimensions = model.embedding_.shape
        return {"items": items, "words": len(model.vocabulary_), "dimensions": dimensions}
    if model.kind == "words":
        words, dimensions = model.vectors_.matrix.shape
        return {"words": words, "dimensions": dimensions, "tokens": int(model.counts_.sum())}
    senses, dimensions = model._fitted.inventory.matrix.shape
    return {"words": len(model.word_vectors_), "senses": senses, "dimensions": dimensions}


def export(
    model: Model,
    /,
    *,
    output: Output,
    format: Literal["text", "binary", "glove", "projector"] | None = None,
    facet: str | None = None,
) -> None:
    """Write a model's vectors for other programs.

    Word and sense vectors go to a word2vec file (binary if it ends in .bin), and the items of a
    facets model to Parquet, CSV, TSV or JSON Lines.

    Parameters
    ----------
    format
        "projector" writes TensorBoard's two files: the output, and its metadata beside it.
    facet
        Write this facet alone.
    """
    from facetsense.formats.tables import write_matrix, write_projector

    fitted = facetsense.load(model)
    check_new_output(output, [], fitted)
    if fitted.kind == "facets":
        if format not in (None, "projector"):
            raise InputError("Items go to a table, by the output's suffix, or to the projector.")
        names, headings = fitted.names_, list(fitted.get_feature_names_out(facet=facet))
        matrix = fitted.coordinates(facet)
    elif facet is not None:
        raise InputError(f"{model} is a {fitted.kind} model, which has no facets.")
    else:
        names, matrix = fitted.vectors_.words, fitted.vectors_.matrix
    if format == "projector":
        say(f"Wrote {write_projector(output, matrix, names, fitted._files_read)}")
    elif fitted.kind == "facets":
        write_matrix(output, matrix, names, headings)
    else:
        fitted.vectors_.write(output, format)
    say(f"Wrote {output}")


def explore(model: Model, /, *, output: Output, source: Moved = None) -> None:
    """Write one offline HTML page on which to explore a facets or senses model."""
    facetsense.explore(facetsense.load(model, source=source), output, model.stem)
    say(f"Open {output} in a browser.")
