"""What the three models share: scikit-learn's conventions, and saving.

An estimator is a shell around its parameters and, once fitted, a frozen result. It keeps the
conventions without inheriting from scikit-learn, whose import alone takes longer than any query.
"""

import html
import inspect
import sys
from abc import ABC, abstractmethod
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

from facetsense.documents.source import Source
from facetsense.errors import check_choice
from facetsense.formats.files import PathLike, check_output
from facetsense.formats.model_file import SavedModel, State, write_model
from facetsense.results import Results


class HasSource(Protocol):
    @property
    def source(self) -> Source: ...


Fitted = TypeVar("Fitted", bound=HasSource)


class Estimator(ABC, Generic[Fitted]):
    kind: ClassVar[str]
    _unsaved: ClassVar[tuple[str, ...]] = ()  # parameters that serve `fit` alone

    _result: Fitted | None = None
    _own_files: tuple[Path, ...] = ()  # from which it was loaded
    _files_read: tuple[Path, ...] = ()  # those and the source's, which no call may replace

    @abstractmethod
    def _state(self) -> State:
        """What is saved of the result, apart from its source."""

    @classmethod
    @abstractmethod
    def _result_from(cls, state: State, source: Source) -> Fitted:
        """The reverse of `_state`."""

    @property
    def _fitted(self) -> Fitted:
        if self._result is None:
            from facetsense.sklearn_errors import NotFittedError

            raise NotFittedError(f"This {type(self).__name__} is not fitted: call fit first.")
        return self._result

    def _adopt(self, result: Fitted) -> Self:
        self._result, self._files_read = result, (*result.source.files(), *self._own_files)
        return self

    @classmethod
    def _loaded(cls, params: dict[str, Any], state: State, source: Source, file: Path) -> Self:
        model = cls(**params)
        model._own_files = (file,)
        return model._adopt(cls._result_from(state, source))

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return {name: p.default for name, p in inspect.signature(cls).parameters.items()}

    def _saved_params(self) -> dict[str, Any]:
        return {k: v for k, v in self.get_params().items() if k not in self._unsaved}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get the constructor's parameters.

        Parameters
        ----------
        deep : bool
            Ignored. A fitted model among the parameters is data, and has none of its own to tune.

        Returns
        -------
        dict
            The value of each parameter, by its name.
        """
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **params: Any) -> Self:
        """Set parameters for the next `fit`.

        Parameters
        ----------
        **params
            Any of the constructor's.

        Returns
        -------
        self

        Raises
        ------
        FacetsenseError
            If there is no such parameter.
        """
        for name, value in params.items():
            check_choice("A parameter's name", name, self._defaults())
            setattr(self, name, value)
        return self

    def save(self, path: PathLike) -> None:
        """Write the fitted model to one file, which `facetsense.load` opens.

        Parameters
        ----------
        path : str or Path
            The file. An earlier one is replaced only once the new one is whole.

        Raises
        ------
        FacetsenseError
            If the model is not fitted, or the file cannot be written or is one that it read.
        """
        source = self._fitted.source
        folder = check_output(path, source.files()).resolve().parent
        state = self._state() | {"source": source.state(folder)}
        write_model(path, SavedModel(self.kind, self._saved_params(), state))

    def __sklearn_clone__(self) -> Self:
        # scikit-learn would clone a fitted model among the parameters into an unfitted one.
        return type(self)(**self.get_params())

    def __sklearn_is_fitted__(self) -> bool:
        return self._result is not None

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


class Transformer(Estimator[Fitted]):
    """An estimator whose `transform` can return a dataframe."""

    _output: str | None = None

    @abstractmethod
    def get_feature_names_out(self, input_features: object = None) -> Any:
        """The names of the columns that `transform` returns."""

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose what `transform` and `fit_transform` return.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            An array, or that library's dataframe. `None` changes nothing.

        Returns
        -------
        self
        """
        if transform is not None:
            check_choice("transform", transform, ("default", "pandas", "polars"))
            self._output = transform
        return self

    def __sklearn_clone__(self) -> Self:
        return super().__sklearn_clone__().set_output(transform=self._output)

    @property
    def _sklearn_output_config(self) -> dict[str, str]:
        """Where scikit-learn's composite estimators look for the choice."""
        return {"transform": self._output} if self._output else {}

    def _as_output(self, matrix: Any, given: Any) -> Any:
        sklearn = sys.modules.get("sklearn")  # if it was never imported, nobody has configured it
        library = self._output or (sklearn.get_config()["transform_output"] if sklearn else None)
        if library in (None, "default"):
            return matrix
        frame, columns = import_module(str(library)).DataFrame, list(self.get_feature_names_out())
        if library == "polars":
            return frame(dict(zip(columns, matrix.T.copy(), strict=True)))
        return frame(matrix, given.index if hasattr(given, "iloc") else None, columns)


def _is_default(value: object, default: object) -> bool:
    return type(value) is type(default) and value == default
