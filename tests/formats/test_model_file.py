import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import planted
import pytest
from golden.make import answers
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from safetensors.numpy import save_file

import facetsense as fs
from facetsense.formats import model_file
from facetsense.formats.model_file import SavedModel, read_model, write_model

GOLDEN = Path(__file__).parents[1] / "golden"


def flat(value):
    return [leaf for part in value for leaf in flat(part)] if isinstance(value, list) else [value]


@pytest.mark.parametrize("name", ["words", "senses", "k_embeddings", "space"])
def test_a_reloaded_model_answers_exactly_alike(request, tmp_path, name):
    model = request.getfixturevalue(name)
    model.save(tmp_path / "model")
    assert answers(fs.load(tmp_path / "model")) == answers(model)
    assert fs.load(tmp_path / "model").get_params() == model.get_params()


@pytest.mark.parametrize("version", range(1, model_file.FORMAT_VERSION + 1))
@pytest.mark.parametrize("name", ["words", "topics", "k-embeddings", "contrast", "inc-agg"])
def test_models_of_every_format_version_open(version, name):
    path = GOLDEN / f"format-{version}" / f"{name}.model"
    expected = json.loads(path.with_suffix(".json").read_text())
    found = answers(model := fs.load(path))
    if (model.kind, version) == ("facets", 1):  # it explained matches by words that they lacked
        for match in (*found[1], *expected[1]):
            del match[3]
    assert flat(found) == pytest.approx(flat(expected), abs=1e-3)


def test_a_facets_model_of_format_1_has_tags_and_takes_corrections():
    space, films = fs.load(GOLDEN / "format-1/contrast.model"), planted.catalogue(200)
    words = [word for facet in space.facets_ for word in facet.words]
    stated = {(row, w) for row, text in enumerate(films["text"]) for w in words if w in text}
    assert {(tag.row, tag.value) for tag in space.tags()} == stated
    assert sum(value.count for facet in space.facets_ for value in facet.values) == len(stated)
    heroes = planted.FACETS["hero"]
    best = space.revise(space.schema() | {"hero": heroes}).scores("hero").argmax(axis=1)
    assert (np.array(heroes)[best] == films["hero"]).mean() > 0.9


@given(
    arrays(st.sampled_from([np.float32, np.int64]), array_shapes(min_side=0)), st.lists(st.text())
)
def test_any_state_comes_back(tmp_path, array, texts):
    write_model(tmp_path / "model", SavedModel("words", {}, {"array": array.T, "texts": texts}))
    np.testing.assert_equal(
        read_model(tmp_path / "model").state, {"array": array.T, "texts": texts}
    )


@given(st.data(), st.booleans())
def test_damage_is_an_error_or_harmless(tmp_path, data, cut):
    whole = GOLDEN / "format-1" / "words.model"
    content = bytearray(whole.read_bytes())
    place = data.draw(st.integers(0, 400) | st.integers(0, len(content) - 1))
    content[place] ^= data.draw(st.integers(1, 255))
    (tmp_path / "model").write_bytes(content[:place] if cut else content)
    try:
        model = fs.load(tmp_path / "model")
    except fs.FacetsenseError:
        return
    assert answers(model) == answers(fs.load(whole))


def test_foreign_and_newer_files(tmp_path, words, monkeypatch):
    save_file({"weights": np.zeros(3)}, tmp_path / "foreign")
    with pytest.raises(fs.FacetsenseError, match="not a facetsense model"):
        fs.load(tmp_path / "foreign")
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", 99)
        words.save(tmp_path / "newer")
    with pytest.raises(fs.FacetsenseError, match="newer"):
        fs.load(tmp_path / "newer")


def save_in_a_process(folder, setup):
    save = "fs.load('corpus.senses').save('corpus.words')"
    program = f"import os, resource, facetsense as fs; {setup}; {save}"
    return subprocess.run(
        [sys.executable, "-c", program], cwd=folder, capture_output=True, text=True
    )


def test_a_full_disk_or_a_kill_leaves_the_earlier_file(folder, words):
    before, names = (folder / "corpus.words").read_bytes(), set(folder.iterdir())
    full = save_in_a_process(folder, "resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))")
    assert "Cannot write corpus.words" in full.stderr
    for _ in range(2):
        killed = save_in_a_process(folder, "os.fsync = lambda _: os.kill(os.getpid(), 9)")
        assert killed.returncode == -signal.SIGKILL
    assert (folder / "corpus.words").read_bytes() == before
    words.save("corpus.words")
    assert set(folder.iterdir()) == names
