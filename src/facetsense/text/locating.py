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
    """The offsets of each id in the batch's text."""

    starts: NDArray[np.intp]
    ends: NDArray[np.intp]

    def where(self, kept: NDArray[np.bool_]) -> "Spans":
        return Spans(self.starts[kept], self.ends[kept])


@dataclass(frozen=True)
class Located:
    batch: Batch
    ids: Ids  # with LINE_END after each passage
    # These are worked out when asked for, since counting needs neither.
    spans: Callable[[], Spans]
    tokens: Callable[[], NDArray[np.object_]]  # each id as it is written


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
        spans = partial(_spans, batch.text, sizes, entries)
        return Located(batch, entries["id"].copy(), spans, partial(self._tokens.take, rows))

    def _learn(self, pieces: list[str]) -> None:
        sizes, tokens, spans = [], [], []
        for piece in pieces:  # match objects are not kept, since they burden the collector
            sizes.append(len(matches := find_words(piece, self._pretokenized)))
            for match in matches:
                tokens.append(match[0])
                spans += match.span()
        new = np.arange(len(tokens), dtype=np.int32) + self._rows.n_words
        self._rows.add(sizes, new)
        self._tokens = with_room(self._tokens, self._rows.n_words)
        self._entries = with_room(self._entries, self._rows.n_words)
        self._tokens[new], self._entries["id"][new] = tokens, list(map(self._id_of, tokens))
        self._entries["start"][new], self._entries["end"][new] = spans[::2], spans[1::2]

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

        def tokens() -> NDArray[np.object_]:
            return np.array([batch.text[a:b] for _, a, b in rows], object)

        return Located(batch, ids.astype(np.int32), partial(Spans, starts, ends), tokens)


def _spans(text: str, sizes: NDArray[np.int64], entries: NDArray[np.void]) -> Spans:
    characters = np.frombuffer(f" {text}".encode("utf-32-le", "replace"), np.uint32)
    is_space = characters <= ord(" ")
    starts_piece = (is_space[:-1] & ~is_space[1:]) | (characters[1:] == ord("\n"))
    offsets = np.repeat(np.flatnonzero(starts_piece), sizes)
    return Spans(offsets + entries["start"], offsets + entries["end"])
