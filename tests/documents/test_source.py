import io
import json
import os
import pickle
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import planted
import polars as pl
import pytest

import facetsense as fs
from facetsense.documents import document
from facetsense.formats import text_files

TEXT = planted.corpus_text(1500)
LINES = TEXT.splitlines()
SECRET = "".join(f"Card 4111{i} was declined at the zorblax clinic.\n" for i in range(10, 16))


def fit(corpus, **options):
    return fs.SenseEmbeddings(workers=1, epochs=8, vector_size=16, **options).fit(corpus)


def examples(model, word="bank"):
    return [example for sense in model.senses(word) for example in sense.examples]


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(text_files, "CHUNK_BYTES", 3000)
    monkeypatch.setattr(document, "PART_CHARACTERS", 3000)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": TEXT},
        {"a.txt": TEXT.replace("\n", " ")},
        {"a.txt": "\n".join(LINES[:700]), "b.txt": "", "c.csv": "text\n" + "\n".join(LINES[700:])},
        {"a.xml": "".join(f"<p n='{i}'>{line}</p>" for i, line in enumerate(LINES))},
        {
            "a.vrt": "".join(
                "<s>\n" + line.replace(" ", "\n").replace(".", "\n<g/>\n.\n</s>\n")
                for line in LINES
            )
        },
    ],
    ids=range(5),
)
def test_examples_are_read_from_the_source_as_written(write, small_parts, files):
    for name, content in files.items():
        write(f"corpus/{name}", content)
    fit("corpus").save("corpus/model")
    model, text = fs.load("corpus/model"), TEXT.replace("\n", " ")
    places, senses_of = model._fitted.inventory.examples.places, model._fitted.inventory.of_word
    for word in model.word_vectors_:
        assert len(found := examples(model, word)) == np.sum(places[senses_of(word), :, 0] >= 0) > 0
        assert all(example in text and word in example.lower() for example in found)
    assert any("." in example for example in examples(model))
    labels = [row.label for row in model.concordance("bank")]
    assert {s.label: s.count for s in model.senses("bank")} == Counter(labels)


def test_a_saved_model_holds_no_running_text(write, films):
    model = fit(write("a.txt", TEXT + SECRET))
    assert all(example + "\n" in SECRET for example in examples(model, "zorblax"))
    model.save("model")
    fs.ConceptualSpace(1, senses=fit("a.txt", keep_texts=True)).fit(films["text"]).save("space")
    for content in (
        Path("model").read_bytes(),
        Path("space").read_bytes(),
        pickle.dumps(fit([*LINES, *[SECRET] * 5])._fitted.inventory.examples.source),
    ):
        assert b"was declined" not in content
    assert b"411110" not in Path("model").read_bytes()


def test_a_saved_model_does_not_give_the_order_of_words(write):
    secret = ["patient", "zelda", "quimby", "tested", "positive", "at", "brookfield"]
    fit(write("a.txt", TEXT + " ".join(secret)), min_count=1).save("model")
    model = fs.load("model")
    assert [word for word in model.word_vectors_ if word in secret] == sorted(secret)
    inventory = model._fitted.inventory
    assert {tuple(inventory.examples.places[inventory.of_word(w)[0], 0]) for w in secret} == {
        (0, 1500, 0)
    }
    assert examples(model, "zelda") == [" ".join(secret)]


def test_an_example_is_of_the_use_that_has_its_sense(write):
    river, money = (planted.TOPICS[topic] + " " for topic in ("river", "money"))
    lines = [f"{river * 3}bank {river * 3}{money * 3}bank {money * 3}"] * 50
    model = fit(write("a.txt", TEXT + "\n".join(lines)), n_examples=50)
    for sense in model.senses("bank"):
        for tokens in map(str.split, sense.examples):
            assert bool({*tokens} & {*river.split()}) == (sense.context_words[0] in river)


def test_labels_must_line_up_also_with_items_that_have_no_names(write, films, run):
    table = pl.DataFrame({"text": films["text"], "mood": films["mood"]})
    table.write_csv("a.csv"), table.reverse().write_csv("b.csv")
    run("facets fit a.csv --n-facets 1 --space-dim 10 -o model")
    run("facets evaluate model a.csv --label mood")
    assert "table of the fit" in run("facets evaluate model b.csv --label mood", status=1).err


@pytest.mark.parametrize("given", [list, iter, pl.Series, lambda _: "a.txt"])
def test_texts_are_kept_if_asked_for(write, given):
    write("a.txt", TEXT)
    (model := fit(given(LINES), keep_texts=True)).save("model")
    assert len(examples(model)) >= 2
    assert all(example.lower() in TEXT.lower() for example in examples(model))
    Path("a.txt").unlink()
    assert examples(fs.load("model")) == examples(model)
    model.set_params(keep_texts=False).save("model")
    with pytest.warns(UserWarning, match="keep_texts|has moved"):
        assert examples(fs.load("model")) == []


def test_a_source_that_moves_or_changes(write, run):
    (model := fit(write("project/texts/a.txt", TEXT))).save("project/model")
    expected = examples(model)
    shutil.move("project", "moved")
    assert examples(fs.load("moved/model")) == expected
    assert os.fsencode(Path.cwd()) not in Path("moved/model").read_bytes()

    shutil.move("moved/texts/a.txt", "b.txt")
    result = run("senses show moved/model bank")
    assert (result.err.count("has moved"), "--source" in result.err, "bank#2" in result.out) == (
        1,
        True,
        True,
    )
    assert expected[0] in run("senses show moved/model bank --source b.txt").out
    assert examples(fs.load("moved/model", source=".")) == expected

    write("moved/texts/a.txt", TEXT.replace("otter", "OTTER"))
    with pytest.warns(UserWarning, match="has changed"):
        assert examples(fs.load("moved/model")) == []
    assert "is not the text" in run("senses show moved/model bank --source moved", status=1).err


def test_a_model_of_format_1_keeps_its_passages(write):
    model = fs.load(Path(__file__).parents[1] / "golden" / "format-1" / "topics.model")
    model.save("again")
    assert examples(fs.load("again")) == examples(model) != []


def test_offsets_and_senses_hold_in_a_line_longer_than_a_batch(write, senses, small_parts):
    senses.tag_corpus(write("a.txt", text := " ".join(LINES[:300])), out := io.BytesIO(), "jsonl")
    tags = [json.loads(line) for line in out.getvalue().splitlines()]
    assert [(t["line"], t["label"], t["start"], t["end"], t["confidence"]) for t in tags] == [
        (1, t.label, t.start, t.end, pytest.approx(t.confidence, abs=1e-3))
        for t in senses.tag(text)
    ]


def test_offsets_count_in_the_cell_as_written(write, senses):
    cells = ["<p>Cash &amp; <b>loan</b></p>\r\nat the Bank", None, "caf&eacute; by the river bank"]
    pl.DataFrame({"title": ["bank"] * 3, "text": cells}).write_csv("a.csv")
    found = senses.concordance("bank", "a.csv")
    assert [(r.file, r.line, r.text, r.text[r.start : r.end]) for r in found] == [
        ("a.csv", 1, cells[0], "Bank"),
        ("a.csv", 3, cells[2], "bank"),
    ]
    assert [cells[2][tag.start : tag.end] for tag in senses.tag(cells[2])][:2] == [
        "caf&eacute;",
        "by",
    ]
    assert sum(row.uses for row in senses.count_senses("a.csv", "bank")) == 2


def test_token_lists_are_never_split_again(lines):
    tagged = [[f"{word}/X" for word in line] + ["New York"] for line in lines[:1500]]
    model = fit(tagged)
    uses = sum("bank/X" in line for line in tagged)
    assert len(model.concordance("bank/X", tagged)) == uses
    assert sum(row.uses for row in model.count_senses(tagged, "New York")) == 1500
    assert [tag.token for tag in model.tag(tagged[0])] == tagged[0]


def test_a_space_remembers_its_columns(write, films, space, run):
    table = pl.DataFrame(
        {"plot": films["text"], "title": films["name"], "own": space.embedding_.tolist()}
    )
    other = table.with_columns(text=pl.col("plot").reverse())
    other.write_parquet("a.parquet")
    fs.ConceptualSpace(3).fit("a.parquet", text="plot", vectors="own").save("model")
    fitted = fs.load("model")
    assert fitted.names_ == films["name"]
    run("facets transform model a.parquet -o out.parquet")
    for placed in (fitted.transform(other), pl.read_parquet("out.parquet").drop("name")):
        np.testing.assert_allclose(placed, fitted.coordinates(), atol=1e-4)
    with pytest.raises(fs.FacetsenseError, match="The texts were in 'plot'"):
        fitted.transform(other.drop("plot"))


@pytest.mark.parametrize("alias", ["a.txt", "link.txt", "hard.txt", "sub/../a.txt"])
def test_no_call_replaces_what_it_or_its_model_read(write, senses, alias):
    Path("sub").mkdir()
    Path("link.txt").symlink_to(write("a.txt", TEXT))
    os.link("a.txt", "hard.txt")
    fit("a.txt").save("sub/senses")
    fs.Word2Vec(epochs=1).fit("a.txt").partial_fit(LINES).save("sub/words")
    with Path("a.txt").open() as lines, Path("a.txt").open("ab") as appended:
        for call in (
            lambda: senses.tag_corpus("a.txt", alias),
            lambda: senses.tag_corpus(iter([Path("a.txt")]), alias),
            lambda: senses.tag_corpus(lines, alias),
            lambda: senses.tag_corpus(list(fs.Documents("a.txt")), alias),
            lambda: fs.Word2Vec(epochs=1).fit(iter(fs.Documents("a.txt"))).save(alias),
            lambda: senses.tag_corpus(alias, appended),
            lambda: fs.load("sub/senses").tag_corpus(LINES, alias),
            lambda: fs.load("sub/senses").save(alias),
            lambda: fs.load("sub/senses").word_vectors_.write(alias),
            lambda: fs.load("sub/words").context_vectors_.write(alias),
            lambda: fs.load("sub/words").vectors_.write("sub/words"),
            lambda: fs.explore(fs.load("sub/senses"), alias),
            lambda: fit(LINES, word_model=fs.load("sub/words")).save("sub/words"),
        ):
            with pytest.raises(fs.FacetsenseError, match="would be lost"):
                call()
    assert Path("a.txt").read_text() == TEXT
    fs.load("sub/words").partial_fit(LINES).save("sub/words")


@pytest.mark.parametrize(
    "command",
    [
        "facets fit films.csv --vectors v.npy -o v.npy",
        "facets fit films.csv --word-vectors corpus.words -o corpus.words",
        "words fit news.txt --from corpus.words -o corpus.words",
        "words fit . -o news.txt",
        "export new -o films.csv",
        "export x.metadata.tsv --format projector -o x.tsv",
        "explore new -o films.csv",
        "senses tag corpus.senses news.txt -o corpus.senses",
    ],
)
def test_no_command_replaces_what_it_or_its_model_read(folder, run, space, command):
    np.save("v.npy", space.embedding_)
    shutil.copy("films.facets", "x.metadata.tsv")
    if " new " in command:
        run("facets fit films.csv --n-facets 1 --space-dim 20 -o new")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert "would be lost" in run(command, status=1).err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_model_in_its_corpus_folder_is_fitted_again(write, run):
    write("corpus/a.txt", TEXT)
    for _ in range(2):
        run("words fit corpus -o corpus/model --epochs 1")
    assert fs.load("corpus/model").counts_.sum() == len(TEXT.split())


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_nothing_hangs_in_a_forked_child(folder):
    program = """if True:
        import multiprocessing, polars as pl, facetsense as fs
        from facetsense.cli import main
        table = pl.read_csv("films.csv")
        table.write_parquet("films.parquet")
        def work(_):
            fs.load("corpus.words").vectors_.write("a.vec")
            fs.load("corpus.senses").tag_corpus(table, "a.jsonl")
            fs.SenseEmbeddings("k-embeddings", epochs=1).fit("films.parquet")
            return len(fs.WordVectors.read("a.vec")), main("export films.facets -o a.csv".split())
        here = work(0)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.map_async(work, [0]).get(60) == [here]"""
    subprocess.run([sys.executable, "-c", program], check=True)
