import gzip
import lzma
import os
import pickle
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

import facetsense as fs
from facetsense.formats import text_files
from facetsense.formats.input_files import InputFile

pytestmark = pytest.mark.filterwarnings("error")

GERMAN = "Über die Brücke läuft ein müder Bär.\nDie Straße ist schön, größer und naß.\n" * 20
RUSSIAN = "Вчера вечером мы долго гуляли по набережной и говорили о книгах.\n" * 9
JAPANESE = (
    "今日 は 天気 が とても 良い ので 散歩 に 出かけ まし た 。\n駅 の 前 で 友達 に 会っ た\n" * 9
)
ASCII = "the table is made of oak\n" * 50_000  # longer than a chunk


def read(path, encoding=None):
    return "".join(text_files.read_chunks(InputFile.at(path), encoding))


@pytest.mark.parametrize(
    "content",
    [
        GERMAN.encode("utf-8-sig"),
        GERMAN.encode("utf-16"),
        GERMAN.encode("utf-32"),
        GERMAN.replace("\n", "\r\n").encode(),
        GERMAN.replace("\n", "\r").encode(),
        gzip.compress(GERMAN.encode()),
        lzma.compress(GERMAN.encode()),
    ],
    ids=range(7),
)
def test_files_as_people_save_them(write, content):
    assert read(write("text", content)) == GERMAN


@given(st.text(st.characters(codec="utf-8", min_codepoint=32) | st.just("\n")), st.integers(1, 9))
def test_valid_utf8_is_utf8_wherever_a_chunk_ends(write, monkeypatch, text, size):
    monkeypatch.setattr(text_files, "CHUNK_BYTES", size)
    assert read(write("text", f"plain {text}".replace("\n", "\r\n"))) == f"plain {text}"


def test_a_late_first_accent(write):
    assert read(write("text", ASCII + "naïve")) == ASCII + "naïve"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (GERMAN, "cp1252"),
        (ASCII + GERMAN, "cp1252"),
        ("It’s the baker’s “best” loaf, isn’t it?\n", "cp1252"),
        (GERMAN, "utf-16-le"),
        (RUSSIAN, "cp1251"),
        (JAPANESE, "shift_jis"),
        (JAPANESE, "euc_jp"),
        (JAPANESE, "iso2022_jp"),
    ],
    ids=range(8),
)
def test_another_encoding_is_reported(write, text, encoding):
    with pytest.warns(UserWarning, match="is read as"):
        assert read(write("text", text.encode(encoding))) == text
    assert read("text", encoding) == text


@pytest.mark.parametrize(
    ("before", "after", "line"),
    [(GERMAN, GERMAN, "41"), ("", ASCII + "é", "1"), (ASCII, "é", "50,001")],
    ids=range(3),
)
def test_a_stray_byte_is_placed_and_spoils_nothing_else(write, before, after, line):
    with pytest.warns(UserWarning, match=f"line {line}: a stray byte"):
        text = read(write("text", before.encode() + b"\x92" + after.encode()))
    assert text == f"{before}\ufffd{after}"
    with pytest.raises(fs.FacetsenseError, match=f"line {line}: these bytes are not utf-8"):
        read("text", "utf-8")


@pytest.mark.parametrize("copies", [1, 5])
@pytest.mark.parametrize(
    ("text", "encoding", "line"), [(GERMAN, "cp1252", 41), (RUSSIAN, "cp1251", 10)], ids=range(2)
)
def test_two_encodings_in_one_file_are_both_read(write, copies, text, encoding, line):
    with pytest.warns(UserWarning, match=f"line {line}: from here on, what is not UTF-8"):
        assert read(
            write("text", text.encode() + text.encode(encoding) * copies + text.encode())
        ) == text * (copies + 2)


def test_the_remains_of_an_earlier_mix_up(write):
    with pytest.warns(UserWarning, match="what is not UTF-8 is read as"):
        text = read(
            write(
                "text", "The café is known as".encode() + b" \x93divine\x94\x9d to all of us\n" * 9
            )
        )
    assert text.startswith("The café is known as “divine”")


def test_a_mix_that_cannot_be_told_apart_is_refused(write):
    with pytest.raises(fs.FacetsenseError, match="line 19: the file mixes UTF-8"):
        read(write("text", JAPANESE.encode() + JAPANESE.encode("shift_jis")))


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "an image"),
        (pickle.dumps({"a": 1}), "a Python pickle"),
        (b"%PDF-1.4\n1 0 obj", "a PDF"),
        (bytes(range(256)) * 9, "binary data"),
    ],
    ids=range(4),
)
def test_other_files_are_called_what_they_are(write, content, kind):
    for reader in (read, fs.WordVectors.read):
        with pytest.raises(fs.FacetsenseError, match=kind) as error:
            reader(write("file", content))
        assert "encoding" not in str(error.value)


def test_a_cut_archive_is_refused(write):
    with pytest.raises(fs.FacetsenseError, match="cut short"):
        read(write("text.gz", gzip.compress(GERMAN.encode())[:-12]))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_as_a_file_is(write):
    os.mkfifo("pipe")
    threading.Thread(target=write, args=["pipe", gzip.compress(b"1 2\nking 1 2\n")]).start()
    assert fs.WordVectors.read("pipe")["king"].tolist() == [1, 2]
