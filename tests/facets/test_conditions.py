import pickle
from datetime import date

import polars as pl
import pytest

import facetsense as fs
from facetsense.errors import FacetsenseWarning


@pytest.fixture(scope="module")
def table(films):
    rows = range(len(films["text"]))
    return pl.DataFrame(films).with_columns(
        pl.Series("2nd year", [None if row % 7 == 0 else 1950 + row % 60 for row in rows]),
        pl.Series("day", [date(2020, 1 + row % 12, 1) for row in rows]),
        pl.Series("score", rows),
    )


@pytest.fixture(scope="module", params=["frame", "csv", "parquet"])
def fitted(request, table, tmp_path_factory):
    source = table
    if request.param != "frame":
        source = tmp_path_factory.mktemp("table") / f"films.{request.param}"
        getattr(table, f"write_{request.param}")(source)
    space = fs.ConceptualSpace(1, facets={"lead": ["robot", "pirate", "wizard"]}, space_dim=20)
    return space.fit(source, text="text", names="name")


def rows(fitted, where):
    return {match.row for match in fitted.similar(text="a robot", n=1000, where=where)}


@pytest.mark.parametrize(
    ("where", "expression"),
    [
        ("mood=Funny|gory", pl.col("mood").is_in(["funny", "gory"])),
        (
            ["mood != funny", "2nd year>=2000"],
            (pl.col("mood") != "funny") & (pl.col("2nd year") >= 2000),
        ),
        ("2nd year=1960.0", pl.col("2nd year") == 1960),
        ("day<2020-03-01", pl.col("day") < date(2020, 3, 1)),
        ({"2nd year": [1951, 1952]}, pl.col("2nd year").is_in([1951, 1952])),
        ({"mood": lambda mood: "g" in mood}, pl.col("mood").str.contains("g")),
    ],
)
def test_conditions_choose_as_polars_does(fitted, table, where, expression):
    assert rows(fitted, where) == set(table.filter(expression)["score"]) != set()


def test_a_condition_on_tags(fitted):
    assert rows(fitted, "lead=pirate") == {t.row for t in fitted.tags() if t.value == "pirate"}


def test_every_query_returns_columns(fitted, films):
    options = {"where": "mood=gory", "columns": ["mood", "score", "2nd year"]}
    for matches in (
        fitted.rank("robot", **options),
        fitted.like("Alien", "pirate", **options),
        fitted.concept([0, 1], **options).matches,
    ):
        assert [(m.mood, int(m.column_score)) for m in matches] == [
            ("gory", m.row) for m in matches
        ]
        assert matches[9]._fields[-1] == "column_2nd_year"
    assert films["text"][5].encode() not in pickle.dumps(fitted)


def test_mistakes_in_conditions_are_named(fitted):
    for where, message in {
        "mood": "Write a condition",
        "moood=gory": "moood",
        "lead=robbot": "Did you mean 'robot'",
        "mood>3": "Only numbers",
    }.items():
        with pytest.raises(fs.FacetsenseError, match=message):
            rows(fitted, where)
    with pytest.warns(FacetsenseWarning, match="Did you mean 'gory'"):
        assert not rows(fitted, "mood=goory")
