"""The words of a text with their places, found by tokenising each distinct piece once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.text.corpus import Ids
from facetsense.text.pieces import LINE_END_PIECE, PieceTable, expand, with_room
from facetsense.text.tokens import find_words

_MOST_ENTRIES = 1 << 21


class Located(NamedTuple):
    """One entry for each word. Lines count from 0, and offsets within the line."""

    tokens: NDArray[np.object_]
    ids: Ids
    lines: NDArray[np.intp]
    starts: NDArray[np.intp]
    ends: NDArray[np.intp]


class Locator:
    def __init__(self, pretokenized: bool, id_of: Callable[[str], int]) -> None:
        self._pretokenized, self._id_of = pretokenized, id_of
        self._forget()

    def _forget(self) -> None:
        self._pieces, self._n_pieces = PieceTable(), 1
        self._firsts = np.zeros(2, np.int64)  # the entries of piece n start at _firsts[n]
        self._tokens = np.empty(0, object)
        self._entries = np.empty(0, [("id", np.int32), ("start", np.int32), ("end", np.int32)])

    def _learn(self, pieces: list[str]) -> None:
        found = [find_words(piece, self._pretokenized) for piece in pieces]
        matches = [match for some in found for match in some]
        first, used = self._n_pieces + 1, self._firsts[self._n_pieces]
        self._firsts = with_room(self._firsts, first + len(pieces))
        self._firsts[first:][: len(pieces)] = used + np.cumsum(list(map(len, found)))
        self._tokens = with_room(self._tokens, used + len(matches))
        self._entries = with_room(self._entries, used + len(matches))
        new = slice(used, used + len(matches))
        self._tokens[new] = [match[0] for match in matches]
        self._entries[new] = [(self._id_of(match[0]), *match.span()) for match in matches]
        self._n_pieces += len(pieces)

    def locate(self, text: str) -> Located:
        if self._n_pieces > _MOST_ENTRIES:
            self._forget()
        numbers, new = self._pieces.number(text.encode(errors="replace"))
        self._learn(new)
        characters = np.frombuffer(f"\n{text}".encode("utf-32-le", "replace"), np.uint32)
        is_space, is_piece = characters <= ord(" "), numbers != LINE_END_PIECE
        lines, numbers = np.cumsum(~is_piece)[is_piece], numbers[is_piece]
        columns = np.flatnonzero(is_space[:-1] & ~is_space[1:])
        columns -= np.flatnonzero(characters == ord("\n"))[lines]
        sizes = self._firsts[numbers + 1] - self._firsts[numbers]
        rows = expand(
            numbers, self._firsts, np.arange(self._firsts[self._n_pieces], dtype=np.int32)
        )
        entries, columns = self._entries.take(rows), np.repeat(columns, sizes)
        places = np.repeat(lines, sizes), columns + entries["start"], columns + entries["end"]
        return Located(self._tokens.take(rows), entries["id"], *places)
