"""`facetsense facets`: tagging a table, and correcting a model."""

from pathlib import Path
from typing import Any

from facetsense.cli.display import say, write
from facetsense.cli.facet_options import Columns
from facetsense.cli.facets import Model, Table, open_space, write_facets
from facetsense.cli.options import Input, Output, check_new_output, documents, open_model, save
from facetsense.errors import InputError


def tag(
    model: Model,
    table: Table | None = None,
    /,
    *,
    output: Output,
    long: bool = False,
    source: list[Path] | None = None,
    columns: Columns | None = None,
    reading: Input | None = None,
) -> None:
    """Write a table with a column for each facet, to Parquet, CSV, TSV or JSON Lines.

    Parameters
    ----------
    table
        New items to tag. The model's own if not given.
    long
        Write one row for each tag, with its score and evidence.
    source
        Where the model's table is now, if it has moved.
    """
    from facetsense.facets import tags
    from facetsense.facets.columns import table_of
    from facetsense.facets.passages import texts_of
    from facetsense.formats.tables import check_table_output, write_table

    estimator, columns = open_model(model, "facets", source=source), columns or Columns()
    check_new_output(output, [table, *columns.files()], estimator)
    check_table_output(output)
    space = estimator._fitted
    if table is not None:
        items = documents([table], reading)
        space = estimator._placed(items, columns.vectors, None, columns.name)
    cells: dict[str, list[Any]]
    if long:
        rows = tags.tags(space, texts_of(space.source, len(space.names)))
        cells = {field: [row[i] for row in rows] for i, field in enumerate(tags.Tag._fields)}
    else:
        cells = dict(table_of(space) or {"name": space.names})
        for facet, values in tags.tag_columns(space).items():
            while facet in cells:  # a taught column stays beside the one that is filled in
                facet += " (tags)"
            cells[facet] = values
    write_table(output, cells)
    say(f"Wrote {len(next(iter(cells.values()))):,} rows to {output}")


def schema(model: Model, /, *, output: Output | None = None) -> None:
    """Write the facets as a TOML file, to edit and give to `revise` or `fit --facets`."""
    from facetsense.facets.schema import as_toml
    from facetsense.formats.files import write_bytes

    space = open_space(model)
    text = as_toml(space.schema())
    if output is None:
        for line in text.rstrip().split("\n"):
            write(line)
        return
    check_new_output(output, [], space)
    with write_bytes(output) as file:
        file.write(text.encode())
    say(f"Wrote {output}")


def revise(model: Model, schema: Path, /, *, output: Output | None = None) -> None:
    """Make a model's facets those of a schema, in its own file unless there is an output.

    Parameters
    ----------
    schema
        A TOML file from `facets schema`, as you have edited it.
    """
    space = open_space(model)
    if output is not None:
        check_new_output(output, [schema], space)
    save(space.revise(schema), output or model)
    write_facets(space)


def add(
    model: Model,
    table: Table,
    /,
    *,
    output: Output | None = None,
    columns: Columns | None = None,
    reading: Input | None = None,
) -> None:
    """Add a table's items to a model, in its own file unless there is an output."""
    space, columns = open_space(model), columns or Columns()
    if output is not None:
        check_new_output(output, [table, *columns.files()], space)
    if table.resolve() in space._fitted.source.files():
        raise InputError(f"The model has read {table} already. Give a table of new items only.")
    save(
        space.add(documents([table], reading), columns.vectors, names=columns.name), output or model
    )
