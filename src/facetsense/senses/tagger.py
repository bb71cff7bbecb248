"""Reading any amount of text with a fitted model: tags, concordances and counts."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, groupby, pairwise
from typing import IO, TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from facetsense.documents.batches import Batch
from facetsense.documents.document import Document
from facetsense.forks import with_polars
from facetsense.progress import stage
from facetsense.senses.annotators.interface import Annotator
from facetsense.senses.inventory import Inventory
from facetsense.senses.numbering import UNKNOWN
from facetsense.text.corpus import LINE_END, Ids
from facetsense.text.excerpts import Excerpt, excerpt_at
from facetsense.text.tokens import fold, is_word, look_up
from facetsense.threads import count_workers, map_in_order

if TYPE_CHECKING:
    from facetsense.text.locating import Located, Spans

Result = TypeVar("Result")

_LINE_REACH = 2000  # characters on either side of a word, in a line that is longer


class TaggedWord(NamedTuple):
    token: str
    label: str | None  # None for a word that the model does not know
    start: int
    end: int
    confidence: float
    fallback: bool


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


@dataclass
class _Tags:
    """One entry for each word of a batch."""

    located: "Located"
    is_word: NDArray[np.bool_]  # for each of the located ids
    senses: Ids
    confidence: NDArray[np.float32]

    @property
    def batch(self) -> Batch:
        return self.located.batch

    @cached_property
    def spans(self) -> "Spans":
        return self.located.spans().where(self.is_word)

    @cached_property
    def tokens(self) -> NDArray[np.object_]:
        return self.located.tokens()[self.is_word]


class Tagger:
    """Tags, concordances and counts all come from `_map`, and so agree."""

    def __init__(self, inventory: Inventory, annotator: Annotator, pretokenized: bool) -> None:
        self._inventory, self._annotator, self._pretokenized = inventory, annotator, pretokenized

    def id_of(self, token: str) -> int:
        row = look_up(self._inventory.words.index, token)
        return UNKNOWN if row is None else row

    def token_id(self, token: str) -> int | None:
        """`None` for a mark that training never saw, which must not push the words apart."""
        number = self.id_of(token)
        return number if number != UNKNOWN or self._pretokenized or is_word(token) else None

    def _map(
        self, work: Callable[[_Tags], Result], batches: Iterable[Batch], word: int | None = None
    ) -> Iterator[Result]:
        """If a `word` is given, the lines without it are left untagged."""
        from facetsense.text.locating import Locator  # Numba is imported once a text is tagged

        locator, margin = (
            Locator(self._pretokenized, self.id_of, self.token_id),
            self._annotator.margin,
        )
        nothing = np.empty(0, np.int32)

        def jobs() -> Iterator[tuple[Ids, "Located", Ids]]:
            """A line that was cut keeps its context on both sides of the cut."""
            before = nothing
            for located, following in pairwise(chain(map(locator.locate, batches), [None])):
                assert located is not None
                is_cut = located.batch.is_cut
                yield before, located, following.ids[:margin] if following and is_cut else nothing
                before = located.ids[-margin:] if is_cut else nothing

        def annotate(job: tuple[Ids, "Located", Ids]) -> Result:
            before, located, after = job
            ids = np.concatenate([before, located.ids, after, [LINE_END]], dtype=np.int32)
            if word is not None:
                _blank_lines_without(word, ids)
            annotation = self._annotator.annotate(ids, partial(_written, located, len(before)))
            is_word = located.ids != LINE_END
            own = (column[len(before) :][: len(is_word)] for column in annotation)
            advance(len(is_word))
            return work(_Tags(located, is_word, *(column[is_word] for column in own)))

        with stage("Tagging", None, "words") as advance:
            yield from map_in_order(annotate, jobs(), min(count_workers(), 4))

    def tag(self, document: Document) -> Iterator[TaggedWord]:
        (tags,) = self._map(lambda tags: tags, [Batch([document])])
        places = tags.batch.places(tags.spans.starts, tags.spans.ends)
        columns = (c.tolist() for c in (tags.senses, places.starts, places.ends, tags.confidence))
        for token, sense, start, end, confidence in zip(tags.tokens, *columns, strict=True):
            if sense == UNKNOWN:
                yield TaggedWord(token, None, start, end, 0.0, False)
            else:
                label = self._inventory.label(sense)
                yield TaggedWord(token, label, start, end, confidence, not confidence)

    def write(self, batches: Iterable[Batch], file: IO[bytes], format: str) -> None:
        (self._write_json_lines if format == "jsonl" else self._write_text)(batches, file)

    def _write_text(self, batches: Iterable[Batch], file: IO[bytes]) -> None:
        """Each line as its labels. An unknown word stands as it is, or with #0 if it has a #."""
        labels = np.array([*self._inventory.labels, ""], object)

        def spell(tags: _Tags) -> bytes:
            batch, breaks = tags.batch, tags.batch.line_breaks()
            cells = np.full(len(tags.senses) + len(breaks), "\n", object)
            places = np.arange(len(tags.senses)) + np.searchsorted(breaks, tags.spans.starts)
            cells[places] = labels.take(tags.senses, mode="clip")
            keeps_case = self._pretokenized or (batch.has_tokens and not batch.is_annotated)
            for i in np.flatnonzero(tags.senses == UNKNOWN).tolist():
                word = tags.tokens[i] if keeps_case else fold(tags.tokens[i])
                cells[places[i]] = f"{word}#0" if "#" in word else word
            text = " ".join(cells.tolist()).replace(" \n", "\n").replace("\n ", "\n")
            is_cut = len(cells) and cells[-1] != "\n"
            return (f"{text} " if is_cut else text).encode(errors="replace")

        file.writelines(self._map(spell, batches))

    def _write_json_lines(self, batches: Iterable[Batch], file: IO[bytes]) -> None:
        """One object for each word."""
        labels = np.array([*self._inventory.labels, None], object)

        def spell(tags: _Tags) -> bytes:
            places = tags.batch.places(tags.spans.starts, tags.spans.ends)
            columns = {
                "line": places.lines,
                "token": tags.tokens.tolist(),
                "label": labels.take(tags.senses, mode="clip").tolist(),
                "start": places.starts,
                "end": places.ends,
                "confidence": tags.confidence.round(3),
                "fallback": (tags.confidence == 0) & (tags.senses != UNKNOWN),
            }
            return with_polars(_json_lines, tags.batch.file, columns)

        file.writelines(self._map(spell, batches))

    def concordance(self, batches: Iterable[Batch], senses: range) -> Iterator[ConcordanceLine]:
        def lines(tags: _Tags) -> list[ConcordanceLine]:
            hits = np.flatnonzero((tags.senses >= senses.start) & (tags.senses < senses.stop))
            if not len(hits):
                return []
            labels = map(self._inventory.label, tags.senses[hits].tolist())
            shown = tags.batch.lines_around(
                tags.spans.starts[hits], tags.spans.ends[hits], _LINE_REACH
            )
            return [
                ConcordanceLine(tags.batch.file, line, label, confidence, start, end, text)
                for label, confidence, (line, start, end, text) in zip(
                    labels, tags.confidence[hits].tolist(), shown, strict=True
                )
            ]

        word = int(np.searchsorted(self._inventory.starts, senses.start, side="right")) - 1
        return chain.from_iterable(self._map(lines, batches, word))

    def count(self, batches: Iterable[Batch], words: list[range]) -> Iterator[SenseCount]:
        """The senses of the given words, or of every ambiguous word that a file uses."""
        inventory = self._inventory
        tagged = self._map(lambda tags: (tags.batch.file, tags.senses), batches)
        for file, parts in groupby(tagged, lambda part: part[0]):
            counts = np.zeros(len(inventory.counts), np.int64)
            for _, found in parts:
                np.add.at(counts, found[found != UNKNOWN], 1)
            totals = np.add.reduceat(counts, inventory.starts[:-1])
            used = np.flatnonzero((totals > 0) & (np.diff(inventory.starts) > 1))
            for senses in words or (range(*inventory.starts[w : w + 2]) for w in used):
                total = max(int(counts[senses].sum()), 1)
                for sense in senses:
                    uses = int(counts[sense])
                    yield SenseCount(file, inventory.label(sense), uses, uses / total)


def _blank_lines_without(word: int, ids: Ids) -> None:
    ends = np.flatnonzero(ids == LINE_END)
    lacks = np.ones(len(ends), bool)
    lacks[np.searchsorted(ends, np.flatnonzero(ids == word))] = False
    ids[np.repeat(lacks, np.diff(ends, prepend=-1))] = UNKNOWN
    ids[ends] = LINE_END


def _written(
    located: "Located", offset: int, positions: NDArray[np.int64], reach: int
) -> list[Excerpt | None]:
    """The located ids start at `offset`. Those around them are context only."""
    starts, ends = located.spans()
    line_ends = np.concatenate([[-1], np.flatnonzero(located.ids == LINE_END), [len(starts)]])
    found: list[Excerpt | None] = []
    for word in (positions - offset).tolist():
        if not 0 <= word < len(starts):
            found.append(None)
            continue
        line = np.searchsorted(line_ends, word)
        near = slice(
            max(line_ends[line - 1] + 1, word - reach), min(line_ends[line], word + reach + 1)
        )
        spans = list(zip(starts[near].tolist(), ends[near].tolist(), strict=True))
        found.append(excerpt_at(located.batch.text, spans, word - near.start, reach))
    return found


def _json_lines(file: str | None, columns: dict[str, Any]) -> bytes:
    import polars as pl

    table = pl.DataFrame(columns, schema_overrides={"token": pl.String, "label": pl.String})
    table.select(pl.lit(file, pl.String).alias("file"), pl.all()).write_ndjson(out := io.BytesIO())
    return out.getvalue() if len(table) else b""
