"""Options that several commands share."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields, make_dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import facetsense
from facetsense.cli.display import say_saved
from facetsense.errors import InputError, collected_warnings
from facetsense.formats.file_kinds import is_model
from facetsense.formats.files import check_input, check_output
from facetsense.formats.input_files import InputFile, files_in
from facetsense.parameters import parameter_docs

if TYPE_CHECKING:
    from facetsense.documents.reader import Documents
    from facetsense.estimator import Estimator

Json = Annotated[bool, Parameter(name="--json", help="Print JSON.", show_default=False)]
Count = Annotated[int, Parameter(name=["-n", "--top"], help="How many results.")]
Output = Annotated[Path, Parameter(name=["--output", "-o"], help="The file to write.")]
MaybeOutput = Annotated[
    Path | None, Parameter(name=["--output", "-o"], help="Write to this file, not the screen.")
]
Texts = Annotated[list[Path], Parameter(help="Text files, tables, zip archives or folders.")]
Moved = Annotated[
    list[Path] | None,
    Parameter(name="--source", help="Where the model's text is, if it has moved."),
]
Benchmarks = Annotated[list[Path], Parameter(help="Benchmarks, as they are published.")]
Seed = Annotated[int | None, Parameter(alias="--seed")]
Commonest = Annotated[int, Parameter(help="Analogies are asked among this many words.")]


@Parameter(name="*", group="Input")
@dataclass(kw_only=True)
class Input:
    """
    Parameters
    ----------
    text : list[str]
        The column of a table that holds the texts. Repeat it to join several.
    sheet : str
        The sheet of a spreadsheet, by name or number.
    header : bool
        Whether a table has a header. Told from its first rows if not given.
    unit : str
        What counts as a word in CoNLL-U and vertical files: the form, if not given.
    format : str
        lines, paragraphs, conllu, vertical, xml, html, subtitles, wikiextractor, csv, json,
        excel or parquet. Told from each file's suffix and content if not given.
    encoding : str
        Of text files. Detected if not given.
    """

    text: Annotated[list[str] | None, Parameter(alias="--column")] = None
    sheet: str | None = None
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    unit: Literal["form", "lemma", "lemma-pos"] | None = None
    format: Annotated[str | None, Parameter(name="--input-format")] = None
    encoding: str | None = None


def documents(paths: Iterable[Path], options: Input | None) -> "Documents":
    from facetsense.documents.reader import Documents

    # A pipe is copied here, once, so that the documents can be read again.
    files = [InputFile.at(path) if path.is_fifo() else path for path in paths]
    return Documents(files, **vars(options or Input()))


def check_new_output(
    output: Path, inputs: Iterable[Path | None], *models: "Estimator[Any]"
) -> None:
    """Refuse, before any work, an output that cannot be written or that is also an input."""
    paths = [check_input(path) for path in inputs if path]
    check_output(output, chain(paths, *(model._files_read for model in models)))
    # A model in a folder of texts is no input, so a second run may replace it.
    if output.is_file() and not is_model(InputFile.at(output).head()):
        with collected_warnings():
            within = [file.path for path in paths if path.is_dir() for file in files_in(path)]
        check_output(output, within)


def open_model(path: "Path | InputFile", *kinds: str, source: list[Path] | None = None) -> Any:
    model = facetsense.load(path, source=source)
    if model.kind not in kinds:
        raise InputError(
            f"{path} is a {model.kind} model. Use `facetsense {model.kind}` on it, "
            f"or give a model from `facetsense {kinds[0]} fit`."
        )
    return model


def save(model: "Estimator[Any]", output: Path) -> None:
    model.save(output)
    say_saved(output)


def comma_separated(values: Iterable[str] | None) -> list[str]:
    return [word.strip() for value in values or () for word in value.split(",") if word.strip()]


def options_of(kind: type, group: str, *, without: Iterable[str] = (), **changed: Any) -> Any:
    """A group of options for the fields of some settings. One that is not given is `None`.

    `changed` are the annotations of those fields whose options differ from them.
    """
    kept = [f for f in fields(kind) if f.name not in without]
    options = make_dataclass(
        group,
        [(f.name, changed.get(f.name) or f.type | None, None) for f in kept],  # type: ignore[operator]
        kw_only=True,
    )
    # The help does not show a default of None, so each description ends in the real one.
    entries = re.sub(
        r"(?m), default=(?!False)(.*)((?:\n    .*)+)", r"\2 Default: \1.", parameter_docs(kind)
    )
    options.__doc__ = f"\nParameters\n----------\n{entries}"
    options.__module__ = __name__  # cyclopts does not look into a class of the standard library
    return Parameter(name="*", group=group)(options)


def given(options: object) -> dict[str, Any]:
    return (
        {name: value for name, value in vars(options).items() if value is not None}
        if options
        else {}
    )
