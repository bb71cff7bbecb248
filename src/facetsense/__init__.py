"""Take meaning apart: the facets of your items and the senses of your words."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import facetsense.forks  # noqa: F401 - it must see every fork from now on

if TYPE_CHECKING:
    from facetsense.cli.bars import progress_bars as progress_bars
    from facetsense.documents.reader import Documents as Documents
    from facetsense.errors import FacetsenseError as FacetsenseError
    from facetsense.evaluation.facets import evaluate_facets as evaluate_facets
    from facetsense.evaluation.facets import tune as tune
    from facetsense.evaluation.language import evaluate_senses as evaluate_senses
    from facetsense.evaluation.language import evaluate_words as evaluate_words
    from facetsense.explorer import explore as explore
    from facetsense.facets.estimator import ConceptualSpace as ConceptualSpace
    from facetsense.facets.facet import Facet as Facet
    from facetsense.facets.facet import Value as Value
    from facetsense.loading import load as load
    from facetsense.plots import plot_directions as plot_directions
    from facetsense.plots import plot_facet as plot_facet
    from facetsense.plots import plot_senses as plot_senses
    from facetsense.senses.estimator import SenseEmbeddings as SenseEmbeddings
    from facetsense.senses.inventory import Sense as Sense
    from facetsense.vectors import WordVectors as WordVectors
    from facetsense.word2vec.estimator import Word2Vec as Word2Vec

# Imported on first use, so that nobody waits for the half they do not need.
_HOMES = {
    "ConceptualSpace": "facets.estimator",
    "Documents": "documents.reader",
    "Facet": "facets.facet",
    "FacetsenseError": "errors",
    "Sense": "senses.inventory",
    "SenseEmbeddings": "senses.estimator",
    "Value": "facets.facet",
    "Word2Vec": "word2vec.estimator",
    "WordVectors": "vectors",
    "evaluate_facets": "evaluation.facets",
    "evaluate_senses": "evaluation.language",
    "evaluate_words": "evaluation.language",
    "explore": "explorer",
    "load": "loading",
    "plot_directions": "plots",
    "plot_facet": "plots",
    "plot_senses": "plots",
    "progress_bars": "cli.bars",
    "tune": "evaluation.facets",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("facetsense")
    if name not in _HOMES:
        raise AttributeError(f"module 'facetsense' has no attribute {name!r}")
    return getattr(import_module(f"facetsense.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
