"""A hash table that numbers the pieces of a text, which are what white space separates.

Few pieces are distinct. Numbering them in a compiled loop means that the much slower
tokeniser sees each one once.
"""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from facetsense.jit import inlined, kernel

Scalar = TypeVar("Scalar", bound=np.generic)

LINE_END_PIECE = 0
_SPACE, _LINE_FEED = 32, 10  # control characters count as white space
_KEY_BYTES = 8
_FNV_PRIME, _FIBONACCI_MULTIPLIER = 0x100000001B3, 0x9E3779B97F4A7C15


class PieceTable:
    def __init__(self) -> None:
        self._size = 1  # the line end is there from the start
        self._slots = np.zeros((1 << 12, 2), np.uint64)
        self._spellings = np.zeros(0, np.uint8)  # each followed by a space
        self._starts = np.zeros(2, np.int64)

    def number(self, text: str) -> tuple[NDArray[np.int32], list[str]]:
        """Return the number of each piece of the text, and the pieces that are new."""
        data = np.frombuffer(text.encode(errors="replace") + b" ", np.uint8)
        first_new = self._starts[self._size]
        self._spellings = with_room(self._spellings, first_new + len(data))
        numbers = np.empty(len(data), np.int32)
        read = written = 0
        while True:
            self._starts = with_room(self._starts, len(self._slots) // 2 + 2)
            read, written, self._size = _number_pieces(
                data, read, numbers, written, self._slots, self._spellings, self._starts, self._size
            )
            if read == len(data):
                break
            self._slots = _doubled(self._slots)
        new = self._spellings[first_new : self._starts[self._size]].tobytes().decode()
        return numbers[:written], new.split(" ")[:-1]


class PieceWords:
    """For each piece, by its number, a number for each of its words."""

    def __init__(self) -> None:
        self.n_pieces = self.n_words = 1  # the line end, whose one word is 0
        self._starts, self._words = np.array([0, 1], np.int64), np.zeros(1, np.int32)

    def add(self, sizes: list[int], words: NDArray[np.int32]) -> None:
        """Append pieces: `sizes` has the number of words of each, and `words` all of those."""
        n_pieces, n_words = self.n_pieces + len(sizes), self.n_words + len(words)
        self._starts = with_room(self._starts, n_pieces + 1)
        self._starts[self.n_pieces + 1 : n_pieces + 1] = self.n_words + np.cumsum(sizes)
        self._words = with_room(self._words, n_words)
        self._words[self.n_words : n_words] = words
        self.n_pieces, self.n_words = n_pieces, n_words

    def sizes(self, pieces: NDArray[np.int32]) -> NDArray[np.int64]:
        return self._starts[pieces + 1] - self._starts[pieces]

    def expand(self, pieces: NDArray[np.int32]) -> NDArray[np.int32]:
        """The words of these pieces, one after another."""
        return _expand(pieces, self._starts, self._words)


def with_room(array: NDArray[Scalar], size: int) -> NDArray[Scalar]:
    """The array itself or, if it is shorter than `size`, a zero-padded copy of twice that size."""
    if len(array) >= size:
        return array
    return np.concatenate([array, np.zeros(2 * size - len(array), array.dtype)])


# A slot holds a key, then the piece's number (0: empty). A piece of up to 8 bytes is its own
# key, so most look-ups read one slot and nothing else. A longer piece's key is a hash whose
# low byte is 0, which no short piece has.
@inlined
def _first_slot(key: np.uint64, mask: int) -> int:
    """Where linear probing starts for this key."""
    return int((key * np.uint64(_FIBONACCI_MULTIPLIER)) >> np.uint64(32)) & mask


@kernel
def _doubled(slots: NDArray[np.uint64]) -> NDArray[np.uint64]:
    larger = np.zeros((2 * len(slots), 2), np.uint64)
    mask = len(larger) - 1
    for old in range(len(slots)):
        if slots[old, 1]:
            slot = _first_slot(slots[old, 0], mask)
            while larger[slot, 1]:
                slot = (slot + 1) & mask
            larger[slot, 0], larger[slot, 1] = slots[old, 0], slots[old, 1]
    return larger


@kernel
def _number_pieces(
    data: NDArray[np.uint8],
    read: int,
    numbers: NDArray[np.int32],
    written: int,
    slots: NDArray[np.uint64],
    spellings: NDArray[np.uint8],
    starts: NDArray[np.int64],
    size: int,
) -> tuple[int, int, int]:
    """Go on from `read` until the data ends or the table is half full."""
    mask = len(slots) - 1
    while read < len(data) and 2 * size < len(slots):
        start, key, digest = read, np.uint64(0), np.uint64(0)
        while data[np.uint64(read)] > _SPACE:
            byte = np.uint64(data[np.uint64(read)])
            key = (key << np.uint64(8)) | byte
            digest = (digest ^ byte) * np.uint64(_FNV_PRIME)
            read += 1
        length = read - start
        if length:
            if length > _KEY_BYTES:
                key = digest << np.uint64(8)
            slot = _first_slot(key, mask)
            while slots[slot, 1]:
                if slots[slot, 0] == key:
                    if length <= _KEY_BYTES:
                        break
                    known, same = starts[slots[slot, 1]], 0
                    while same < length and spellings[known + same] == data[start + same]:
                        same += 1
                    if same == length and spellings[known + length] == _SPACE:
                        break
                slot = (slot + 1) & mask
            if not slots[slot, 1]:
                slots[slot, 0], slots[slot, 1] = key, size
                for offset in range(length):
                    spellings[starts[size] + offset] = data[start + offset]
                spellings[starts[size] + length] = _SPACE
                starts[size + 1] = starts[size] + length + 1
                size += 1
            numbers[written] = slots[slot, 1]
            written += 1
        if data[read] == _LINE_FEED:
            numbers[written] = LINE_END_PIECE
            written += 1
        read += 1
    return read, written, size


@kernel
def _expand(
    numbers: NDArray[np.int32], starts: NDArray[np.int64], ids: NDArray[np.int32]
) -> NDArray[np.int32]:
    """Replace each piece number n with the ids of its words, `ids[starts[n]:starts[n + 1]]`."""
    total = 0
    for number in numbers:
        total += starts[number + 1] - starts[number]
    expanded = np.empty(total, np.int32)
    written = 0
    for number in numbers:
        for position in range(starts[number], starts[number + 1]):
            expanded[written] = ids[position]
            written += 1
    return expanded
