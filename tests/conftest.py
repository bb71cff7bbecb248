import json
import os
import shlex
from pathlib import Path
from types import SimpleNamespace

import planted
import polars as pl
import pytest
from hypothesis import HealthCheck, settings

import facetsense as fs
from facetsense.cli import main

os.environ["MPLBACKEND"] = "agg"
settings.register_profile(
    "quick",
    max_examples=40,
    deadline=None,
    derandomize=True,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def films():
    return planted.catalogue()


@pytest.fixture(scope="session")
def space(films):
    fitted = fs.ConceptualSpace(n_facets=3, space_dim=30).fit(films["text"], names=films["name"])
    names = {
        facet.name: n
        for facet in fitted.facets_
        for n, words in planted.FACETS.items()
        if facet.words[0] in words
    }
    return fitted.rename(names)


@pytest.fixture(scope="session")
def lines():
    return planted.sentences()[0]


@pytest.fixture(scope="session")
def words(lines):
    return fs.Word2Vec(workers=1).fit(lines)


@pytest.fixture(scope="session")
def senses(lines):
    return fs.SenseEmbeddings(workers=1, keep_texts=True).fit(lines)


@pytest.fixture(scope="session")
def k_embeddings(lines):
    return fs.SenseEmbeddings("k-embeddings", 7, workers=1, keep_texts=True).fit(lines)


@pytest.fixture
def folder(tmp_path, monkeypatch, films, space, words, senses):
    """A working folder with the files that the manual's examples name."""
    monkeypatch.chdir(tmp_path)
    pl.DataFrame(films).rename({"text": "plot", "name": "title"}).write_csv("films.csv")
    (tmp_path / "corpus.txt").write_text(planted.corpus_text())
    (tmp_path / "news.txt").write_text(planted.corpus_text(300, seed=1))
    (tmp_path / "questions-words.txt").write_text(": family\nMan King Woman Queen\n")
    space.save("films.facets")
    words.save("corpus.words")
    senses.save("corpus.senses")
    return tmp_path


@pytest.fixture
def run(capsys):
    def run_command(line, status=0):
        capsys.readouterr()
        returned, (out, err) = main(shlex.split(line)), capsys.readouterr()
        assert returned == status, err
        return SimpleNamespace(out=out, err=err, json=lambda: json.loads(out))

    return run_command


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a file in an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def write_file(name, content):
        (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file
