"""`facetsense senses`: word senses."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

import facetsense
from facetsense.cli.display import write, write_rows
from facetsense.cli.options import (
    Json,
    Output,
    Texts,
    Training,
    check_new_output,
    open_model,
    save,
)

if TYPE_CHECKING:
    from facetsense.senses.inventory import Sense

app = App(name="senses", help="Split words into their meanings, and tag text with them.")

Model = Annotated[Path, Parameter(help="A file from `senses fit`.")]


@app.command
def fit(
    text: Texts,
    /,
    *,
    output: Output,
    method: str = "topics",
    max_senses: int | None = None,
    iterations: int = 1,
    training: Training | None = None,
) -> None:
    """Find the senses of every word in a text."""
    check_new_output(output, text)
    options = vars(training or Training())
    model = facetsense.SenseEmbeddings(method, max_senses, iterations=iterations, **options)
    save(model.fit(text), output)


@app.command
def show(model: Model, word: list[str], /, *, json: Json = False) -> None:
    """List the senses of words."""
    senses = open_model(model, "senses").senses
    found = [sense for one in word for sense in senses(one)]
    if json:
        write_rows(found, json)
    else:
        write_senses(found)


def write_senses(senses: list["Sense"], n_examples: int | None = None) -> None:
    for sense in senses:
        write(f"{sense.label}  {sense.share:.0%}, {sense.count:,} uses")
        write(f"    like: {', '.join(sense.neighbours[:8])}")
        write(f"    near: {', '.join(sense.context_words)}")
        for example in sense.examples[:n_examples]:
            write(f"    > {example}")
