"""Take meaning apart: the facets of your items and the senses of your words."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from facetsense.cli.bars import progress_bars as progress_bars
    from facetsense.errors import FacetsenseError as FacetsenseError
    from facetsense.facets.facet import Facet as Facet
    from facetsense.facets.space import ConceptualSpace as ConceptualSpace
    from facetsense.loading import load as load
    from facetsense.senses.estimator import SenseEmbeddings as SenseEmbeddings
    from facetsense.senses.inventory import Sense as Sense
    from facetsense.vectors import WordVectors as WordVectors
    from facetsense.word2vec.estimator import Word2Vec as Word2Vec

# Imported on first use, so that nobody waits for the half they do not need.
_HOMES = {
    "ConceptualSpace": "facets.space",
    "Facet": "facets.facet",
    "FacetsenseError": "errors",
    "Sense": "senses.inventory",
    "SenseEmbeddings": "senses.estimator",
    "Word2Vec": "word2vec.estimator",
    "WordVectors": "vectors",
    "load": "loading",
    "progress_bars": "cli.bars",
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
