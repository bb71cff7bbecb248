"""The sense methods, by name. To add one, write a module with a `METHOD`, and list it here."""

from importlib import import_module

from facetsense.errors import check_choice
from facetsense.senses.annotators.interface import Method

# A module is imported when it is needed, since Numba takes longer to import than a query takes.
METHODS = {
    "topics": "facetsense.senses.annotators.topics.method",
    "k-embeddings": "facetsense.senses.annotators.vote",
}


def find_method(name: str) -> Method:
    check_choice("method", name, METHODS)
    method: Method = import_module(METHODS[name]).METHOD
    return method
