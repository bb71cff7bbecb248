"""The groups of options of `facetsense facets`, and the reading of the columns that they name."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from facetsense.cli.options import Encoding
from facetsense.errors import InputError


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
    encoding: Encoding = None

    def read(self, path: Path, names: list[str] | None = None) -> dict[str, list[Any]]:
        """With `names`, refuse a table whose rows are not those items."""
        from facetsense.facets.items import check_names
        from facetsense.formats import columns
        from facetsense.formats.tables import read_table

        table = read_table(path, self.encoding)
        candidates = chain([None], columns.flat_columns(table))
        if names and not any(check_names(cells, len(table)) == names for cells in candidates):
            raise InputError(f"{path} does not list the model's items. Give the table of the fit.")
        return {name: columns.labels_of(table, name, self.split) for name in self.label}
