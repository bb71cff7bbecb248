"""What the three models share: scikit-learn's conventions, and saving.

The conventions are kept without inheriting from scikit-learn, whose import alone takes
longer than any query.
"""

import html
import inspect
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Self

from facetsense.errors import NotFittedError, check_choice, check_whole
from facetsense.formats.files import PathLike
from facetsense.formats.model_file import SavedModel, State, write_model
from facetsense.results import Results


class Estimator(ABC):
    kind: ClassVar[str]
    _inputs: ClassVar[tuple[str, ...]] = ()  # parameters that serve `fit` alone, and are not saved

    @abstractmethod
    def _state(self) -> State:
        """Everything that `fit` learned."""

    @abstractmethod
    def _restore(self, state: State) -> None:
        """The reverse of `_state`."""

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return {name: p.default for name, p in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._defaults()}

    def __sklearn_clone__(self) -> Self:
        # scikit-learn would clone a fitted model among the parameters into an unfitted one.
        return type(self)(**self.get_params())

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            check_choice("A parameter's name", name, self._defaults())
            setattr(self, name, value)
        return self

    def save(self, path: PathLike) -> None:
        """Write the fitted model to one file, which `facetsense.load` opens."""
        write_model(path, self.saved())

    def saved_params(self) -> dict[str, Any]:
        return {k: v for k, v in self.get_params().items() if k not in self._inputs}

    def saved(self) -> SavedModel:
        return SavedModel(self.kind, self.saved_params(), self._state())

    @classmethod
    def restored(cls, params: dict[str, Any], state: State) -> Self:
        model = cls(**params)
        model._restore(state)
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
            if _is_learned(name) and not self.__sklearn_is_fitted__():
                raise NotFittedError(f"This {type(self).__name__} is not fitted: call fit first.")
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")


def check_seed(random_state: int | None) -> None:
    if random_state is not None:
        check_whole("random_state", random_state, 0, 2**32 - 1)


def _is_default(value: object, default: object) -> bool:
    return type(value) is type(default) and value == default


def _is_learned(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
