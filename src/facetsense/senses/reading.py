"""Reading any amount of text with a fitted model: tags, concordances and counts."""

import io
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.formats.files import files_in
from facetsense.progress import stage
from facetsense.senses.annotator import UNKNOWN
from facetsense.text import sources
from facetsense.text.corpus import LINE_END, Corpus, Ids
from facetsense.text.tokens import fold
from facetsense.threads import count_workers, map_in_order

if TYPE_CHECKING:
    from facetsense.senses.estimator import SenseEmbeddings
    from facetsense.text.locating import Located

_LINE_REACH = 2000  # characters on either side of a word, in a line that is longer


class ConcordanceLine(NamedTuple):
    file: str | None
    line: int
    label: str
    confidence: float
    start: int  # of the word in `text`
    end: int
    text: str


class SenseCount(NamedTuple):
    file: str | None
    label: str
    uses: int
    share: float  # of the word's uses in the file


class Block(NamedTuple):
    file: str | None
    line: int  # where the text starts
    column: int
    text: str


class Tags(NamedTuple):
    """One entry for each word of a text. Lines count from 0, and offsets within the line."""

    tokens: NDArray[np.object_]
    senses: Ids
    confidence: NDArray[np.float32]
    lines: NDArray[np.intp]
    starts: NDArray[np.intp]
    ends: NDArray[np.intp]


def blocks_of(corpus: Corpus, encoding: str | None) -> Iterator[Block]:
    """Texts that are not files count as the lines of one file without a name."""

    def blocks(file: str | None, batches: Iterable[str]) -> Iterator[Block]:
        line, column = 1, 0
        for text in batches:
            yield Block(file, line, column, text)
            line += text.count("\n")
            column = len(text) - text.rfind("\n") - 1 + (0 if "\n" in text else column)

    for kind, items in groupby(sources.items_of(corpus), sources.kind_of):
        if kind == "file":
            for file in (file for path in items for file in files_in(path)):
                yield from blocks(str(file), sources.file_batches([file], encoding))
        else:
            texts = (item if kind == "text" else " ".join(item) for item in items)
            yield from blocks(None, sources.text_batches(texts))


class Tagger:
    def __init__(self, model: "SenseEmbeddings") -> None:
        from facetsense.text.locating import Locator  # Numba is imported once a text is tagged

        self._model, self._locator = model, Locator(model.pretokenized, model.id_of)

    def tag(self, text: str) -> Tags:
        return self._annotated(self._locator.locate(text))

    def _annotated(self, words: "Located") -> Tags:
        places = np.arange(len(words.ids)) + words.lines
        ids = np.full(places.max(initial=0) + 1, LINE_END, np.int32)
        ids[places] = words.ids
        senses, confidence = self._model.annotate(ids)
        return Tags(words.tokens, senses[places], confidence[places], *words[2:])

    def _map(self, work: Callable[[Block, Tags], Any], blocks: Iterable[Block]) -> Iterator[Any]:
        with stage("Tagging", None, "words") as advance:

            def finish(job: tuple[Block, "Located"]) -> Any:
                advance(len(job[1].ids))
                return work(job[0], self._annotated(job[1]))

            located = ((block, self._locator.locate(block.text)) for block in blocks)
            yield from map_in_order(finish, located, min(count_workers(), 4))

    def write_text(self, blocks: Iterable[Block], file: IO[bytes]) -> None:
        """Each line as its labels. An unknown word stands as it is, or with #0 if it has a #."""
        labels = np.array([*self._model.inventory_.labels, "\n"], object)

        def spell(block: Block, tags: Tags) -> bytes:
            cells = np.full(len(tags.tokens) + block.text.count("\n"), "\n", object)
            places = np.arange(len(tags.tokens)) + tags.lines
            cells[places] = labels.take(tags.senses, mode="clip")
            for i in np.flatnonzero(tags.senses == UNKNOWN).tolist():
                word = tags.tokens[i] if self._model.pretokenized else fold(tags.tokens[i])
                cells[places[i]] = f"{word}#0" if "#" in word else word
            text = " ".join(cells.tolist()).replace(" \n", "\n").replace("\n ", "\n")
            is_cut = len(cells) and cells[-1] != "\n"
            return (f"{text} " if is_cut else text).encode(errors="replace")

        file.writelines(self._map(spell, blocks))

    def write_json_lines(self, blocks: Iterable[Block], file: IO[bytes]) -> None:
        """One object for each word."""
        import polars as pl

        labels = pl.Series([*self._model.inventory_.labels, None], dtype=pl.String)

        def spell(block: Block, tags: Tags) -> bytes:
            shift = block.column * (tags.lines == 0)
            columns = {
                "file": pl.repeat(block.file, len(tags.tokens), dtype=pl.String, eager=True),
                "line": tags.lines + block.line,
                "token": pl.Series(tags.tokens.tolist(), dtype=pl.String),
                "label": labels.gather(np.minimum(tags.senses, len(labels) - 1)),
                "start": tags.starts + shift,
                "end": tags.ends + shift,
                "confidence": tags.confidence.round(3),
                "fallback": (tags.confidence == 0) & (tags.senses != UNKNOWN),
            }
            pl.DataFrame(columns).write_ndjson(content := io.BytesIO())
            return content.getvalue()

        file.writelines(self._map(spell, blocks))

    def concordance(
        self, blocks: Iterable[Block], word: str, senses: range
    ) -> Iterator[ConcordanceLine]:
        label_of, wanted = self._model.inventory_.label, _plain(word)
        for block in blocks:
            lines = block.text.split("\n")
            numbers = [i for i, line in enumerate(lines) if wanted in _plain(line)]
            tags = self.tag("\n".join(lines[i] for i in numbers))
            for i in np.flatnonzero((tags.senses >= senses.start) & (tags.senses < senses.stop)):
                number, start, end = numbers[tags.lines[i]], int(tags.starts[i]), int(tags.ends[i])
                cut = max(start - _LINE_REACH, 0)
                text, sure = lines[number][cut : end + _LINE_REACH], float(tags.confidence[i])
                label, line = label_of(tags.senses[i]), block.line + number
                yield ConcordanceLine(block.file, line, label, sure, start - cut, end - cut, text)

    def count(self, blocks: Iterable[Block], words: list[range] | None) -> Iterator[SenseCount]:
        """The senses of the given words, or of every ambiguous word that a file uses."""
        inventory = self._model.inventory_
        tagged = self._map(lambda block, tags: (block.file, tags.senses), blocks)
        for file, parts in groupby(tagged, lambda part: part[0]):
            counts = np.zeros(len(inventory.counts), np.int64)
            for _, senses in parts:
                np.add.at(counts, senses[senses != UNKNOWN], 1)
            totals = np.add.reduceat(counts, inventory.starts[:-1])
            used = np.flatnonzero((totals > 0) & (np.diff(inventory.starts) > 1))
            for senses in words or (range(*inventory.starts[w : w + 2]) for w in used):
                total = max(int(counts[senses].sum()), 1)
                for sense in senses:
                    uses = int(counts[sense])
                    yield SenseCount(file, inventory.labels[sense], uses, uses / total)


def _plain(text: str) -> str:
    return fold(text).casefold()  # a final sigma folds differently within a line
