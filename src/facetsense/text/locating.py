"""The words of a text with their places, found by tokenising each distinct piece once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.documents.batches import Batch
from facetsense.text.corpus import LINE_END, Ids
from facetsense.text.pieces import PieceTable, PieceWords, with_room
from facetsense.text.tokens import annotated_word, find_words

_MOST_PIECES = 1 << 21
_ENTRY = np.dtype([("id", np.int32), ("start", np.int32), ("end", np.int32)])


class Spans(NamedTuple):
    """Each id as it is written, and its offsets in the batch's text."""

    tokens: NDArray[np.object_]
    starts: NDArray[np.intp]
    ends: NDArray[np.intp]

    def where(self, kept: NDArray[np.bool_]) -> "Spans":
        return Spans(self.tokens[kept], self.starts[kept], self.ends[kept])


@dataclass(frozen=True)
class Located:
    batch: Batch
    ids: Ids  # with LINE_END after each passage
    spans: Callable[[], Spans]  # worked out when asked for, since counting needs none


class Locator:
    """`id_of` numbers a word of a text, and `token_id` a given token, or leaves it out."""

    def __init__(
        self,
        pretokenized: bool,
        id_of: Callable[[str], int],
        token_id: Callable[[str], int | None],
    ) -> None:
        def annotated_id(token: str) -> int | None:
            word = annotated_word(token, pretokenized)
            return None if word is None else id_of(word)

        self._pretokenized, self._id_of = pretokenized, id_of
        self._token_id, self._annotated_id = map(lru_cache(_MOST_PIECES), (token_id, annotated_id))
        self._forget()

    def _forget(self) -> None:
        """Keeps memory bounded on a text of any size."""
        self._pieces, self._rows = PieceTable(), PieceWords()
        self._tokens, self._entries = np.array(["\n"], object), np.array([(LINE_END, 0, 1)], _ENTRY)

    def locate(self, batch: Batch) -> Located:
        if batch.has_tokens:
            return self._locate_tokens(batch)
        if self._rows.n_pieces > _MOST_PIECES:
            self._forget()
        numbers, new = self._pieces.number(batch.text)
        self._learn(new)
        rows = self._rows.expand(numbers)
        entries, sizes = self._entries.take(rows), self._rows.sizes(numbers)
        spans = partial(_spans, batch.text, sizes, entries, partial(self._tokens.take, rows))
        return Located(batch, entries["id"].copy(), spans)

    def _learn(self, pieces: list[str]) -> None:
        found = [find_words(piece, self._pretokenized) for piece in pieces]
        matches = [match for some in found for match in some]
        new = np.arange(len(matches), dtype=np.int32) + self._rows.n_words
        self._rows.add(list(map(len, found)), new)
        self._tokens = with_room(self._tokens, self._rows.n_words)
        self._entries = with_room(self._entries, self._rows.n_words)
        self._tokens[new] = [match[0] for match in matches]
        self._entries[new] = [(self._id_of(match[0]), *match.span()) for match in matches]

    def _locate_tokens(self, batch: Batch) -> Located:
        id_of = self._annotated_id if batch.is_annotated else self._token_id
        rows, offset = [], 0
        for document in batch.documents:
            for token, (start, end) in zip(
                document.tokens or (), document.token_spans(), strict=True
            ):
                if (number := id_of(token)) is not None:
                    rows.append((number, offset + start, offset + end))
            offset += len(document.text) + 1
            rows.append((LINE_END, offset - 1, offset))
        ids, starts, ends = np.array(rows).T

        def spans() -> Spans:
            return Spans(np.array([batch.text[a:b] for _, a, b in rows], object), starts, ends)

        return Located(batch, ids.astype(np.int32), spans)


def _spans(
    text: str,
    sizes: NDArray[np.int64],
    entries: NDArray[np.void],
    tokens: Callable[[], NDArray[np.object_]],
) -> Spans:
    characters = np.frombuffer(f" {text}".encode("utf-32-le", "replace"), np.uint32)
    is_space = characters <= ord(" ")
    starts_piece = (is_space[:-1] & ~is_space[1:]) | (characters[1:] == ord("\n"))
    offsets = np.repeat(np.flatnonzero(starts_piece), sizes)
    return Spans(tokens(), offsets + entries["start"], offsets + entries["end"])
