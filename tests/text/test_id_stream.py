from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from facetsense.text import corpus
from facetsense.text.corpus import LINE_END, IdStream

ID_LISTS = st.lists(st.integers(LINE_END, 9), max_size=150)
LONG = [i % 10 for i in range(150)]


@pytest.fixture(scope="module", params=["in memory", "memory-mapped", "renumbered", "both"])
def build(request):
    """Makes a stream of these ids, and a function that gives the right id at any position."""

    def build_stream(ids):
        limit = 0 if request.param in ("memory-mapped", "both") else 10_000
        with patch.object(corpus, "_IN_MEMORY_IDS", limit):
            stream = IdStream(np.array_split(np.array(ids, np.int32), 3))
        if request.param in ("renumbered", "both"):
            stream = stream.renumbered(np.arange(10)[::-1]).renumbered(np.arange(10) + 20)
            ids = [i if i == LINE_END else 29 - i for i in ids]
        return stream, lambda position: ids[position] if 0 <= position < len(ids) else LINE_END

    return build_stream


@given(ids=ID_LISTS, reach=st.integers(0, 200))
@example(ids=LONG, reach=32)
@example(ids=LONG, reach=33)
@example(ids=[], reach=32)
def test_around_gives_the_neighbours_and_line_ends_beyond_the_stream(build, ids, reach):
    stream, id_at = build(ids)
    positions = np.arange(len(ids))[::-1]
    rows = stream.around(positions, reach)
    assert (rows.shape, rows.dtype) == ((len(ids), 2 * reach + 1), np.int32)
    assert rows.tolist() == [
        [id_at(position + step) for step in range(-reach, reach + 1)]
        for position in positions.tolist()
    ]


@given(ids=ID_LISTS, start=st.integers(-200, 200), length=st.integers(0, 400))
@example(ids=LONG, start=-50, length=10)
def test_read_gives_the_span_and_line_ends_beyond_the_stream(build, ids, start, length):
    stream, id_at = build(ids)
    expected = [id_at(position) for position in range(start, start + length)]
    assert stream.read(start, start + length).tolist() == expected
