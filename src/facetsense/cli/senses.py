"""`facetsense senses`: word senses."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import App, Parameter

import facetsense
from facetsense.cli.display import TerminalSafe, write, write_rows, write_scores
from facetsense.cli.options import (
    Benchmarks,
    Commonest,
    Count,
    Input,
    Json,
    MaybeOutput,
    Moved,
    Output,
    Texts,
    check_new_output,
    comma_separated,
    documents,
    given,
    open_model,
    options_of,
)
from facetsense.cli.training import Run, Training, train
from facetsense.errors import InputError
from facetsense.senses.settings import SenseSettings

if TYPE_CHECKING:
    from facetsense.documents.reader import Documents
    from facetsense.senses.estimator import SenseEmbeddings
    from facetsense.senses.inventory import Sense

app = App(name="senses", help="Split words into their meanings, and tag text with them.")

Model = Annotated[Path, Parameter(help="A file from `senses fit`.")]
OwnTexts = Annotated[
    list[Path] | None,
    Parameter(help="Text files, tables or folders. The model's own if not given."),
]

if TYPE_CHECKING:
    Method = Any
else:
    Method = options_of(
        SenseSettings,
        "Senses",
        without=["word_model"],
        max_senses=Annotated[int | None, Parameter(alias="-k")],
    )

_CONTEXT = 45  # characters on either side in a concordance
_ONE_LINE = str.maketrans("\t\r\n", "   ")


def _open(path: Path, source: list[Path] | None = None) -> "SenseEmbeddings":
    model: SenseEmbeddings = open_model(path, "senses", source=source)
    return model


@app.command
def fit(
    corpus: Texts,
    /,
    *,
    output: Output,
    word_model: Path | None = None,
    method: Method | None = None,
    reading: Input | None = None,
    run: Run | None = None,
    training: Training | None = None,
) -> None:
    """Find the senses of every word in a text.

    Parameters
    ----------
    word_model
        A model from `words fit`, to serve as phase 1.
    """
    words = None if word_model is None else open_model(word_model, "words")
    check_new_output(output, [], *filter(None, [words]))
    model = facetsense.SenseEmbeddings(
        word_model=words, pretokenized=bool(words and words.pretokenized), **given(method)
    )
    train(model, model.fit, corpus, output, reading, training, run)


@app.command
def show(model: Model, word: list[str], /, *, source: Moved = None, json: Json = False) -> None:
    """List the senses of words."""
    senses = _open(model, source).senses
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


@app.command
def ambiguous(
    model: Model, /, *, n: Count = 20, min_count: int | None = None, json: Json = False
) -> None:
    """List the most ambiguous words.

    Parameters
    ----------
    min_count
        Leave out rarer words. If not given, all but the commonest fifth.
    """
    write_rows(_open(model).ambiguous(n, min_count), json)


@app.command
def tag(
    model: Model,
    corpus: OwnTexts = None,
    /,
    *,
    output: MaybeOutput = None,
    format: Literal["text", "jsonl"] | None = None,
    json: Json = False,
    source: Moved = None,
    reading: Input | None = None,
) -> None:
    """Write each word's sense: as `bank#2` text, or as JSON Lines with character offsets."""
    senses = _open(model, source)
    if output is not None:
        check_new_output(output, corpus or [], senses)
    screen = TerminalSafe() if sys.stdout.isatty() else sys.stdout.buffer
    senses.tag_corpus(_texts(corpus, reading), output or screen, "jsonl" if json else format)


def _texts(corpus: list[Path] | None, reading: Input | None) -> "Documents | None":
    if not corpus and reading not in (None, Input()):
        raise InputError("Name the texts that these options are for.")
    return documents(corpus, reading) if corpus else None


@app.command
def concordance(
    model: Model,
    sense: Annotated[str, Parameter(help="A label such as bank#2, or a word.")],
    corpus: OwnTexts = None,
    /,
    *,
    n: Annotated[int | None, Parameter(name=["-n", "--top"], help="Stop after so many.")] = None,
    whole_lines: Annotated[bool, Parameter(help="Print each line in full.")] = False,
    source: Moved = None,
    reading: Input | None = None,
    json: Json = False,
) -> None:
    """List the lines that use a sense, as they were written, with file and line number."""
    lines = _open(model, source).concordance(sense, _texts(corpus, reading), n)
    if json or not lines:
        write_rows(lines, json)
        return
    places = [f"{line.file or 'row'}:{line.line}" for line in lines]
    width = max(map(len, places))
    for place, line in zip(places, lines, strict=True):
        around = line.text[max(line.start - _CONTEXT, 0) : line.end + _CONTEXT]
        shown = line.text if whole_lines else " " * max(_CONTEXT - line.start, 0) + around
        write(f"{place:{width}}  {line.label}  {shown}".translate(_ONE_LINE))


@app.command
def counts(
    model: Model,
    corpus: OwnTexts = None,
    /,
    *,
    word: Annotated[list[str] | None, Parameter(help="Only these words.")] = None,
    source: Moved = None,
    reading: Input | None = None,
    json: Json = False,
) -> None:
    """Count the senses of ambiguous words in each file."""
    senses = _open(model, source)
    write_rows(senses.count_senses(_texts(corpus, reading), comma_separated(word)), json)


@app.command
def similarity(model: Model, a: str, b: str, /, *, json: Json = False) -> None:
    """Say how alike two words are in context. Mark each in its sentence: "the river [bank]"."""
    from facetsense.text.tokens import split_at_spaces, tokenize

    senses = _open(model)
    split = split_at_spaces if senses.pretokenized else tokenize

    def marked(sentence: str) -> tuple[list[str], int]:
        before, _, rest = sentence.partition("[")
        word, closed, after = rest.partition("]")
        if not closed or len(split(word)) != 1:
            raise InputError(f"Put one word of {sentence!r} in square brackets.")
        return [*split(before), *split(word), *split(after)], len(split(before))

    uses = marked(a), marked(b)
    first, second = (senses.disambiguate(*use).label for use in uses)
    score = senses.similarity(*uses[0], *uses[1])
    write_rows([{"first": first, "second": second, "similarity": score}], json)


@app.command
def evaluate(
    model: Model, benchmark: Benchmarks, /, *, commonest: Commonest = 30_000, json: Json = False
) -> None:
    """Score the senses on analogies, word similarity, SCWS, WiC or CoarseWSD-20."""
    senses = _open(model)
    write_scores({b: facetsense.evaluate_senses(senses, b, commonest) for b in benchmark}, json)
