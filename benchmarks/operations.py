"""Everything but training: beside gensim and scikit-learn, and as whole commands."""

import shutil

import numpy as np
from gensim.models import KeyedVectors
from harness import command, process, seconds, table
from sklearn.linear_model import LogisticRegression

import facetsense as fs
from facetsense.evaluation.facets import mentions_of
from facetsense.facets.words import directions


def beside_peers(data):
    row = table("Operation", "Peer", "Ours, s", "Theirs, s", "Times ours")

    def compare(name, peer, ours, theirs):
        row(name, peer, ours, theirs, theirs / ours)

    glove = fs.WordVectors.read(data.folder / "text/glove-6b-50d-top100k.txt.xz")
    ours = glove._with_matrix(glove.matrix @ np.random.default_rng(0).normal(size=(50, 300)))
    for name in "vectors.vec", "vectors.bin":
        ours.write(path := data.scratch / name)
        compare(
            f"Read {name}, {path.stat().st_size / 1e6:.0f} MB",
            "gensim",
            seconds(lambda path=path: fs.WordVectors.read(path)),
            seconds(lambda p=path: KeyedVectors.load_word2vec_format(p, binary=p.suffix == ".bin")),
        )
    theirs, asked = KeyedVectors.load_word2vec_format(path, binary=True), ours.words[:20_000:100]
    loops = (lambda v=v: [v.most_similar(word) for word in asked] for v in (ours, theirs))
    one_by_one = [seconds(loop) for loop in loops]
    compare("Neighbours of 200 words, one by one", "gensim", *one_by_one)
    compare(
        "The same, with `neighbours`",
        "gensim",
        seconds(lambda: ours.neighbours(asked)),
        one_by_one[1],
    )
    questions = data.benchmark("questions-words.txt")
    compare(
        "Analogy evaluation",
        "gensim",
        seconds(lambda: fs.evaluate_words(ours, questions)),
        seconds(lambda: theirs.evaluate_word_analogies(questions, restrict_vocab=30_000)),
    )

    texts, space = (
        data.catalogue("films-3k")["text"],
        fs.ConceptualSpace(method="inc-agg", word_vectors=glove),
    )
    whole_fit, fitted = seconds(lambda: space.fit(texts), 3), space._fitted
    mentions, items = mentions_of(fitted), fitted.items
    oracle = LogisticRegression(C=directions.STRENGTH, class_weight="balanced")
    some = mentions[:: mentions.shape[0] // 200].toarray()
    a_word = seconds(lambda: [oracle.fit(items, labels) for labels in some]) / len(some)
    n, loop = mentions.shape[0], a_word * mentions.shape[0]
    compare(
        f"Directions of {n:,} words",
        "scikit-learn",
        seconds(lambda: directions.fit_directions(items, mentions)),
        loop,
    )
    compare(
        "The best 500 of them",
        "scikit-learn",
        seconds(lambda: directions.best_words(items, mentions, 500, 0)),
        loop,
    )
    compare("A whole `inc-agg` fit", "scikit-learn", whole_fit, loop + a_word * 500 * 10)


def queries(data):
    row, model, page = (
        table("Operation", "Seconds"),
        data.scratch / "films",
        data.scratch / "films.html",
    )
    row("`facetsense --help`", seconds(lambda: command("--help"), 3))
    tiny = data.wiki(1).read_text()[:64_000].splitlines()
    row("Train on 10,000 words", seconds(lambda: fs.Word2Vec().fit(tiny), 3))
    for workers in 1, 2:
        row(
            f"Read and train on wiki-1, {workers} thread(s)",
            seconds(lambda w=workers: fs.Word2Vec(workers=w).fit(data.wiki(1))),
        )
    fresh = f"import os; os.environ['NUMBA_CACHE_DIR'] = {str(data.scratch)!r}; import facetsense"
    row(
        "First run, with compiling",
        process("-c", f"{fresh}; facetsense.Word2Vec().fit(['a b ' * 999])")[0],
    )
    for name in "films-3k", "films":
        usage = command("facets", "fit", data.catalogue_file(name), "-o", model)
        row(f"`facets fit` on {name} ({usage.gigabytes:.1f} GB)", usage.seconds)
    space, texts = fs.load(model), data.catalogue("films-3k")["text"]
    for name, work in {
        "load": lambda: fs.load(model),
        "similar": lambda: space.similar("Alien", 0),
        "rank": lambda: space.rank("monster"),
        "like": lambda: space.like("Alien", "wedding", "kill"),
        "concept": lambda: space.concept([1, 2, 3]),
        "transform, 3,000 texts": lambda: space.transform(texts),
        "explore": lambda: fs.explore(space, page),
    }.items():
        row(name, seconds(work, 3))
    row("`facets similar`", seconds(lambda: command("facets", "similar", model, "Alien"), 3))
    row("`facets similar --text`", command("facets", "similar", model, "--text", "a spaceship")[0])
    opening, answer = in_a_browser(page, space._fitted.item_row("Alien"))
    row(f"Open the page ({page.stat().st_size / 1e6:.1f} MB)", opening)
    row("Its slowest answer", answer)


def in_a_browser(page_path, item):
    from playwright.sync_api import sync_playwright

    visit = """view => new Promise(done => {
        const start = performance.now();
        addEventListener("hashchange", () => requestAnimationFrame(() => setTimeout(
            () => done((performance.now() - start) / 1000))), {once: true});
        location.hash = view;
    })"""
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=flags
        ).new_page()
        opening = seconds(lambda: (page.goto(page_path.as_uri()), page.wait_for_selector("h1")))
        page.wait_for_timeout(1000)
        views = f"item={item}", f"item={item}&more=wedding&less=kill", f"facet=1&item={item}"
        return opening, max(page.evaluate(visit, view) for view in views)
