"""Errors that are scikit-learn's too. Import this only to raise one, since that import is slow."""

from sklearn import exceptions

from facetsense.errors import FacetsenseError


class NotFittedError(FacetsenseError, exceptions.NotFittedError):  # type: ignore[misc]
    """The model was asked a question before `fit`."""
