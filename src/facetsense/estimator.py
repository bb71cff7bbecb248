"""What the three models share: scikit-learn's conventions, and saving.

The conventions are kept without inheriting from scikit-learn, whose import alone takes
longer than any query.
"""

import html
import inspect
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from facetsense.documents.source import Source
from facetsense.errors import check_choice, check_whole
from facetsense.formats.files import PathLike, check_output
from facetsense.formats.model_file import SavedModel, State, write_model
from facetsense.results import Results


class Estimator(ABC):
    kind: ClassVar[str]
    _inputs: ClassVar[tuple[str, ...]] = ()  # parameters that serve `fit` alone, and are not saved

    _source = Source()
    _files_read: tuple[Path, ...] = ()  # the source's and the model's own, which no call replaces

    @abstractmethod
    def _state(self) -> State:
        """Everything that `fit` learned."""

    @abstractmethod
    def _restore(self, state: State, source: Source) -> None:
        """The reverse of `_state`."""

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return {name: p.default for name, p in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._defaults()}

    def __sklearn_clone__(self) -> Self:
        # scikit-learn would clone a fitted model among the parameters into an unfitted one.
        clone = type(self)(**self.get_params())
        if hasattr(self, "_sklearn_output_config"):
            clone._sklearn_output_config = self._sklearn_output_config  # type: ignore[attr-defined]
        return clone

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            check_choice("A parameter's name", name, self._defaults())
            setattr(self, name, value)
        return self

    def save(self, path: PathLike) -> None:
        """Write the fitted model to one file, which `facetsense.load` opens."""
        folder = check_output(path, self._source.files()).resolve().parent
        state = self._state() | {"source": self._source.state(folder)}
        write_model(path, SavedModel(self.kind, self.saved_params(), state))

    def _remember(self, source: Source, own_files: Iterable[Path] = ()) -> None:
        self._source, self._files_read = source, (*source.files(), *own_files)

    def saved_params(self) -> dict[str, Any]:
        return {k: v for k, v in self.get_params().items() if k not in self._inputs}

    @classmethod
    def restored(
        cls, params: dict[str, Any], state: State, source: Source, own_files: Iterable[Path] = ()
    ) -> Self:
        model = cls(**params)
        model._remember(source, own_files)
        model._restore(state, source)
        return model

    def __sklearn_is_fitted__(self) -> bool:
        return any(map(_is_learned, vars(self)))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags() if hasattr(self, "transform") else None,
            input_tags=InputTags(two_d_array=False, string=True),
        )

    def __repr__(self) -> str:
        defaults = self._defaults()
        changed = (
            f"{k}={v!r}" for k, v in self.get_params().items() if not _is_default(v, defaults[k])
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def _overview(self) -> Results[Any]:
        """What a notebook shows of a fitted model."""
        return Results()

    def _repr_html_(self) -> str:
        table = self._overview() if self.__sklearn_is_fitted__() else None
        return f"<code>{html.escape(repr(self))}</code>{table._repr_html_() if table else ''}"

    if not TYPE_CHECKING:  # hidden so that a misspelt attribute is still a type error

        def __getattr__(self, name: str) -> Any:
            is_derived = isinstance(getattr(type(self), name, None), property | cached_property)
            if (_is_learned(name) or is_derived) and not self.__sklearn_is_fitted__():
                from facetsense.sklearn_errors import NotFittedError

                raise NotFittedError(f"This {type(self).__name__} is not fitted: call fit first.")
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")


class Transformer(Estimator):
    """An estimator whose `transform` can return a dataframe."""

    @abstractmethod
    def get_feature_names_out(self, input_features: object = None) -> Any:
        """The names of the columns that `transform` returns."""

    def set_output(self, *, transform: str | None = None) -> Self:
        """Have `transform` return a "pandas" or "polars" dataframe, or the "default" array."""
        if transform is not None:
            check_choice("transform", transform, ("default", "pandas", "polars"))
            self._sklearn_output_config = {"transform": transform}
        return self

    def _as_output(self, matrix: Any, given: object) -> Any:
        sklearn = sys.modules.get("sklearn")  # if it was never imported, nobody has configured it
        usual = sklearn.get_config()["transform_output"] if sklearn else "default"
        library = vars(self).get("_sklearn_output_config", {}).get("transform", usual)
        if library == "default":
            return matrix
        frame, columns = import_module(library).DataFrame, list(self.get_feature_names_out())
        if library == "polars":
            return frame(dict(zip(columns, matrix.T.copy(), strict=True)))
        return frame(matrix, given.index if hasattr(given, "iloc") else None, columns)  # type: ignore[attr-defined]


def check_seed(random_state: int | None) -> None:
    if random_state is not None:
        check_whole("random_state", random_state, 0, 2**32 - 1)


def _is_default(value: object, default: object) -> bool:
    return type(value) is type(default) and value == default


def _is_learned(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
