import zipfile

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import facetsense as fs

WORDS = st.text(st.characters(codec="utf-8", min_codepoint=33), min_size=1)
NUMBERS = st.floats(width=32, allow_nan=False, allow_infinity=False)
FORMS = [("v.vec", "text"), ("v.bin", "binary"), ("v.txt.gz", "glove"), ("v.bin.bz2", "binary")]


@given(st.lists(WORDS, min_size=1, max_size=4, unique=True), st.sampled_from(FORMS), st.data())
def test_what_we_write_we_and_gensim_read(tmp_path, words, form, data):
    matrix = data.draw(arrays(np.float32, (len(words), 3), elements=NUMBERS))
    path, format = tmp_path / form[0], form[1]
    fs.WordVectors(words, matrix).write(path, format)
    ours = fs.WordVectors.read(path)
    theirs = KeyedVectors.load_word2vec_format(
        path, binary=format == "binary", no_header=format == "glove"
    )
    assert ours.words == theirs.index_to_key == words
    np.testing.assert_array_equal([ours.matrix, theirs.vectors], [matrix, matrix])


@pytest.mark.parametrize("binary", [False, True])
def test_we_read_and_answer_as_gensim_does(tmp_path, words, binary):
    theirs = KeyedVectors(100)
    theirs.add_vectors(words.vectors_.words, words.vectors_.matrix)
    theirs.save_word2vec_format(tmp_path / "v", binary=binary)
    ours = fs.WordVectors.read(tmp_path / "v")
    expected = theirs.most_similar(["king", "woman"], ["river"], topn=5)
    assert ours.analogy("river", "King", "woman", 5) == [
        (w, pytest.approx(s, 1e-4)) for w, s in expected
    ]
    assert [w for w, _ in ours.neighbours(["loan", "king"])[1]] == [
        w for w, _ in theirs.most_similar("king")
    ]
    assert fs.WordVectors.read(tmp_path / "v", limit=3).words == ours.words[:3]


@pytest.mark.parametrize(
    "content",
    [
        "2 2\na 1 2\nb 3 4\n",
        "a 1 2\nb 3 4",
        "a\t1\t2\r\nb\t3\t4\r\n",
        "\ufeff2 2\na 1 2 \n\nb  3 4 \n",
    ],
)
def test_text_forms(tmp_path, content):
    (tmp_path / "v").write_bytes(content.encode())
    vectors = fs.WordVectors.read(tmp_path / "v")
    assert (vectors.words, vectors.matrix.tolist()) == (["a", "b"], [[1, 2], [3, 4]])


def test_the_first_word_may_hold_a_space(tmp_path):
    (tmp_path / "v").write_text("new york 1 2\n66 3 4\n")
    assert fs.WordVectors.read(tmp_path / "v").words == ["new york", "66"]


def test_a_repeated_word_keeps_its_first_vector(tmp_path):
    (tmp_path / "v").write_text("a 1 2\nb 3 4\na 5 6\n")
    with pytest.warns(UserWarning, match="repeats 1"):
        assert fs.WordVectors.read(tmp_path / "v")["a"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1 2\nb 3", "line 2"),
        (b"a 1 2\nb nan 4\n", "line 2"),
        (b"99999999999999 2\na 1 2\n", "holds 1"),
        (b"1 99999999999\na 1 2\n", "limit"),
        (b"2 2\na \0\0\0\0\0\0\0\0\nb \0\0", "holds 1"),
        (b"", "no word vectors"),
    ],
)
def test_faults_are_placed(tmp_path, content, message):
    (tmp_path / "v").write_bytes(content)
    with pytest.raises(fs.FacetsenseError, match=message):
        fs.WordVectors.read(tmp_path / "v")


def test_a_word_with_a_space_is_not_written(tmp_path):
    with pytest.raises(fs.FacetsenseError, match="white space"):
        fs.WordVectors(["new york"], [[1, 2]]).write(tmp_path / "v")
    assert not list(tmp_path.iterdir())


def test_an_unknown_word_gets_near_matches(words):
    with pytest.raises(KeyError, match="Did you mean 'guitar'"):
        words.vectors_["guitarr"]


ODD_WORDS = st.sampled_from([b"", b" ", ("река" * 20).encode()[:97]])


@given(ODD_WORDS, st.integers(0, 2), st.sampled_from(["text", "glove", "binary"]))
def test_an_odd_word_spoils_no_other(tmp_path, odd, place, format):
    rows = [("дом".encode(), [1, 2]), ("окно".encode(), [3, 4])]
    rows.insert(place, (odd, [5, 6]))
    numbers = {
        word: np.float32(v).tobytes() if format == "binary" else b"%.1f %.1f" % tuple(v)
        for word, v in rows
    }
    header = b"" if format == "glove" else b"3 2\n"
    (tmp_path / "v").write_bytes(header + b"".join(b"%b %b\n" % row for row in numbers.items()))
    with pytest.warns(UserWarning, match="blank|stray|cut"):
        vectors = fs.WordVectors.read(tmp_path / "v")
    assert vectors[["дом", "окно"]].tolist() == [[1, 2], [3, 4]]
    assert len(vectors) == (3 if odd.strip() else 2)


def test_a_late_accent_and_an_archive(tmp_path):
    words = [*(f"w{i}" for i in range(3000)), "café"]
    fs.WordVectors(words, np.random.default_rng(0).normal(size=(3001, 100))).write(tmp_path / "v")
    with zipfile.ZipFile(tmp_path / "v.zip", "w") as archive:
        archive.write(tmp_path / "v", "vectors.vec")
    assert fs.WordVectors.read(tmp_path / "v.zip").words == words


def test_a_gensim_model_is_called_that(tmp_path):
    KeyedVectors(3).save(str(tmp_path / "v"))
    with pytest.raises(fs.FacetsenseError, match=r"a gensim pickle.*save_word2vec_format"):
        fs.WordVectors.read(tmp_path / "v")
