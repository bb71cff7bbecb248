import os
import signal

import numpy as np
import planted
import pytest
from distributed import Client, LocalCluster

import facetsense as fs
from facetsense.cli import training
from facetsense.documents.document import PART_CHARACTERS
from facetsense.word2vec import cluster
from facetsense.word2vec.fit import read_for_training
from facetsense.word2vec.settings import Settings


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as workers, Client(workers) as connected:
        yield connected


def assert_knows_topics(vectors):
    for words in map(str.split, planted.TOPICS.values()):
        assert vectors.most_similar(words[0], n=1)[0].word in words


def test_workers_read_the_files_between_them(client, tmp_path):
    (tmp_path / "corpus.txt").write_text(planted.corpus_text() * 12)
    assert (tmp_path / "corpus.txt").stat().st_size > 3 * PART_CHARACTERS
    here, there = (
        read_for_training(Settings(client=c), fs.Documents(tmp_path / "corpus.txt"))
        for c in (None, client)
    )
    assert dict(zip(there.words, there.counts, strict=True)) == dict(
        zip(here.words, here.counts, strict=True)
    )
    assert min(there.shards.map(len)) > 0
    assert sum(there.shards.map(len)) == sum(here.shards.map(len))


def test_senses_on_a_cluster(client, lines, tmp_path):
    fs.SenseEmbeddings(client=client).fit(lines).save(tmp_path / "model")
    model = fs.load(tmp_path / "model")
    assert sum(sense.count for sense in model.senses("bank")) == sum(
        "bank" in line for line in lines
    )
    assert [len(model.senses(word)) for word in ("bank", "loan")] == [2, 1]


def test_the_command_on_a_cluster(client, folder, run):
    run(
        f"senses fit corpus.txt --method k-embeddings -o new --scheduler {client.scheduler.address}"
    )
    assert_knows_topics(fs.load("new").word_vectors_)
    (folder / "bad.txt").write_bytes(b"fine\n\xff\n")
    command = f"words fit bad.txt --encoding utf-8 -o new --scheduler {client.scheduler.address}"
    assert "line 2" in run(command, status=1).err


def test_a_dead_workers_shard_is_redone(client, lines, monkeypatch):
    real, killed = cluster.run_round, []

    def run_round(learner, shards, round_):
        if round_.epoch == 2 and not killed:
            holder = client.who_has(shards.futures)[shards.futures[0].key][0]
            killed.append(client.run(os.getpid)[holder])
            os.kill(killed[0], signal.SIGKILL)
        return real(learner, shards, round_)

    monkeypatch.setattr(cluster, "run_round", run_round)
    model = fs.Word2Vec(client=client).fit(lines)
    assert killed
    assert np.all(model.losses_)
    assert_knows_topics(model.vectors_)


def test_an_unreachable_scheduler(folder, run, monkeypatch):
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as empty:
        command = f"words fit corpus.txt -o new --scheduler {empty.scheduler_address}"
        assert "no workers" in run(command, status=1).err
    monkeypatch.setattr(training, "_SCHEDULER_SECONDS", 0.3)
    assert "Cannot reach" in run(command, status=1).err
