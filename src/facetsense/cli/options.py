"""Options that several commands share."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

import facetsense
from facetsense.cli.display import say
from facetsense.errors import InputError
from facetsense.formats.files import check_output, files_in

if TYPE_CHECKING:
    from facetsense.estimator import Estimator

Json = Annotated[bool, Parameter(name="--json", help="Print JSON.", show_default=False)]
Count = Annotated[int, Parameter(name=["-n", "--top"], help="How many results.")]
Output = Annotated[Path, Parameter(name=["--output", "-o"], help="The file to write.")]
MaybeOutput = Annotated[
    Path | None, Parameter(name=["--output", "-o"], help="Write to this file, not the screen.")
]
Encoding = Annotated[str | None, Parameter(help="Of the input files; detected if not given.")]
Texts = Annotated[list[Path], Parameter(help="Text files, plain or compressed, or folders.")]
Column = Annotated[
    list[str] | None,
    Parameter(name=["--column", "--text"], help="The inputs are tables; read this column."),
]


@Parameter(name="*", group="Training")
@dataclass(kw_only=True)
class Training:
    """
    Parameters
    ----------
    vector_size : int
        Dimensions of a vector.
    window : int
        Greatest distance between a word and its context.
    min_count : int
        Words seen less often are left out.
    negative : int
        Noise words for each true one.
    sample : float
        Words above this share of the text are thinned out.
    epochs : int
        Passes over the text.
    sg : bool
        Skip-gram, not CBOW.
    alpha : float
        First learning rate: 0.05 for CBOW and 0.025 for skip-gram if not given.
    workers : int
        Threads; every core if not given. 1 repeats bit for bit.
    random_state : int
        Seed of every random choice.
    pretokenized : bool
        Split at white space alone, and keep case and punctuation.
    """

    vector_size: int = 100
    window: int = 5
    min_count: int = 5
    negative: int = 5
    sample: float = 1e-3
    epochs: int = 5
    sg: Annotated[bool, Parameter(alias="--skipgram")] = False
    alpha: float | None = None
    workers: int | None = None
    random_state: Annotated[int, Parameter(alias="--seed")] = 0
    pretokenized: bool = False
    encoding: Encoding = None


def check_new_output(output: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work, an output that cannot be written or that is also an input."""
    output = check_output(output)
    files = [file for path in inputs if path for file in files_in(path)]
    if output.exists() and any(os.path.samefile(output, file) for file in files):  # noqa: PTH121
        raise InputError(f"{output} is an input too, and would be lost. Name another output.")


def open_model(path: Path, *kinds: str) -> Any:
    model = facetsense.load(path)
    if model.kind not in kinds:
        raise InputError(
            f"{path} is a {model.kind} model. Use `facetsense {model.kind}` on it, "
            f"or give a model from `facetsense {kinds[0]} fit`."
        )
    return model


def save(model: "Estimator", output: Path) -> None:
    model.save(output)
    say(f"Saved {output}")


def comma_separated(values: Iterable[str] | None) -> list[str]:
    return [word.strip() for value in values or () for word in value.split(",") if word.strip()]
