import os
import signal
import threading
from pathlib import Path

import numpy as np
import planted
import pytest
from gensim.models import Word2Vec as Gensim
from sklearn.base import clone

import facetsense as fs
from facetsense.word2vec import learner

TOPIC_OF = {word: topic for topic, words in planted.TOPICS.items() for word in words.split()}


def topic_purity(nearest):
    return np.mean(
        [TOPIC_OF.get(other) == t for w, t in TOPIC_OF.items() for other, _ in nearest(w)]
    )


@pytest.mark.parametrize(("sg", "workers"), [(False, 1), (True, 3)])
def test_learns_topics_as_gensim_does(lines, sg, workers):
    ours = fs.Word2Vec(sg=sg, workers=workers).fit(lines)
    theirs = Gensim(lines, sg=sg, alpha=0.025 if sg else 0.05, workers=1).wv
    assert set(ours.vectors_) == set(theirs.index_to_key)
    assert topic_purity(ours.vectors_.most_similar) >= topic_purity(theirs.most_similar) - 0.02
    assert ours.losses_[-1] < ours.losses_[0]
    assert list(ours.counts_) == sorted(ours.counts_, reverse=True)


def test_one_worker_repeats_bit_for_bit(words, lines):
    assert np.array_equal(clone(words).fit(iter(lines)).vectors_.matrix, words.vectors_.matrix)


@pytest.mark.parametrize("workers", [1, 2, 5])
def test_every_token_is_trained_once_an_epoch(lines, workers, monkeypatch):
    seen, real = [], learner.update
    monkeypatch.setattr(learner, "update", lambda *a: seen.append(len(a[4])) or real(*a))
    fs.Word2Vec(sample=0, epochs=2, workers=workers).fit(lines)
    assert sum(seen) == 2 * sum(map(len, lines))


@pytest.mark.parametrize(
    "params",
    [{"vector_size": 0}, {"window": -1}, {"negative": 10**9}, {"sample": np.nan}, {"workers": 0}],
)
def test_bad_parameters_are_refused_before_reading(params):
    with pytest.raises(fs.FacetsenseError, match=next(iter(params))):
        fs.Word2Vec(**params).fit(Path("missing.txt"))


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ([], "empty"),
        (["only once"], "min_count"),
        ([["a"], ["b"]] * 9, "neighbour"),
        ("missing.txt", "no file"),
        ([3], "not int"),
        (["今日は天気がとても良いので散歩に出かけました"] * 9, "Segment"),
    ],
)
def test_unusable_corpus(corpus, message):
    with pytest.raises(fs.FacetsenseError, match=message):
        fs.Word2Vec().fit(corpus)


@pytest.mark.parametrize("sg", [False, True])
@pytest.mark.parametrize("line", ["ab" * 50, "abcdefgh" * 3])
def test_a_text_of_a_few_words_trains_steadily(line, sg):
    model = fs.Word2Vec(sample=0, sg=sg, workers=1).fit([list(line)] * 500)
    assert model.losses_[-1] < 6 * np.log(2)


def test_divergence_is_an_error(lines):
    with pytest.raises(fs.FacetsenseError, match="diverged"):
        fs.Word2Vec(alpha=50).fit(lines)


def test_ctrl_c_leaves_no_thread_training(words, lines, request):
    earlier = signal.signal(
        signal.SIGINT, signal.default_int_handler
    )  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))
    before, timer = (
        set(threading.enumerate()),
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]),
    )
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        fs.Word2Vec(epochs=100_000, workers=2).fit(lines)
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()


def test_training_goes_on_with_new_words(words, tmp_path):
    words.save(tmp_path / "model")
    model, random = fs.load(tmp_path / "model"), np.random.default_rng(0)
    river = planted.TOPICS["river"].split()
    model.partial_fit(
        [[*random.choice(river, 4), "canoe", *random.choice(river, 4)] for _ in range(900)]
    )
    assert set(model.vectors_) == {*words.vectors_, "canoe"}
    assert model.vectors_.similarity("canoe", "boat") > model.vectors_.similarity("canoe", "loan")
    assert np.array_equal(model.vectors_["loan"], words.vectors_["loan"])
    assert list(model.counts_) == sorted(model.counts_, reverse=True)
