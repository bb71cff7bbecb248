"""From a position in an encoded corpus back to the text as it was written."""

from collections.abc import Iterable, Iterator

import numpy as np
import regex
from numpy.typing import NDArray

from facetsense.documents.document import Document
from facetsense.text.corpus import LINE_END, EncodedCorpus, IdStream
from facetsense.text.tokens import annotated_word, find_words

Numbers = NDArray[np.int64]

_MARKS_BEFORE = regex.compile(r"(?r)[\p{P}\p{S}]{0,5}")
_MARKS_AFTER = regex.compile(r"[\p{P}\p{S}]{0,5}")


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


def excerpts(
    documents: Iterable[Document], places: Numbers, reach: int, pretokenized: bool
) -> Iterator[tuple[str, str]]:
    """For sorted rows of (passage, word): that word, and the text within `reach` words of it."""
    waiting, first = iter(places.tolist()), 0
    place = next(waiting, None)
    for document in documents:
        if place is None:
            return
        end = first + document.passage_count()
        passages = document.text.split("\n") if place[0] < end else []
        while place is not None and place[0] < end:
            passage, text = place[0], passages[place[0] - first]
            words, spans = _words(document, text, pretokenized)
            while place is not None and place[0] == passage:
                yield _excerpt(text, words, spans, place[1], reach)
                place = next(waiting, None)
        first = end


def _words(
    document: Document, text: str, pretokenized: bool
) -> tuple[list[str], list[tuple[int, int]]]:
    if document.tokens is None:
        matches = find_words(text, pretokenized)
        return [match[0] for match in matches], [match.span() for match in matches]
    pairs = zip(document.tokens, document.token_spans(), strict=True)
    kept = [pair for pair in pairs if not document.spans or annotated_word(pair[0], pretokenized)]
    return [token for token, _ in kept], [span for _, span in kept]


def _excerpt(
    text: str, words: list[str], spans: list[tuple[int, int]], word: int, reach: int
) -> tuple[str, str]:
    if word >= len(words):
        return "", ""
    start, end = spans[max(word - reach, 0)][0], spans[min(word + reach, len(spans) - 1)][1]
    start = _MARKS_BEFORE.match(text, 0, start).start()
    return words[word], text[start : _MARKS_AFTER.match(text, end).end()].replace("\r", " ")
