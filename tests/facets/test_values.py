import re
from pathlib import Path

import numpy as np
import planted
import polars as pl
import pytest

import facetsense as fs
from facetsense.errors import FacetsenseWarning
from facetsense.facets.passages import passage_with

NAMED = {name: planted.FACETS[name] for name in ("setting", "hero")}


def fit(films, n_facets=1, labels=None, **params):
    space = fs.ConceptualSpace(n_facets, space_dim=30, **params)
    return space.fit(films["text"], names=films["name"], labels=labels)


def best(space, facet):
    (values,) = (f.values for f in space.facets_ if f.name == facet)
    return np.array([value.name for value in values])[space.scores(facet).argmax(axis=1)]


def codes(films, n_labelled):
    """The moods under names that no text mentions, and those of the first rows as labels."""
    truth = np.array([f"m{planted.FACETS['mood'].index(mood)}" for mood in films["mood"]])
    return truth, [*truth[:n_labelled], *[None] * (len(truth) - n_labelled)]


@pytest.fixture
def named(films):
    return fit(films, 2, facets=NAMED)


def test_named_values_reach_items_that_never_mention_them(named, films):
    assert {name: [*values] for name, values in named.schema().items()} == NAMED
    is_silent = np.array([h not in t for h, t in zip(films["hero"], films["text"], strict=True)])
    assert (best(named, "hero") == films["hero"])[is_silent].mean() > 0.95
    assert 0 <= named.scores("hero").min() < named.scores("hero").max() <= 1


def test_a_value_with_nothing_to_go_by_gets_no_item(films):
    with pytest.warns(FacetsenseWarning, match="No text mentions 'zzz'"):
        space = fit(films, facets={"hero": ["robot", "pirate", "zzz"]})
    assert space.scores("hero")[:, 2].max() < 1e-6


def test_inflections_state_a_value(films):
    plural = [
        re.sub(r"(robot|pirate|wizard|cowboy|desert|doctor)", r"\1s", t) for t in films["text"]
    ]
    texts = [*films["text"][:300], *plural[300:]]
    texts = [
        f"{text} {['carpet', 'carpets', 'helmet', 'helmets'][i % 4]}"
        for i, text in enumerate(texts)
    ]
    space = fit(films | {"text": texts}, facets={"hero": ["robot", "pirate"]})
    assert space.schema()["hero"]["robot"] == ["robot", "robots"]


def test_the_three_ways_mix(films):
    truth, _ = codes(films, 0)
    labels = [code if (truth[:row] == code).sum() < 5 else None for row, code in enumerate(truth)]
    space = fit(films, 3, {"code": labels}, facets={"hero": NAMED["hero"]})
    assert [facet.name for facet in space.facets_][:2] == ["hero", "code"]
    assert (best(space, "code") == truth).mean() > 0.95
    assert space.facets_[1].accuracy is None
    assert not set(space.facets_[2].words) & set(NAMED["hero"])


def test_many_labels_give_probabilities_and_an_honest_accuracy(films):
    truth, labels = codes(films, 500)
    random = np.random.default_rng(0)
    for row in random.choice(500, 150, replace=False):
        labels[row] = f"m{random.integers(6)}"
    space = fit(films, labels={"code": labels})
    assert (best(space, "code") == truth)[500:].mean() > 0.95
    assert space.facets_[0].accuracy == pytest.approx(0.75, abs=0.05)
    assert space.scores("code")[500:].max(axis=1).mean() == pytest.approx(0.75, abs=0.1)
    assert [tag.value for tag in space.tags() if tag.row < 500] == labels[:500]


def test_tags_say_where_they_are_stated(named, films):
    tags = named.tags()
    assert np.mean([films[tag.facet][tag.row] == tag.value for tag in tags]) > 0.99
    assert any(not tag.stated for tag in tags)
    for tag in tags:
        text = films["text"][tag.row]
        assert tag.stated == (tag.value in text) == (len(tag.evidence) > len(tag.value))
        assert tag.evidence.strip("…") in text
    assert sum(value.count for facet in named.facets_ for value in facet.values) == len(tags)


def test_an_item_may_have_several_values_or_none(named):
    with pytest.warns(FacetsenseWarning, match="no usable text"):
        tags = named.tags(["A robot and a pirate.", ""])
    assert {(t.row, t.value) for t in tags} == {(0, "robot"), (0, "pirate")}


@pytest.mark.parametrize(
    ("word", "text", "passage"),
    [
        ("car", "A card. The CAR left! Then rain.", "The CAR left!"),
        ("hong kong", "Off to Hong\nKong", "Off to Hong Kong"),
        ("c++", "We use C++ here.", "We use C++ here."),
        ("bank#2", "By the bank.", "By the bank."),
        ("car", ["a", "car"], "car"),
        ("car", "abcde " * 30 + "car" + " abcde" * 30, f"…{'abcde ' * 9}car{' abcde' * 9}…"),
    ],
)
def test_a_passage_is_the_sentence_of_the_word(word, text, passage):
    assert passage_with(word, text) == passage


def test_new_items_are_scored_as_the_fitted_ones(named, films):
    assert named.get_feature_names_out()[0] == "setting=desert"
    np.testing.assert_allclose(
        named.transform(films["text"][:5]), named.coordinates()[:5], atol=1e-5
    )
    matches = named.similar(text="One wizard", facet="hero")
    assert {films["hero"][match.row] for match in matches} == {"wizard"}


def test_revising_leaves_the_other_facets_exactly(named, films):
    before, schema = named.coordinates("setting"), named.schema()
    schema["place"] = {name.title(): words for name, words in schema.pop("setting").items()}
    schema["hero"]["outlaw"] = schema["hero"].pop("pirate") + schema["hero"].pop("cowboy")
    named.revise(schema | {"mood": planted.FACETS["mood"]})
    np.testing.assert_array_equal(named.coordinates("place"), before)
    assert named.facets_[1].values[0].name == "Desert"
    is_outlaw = np.isin(films["hero"], ["pirate", "cowboy"])
    assert ((best(named, "hero") == "outlaw") == is_outlaw).mean() > 0.95
    assert (best(named, "mood") == films["mood"]).mean() > 0.95


def test_labels_follow_their_values_through_a_merge(films):
    truth, labels = codes(films, 60)
    space = fit(films, labels={"code": labels})
    schema = {"code": {"m0": [], "m1": [], "m2": [], "m3": [], "last": ["m4", "m5"]}}
    space.revise(schema)
    assert (best(space, "code") == np.where(truth >= "m4", "last", truth)).mean() > 0.95


def test_adding_changes_no_earlier_tag(named, tmp_path):
    before, more = named.tags(), planted.catalogue(50, seed=1)
    after = named.add(more["text"]).tags()
    assert [tag[:4] for tag in after[: len(before)]] == [tag[:4] for tag in before]
    assert (best(named, "hero")[600:] == more["hero"]).mean() > 0.95
    assert named.names_[600] == "600"
    named.save(tmp_path / "model")
    np.testing.assert_array_equal(fs.load(tmp_path / "model").coordinates(), named.coordinates())


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"facets": ["hero"]}, "must map names"),
        ({"facets": {"hero": "robot"}}, "needs a list of values"),
        ({"facets": {"hero": ["robot", "robot "]}}, "a name of its own"),
        ({"facets": NAMED, "labels": {"hero": ["robbot"] * 600}}, "Did you mean 'robot'"),
        ({"labels": {"hero": ["robot"]}}, "has 1 labels"),
        ({"labels": {"hero": [None] * 600}}, "different labels"),
    ],
)
def test_mistakes_are_named(films, params, message):
    with pytest.raises(fs.FacetsenseError, match=message):
        fit(films, **params)


def test_the_command_tags_a_table_and_takes_corrections(folder, run):
    table = pl.read_csv("films.csv")
    table.with_columns(pl.when(pl.int_range(pl.len()) < 40).then("mood")).write_csv("part.csv")
    table.head(5).write_csv("new.csv")
    run("facets fit part.csv --label mood --n-facets 2 -o m")
    run("facets schema m -o m.toml")
    with Path("m.toml").open("a", encoding="utf-8-sig") as file:
        file.write('\n["=crew"]\n"Seeräuber" = ["pirate"]\nmachine = ["robot"]\n')
    run("facets revise m m.toml")
    run("facets add m new.csv")
    run("facets tag m -o tagged.csv")
    tagged = pl.read_csv("tagged.csv")
    assert tagged.columns[: table.width] == table.columns
    filled = tagged.filter(pl.col("mood (tags)") != "", pl.int_range(pl.len()) < 600)
    assert len(filled) > 450
    filled = filled.join(table, on="title")
    assert (filled["mood_right"] == filled["mood (tags)"]).mean() > 0.95
    assert set(tagged.filter(hero="robot")["'=crew"].drop_nulls()) == {"machine"}
    run("facets tag m new.csv --long -o long.jsonl")
    assert pl.read_ndjson("long.jsonl").rows() == list(map(tuple, fs.load("m").tags("new.csv")))
