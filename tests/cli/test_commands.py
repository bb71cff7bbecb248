import hashlib
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import planted
import polars as pl
import pytest

import facetsense as fs
from facetsense.cli import demo, demo_data
from facetsense.results import as_record


def as_json(rows):
    return json.loads(json.dumps([as_record(row) for row in rows]))


def test_commands_answer_as_python_does(folder, run, space, words, senses):
    for command, rows in {
        "facets similar films.facets Alien --facet hero=2 --facet mood --unlike 0": space.similar(
            "Alien", {"hero": 2, "mood": 1}, unlike=0
        ),
        "facets rank films.facets robot -n 3": space.rank("robot", 3),
        "facets like films.facets Heat --more funny,robot --less gory": space.like(
            "Heat", ["funny", "robot"], "gory"
        ),
        "facets compare films.facets Alien Heat": space.compare("Alien", "Heat"),
        "facets describe films.facets --text 'a pirate'": space.describe(text="a pirate"),
        "words similar corpus.words river": words.vectors_.most_similar("river"),
        "words analogy corpus.words man king woman": words.vectors_.analogy("man", "king", "woman"),
        "senses show corpus.senses bank": senses.senses("bank"),
        "senses ambiguous corpus.senses": senses.ambiguous(),
        "senses concordance corpus.senses bank#2 news.txt": senses.concordance(
            "bank#2", "news.txt"
        ),
        "senses counts corpus.senses news.txt --word rock": senses.count_senses("news.txt", "rock"),
    }.items():
        assert run(f"{command} --json").json() == as_json(rows)
        shown, place = run(command).out, 0
        assert rows
        for record in as_json(rows):  # each row's name or label is on screen, in order
            place = shown.index(record.get("label") or next(iter(record.values())), place) + 1


def test_fit_takes_the_obvious_columns(folder, run, space):
    result = run("facets fit films.csv -o new --n-facets 3 --space-dim 30 --json")
    assert "'plot'" in result.err
    assert "'title'" in result.err
    assert [tuple(facet["words"]) for facet in result.json()] == [f.words for f in space.facets_]


def test_vectors_from_a_file_or_a_column(folder, run, space):
    np.save("vectors.npy", space.embedding_)
    pl.read_csv("films.csv").with_columns(own=pl.Series(space.embedding_.tolist())).write_parquet(
        "films.parquet"
    )
    found = [
        run(f"facets fit films.parquet --vectors {v} -o new --json").json()
        for v in ("vectors.npy", "own")
    ]
    assert [facet["words"] for facet in found[0]] == [facet["words"] for facet in found[1]]


def test_a_tables_column_is_a_corpus(folder, run):
    run("words fit films.csv -o new")
    assert "pirate" in fs.load("new").vectors_
    assert "title" not in fs.load("new").vectors_
    assert "film" not in fs.load("new").vectors_


def test_transform_and_export(folder, run, space):
    run("facets transform films.facets films.csv -o out.parquet")
    table = pl.read_parquet("out.parquet")
    assert table.columns == ["name", *space.get_feature_names_out()]
    np.testing.assert_allclose(table.drop("name"), space.coordinates(), atol=1e-4)
    run("export films.facets -o hero.tsv --format projector --facet hero")
    np.testing.assert_allclose(np.loadtxt("hero.tsv"), space.coordinates("hero"), atol=1e-6)
    assert (folder / "hero.metadata.tsv").read_text().splitlines() == space.names_


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("facets fit missing.csv -o films.facets", "no file 'missing.csv'"),
        ("facets fit films.csv --text story -o films.facets", "no column 'story'"),
        ("facets fit films.csv --method best -o films.facets", "'inc-agg'"),
        ("facets fit films.csv --seed-words robot -o films.facets", "NAME=word"),
        ("facets fit films.csv -o films.csv", "would be lost"),
        ("facets similar corpus.words Alien", "is a words model"),
        ("facets evaluate films.facets news.txt --label hero", "table of the fit"),
        ("words fit corpus.txt -o nowhere/model", "no folder"),
        ("words fit corpus.txt --epochs 0 -o corpus.words", "epochs"),
        ("words fit corpus.txt --encoding runes -o corpus.words", "runes"),
        ("senses show corpus.senses banc", "Did you mean 'bank'"),
        ("senses concordance corpus.senses bank#7 news.txt", "has 2"),
        ("explore corpus.words -o page.html", "facets model"),
        ("show films.csv", "not a facetsense model"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_no_file(folder, run, command, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = run(command, status=1)
    assert message in result.err.splitlines()[-1]
    assert not result.out
    assert "epoch 1" not in result.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("is_terminal", [False, True])
def test_names_stay_text_on_screen(folder, run, monkeypatch, is_terminal):
    run("facets rename films.facets hero '[red]\x1b[2J'")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    assert r"[red]\x1b[2J" in run("facets describe films.facets Alien").out


def test_queries_import_neither_numba_nor_scikit_learn(folder):
    program = """if True:
        import sys
        from facetsense.cli import main
        for line in "facets like films.facets Alien --more robot", "senses show corpus.senses bank":
            assert main(line.split()) == 0
        assert not {"numba", "sklearn", "scipy", "polars"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)


def test_the_demo_fits_both_halves_from_its_cache(tmp_path, run, monkeypatch, films):
    texts = [text.replace("robot", "chocolate").replace("scary", "lemon") for text in films["text"]]
    records = {
        "RECIPES": [
            {"title": n, "ingredients": [], "steps": [t]}
            for n, t in zip(films["name"], texts, strict=True)
        ],
        "SUMMARIES": [{"extract": line} for line in planted.corpus_text().splitlines()],
    }
    monkeypatch.setattr(demo_data, "user_cache_path", lambda name: tmp_path)
    monkeypatch.setattr(demo, "_WORDS", ["bank"])
    for name, rows in records.items():
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            archive.writestr("data.json", json.dumps(dict(enumerate(rows))))
        (tmp_path / f"{name}.zip").write_bytes(content.getvalue())
        source = demo_data.Source(
            name, hashlib.sha256(content.getvalue()).hexdigest(), "data.json", "Credit"
        )
        monkeypatch.setattr(demo_data, name, source)
    result = run(f"demo --out {tmp_path / 'out'}")
    assert "pirate" in result.out
    assert "bank#2" in result.out
    assert len(list((tmp_path / "out").iterdir())) == 4


def test_the_demo_without_a_network(tmp_path, run, monkeypatch):
    monkeypatch.setattr(demo_data, "user_cache_path", lambda name: tmp_path)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    assert "needs a network" in run(f"demo --out {tmp_path / 'out'}", status=1).err
