"""The text around a word, as it was written."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from facetsense.documents.document import Document
from facetsense.documents.source import Source, SourceError
from facetsense.text.tokens import annotated_word, find_words, fold

Numbers = NDArray[np.int64]
Span = tuple[int, int]

NOWHERE = -1
_MARKS_BEFORE = regex.compile(r"(?r)[\p{P}\p{S}]{0,5}")
_MARKS_AFTER = regex.compile(r"[\p{P}\p{S}]{0,5}")


class Excerpt(NamedTuple):
    text: str
    start: int  # of the word in `text`
    end: int


def read_excerpts(
    source: Source, places: Numbers, words: Sequence[str], reach: int
) -> tuple[list[Excerpt | None], dict[int, SourceError]]:
    """The text within `reach` words of each word's place, and why some inputs give none."""
    found: list[Excerpt | None] = [None] * len(places)
    problems = {}
    order = np.lexsort(places.T[::-1])
    inputs, firsts = np.unique(places[order, 0], return_index=True)
    for number, rows in zip(inputs.tolist(), np.split(order, firsts[1:]), strict=False):
        wanted = groupby(
            zip(rows.tolist(), *places[rows, 1:].T.tolist(), strict=True), itemgetter(1)
        )
        try:
            passages = _passages(source.reread(number), np.unique(places[rows, 1]).tolist())
            for (_, uses), (document, text) in zip(wanted, passages, strict=False):
                spans, positions = _words(document, text, source.is_verbatim)
                for row, _, use in uses:
                    # A list in memory has no digest, and may have been changed since the fit.
                    if use < len(own := positions.get(words[row], ())):
                        found[row] = excerpt_at(text, spans, own[use], reach)
        except SourceError as error:
            problems[number] = error
    return found, problems


def _passages(documents: Iterable[Document], numbers: list[int]) -> Iterator[tuple[Document, str]]:
    """Those with these sorted numbers."""
    first = done = 0
    for document in documents:
        end = first + document.passage_count()
        if (stop := bisect_left(numbers, end, done)) > done:
            passages = document.text.split("\n")
            yield from ((document, passages[number - first]) for number in numbers[done:stop])
        first, done = end, stop


def _words(
    document: Document, text: str, pretokenized: bool
) -> tuple[list[Span], dict[str, list[int]]]:
    """The spans of a passage's words, and which of them each word of the corpus has."""
    words: Sequence[str | None]
    if document.tokens is None:
        matches = find_words(text, pretokenized)
        spans = [match.span() for match in matches]
        words = [match[0] if pretokenized else fold(match[0]) for match in matches]
    else:
        words = document.tokens
        if document.spans is not None:
            words = [annotated_word(token, pretokenized) for token in document.tokens]
        spans = [
            s for s, word in zip(document.token_spans(), words, strict=True) if word is not None
        ]
    positions = defaultdict(list)
    for position, word in enumerate(word for word in words if word is not None):
        positions[word].append(position)
    return spans, positions


def excerpt_at(text: str, spans: Sequence[Span], word: int, reach: int) -> Excerpt:
    """Of one passage, whose words have these `spans`. The marks at its edges are taken along."""
    start, end = spans[max(word - reach, 0)][0], spans[min(word + reach, len(spans) - 1)][1]
    start, end = _MARKS_BEFORE.match(text, 0, start).start(), _MARKS_AFTER.match(text, end).end()
    first, last = spans[word]
    return Excerpt(text[start:end].replace("\r", " "), first - start, last - start)


def excerpt_of_tokens(tokens: Sequence[str], words: list[int], word: int, reach: int) -> Excerpt:
    """`words` are the positions of those tokens that are no marks."""
    document = Document(" ".join(tokens), tokens=tokens)
    spans = document.token_spans()
    return excerpt_at(document.text, [spans[i] for i in words], word, reach)
