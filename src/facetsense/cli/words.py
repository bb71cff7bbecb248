"""`facetsense words`: word vectors."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

import facetsense
from facetsense.cli.display import write_rows
from facetsense.cli.options import (
    Count,
    Json,
    Output,
    Texts,
    Training,
    check_new_output,
    open_model,
    save,
)

if TYPE_CHECKING:
    from facetsense.vectors import WordVectors

app = App(name="words", help="Train word vectors, and ask them questions.")

Vectors = Annotated[Path, Parameter(help="A words model, or a word2vec, GloVe or .vec file.")]


def open_vectors(path: Path) -> "WordVectors":
    from facetsense.formats.model_file import is_model_file

    if not is_model_file(path):
        return facetsense.WordVectors.read(path)
    model = open_model(path, "words", "senses")
    vectors: WordVectors = model.vectors_ if model.kind == "words" else model.word_vectors_
    return vectors


@app.command
def fit(text: Texts, /, *, output: Output, training: Training | None = None) -> None:
    """Train word vectors on text."""
    check_new_output(output, text)
    save(facetsense.Word2Vec(**vars(training or Training())).fit(text), output)


@app.command
def similar(model: Vectors, word: list[str], /, *, n: Count = 10, json: Json = False) -> None:
    """List the nearest words to a word, or to the sum of several."""
    write_rows(open_vectors(model).most_similar(word, n=n), json)


@app.command
def analogy(
    model: Vectors, a: str, b: str, c: str, /, *, n: Count = 10, json: Json = False
) -> None:
    """A is to B as C is to what?"""
    write_rows(open_vectors(model).analogy(a, b, c, n), json)
