import itertools
import shutil
from pathlib import Path

import numpy as np
import planted
import pytest
from distributed import Client, LocalCluster
from sklearn.base import clone

import facetsense as fs
from facetsense.documents import document
from facetsense.formats.model_file import SavedModel, read_model, write_model
from facetsense.word2vec import checkpoint, training
from facetsense.word2vec.checkpoint import Checkpoint, remove_checkpoint
from facetsense.word2vec.fit import read_for_training
from facetsense.word2vec.settings import Settings
from facetsense.word2vec.text_digest import TextDigest


@pytest.fixture(autouse=True)
def after_every_round(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(checkpoint, "INTERVAL", 0)
    monkeypatch.setattr(checkpoint, "_MOST_TIME_SAVING", 1e9)


@pytest.fixture
def rounds(monkeypatch):
    """The rounds that were run. `rounds.stop_at` stops before that one, as Ctrl-C does."""

    class Rounds(list):
        stop_at = None

    seen, real = Rounds(), training._rounds

    def counted(*arguments):
        for round_ in real(*arguments):
            if len(seen) == seen.stop_at:
                seen.stop_at = None
                raise KeyboardInterrupt
            seen.append(round_)
            yield round_

    monkeypatch.setattr(training, "_rounds", counted)
    return seen


@pytest.fixture
def stop(rounds, lines):
    def stopped_fit(model, after, corpus=lines):
        rounds.stop_at = len(rounds) + after
        with pytest.raises(KeyboardInterrupt):
            clone(model).fit(corpus, checkpoint="kept")

    return stopped_fit


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    options |= {"processes": False, "protocol": "tcp"}  # quick to start
    with LocalCluster(n_workers=2, **options) as workers, Client(workers) as ours:
        yield ours


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def assert_each_epoch_once(rounds, epochs):
    ends = [(r.epoch + r.start, r.epoch + r.stop) for r in rounds]
    assert all(a[1] % epochs == b[0] for a, b in itertools.pairwise(ends))
    assert (ends[0][0], ends[-1][1]) == (0, epochs)


@pytest.mark.parametrize(("name", "done", "total"), [("words", 2, 5), ("senses", 7, 10)])
def test_resuming_ends_as_an_unbroken_run(request, lines, rounds, stop, name, done, total):
    whole = request.getfixturevalue(name)
    rounds.clear()
    stop(whole, done)
    resumed = clone(whole).fit(lines, checkpoint="kept")
    assert len(rounds) == total
    assert np.array_equal(resumed.vectors_.matrix, whole.vectors_.matrix)


def test_resuming_in_mid_epoch(words, lines, rounds, stop, monkeypatch):
    monkeypatch.setattr(training, "_ROUND_TOKENS", sum(map(len, lines)) // 2)
    stop(words, 4)
    assert 0 < rounds[-1].stop < 1
    resumed = clone(words).fit(lines, checkpoint="kept")
    assert_each_epoch_once(rounds, 5)
    whole = clone(words).fit(lines)
    assert np.array_equal(resumed.vectors_.matrix, whole.vectors_.matrix)
    assert resumed.losses_ == whole.losses_


def test_from_a_cluster_to_one_machine_and_back(client, rounds, stop):
    # Words of equal count, in files that two workers meet in another order than one reader.
    Path("texts").mkdir()
    for i in range(8):
        Path(f"texts/{i}").write_text(planted.corpus_text(700, seed=i) + f"\nonly{i} " * 5)
    here, there = fs.Word2Vec(epochs=3, workers=2), fs.Word2Vec(epochs=3, client=client)
    stop(there, 1, "texts")
    assert rounds[-1].stop < 1
    stop(here, 1, "texts")
    model = there.fit("texts", checkpoint="kept")
    assert_each_epoch_once(rounds, 3)
    again = here.fit("texts", checkpoint="kept")  # nothing is left to do
    assert again.vectors_.words == model.vectors_.words
    assert np.array_equal(again.vectors_.matrix, model.vectors_.matrix)


@pytest.mark.parametrize(("method", "iterations"), [("topics", 1), ("k-embeddings", 2)])
def test_senses_resume_on_other_workers(client, rounds, stop, method, iterations):
    Path("texts").mkdir()
    for i in range(8):
        Path(f"texts/{i}").write_text(planted.corpus_text(300, seed=i) + f"\nonly{i} " * 5)
    here = fs.SenseEmbeddings(method, iterations=iterations, epochs=3, random_state=None)
    stop(here, 3 * iterations + 1, "texts")
    stop(clone(here).set_params(client=client), 1, "texts")
    here.set_params(workers=1).fit("texts", checkpoint="kept")
    assert_each_epoch_once(rounds, 3)
    assert sum(r.stop - r.start for r in rounds) == 3 * (1 + iterations)


def test_the_digest_tells_texts_apart_but_not_shards(client, lines, monkeypatch):
    def digest(corpus, client=None):
        return TextDigest.of(read_for_training(Settings(client=client), fs.Documents(corpus)))

    assert digest(lines).matches(digest(lines, client))
    assert not digest([line[::-1] for line in lines]).matches(digest(lines, client))
    assert not digest(lines[1:]).matches(digest(lines, client))
    monkeypatch.setattr(document, "PART_CHARACTERS", 1000)
    Path("one-line").write_text(planted.corpus_text().replace("\n", " ") * 4)
    assert digest("one-line").matches(digest("one-line", client))


@pytest.mark.parametrize("resume", [False, True])
def test_unfinished_work_is_never_replaced(senses, lines, stop, resume):
    stop(senses, 7)
    before = contents()
    for model, corpus, cause in [
        (clone(senses), lines[::-1], "other text"),
        (clone(senses).set_params(window=3), lines, r"other settings \(window=5\)"),
        (fs.Word2Vec(), lines, "another kind"),
    ]:
        with pytest.raises(fs.FacetsenseError, match=f"{cause}.* afresh, remove kept, kept-2.$"):
            model.fit(corpus, checkpoint="kept", resume=resume)
    remove_checkpoint(Path("kept"))
    assert contents() == before


def test_a_finished_fit_is_replaced_unless_resuming(senses, words, lines):
    clone(senses).fit(lines, checkpoint="kept")
    with pytest.raises(fs.FacetsenseError, match="other text"):
        clone(senses).fit(lines[1:], checkpoint="kept", resume=True)
    with pytest.warns(UserWarning, match="replaced"):
        model = clone(words).fit(lines[1:], checkpoint="kept")
    assert list(contents()) == ["kept"]
    assert np.array_equal(read_model("kept").state["vectors"], model.vectors_.matrix)


def test_a_short_phase_is_kept_with_a_later_one(senses, lines, rounds, stop, monkeypatch):
    real = Checkpoint.offer

    def offer(self, progress):
        self._due = 0 if len(rounds) > 5 else np.inf
        real(self, progress)

    monkeypatch.setattr(Checkpoint, "offer", offer)
    unrepeatable = clone(senses).set_params(workers=2)
    stop(unrepeatable, 7)
    unrepeatable.fit(lines, checkpoint="kept")
    assert len(rounds) == 10


def test_a_phase_that_follows_other_vectors_is_refused(senses, lines, stop):
    stop(senses, 7)
    Path("kept").unlink()
    before = Path("kept-2").read_bytes()
    with pytest.raises(fs.FacetsenseError, match=r"other senses.* remove kept-2\.$"):
        clone(senses).set_params(workers=2).fit(lines, checkpoint="kept")
    assert Path("kept-2").read_bytes() == before


@pytest.mark.parametrize("name", ["kept", "kept-2"])
@pytest.mark.parametrize("kind", ["text", "empty", "model", "damaged", "earlier release"])
def test_other_files_are_neither_replaced_nor_removed(words, senses, lines, stop, name, kind):
    if kind == "model":
        words.save(name)
    elif kind == "damaged":
        stop(words, 1)
        Path(name).write_bytes(Path("kept").read_bytes()[:-9])
    elif kind == "earlier release":
        write_model(name, SavedModel("checkpoint", {"text": "0", "settings": "0"}, {"rounds": 2}))
    else:
        Path(name).write_text("notes" * (kind == "text"))
    before = contents()
    with pytest.raises(fs.FacetsenseError, match=f"{name} is .* afresh, .*{name}.$"):
        clone(senses).fit(lines, checkpoint="kept")
    remove_checkpoint(Path("kept"))
    assert contents() == before


def test_removal_takes_only_the_fits_own_files(words, lines):
    clone(words).fit(lines, checkpoint="kept")
    shutil.copy("kept", "kept-2")
    Path("kept-3").write_text("notes")
    Path("kept-4").mkdir()
    remove_checkpoint(Path("kept"))
    assert sorted(path.name for path in Path().iterdir()) == ["kept-2", "kept-3", "kept-4"]


def test_of_two_runs_the_first_to_write_keeps_the_path(words, lines, stop, monkeypatch):
    real, theirs = Checkpoint.begin, {}

    def begin(*arguments):
        monkeypatch.setattr(Checkpoint, "begin", real)
        stop(words, 2, lines[1:])
        theirs.update(contents())
        real(*arguments)

    monkeypatch.setattr(Checkpoint, "begin", begin)
    with pytest.warns(UserWarning, match="Another run"):
        model = clone(words).fit(lines, checkpoint="kept")
    remove_checkpoint(Path("kept"))
    assert np.array_equal(model.vectors_.matrix, words.vectors_.matrix)
    assert contents() == theirs


def test_the_command_resumes_and_clears_up(folder, run, rounds):
    rounds.stop_at = 2
    run("words fit corpus.txt -o new.words", status=130)
    assert "checkpoint" in run("show new.words.checkpoint", status=1).err
    assert "remove new.words.checkpoint." in run("words fit news.txt -o new.words", status=1).err
    assert "Resuming" in run("words fit corpus.txt -o new.words").err
    assert [path.name for path in folder.glob("new.*")] == ["new.words"]


def test_the_command_keeps_a_finished_fit_that_was_not_saved(folder, run, words):
    clone(words).fit("corpus.txt", checkpoint="new.checkpoint")
    assert "remove new.checkpoint." in run("words fit news.txt -o new", status=1).err
    assert "epoch" not in run("words fit corpus.txt -o new").err
