"""Options that several commands share."""

import os
from collections.abc import Iterable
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
Benchmarks = Annotated[list[Path], Parameter(help="Benchmarks, as they are published.")]
Commonest = Annotated[int, Parameter(help="Analogies are asked among this many words.")]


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
