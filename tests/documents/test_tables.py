import csv
import gzip
import io
import json
import zipfile

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import facetsense as fs
from facetsense.documents.items import read_columns, read_items
from facetsense.documents.tables.delimited import MAX_CELL
from facetsense.formats import text_files

HEADER = ["id", "Name", "Description"]
ROWS = [
    ["001", "Crème brûlée", "Une crème très légère, dorée; servie à côté du café.\nÇa régale."],
    ["002", 'The "Tart"', ""],
    *([f"{i:03}", f"Pâté {i}", f"Préparé à l'ancienne, avec {i} épices"] for i in range(3, 60)),
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FRAME = pd.DataFrame(RECORDS)
EXPECTED = [row[2].split() for row in ROWS], [row[1] for row in ROWS]


def read(source, **choices):
    items = read_items(fs.Documents(source, **choices))
    return [text.split() for text in items.descriptions], items.names


def delimited(rows=(HEADER, *ROWS), **options):
    csv.writer(text := io.StringIO(), **{"lineterminator": "\n"} | options).writerows(rows)
    return text.getvalue()


def excel(**sheets):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        if "hidden" in sheets:
            sheet.activate()
            book.get_worksheet_by_name("hidden").hide()
    return content.getvalue()


def parquet(records=RECORDS):
    pl.DataFrame(records).write_parquet(content := io.BytesIO())
    return content.getvalue()


def zipped(**files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name.replace("_", "."), data)
    return content.getvalue()


def json_lines(records=RECORDS):
    return "\n".join(map(json.dumps, records))


QUESTIONS = ["Response ID", "What is the dish called?", "How would you describe the dish?"]
FILES = {
    "plain[1].csv": delimited(),
    "semicolons.csv": delimited(delimiter=";").encode("cp1252"),
    "hinted.csv": "sep=;\n" + delimited(delimiter=";"),
    "tabs.txt": delimited(delimiter="\t").encode("utf-16"),
    "bars.csv": delimited(delimiter="|"),
    "windows.csv": delimited().replace("\n", "\r\n").encode("utf-8-sig"),
    "old-mac.csv": delimited().replace("\n", "\r"),
    "titled.csv": delimited([["Our menu", "", ""], [], HEADER, *ROWS[:5], ["", "", ""], *ROWS[5:]]),
    "shouted.csv": delimited([["id", " NAME", "description "], *ROWS]),
    "unnamed-first.csv": delimited([["", *HEADER[1:]], *ROWS]),
    "unnamed-last.csv": delimited([[*HEADER, ""], *([*row, "x"] for row in ROWS)]),
    "trailing.csv": delimited([HEADER, *([*row, ""] for row in ROWS)]),
    "from-r.tsv": delimited([HEADER[1:], *ROWS], delimiter="\t"),
    "short-at-the-end.csv": delimited([HEADER, *([*row, "x"] for row in ROWS)]),
    "headerless.csv": delimited(ROWS),
    "titled-headerless.csv": delimited([["Our menu"], *ROWS]),
    "qualtrics.csv": delimited([HEADER, QUESTIONS, ['{"ImportId":"a"}'] * 3, *ROWS]),
    "survey-monkey.csv": delimited([HEADER, ["", "Response", "Open-Ended Response"], *ROWS]),
    "joined.csv": delimited([HEADER, *ROWS[:9], HEADER, *ROWS[9:]]),
    "packed.CSV.gz": gzip.compress(delimited().encode()),
    "packed.zip": zipped(a_csv=delimited([HEADER, *ROWS[:9]]), b_jsonl=json_lines(RECORDS[9:])),
    "lines.jsonl": json_lines(),
    "no-suffix": json_lines(),
    "array.json": json.dumps(RECORDS, indent=1),
    **{f"{o}.json": FRAME.to_json(orient=o) for o in ("columns", "index", "split", "table")},
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "by-id.json": json.dumps({f"k{i}": record for i, record in enumerate(RECORDS)}),
    "wrapped.json": json.dumps({"count": 59, "links": [{"a": 1}], "data": {"results": RECORDS}}),
    "parted.json": json.dumps({"train": RECORDS[:40], "test": RECORDS[40:]}),
    "nested.jsonl": json_lines([{"_id": r["id"], "_source": r} for r in RECORDS]),
    "book.xlsx": excel(menu=[["Our menu"], [], HEADER, *ROWS]),
    "hidden.xlsx": excel(hidden=[["text"], ["a lookup list"]], empty=[], menu=[HEADER, *ROWS]),
    "cover.xlsx": excel(notes=[["Exported on Monday"], ["by us"]], menu=[HEADER, *ROWS]),
    "total.csv": delimited([HEADER, *ROWS, ["Total", "59", ""]]),
    "two-levels.csv": delimited([["dish", "dish", "words"], HEADER, *ROWS]),
    "index-name.csv": delimited([["", *HEADER[1:]], ["id", "", ""], *ROWS]),
    "noted.csv": delimited([["Made on", "2024-01-01"], [], HEADER[1:], *(row[1:] for row in ROWS)]),
    "spark.csv": delimited(doublequote=False, escapechar="\\"),
    "values.json": FRAME.to_json(orient="values"),
    "named-split.json": FRAME.drop(columns="id").set_index("Name").to_json(orient="split"),
    "sheets.json": json.dumps({"range": "A1", "values": [HEADER, *ROWS]}),
    "pages.jsonl": json_lines([{"page": i, "results": RECORDS[i : i + 20]} for i in (0, 20, 40)]),
    "by-id-noted.json": json.dumps({"_meta": {"by": "us"}} | {r["id"]: r for r in RECORDS}),
    "table.parquet": parquet(),
    "table.parquet.gz": gzip.compress(parquet()),
    "part-0000": parquet(),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", FILES)
def test_every_form_reads_alike(write, name):
    assert read(write(name, FILES[name])) == EXPECTED


@pytest.mark.parametrize(
    "frame",
    [RECORDS, FRAME, FRAME.set_index("Name"), pl.DataFrame(RECORDS), pl.LazyFrame(RECORDS)],
    ids=range(5),
)
def test_a_dataframe_reads_as_its_file_does(frame):
    assert read(frame) == read(frame, text="description", name="NAME") == EXPECTED


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("headerless.csv", "no header"),
        ("qualtrics.csv", "belongs to the header"),
        ("joined.csv", "line 12: the header stands here again"),
        ("total.csv", "holds totals"),
        ("hidden.xlsx", "'menu' is read"),
    ],
)
def test_what_was_guessed_or_left_out_is_said(write, name, message):
    with pytest.warns(UserWarning, match=message):
        read(write(name, FILES[name]))


def test_choices_settle_what_is_in_doubt(write):
    assert read(write("a.csv", delimited()), name="ID")[1][:2] == ["001", "002"]
    assert len(read("a.csv", header=False, text="column 3", name="column 2")[0]) == len(ROWS) + 1
    write("a.xlsx", FILES["hidden.xlsx"])
    assert (
        read("a.xlsx", sheet="Hidden")
        == read("a.xlsx", sheet=1)
        == ([["a", "lookup", "list"]], None)
    )


@pytest.mark.filterwarnings("error")
def test_questions_are_headings(write):
    rows = [["Timestamp", QUESTIONS[2]], *([f"2024/1/{i}", r[2]] for i, r in enumerate(ROWS))]
    assert read(write("a.csv", delimited(rows)))[0] == EXPECTED[0]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("header", ["", "review\n"])
def test_one_column_of_bare_texts(write, header):
    texts = [f'"Good", she said, and ate {i} more of them.' for i in range(60)]
    assert read(write("a.txt", header + "\n".join(texts)))[0] == [text.split() for text in texts]


PROSE = [f"It was a fine dish, and we had it {i} times" for i in range(60)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("first", ["Great", "N/A", "No comment", ""])
@pytest.mark.parametrize("spell", [str, "s{}".format, lambda i: f"R_{hash(i / 7) % 16**8:08x}1"])
def test_a_short_first_text_is_no_heading(write, first, spell):
    rows = [[spell(i), text] for i, text in enumerate([first, *PROSE])]
    assert len(read(write("a.csv", delimited(rows)))[0]) == len(rows)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "header",
    [
        ["Q1", "Q2", "Q3"],
        ["2023", "2024", "Kommentar"],
        ["Timestamp", "Age", "Please tell us in your own words what you ate last night."],
    ],
)
@pytest.mark.parametrize("first", [["1", "2"], ["TBA", "Not rated"], ["NA", "NA"]])
def test_a_header_is_one_row(write, header, first):
    rows = [
        [*first, "What a dish that was, we all agreed"],
        *([f"1{i}", i, t] for i, t in enumerate(PROSE)),
    ]
    assert len(read(write("a.csv", delimited([header, *rows])))[0]) == len(rows)


def test_a_missing_header_is_remembered(write):
    with pytest.warns(UserWarning, match="no header"):
        first = read_items(fs.Documents(write("a.csv", delimited(ROWS))))
    write("b.csv", delimited([["x", "Soup", "Great"], *ROWS]))
    assert read_items(fs.Documents("b.csv"), first.source.chosen).names[0] == "Soup"


def test_a_missing_value_in_a_table_of_one_column_keeps_its_row(write):
    pl.DataFrame({"text": [PROSE[0], None, *PROSE[1:]]}).write_csv("a.csv")
    assert read("a.csv")[0][:3] == [PROSE[0].split(), [], PROSE[1].split()]


def test_partitions_are_columns(write):
    write("table/year=1901/part-00000", delimited())
    assert set(read_columns(fs.Documents("table"))["year"]) == {"1901"}


def test_the_first_rows_may_have_no_text(write):
    write("wiki/0", json_lines([{"title": "A redirect", "text": ""}] * 3))
    write("wiki/1", json_lines([{"title": "Soup", "text": PROSE[0]}] * 2))
    assert [document.text for document in fs.Documents("wiki")][-1] == PROSE[0]


def test_a_folder_of_shards(write):
    write("shards/_SUCCESS", "")
    write("shards/_temporary/0/part-00.parquet", parquet())
    write("shards/dataset_info.json", '{"description": "dishes"}')
    write("shards/README.md", "Exported on Monday")
    for i in range(0, len(ROWS), 2):
        write(f"shards/part-{i:02}.parquet", parquet(RECORDS[i : i + 2]))
    assert read("shards") == EXPECTED
    assert len(list(fs.Documents("shards"))) == len(ROWS)
    write("shards/notes.txt", "Exported on Monday")
    with pytest.warns(UserWarning, match="2 other files.*README"):
        assert read("shards") == EXPECTED
    write("shards/part-99.jsonl", json_lines([{"Name": "a", "body": "b"}]))
    with (
        pytest.warns(UserWarning, match="README"),
        pytest.raises(fs.FacetsenseError, match="part-99"),
    ):
        read("shards")


def test_a_folder_of_texts(write):
    for name, text in {
        "b.txt": "second\ntext",
        "a.txt": "",
        "c/d.html": "<p>third",
        ".e": "no",
    }.items():
        write(f"texts/{name}", text)
    assert read("texts") == ([[], ["second", "text"], ["third"]], ["a", "b", "c/d"])


def test_running_text_is_never_taken_for_names(write):
    rows = [["summary", "text"], *([f"{i} " + "word " * 20, "more " * 30] for i in range(9))]
    assert read(write("a.csv", delimited(rows)))[1] is None


def test_lists_of_words_are_tokens(write):
    records = [{"tokens": ["It/PRP", "'s/VBZ"], "steps": ["Boil the eggs.", "Peel them."]}] * 3
    write("a.jsonl", json_lines(records))
    assert read_items(fs.Documents("a.jsonl", text="tokens")).descriptions[0] == [
        "It/PRP",
        "'s/VBZ",
    ]
    assert read("a.jsonl", text="steps")[0][0] == ["Boil", "the", "eggs.", "Peel", "them."]


CELLS = st.text("ab ,;\"\n'é")


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1), st.sampled_from(",;\t|"))
def test_any_quoted_cells_come_back(write, cells, separator):
    rows = [(str(i), *row) for i, row in enumerate(cells)]
    write("t.csv", delimited([("id", "a", "b"), *rows], delimiter=separator))
    assert list(zip(*read_columns(fs.Documents("t.csv")).values(), strict=True)) == rows


@given(
    st.lists(st.sampled_from(['"Open', 'a 12"', '"Good" he said', "plain", 'x "y" z']), min_size=3)
)
def test_bare_quotation_marks_swallow_no_row(write, texts):
    write("t.tsv", "id\ttext\n" + "".join(f"{i}\t{text}\n" for i, text in enumerate(texts)))
    assert read_columns(fs.Documents("t.tsv"))["text"] == texts


@given(
    st.lists(st.text(st.characters()), min_size=1),
    st.sampled_from([json_lines, json.dumps, lambda records: json.dumps(records, indent=1)]),
    st.integers(1, 40),
)
def test_any_json_comes_back_wherever_a_chunk_ends(write, monkeypatch, texts, dump, size):
    monkeypatch.setattr(text_files, "CHUNK_BYTES", size)
    records = [{"text": text, "n": 10**i} for i, text in enumerate(texts)]
    write("t.json", dump(records))
    assert read_columns(fs.Documents("t.json"))["n"] == [record["n"] for record in records]


def test_half_an_emoji(write):
    write("a.jsonl", json_lines([{"name": "a\ud83d", "text": "so nice \ud83d"}] * 2))
    assert read("a.jsonl") == ([["so", "nice", "\ufffd"]] * 2, ["a\ufffd"] * 2)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json"])
def test_tables_stream(write, name):
    records = [{"text": "some words " * 100}] * 5000
    content = {
        ".csv": "text\n" + "some words here\n" * 400_000,
        ".jsonl": json_lines(records),
        ".json": json.dumps(records),
    }
    write(name, content[name[1:]].encode() + b"\xff")
    documents = iter(fs.Documents(name, encoding="utf-8"))
    assert next(documents).text.startswith("some words")
    with pytest.raises(fs.FacetsenseError, match="not utf-8"):
        list(documents)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", 'a,text\n1,"x\ny"\n2,y,z\n3,w\n', "line 4: 3 cells"),
        ("t.csv", 'a,text\n1,x\n2,"y\n3,z\n', "line 3"),
        ("t.csv", "a,text\n", "no rows"),
        ("t.csv", "pros,cons\nvery good indeed,very bad indeed\n", "--text.*'pros', 'cons'"),
        ("t.csv", f"a,text\n1,{'x' * (MAX_CELL + 1)}\n", "10,000,000"),
        ("t.jsonl", '{"text": "a"}\n{"text": \n', "line"),
        ("t.json", '[{"text": "a"},\n{"text": "b"}', "line 2"),
        ("t.parquet", "not Parquet", "not a whole"),
        ("t.xlsx", "not Excel", "not a whole"),
    ],
    ids=range(9),
)
def test_faults_are_named(write, name, content, message):
    with pytest.raises(fs.FacetsenseError, match=message):
        read(write(name, content))
