"""An even sample of each id's occurrences, handed out as passages a few thousand ids at a time."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from facetsense.jit import kernel
from facetsense.progress import stage
from facetsense.shards import Shards
from facetsense.text.corpus import LINE_END, Ids, IdStream
from facetsense.threads import map_in_order

Result = TypeVar("Result")
Counts = NDArray[np.int64]

_BATCH_PASSAGES = 1 << 15


class Passages(NamedTuple):
    """Those of id `first + i` are `rows[starts[i]:starts[i + 1]]`, with that id in the middle."""

    first: int
    starts: Counts
    rows: Ids  # LINE_END from where the line ends
    positions: Counts  # of the middle ids, counted over all the shards


class _Places(NamedTuple):
    ids: IdStream
    starts: Counts
    positions: Counts


def map_passages(
    work: Callable[[Passages], Result],
    shards: Shards[IdStream],
    counts: Counts,
    *,
    most: int,
    reach: int,
    workers: int,
    title: str,
) -> Iterator[Result]:
    """Apply `work` to about `most` passages of each id below `len(counts)`, in the ids' order."""
    places = shards.derive(_find_places, np.minimum(most / np.maximum(counts, 1), 1))
    batches = np.cumsum(np.minimum(counts, most) + 1) // _BATCH_PASSAGES
    edges = [0, *(np.flatnonzero(np.diff(batches)) + 1).tolist(), len(counts)]

    offsets = np.cumsum([0, *shards.map(len)])
    with stage(title, len(edges) - 1, "") as advance:

        def do_batch(span: tuple[int, int]) -> Result:
            result = work(_joined(places.map(_passages, *span, reach), offsets))
            advance(1)
            return result

        yield from map_in_order(do_batch, pairwise(edges), workers)


def passages_anywhere(ids: IdStream, most: int, reach: int) -> Ids:
    """Around tokens that are spread evenly over the text, whatever they are."""
    rows = ids.around(np.arange(0, len(ids), len(ids) // most + 1), reach)
    _cut_at_line_ends(rows)
    return rows.compress(rows[:, reach] != LINE_END, axis=0)


def _find_places(ids: IdStream, rates: NDArray[np.float64]) -> _Places:
    counts = np.zeros(len(rates), np.int64)
    for span in ids.spans():
        count_ids(ids.read(*span), counts)
    quotas = np.ceil(counts * rates).astype(np.int64)
    starts = np.append(0, np.cumsum(quotas))
    # A cursor moves on by the id's share of a slot at each occurrence, from a half step in.
    steps = quotas / np.maximum(counts, 1)
    cursors = np.column_stack([starts[:-1] + steps / 2, steps, starts[1:] - 1])
    positions = np.zeros(starts[-1], np.int64)
    for start, stop in ids.spans():
        _fill_places(ids.read(start, stop), start, cursors, positions)
    return _Places(ids, starts, positions)


@kernel
def count_ids(ids: Ids, counts: Counts) -> None:
    for i in ids:
        if 0 <= i < len(counts):
            counts[i] += 1


@kernel
def _fill_places(ids: Ids, start: int, cursors: NDArray[np.float64], positions: Counts) -> None:
    for offset, i in enumerate(ids):
        if 0 <= i < len(cursors):
            positions[int(min(cursors[i, 0], cursors[i, 2]))] = start + offset
            cursors[i, 0] += cursors[i, 1]


def _passages(places: _Places, first: int, last: int, reach: int) -> Passages:
    starts = places.starts[first : last + 1]
    positions = places.positions[starts[0] : starts[-1]]
    rows = places.ids.around(positions, reach)
    _cut_at_line_ends(rows)
    return Passages(first, starts - starts[0], rows, positions)


@kernel
def _cut_at_line_ends(rows: Ids) -> None:
    reach = rows.shape[1] // 2
    for row in rows:
        for side in (-1, 1):
            ended = False
            for distance in range(1, reach + 1):
                ended |= row[reach + side * distance] == LINE_END
                if ended:
                    row[reach + side * distance] = LINE_END


def _joined(parts: list[Passages], offsets: Counts) -> Passages:
    if len(parts) == 1:
        return parts[0]
    rows = np.concatenate([part.rows for part in parts])
    order = np.argsort(rows[:, rows.shape[1] // 2], kind="stable")
    positions = np.concatenate([p.positions + o for p, o in zip(parts, offsets, strict=False)])
    starts = np.sum([part.starts for part in parts], axis=0)
    return Passages(parts[0].first, starts, rows[order], positions[order])
