import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import facetsense as fs
from facetsense.documents.batches import batches_of
from facetsense.documents.document import PART_CHARACTERS, Document
from facetsense.text import corpus
from facetsense.text.locating import Locator
from facetsense.text.reading import read_corpus
from facetsense.text.tokens import fold, tokenize


def encode(source, **options):
    encoded = read_corpus(fs.Documents(source, **options), None, pretokenized=False)
    return encoded.words, encoded.counts, encoded.shards.shard


def decoded(source, **options):
    words, _, ids = encode(source, **options)
    lines = [[]]
    for i in ids.read(0, len(ids)).tolist():
        lines.append([]) if i < 0 else lines[-1].append(words[i])
    return lines[:-1]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Don’t split self-made C# or C++, 3.14!", "don't split self-made c# or c++ 3.14"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("Cafe\u0301 (ΟΔΟΣ)", "café οδος"),
        ("今日 は\u3000晴れ 。", "今日 は 晴れ"),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(text) == tokens.split()


@given(
    st.lists(
        st.text(st.characters(exclude_characters="<&")) | st.text("ab #+-'.1\n\té\u0301\u00a0")
    )
)
def test_encoding_agrees_with_the_tokeniser(texts):
    assert decoded(texts) == [tokenize(text) for text in texts]


@given(st.text() | st.text("ab #+-'.1\n\té😀"))
def test_located_words_are_the_tokens_in_their_places(text):
    (batch,) = batches_of([Document(text)])
    located = Locator(False, len, len).locate(batch)
    columns = located.tokens(), *located.spans()
    tokens, starts, ends = (column[located.ids >= 0] for column in columns)
    assert [fold(token) for token in tokens] == tokenize(text)
    assert [text[a:b] for a, b in zip(starts, ends, strict=True)] == list(tokens)


@given(st.lists(st.lists(st.text())))
def test_token_lists_are_taken_as_given(lists):
    assert decoded(iter(lists)) == lists


def test_columns_with_empty_cells():
    cells = ["a b", None, "c"]
    assert decoded(pd.Series(cells)) == decoded(pl.Series(cells)) == [["a", "b"], [], ["c"]]


def test_a_long_line_stays_whole_also_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "_IN_MEMORY_IDS", 1000)
    tokens = [f"wörd{i}" for i in np.random.default_rng(0).integers(9000, size=500_000)]
    (tmp_path / "line.txt").write_text(" ".join(tokens), "utf-8")
    assert (tmp_path / "line.txt").stat().st_size > 4 * PART_CHARACTERS
    assert decoded(tmp_path / "line.txt") == [tokens]


def test_many_short_lines(tmp_path):
    (tmp_path / "lines.txt").write_text("one two three\n" * 1_000_000)
    _, counts, ids = encode(tmp_path / "lines.txt")
    assert (counts.tolist(), len(ids)) == ([1_000_000] * 3, 4_000_000)
