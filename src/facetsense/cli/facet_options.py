"""The groups of options of `facetsense facets`, and the reading of the columns that they name."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from facetsense.errors import InputError

if TYPE_CHECKING:
    from facetsense.documents.reader import Documents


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
        ISO 639-1 codes of the stop words, such as en,de, or "none". Follows the texts if not given.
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

    def read(self, table: "Documents", names: list[str] | None = None) -> dict[str, list[Any]]:
        """With `names`, refuse a table whose rows are not those items."""
        from facetsense.documents.items import read_columns
        from facetsense.documents.tables.columns import as_text, find_column
        from facetsense.facets.items import check_names

        columns = read_columns(table)
        n_rows = max(map(len, columns.values()), default=0)
        candidates = chain([None], (list(map(as_text, cells)) for cells in columns.values()))
        if names and not any(check_names(cells, n_rows) == names for cells in candidates):
            raise InputError(
                "The table does not list the model's items. Give the table of the fit."
            )
        found = {name: columns[find_column(columns, name, "the table")] for name in self.label}
        return {name: list(map(self._labels, cells)) for name, cells in found.items()}

    def _labels(self, cell: Any) -> Any:
        return cell.split(self.split) if self.split and isinstance(cell, str) and cell else cell
