"""Word and sense benchmarks, in the formats in which they are published."""

import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

from facetsense.errors import InputError
from facetsense.formats.files import PathLike, check_input
from facetsense.formats.input_files import InputFile
from facetsense.formats.text_files import read_text

Row = TypeVar("Row")


class Use(NamedTuple):
    tokens: list[str]
    position: int


class Analogies(NamedTuple):
    categories: dict[str, list[list[str]]]


class WordPairs(NamedTuple):
    rows: list[tuple[str, str, float]]


class RatedUses(NamedTuple):
    """SCWS."""

    rows: list[tuple[Use, Use, float]]


class SameOrNot(NamedTuple):
    """WiC, with 1 for the same sense."""

    dev: list[tuple[Use, Use, float]]
    test: list[tuple[Use, Use, float]]


class LabelledUses(NamedTuple):
    """CoarseWSD-20."""

    words: dict[str, list[tuple[Use, str]]]


Benchmark = Analogies | WordPairs | RatedUses | SameOrNot | LabelledUses


def read_benchmark(path: PathLike) -> Benchmark:
    """Tell the benchmark from its content."""
    path = check_input(path)
    if (path / "dev" / "dev.data.txt").is_file():
        return SameOrNot(*(_with_gold(path / s / f"{s}.data.txt", _wic) for s in ("dev", "test")))
    if files := sorted([*path.glob("*/test.data.txt"), *path.glob("test.data.txt")]):
        return LabelledUses({file.parent.name: _with_gold(file, _coarse) for file in files})
    path = path / "ratings.txt" if (path / "ratings.txt").is_file() else path
    if path.is_dir():
        raise InputError(f"{path} is not the folder of WiC, CoarseWSD-20 or SCWS.")
    lines = [(number, line) for number, line in _lines(path) if not line.startswith("#")]
    if not lines:
        raise InputError(f"{path} is empty. Give a file of analogies or of rated word pairs.")
    if lines[0][1].startswith(":"):
        return _analogies(path, lines)
    if "<b>" in lines[0][1]:
        return RatedUses([_parsed(_scws, path, *line) for line in lines])
    return _word_pairs(path, lines)


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    lines = enumerate(read_text(InputFile.at(path)).split("\n"), 1)
    return ((number, line.strip()) for number, line in lines if line.strip())


def _parsed(parse: Callable[..., Row], path: Path, number: int, *fields: str) -> Row:
    try:
        return parse(*fields)
    except (ValueError, IndexError, KeyError):
        raise InputError(
            f"{path}, line {number:,}: {fields[0][:40]!r} is not in the published format of "
            "analogies, word pairs, SCWS, WiC or CoarseWSD-20."
        ) from None


def _rating(field: str) -> float:
    if not math.isfinite(rating := float(field)):
        raise ValueError
    return rating


def _analogies(path: Path, lines: list[tuple[int, str]]) -> Analogies:
    def question(line: str) -> list[str]:
        a, b, c, d = line.split()
        return [a, b, c, d]

    categories: dict[str, list[list[str]]] = {}
    for number, line in lines:
        if line.startswith(":"):
            questions = categories.setdefault(line[1:].strip(), [])
        else:
            questions.append(_parsed(question, path, number, line))
    return Analogies(categories)


def _word_pairs(path: Path, lines: list[tuple[int, str]]) -> WordPairs:
    separator = next((mark for mark in "\t;," if mark in lines[-1][1]), None)
    is_number = [bool(re.match(r'[\s"]*-?\.?\d', field)) for field in lines[-1][1].split(separator)]
    column = next(
        (i for i in range(2, len(is_number)) if is_number[i]), 2
    )  # SimLex has a tag first

    def pair(line: str) -> tuple[str, str, float]:
        fields = [field.strip().strip('"') for field in line.split(separator)]
        return fields[0], fields[1], _rating(fields[column])

    try:
        pair(lines[0][1])
    except (ValueError, IndexError):
        lines = lines[1:] or lines  # a header
    return WordPairs([_parsed(pair, path, *line) for line in lines])


def _use(sentence: str, position: str) -> Use:
    tokens = sentence.split()
    return Use(tokens, range(len(tokens))[int(position)])


def _scws(line: str) -> tuple[Use, Use, float]:
    def marked(word: str, sentence: str) -> Use:
        before, _, after = re.split("</?b>", sentence)
        return Use([*before.split(), word, *after.split()], len(before.split()))

    fields = line.split("\t")
    return marked(fields[1], fields[5]), marked(fields[3], fields[6]), _rating(fields[7])


def _wic(line: str, gold: str) -> tuple[Use, Use, float]:
    word, _, positions, *sentences = line.split("\t")
    first, second = map(_use, sentences, positions.split("-"))
    for use in (first, second):
        use.tokens[use.position] = word  # two inflections would differ whatever their senses
    return first, second, {"T": 1, "F": 0}[gold]


def _coarse(line: str, gold: str) -> tuple[Use, str]:
    position, sentence = line.split("\t")
    return _use(sentence, position), gold


def _with_gold(path: Path, parse: Callable[[str, str], Row]) -> list[Row]:
    lines, gold_path = list(_lines(path)), path.with_name(path.name.replace(".data.", ".gold."))
    gold = [label for _, label in _lines(gold_path)]
    if len(gold) != len(lines):
        raise InputError(f"{path} has {len(lines):,} lines, but {gold_path} has {len(gold):,}.")
    return [_parsed(parse, path, *line, label) for line, label in zip(lines, gold, strict=True)]
