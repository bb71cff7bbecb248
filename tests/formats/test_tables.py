import csv
import gzip
import io
import json

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import facetsense as fs
from facetsense.cli.facet_options import Columns
from facetsense.formats import tables

ROWS = [
    ["id", "Name", "Description"],
    ["001", "Crème brûlée", "Une crème très légère, dorée; servie à côté du café.\nÇa régale."],
    ["002", 'The "Tart"', ""],
    *(
        [f"{i:03}", f"Pâté {i}", f"Préparé à l'ancienne avec {i} épices écrasées"]
        for i in range(3, 30)
    ),
]
EXPECTED = [row[2] for row in ROWS[1:]], [row[1] for row in ROWS[1:]], None


def delimited(rows=ROWS, **options):
    csv.writer(text := io.StringIO(), **{"lineterminator": "\n"} | options).writerows(rows)
    return text.getvalue()


def excel():
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["Our menu"], [], *ROWS]):
            sheet.write_row(number, 0, row)
    return content.getvalue()


def parquet():
    pl.DataFrame(ROWS[1:], ROWS[0], orient="row").write_parquet(content := io.BytesIO())
    return content.getvalue()


RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
FILES = {
    "plain[1].csv": delimited().encode(),
    "semicolons.csv": delimited(delimiter=";").encode("cp1252"),
    "hinted.csv": ("sep=;\n" + delimited(delimiter=";")).encode(),
    "tabs.txt": delimited(delimiter="\t").encode("utf-16"),
    "windows.csv": delimited().replace("\n", "\r\n").encode("utf-8-sig"),
    "old-mac.csv": delimited().replace("\n", "\r").encode(),
    "titled.csv": delimited(
        [["Our menu", "", ""], [], *ROWS[:5], ["", "", ""], *ROWS[5:]]
    ).encode(),
    "shouted.csv": delimited([["id", " NAME", "description "], *ROWS[1:]]).encode(),
    "packed.CSV.gz": gzip.compress(delimited().encode()),
    "array.json": json.dumps(RECORDS, indent=1).encode(),
    "lines.jsonl": "\n".join(map(json.dumps, RECORDS)).encode(),
    "book.xlsx": excel(),
    "table.parquet": parquet(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_reads_alike(tmp_path, name):
    (path := tmp_path / name).write_bytes(FILES[name])
    assert Columns().read(path) == Columns(text=["Description"], name="Name").read(path) == EXPECTED
    assert Columns(name="ID").read(path)[1][:2] == ["001", "002"]


def test_a_folder_of_texts(tmp_path):
    for name, text in {
        "b.txt": "second text here",
        "a.txt": "first text here",
        ".hidden": "no",
    }.items():
        (tmp_path / name).write_text(text)
    assert Columns().read(tmp_path)[:2] == (["first text here", "second text here"], ["a", "b"])


@given(
    st.lists(st.lists(st.text("ab ,;\"\n'é"), min_size=2, max_size=2), min_size=1),
    st.sampled_from(",;\t"),
)
def test_any_cells_come_back(tmp_path, cells, separator):
    rows = [(str(i), *row) for i, row in enumerate(cells)]
    (tmp_path / "t.csv").write_bytes(
        delimited([("id", "a", "b"), *rows], delimiter=separator).encode()
    )
    assert tables.read_table(tmp_path / "t.csv", "utf-8").rows() == rows


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", 'a,text\n1,"x\ny"\n2,y,z\n3,w\n', "line 4: 3 cells"),
        ("t.csv", 'a,text\n1,x\n2,"y\n3,z\n', "line 3"),
        ("t.csv", "a,text\n", "no rows"),
        ("t.csv", "pros,cons\nvery good indeed,very bad indeed\n", "--text: 'pros', 'cons'"),
        ("t.jsonl", '{"text": "a"}\n{"text": \n', "line"),
        ("t.parquet", "not Parquet", "not a whole"),
        ("t.xlsx", "not Excel", "not a whole"),
    ],
)
def test_faults_are_named(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(fs.FacetsenseError, match=message):
        Columns().read(tmp_path / name)


def test_a_cell_past_the_limit(tmp_path):
    (tmp_path / "t.csv").write_text(f"a,text\n1,{'x' * (tables.MAX_CELL + 1)}\n")
    with pytest.raises(fs.FacetsenseError, match="10,000,000"):
        tables.read_table(tmp_path / "t.csv")


def test_formulas_stay_text(tmp_path):
    tables.write_matrix(tmp_path / "out.csv", -np.ones((2, 1)), ["=SUM(A1)", "001"], ["@x"])
    assert (tmp_path / "out.csv").read_text() == "name,'@x\n'=SUM(A1),-1.0\n001,-1.0\n"
