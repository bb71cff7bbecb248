"""From a position in an encoded corpus back to the text as it was written."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from facetsense.documents.document import Document
from facetsense.documents.source import Source, SourceError
from facetsense.text.corpus import LINE_END, EncodedCorpus, IdStream
from facetsense.text.tokens import annotated_word, find_words

Numbers = NDArray[np.int64]
Span = tuple[int, int]

NOWHERE = -1
_MARKS_BEFORE = regex.compile(r"(?r)[\p{P}\p{S}]{0,5}")
_MARKS_AFTER = regex.compile(r"[\p{P}\p{S}]{0,5}")


class Excerpt(NamedTuple):
    text: str
    start: int  # of the word in `text`
    end: int
    token: str  # the word, or its lemma where those are counted


def places_of(corpus: EncodedCorpus, positions: Numbers) -> Numbers:
    """A row of (input, passage, word) for each position, counted over all the shards."""
    starts = np.array(corpus.batch_starts, np.int64).reshape(-1, 3)
    asked, back = np.unique(np.concatenate([starts[:, 0], positions]), return_inverse=True)
    offsets = np.cumsum([0, *corpus.shards.map(len)])
    own = np.split(asked, np.searchsorted(asked, offsets[1:-1]))
    found = corpus.shards.map_each(_lines_at, [p - o for p, o in zip(own, offsets, strict=False)])
    lines_before = np.cumsum([0, *(total for _, _, total in found)])
    lines = np.concatenate([f[0] + n for f, n in zip(found, lines_before, strict=False)])[back]
    line_starts = np.concatenate([f[1] + o for f, o in zip(found, offsets, strict=False)])[back]
    batches = np.searchsorted(starts[:, 0], positions, side="right") - 1
    first, inputs, passages = starts[batches].T
    passages = passages + lines[len(starts) :] - lines[batches]
    words = positions - np.maximum(line_starts[len(starts) :], first)
    return np.column_stack([inputs, passages, words])


def _lines_at(ids: IdStream, positions: Numbers) -> tuple[Numbers, Numbers, int]:
    """For each of the sorted positions, its line and where that starts; and the count of lines."""
    lines, line_starts = np.zeros_like(positions), np.zeros_like(positions)
    count = line_start = 0
    for start, stop in ids.spans():
        ends = np.flatnonzero(ids.read(start, stop) == LINE_END)
        starts = np.append(line_start, ends + start + 1)
        within = slice(*np.searchsorted(positions, [start, stop + (stop == len(ids))]))
        local = np.searchsorted(starts, positions[within], side="right") - 1
        lines[within], line_starts[within] = count + local, starts[local]
        count, line_start = count + len(ends), starts[-1]
    return lines, line_starts, count


def read_excerpts(
    source: Source, places: Numbers, reach: int
) -> tuple[list[Excerpt | None], dict[int, SourceError]]:
    """The text within `reach` words of each place, and why it is missing for some inputs."""
    found: list[Excerpt | None] = [None] * len(places)
    problems = {}
    order = np.lexsort(places.T[::-1])
    inputs, firsts = np.unique(places[order, 0], return_index=True)
    for number, rows in zip(inputs.tolist(), np.split(order, firsts[1:]), strict=False):
        try:
            excerpts = _excerpts(source.reread(number), places[rows, 1:], reach, source.is_verbatim)
            for row, excerpt in zip(rows.tolist(), excerpts, strict=False):
                found[row] = excerpt
        except SourceError as error:
            problems[number] = error
    return found, problems


def _excerpts(
    documents: Iterable[Document], places: Numbers, reach: int, pretokenized: bool
) -> Iterator[Excerpt | None]:
    """For sorted rows of (passage, word)."""
    waiting, first = iter(places.tolist()), 0
    place = next(waiting, None)
    for document in documents:
        end = first + document.passage_count()
        passages = document.text.split("\n") if place and place[0] < end else []
        while place and place[0] < end:
            passage, text = place[0], passages[place[0] - first]
            words, spans = _words(document, text, pretokenized)
            while place and place[0] == passage:
                is_there = place[1] < len(words)
                yield (
                    excerpt_at(text, spans, place[1], reach, words[place[1]]) if is_there else None
                )
                place = next(waiting, None)
        if place is None:
            return
        first = end


def _words(document: Document, text: str, pretokenized: bool) -> tuple[list[str], list[Span]]:
    if document.tokens is None:
        matches = find_words(text, pretokenized)
        return [match[0] for match in matches], [match.span() for match in matches]
    pairs = zip(document.tokens, document.token_spans(), strict=True)
    kept = [pair for pair in pairs if not document.spans or annotated_word(pair[0], pretokenized)]
    return [token for token, _ in kept], [span for _, span in kept]


def excerpt_at(text: str, spans: Sequence[Span], word: int, reach: int, token: str) -> Excerpt:
    """Of one passage, whose words have these `spans`. The marks at its edges are taken along."""
    start, end = spans[max(word - reach, 0)][0], spans[min(word + reach, len(spans) - 1)][1]
    start, end = _MARKS_BEFORE.match(text, 0, start).start(), _MARKS_AFTER.match(text, end).end()
    first, last = spans[word]
    return Excerpt(text[start:end].replace("\r", " "), first - start, last - start, token)


def excerpt_of_tokens(tokens: Sequence[str], words: list[int], word: int, reach: int) -> Excerpt:
    """`words` are the positions of those tokens that are no marks."""
    document = Document(" ".join(tokens), tokens=tokens)
    spans = document.token_spans()
    return excerpt_at(document.text, [spans[i] for i in words], word, reach, tokens[words[word]])
