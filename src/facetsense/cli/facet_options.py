"""The groups of options of `facetsense facets`, and the reading of the columns that they name."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from facetsense.cli.options import Seed, options_of
from facetsense.errors import InputError
from facetsense.facets.settings import FacetSettings

if TYPE_CHECKING:
    from facetsense.documents.reader import Documents
    from facetsense.facets.fitted import FittedSpace


@Parameter(name="*", group="Input")
@dataclass(kw_only=True)
class Columns:
    """
    Parameters
    ----------
    name : str
        The column of names.
    vectors : str
        The items' own vectors: a .npy file, or a column of lists.
    """

    name: str | None = None
    vectors: str | None = None

    def files(self) -> list[Path]:
        return [Path(self.vectors)] if (self.vectors or "").lower().endswith(".npy") else []  # type: ignore[arg-type]


@Parameter(name="*", group="The table")
@dataclass(kw_only=True)
class Selection:
    """
    Parameters
    ----------
    where : list[str]
        A condition on a facet or a column: "genre=comedy|drama", "year>=1990". Can be repeated.
    show : list[str]
        A column to list too. Can be repeated.
    source : list[Path]
        Where the model's table is now, if it has moved.
    """

    where: list[str] | None = None
    show: list[str] | None = None
    source: list[Path] | None = None


_Encoder = Annotated[
    str | bool | None,  # in this order, or a name is read as False
    Parameter(
        metavar="[NAME]",
        help="Place the items with a sentence encoder: a small English one, or the Hugging Face "
        "name or the folder of one in ONNX form.",
    ),
]

if TYPE_CHECKING:
    Method = Any
else:
    Method = options_of(
        FacetSettings,
        "Facets",
        without=["seed_words", "facets", "exclude_words", "word_vectors", "senses"],
        encoder=_Encoder,
        language=str | None,
        random_state=Seed,
    )


@Parameter(name="*")
@dataclass(kw_only=True)
class Labelled:
    """
    Parameters
    ----------
    label : list[str]
        A column of labels. Can be repeated.
    split : str
        What stands between several labels in one cell, such as ",".
    """

    label: Annotated[list[str], Parameter(alias="--labels")]
    split: str | None = None

    def read(self, table: "Documents", space: "FittedSpace | None" = None) -> dict[str, list[Any]]:
        """With a `space`, refuse a table whose rows are not its items."""
        from facetsense.documents.items import read_columns
        from facetsense.documents.tables.columns import find_column

        columns = read_columns(table, space.source.chosen if space else None)
        if space and not _lists_items(columns, space):
            raise InputError(
                "The table does not list the model's items. Give the table of the fit."
            )
        found = {name: columns[find_column(columns, name, "the table")] for name in self.label}
        return {name: list(map(self._labels, cells)) for name, cells in found.items()}

    def _labels(self, cell: Any) -> Any:
        return cell.split(self.split) if self.split and isinstance(cell, str) and cell else cell


def _lists_items(columns: dict[str, list[Any]], space: "FittedSpace") -> bool:
    """By their names or, if they have none, by the words of the first rows."""
    from facetsense.documents.tables.columns import as_text
    from facetsense.facets.inputs import read_inputs
    from facetsense.facets.items import check_names

    n_rows = max(map(len, columns.values()), default=0)
    if any(check_names(map(as_text, cells), n_rows) == space.names for cells in columns.values()):
        return True
    if check_names(None, n_rows) != space.names:
        return False
    if not (text := space.source.chosen.text) or not set(text) <= set(columns):
        return True
    rows = [{name: as_text(columns[name][row]) for name in text} for row in range(min(n_rows, 50))]
    first = read_inputs(rows, text, with_names=False).descriptions
    counts = space.embedder.get().featuriser.count(first)
    return bool(counts.indices.tolist() == space.word_counts.words[: counts.nnz].tolist())
