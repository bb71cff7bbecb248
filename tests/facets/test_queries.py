import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from sklearn.linear_model import LogisticRegression

import facetsense as fs
from facetsense.facets.items import Names


def labels(films, column, matches):
    return {films[column][match.row] for match in matches}


def test_similar_in_one_respect(space, films):
    matches = space.similar("Alien", facet="setting", n=30)
    assert labels(films, "setting", matches) == {films["setting"][0]}
    assert len(labels(films, "hero", matches)) > 1
    for match in matches:
        is_stated = films["setting"][0] in films["text"][match.row]
        assert match.words == (films["setting"][0],) * is_stated
        assert match.row
    assert list(pd.DataFrame(matches)) == ["name", "score", "row", "words"]


def test_mixes_and_unlike(space, films):
    both = space.similar("alien", {"setting": 2, "hero": 1}, n=5)
    assert [labels(films, c, both) for c in ("setting", "hero")] == [
        {films[c][0]} for c in ("setting", "hero")
    ]
    apart = space.similar("Alien", "setting", unlike="hero")
    assert labels(films, "setting", apart) == {films["setting"][0]}
    assert films["hero"][0] not in labels(films, "hero", apart)


def test_a_new_text(space, films):
    assert labels(films, "hero", space.similar(text="A wizard!", facet="hero")) == {"wizard"}


def test_rank_finds_items_that_never_use_the_word(space, films):
    matches = space.rank("Hong Kong", films["setting"].count("hong kong") - 3)
    assert labels(films, "setting", matches) == {"hong kong"}
    assert any("hong kong" not in films["text"][match.row] for match in matches)


def test_like_changes_only_what_is_asked(space, films):
    row = films["mood"].index("gory")
    matches = space.like(row, more=["funny"], less=["gory"], n=5)
    assert labels(films, "mood", matches) == {"funny"}
    assert all(any(films[c][m.row] == films[c][row] for c in ("hero", "setting")) for m in matches)


def test_compare_and_describe(space, films):
    triples = list(zip(films["setting"], films["hero"], films["mood"], strict=True))
    stated = [{w for w in t if w in text} for t, text in zip(triples, films["text"], strict=True)]
    one, *others = (row for row, words in enumerate(stated) if len(words) == 3)
    other = next(i for i in others if np.equal(triples[i], triples[one]).tolist() == [0, 1, 0])
    first, *rest = space.compare(one, other)
    assert (first.facet, first.both[0]) == ("hero", films["hero"][one])
    assert all(row.first == (films[row.facet][one],) for row in rest)
    for row in range(20):
        assert {word for trait in space.describe(row) for word in trait.words} == stated[row]


def test_unlike_alone_keeps_the_rest_alike(space, films):
    matches = space.similar("Alien", unlike="hero")
    assert films["hero"][0] not in labels(films, "hero", matches)
    assert all(labels(films, c, matches) == {films[c][0]} for c in ("setting", "mood"))


def test_a_concept_from_examples(space, films):
    matches, facets = space.concept(
        [i for i, hero in enumerate(films["hero"]) if hero == "pirate"][:6]
    )
    assert labels(films, "hero", matches) == {"pirate"}
    assert (facets[0].facet, facets[0].words[0]) == ("hero", "pirate")


def test_a_removed_facet_cannot_be_read(space, films):
    def accuracy(column):
        return (
            LogisticRegression()
            .fit(rest := space.without("mood"), films[column])
            .score(rest, films[column])
        )

    assert accuracy("mood") < 0.4 < 0.95 < accuracy("hero")


def test_unknown_names_get_near_matches(space):
    for ask, near in [
        (lambda: space.similar("Alein"), "Alien"),
        (lambda: space.rank("wizzard"), "wizard"),
        (lambda: space.coordinates("seting"), "setting"),
    ]:
        with pytest.raises(fs.FacetsenseError, match=f"Did you mean '{near}'"):
            ask()


def test_a_shared_name_must_be_chosen():
    names = Names(["Heat", "Up", "Heat"])
    with pytest.raises(fs.FacetsenseError, match="'Heat#0', 'Heat#2'"):
        names.row("Heat")
    assert names.row("Heat#2") == 2


def test_results_show_as_tables_of_text(space):
    results = space.similar("Alien", n=1)
    results[0] = results[0]._replace(name="<b>\x1b[2J")
    assert "&lt;b&gt;" in results._repr_html_()
    assert r"<b>\x1b[2J" in repr(results)
    assert "setting" in space._repr_html_()


def test_plots_name_what_they_show(space, senses, tmp_path):
    figures = (
        fs.plot_facet(space, "hero", "Alien"),
        fs.plot_directions(space, "robot", "scary", ["Heat"]),
    )
    texts = [[text.get_text() for text in f.axes[-1].get_legend().texts] for f in figures]
    assert texts[0][1:] == [
        f"{i}  {m.name}" for i, m in enumerate(space.similar("Alien", "hero", 6), 2)
    ]
    assert texts[1] == ["1  Heat"]
    bars = fs.plot_senses(senses, "bank").axes[0].patches
    assert [bar.get_width() for bar in bars] == [sense.share for sense in senses.senses("bank")]
    figures[0].savefig(tmp_path / "facet.png")
    pyplot.close("all")
