import copy
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import facetsense as fs
from facetsense.errors import collected_warnings
from facetsense.explorer import content

CHROMIUM = shutil.which("chromium")
MARKUP = "</script><img src=x onerror=alert(1)>"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="These tests need `chromium` on the PATH.")


@pytest.fixture(scope="module")
def browser():
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=flags, chromium_sandbox=os.geteuid() != 0
        )


@pytest.fixture
def open_page(browser, tmp_path):
    page, problems, path = browser.new_page(), [], tmp_path / "page.html"
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda r: r.url.startswith(path.as_uri()) or problems.append(r.url))

    def open_model(model, view=""):
        fs.explore(model, path, MARKUP)
        page.goto(f"{path.as_uri()}#{view}")
        return page

    yield open_model
    assert not page.locator("img").count()
    page.close()
    assert not problems


def rows(page, selector):
    return [
        int(li.get_attribute("data-row")) for li in page.locator(f"{selector} li[data-row]").all()
    ]


def choose(page, box, text):
    page.fill(box, text)
    page.keyboard.press("Enter")


def test_the_page_ranks_as_python_does(open_page, space):
    page = open_page(space)
    expect(page.locator("h2")).to_have_text([facet.name for facet in space.facets_])
    choose(page, "#find", "alien")
    expect(page.locator("h1")).to_have_text("Alien")
    for facet in range(3):
        assert rows(page, f"#in-{facet}") == [m.row for m in space.similar("Alien", facet, 6)]
    assert rows(page, "#like") == [m.row for m in space.similar("Alien", n=12)]
    choose(page, "#more", "funny")
    expect(page.locator(".chip.more")).to_have_count(1)
    choose(page, "#less", "gory")
    expect(page.locator(".chip.less")).to_have_count(1)
    page.reload()
    assert rows(page, "#like") == [m.row for m in space.like("Alien", "funny", "gory", 12)]


@pytest.mark.parametrize("reliability", [0, 0.9])
def test_the_page_steers_by_mentions_and_explains_by_them(open_page, films, reliability):
    texts = [  # the plurals are in a few rows that lie far apart
        text
        + " and robots and charts or chart and plants or plant and coasts or coast"
        * (row % 290 < 4)
        for row, text in enumerate(films["text"])
    ]
    model = fs.ConceptualSpace(3, space_dim=30).fit(texts)
    fitted = model._fitted
    model._adopt(replace(fitted, word_reliability=np.full(len(fitted.words), reliability)))
    page = open_page(model, "item=5&more=robot&more=robots&less=jungle")
    with collected_warnings() as warnings:
        matches = model.like(5, ["robot", "robots"], "jungle", 12)
    assert rows(page, "#like") == [match.row for match in matches]
    assert ("only mentions count" in page.inner_text("#like")) == bool(warnings)
    for match, why in zip(matches, page.locator("#like .why").all_inner_texts(), strict=True):
        assert all(word in texts[match.row] for word in why.split(", "))


def test_the_map_by_keyboard_and_on_a_narrow_screen(open_page, space):
    page = open_page(space, f"facet={space._fitted.facet_index('hero')}&word=robot")
    assert rows(page, "main") == [match.row for match in space.rank("robot", 12)]
    page.set_viewport_size({"width": 360, "height": 700})
    before = page.locator("canvas").screenshot()
    page.press("canvas", "+")
    assert page.locator("canvas").screenshot() != before
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_names_stay_text_and_omissions_are_stated(open_page, space, monkeypatch):
    monkeypatch.setattr(content, "ITEM_NUMBERS", 100 * (30 + space.coordinates().shape[1]))
    hostile = copy.copy(space)
    hostile._adopt(replace(space._fitted, names=[MARKUP] * 600))
    page = open_page(hostile.rename({0: MARKUP}))
    choose(page, "#find", "onerror")
    expect(page.locator("h1")).to_contain_text(f"{MARKUP}#")
    expect(page.locator("footer")).to_contain_text("100 of the 600 items")


def test_the_senses_page(open_page, senses, lines):
    marked = [[MARKUP if word == "loan" else word for word in line] for line in lines]
    model = fs.SenseEmbeddings(workers=1).fit(marked)
    page = open_page(model)
    expect(page.locator("h2")).to_have_text([row.word for row in model.ambiguous()])
    choose(page, "#find", "bank")
    expect(page.locator(".sense")).to_have_count(2)
    for card, sense in zip(page.locator(".sense").all(), model.senses("bank"), strict=True):
        expect(card.locator(".chips").first.locator(".chip")).to_have_text(
            list(sense.neighbours[:8])
        )
        expect(card.locator("blockquote")).to_have_text(list(sense.examples))
    choose(page, "#find", "onerror")
    expect(page.locator("h1")).to_have_text(MARKUP)
