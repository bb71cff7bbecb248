"""`facetsense words`: word vectors."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

import facetsense
from facetsense.cli.display import write_rows, write_scores
from facetsense.cli.options import (
    Benchmarks,
    Commonest,
    Count,
    Input,
    Json,
    Output,
    Texts,
    check_new_output,
    open_model,
)
from facetsense.cli.training import Run, Training, train
from facetsense.formats.file_kinds import is_model
from facetsense.formats.input_files import InputFile

if TYPE_CHECKING:
    from facetsense.vectors import WordVectors

app = App(name="words", help="Train word vectors, and ask them questions.")

Vectors = Annotated[Path, Parameter(help="A words model, or a word2vec, GloVe or .vec file.")]


def open_vectors(path: Path) -> "WordVectors":
    file = InputFile.at(path)
    if not is_model(file.head()):
        return facetsense.WordVectors.read(file)
    model = open_model(file, "words", "senses")
    vectors: WordVectors = model.vectors_ if model.kind == "words" else model.word_vectors_
    return vectors


@app.command
def fit(
    corpus: Texts,
    /,
    *,
    output: Output,
    start: Annotated[Path | None, Parameter(name="--from")] = None,
    reading: Input | None = None,
    run: Run | None = None,
    training: Training | None = None,
) -> None:
    """Train word vectors on text.

    Parameters
    ----------
    start
        A words model to go on training, with its settings unless others are given.
    """
    model = facetsense.Word2Vec() if start is None else open_model(start, "words")
    check_new_output(output, [], model)
    train(model, model.partial_fit, corpus, output, reading, training, run)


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


@app.command
def evaluate(
    model: Vectors, benchmark: Benchmarks, /, *, commonest: Commonest = 30_000, json: Json = False
) -> None:
    """Score the vectors on analogies or on word similarity."""
    vectors = open_vectors(model)
    write_scores({b: facetsense.evaluate_words(vectors, b, commonest) for b in benchmark}, json)
