import gzip
import lzma
import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import facetsense as fs
from facetsense.text import corpus, sources
from facetsense.text.encoder import encode
from facetsense.text.locating import Locator
from facetsense.text.tokens import fold, tokenize

GERMAN = "Über die Brücke läuft ein müder Bär.\nDie Straße ist schön, größer und naß.\n" * 20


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


@given(st.lists(st.text() | st.text("ab #+-'.1\n\té\u0301\u00a0")))
def test_encoding_agrees_with_the_tokeniser(texts):
    assert decoded(texts) == [tokenize(text) for text in texts]


@given(st.text() | st.text("ab #+-'.1\n\té😀"))
def test_located_words_are_the_tokens_in_their_places(text):
    found, lines = Locator(False, len).locate(text), text.split("\n")
    assert [fold(token) for token in found.tokens] == tokenize(text)
    assert [lines[n][a:b] for n, a, b in zip(*found[2:], strict=True)] == list(found.tokens)


@given(st.lists(st.lists(st.text())))
def test_token_lists_are_taken_as_given(lists):
    assert decoded(iter(lists)) == lists


@pytest.mark.parametrize(
    "content",
    [
        GERMAN.encode("utf-8-sig"),
        GERMAN.encode("utf-16"),
        GERMAN.encode("cp1252"),
        GERMAN.replace("\n", "\r\n").encode(),
        GERMAN.replace("\n", "\r").encode(),
        GERMAN.rstrip().encode(),
        unicodedata.normalize("NFD", GERMAN).encode(),
        gzip.compress(GERMAN.encode()),
        lzma.compress(GERMAN.encode()),
    ],
    ids=range(9),
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "text").write_bytes(content)
    assert decoded(str(tmp_path / "text")) == decoded(tmp_path) == decoded(GERMAN.splitlines())


def test_columns_with_empty_cells():
    cells = ["a b", None, "c"]
    assert decoded(pd.Series(cells)) == decoded(pl.Series(cells)) == [["a", "b"], [], ["c"]]


def test_undecodable_bytes_are_placed(tmp_path):
    (tmp_path / "mixed.txt").write_bytes("né\n".encode() * 600_000 + "né\n".encode("cp1252"))
    with pytest.raises(fs.FacetsenseError, match=r"mixed\.txt, line 600,001.*--encoding"):
        encode(tmp_path / "mixed.txt")
    assert encode(tmp_path / "mixed.txt", encoding="cp1252").counts.sum() == 600_001


def test_a_cut_archive_is_refused(tmp_path):
    (tmp_path / "text.gz").write_bytes(gzip.compress(GERMAN.encode())[:-12])
    with pytest.raises(fs.FacetsenseError, match="cut short"):
        encode(tmp_path / "text.gz")


def test_a_long_line_stays_whole_also_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "_IN_MEMORY_IDS", 1000)
    tokens = [f"wörd{i}" for i in np.random.default_rng(0).integers(9000, size=500_000)]
    (tmp_path / "line.txt").write_text(" ".join(tokens), "utf-8")
    assert (tmp_path / "line.txt").stat().st_size > 4 * sources._BATCH
    assert decoded(tmp_path / "line.txt") == [tokens]


def test_many_short_lines(tmp_path):
    (tmp_path / "lines.txt").write_text("one two three\n" * 1_000_000)
    _, counts, ids = encode(tmp_path / "lines.txt")
    assert (counts.tolist(), len(ids)) == ([1_000_000] * 3, 4_000_000)
