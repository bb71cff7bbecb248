"""Table 3 of Alshaikh et al. (2019), and the default method beside simpler ones."""

import numpy as np
from harness import table
from sklearn.decomposition import PCA, FastICA

import facetsense as fs
from facetsense.evaluation.facets import agreement, best_part, classify
from facetsense.evaluation.labels import read_labels
from facetsense.facets.methods import METHODS

TABLE_3 = {"buildings": ["country", "admin_location"], "films-3k": ["genre", "country"]}
COLUMNS = {
    "films-3k": ["genre", "country"],
    "recipes": ["course", "method", "ingredient"],
    "boardgames": ["category", "mechanics"],
}


def labelled(data, name, columns):
    """Only among the buildings does an empty list mean that no class applies."""
    items = data.catalogue(name)
    labels = {
        c: [x if x or name == "buildings" else None for x in items[c].to_list()] for c in columns
    }
    return items["text"].to_list(), labels


def table_3(data):
    glove, cells = fs.WordVectors.read(data.folder / "text/glove-6b-50d-top100k.txt.xz"), {}
    for name, columns in TABLE_3.items():
        texts, labels = labelled(data, name, columns)
        for method in [*list(METHODS)[1:], "contrast"]:
            space = fs.ConceptualSpace(method=method)
            if method != "contrast":
                space.set_params(word_vectors=glove, nouns_and_adjectives=name != "buildings")
            fs.tune(space, labels, texts) if METHODS[method].tuned else space.fit(texts)
            whole = {"inc-agg": "whole MDS space", "contrast": "whole default space"}.get(method)
            for title, is_whole in [(whole, True)] * bool(whole) + [(method, False)]:
                for (_, classifier), f1 in classify(space, labels, is_whole).items():
                    if classifier != "always yes" or title == "whole MDS space":
                        cells.setdefault(classifier, {}).setdefault(title, []).append(f1)
    row = table(
        "Classifier", "Space", *(f"{n} {c}" for n, columns in TABLE_3.items() for c in columns)
    )
    for classifier, spaces in cells.items():
        for title, scores in spaces.items():
            row(classifier, title, *(f"{score:.2f}" for score in scores))


def matched(parts, space, labels):
    """For each column, the agreement of the part that suits it best on the other half."""
    for name, cells in labels.items():
        best, held_out = best_part(parts, read_labels(name, cells, space._fitted.is_placed, 0))
        yield agreement(parts[best], held_out)


def facet_parts(space):
    return [space.coordinates(facet) for facet in space.facets_]


def beside_components(data):
    scores = {}
    for name, columns in COLUMNS.items():
        texts, labels = labelled(data, name, columns)
        space = fs.ConceptualSpace().fit(texts)
        items, random = space.embedding_, np.random.default_rng(0)
        independent = FastICA(whiten="unit-variance", max_iter=300, random_state=0).fit(items)
        by_strength = np.argsort(-np.linalg.norm(independent.mixing_, axis=0))
        for title, parts in {
            "Default facets": facet_parts(space),
            "`inc-agg` facets": facet_parts(fs.ConceptualSpace(method="inc-agg").fit(texts)),
            "PCA, in tens": np.hsplit(PCA().fit_transform(items), 10),
            "ICA, in tens": np.hsplit(independent.transform(items)[:, by_strength], 10),
            "Random, in tens": np.hsplit(
                items @ np.linalg.qr(random.normal(size=(100, 100)))[0], 10
            ),
            "All 100 dimensions": [items],
        }.items():
            scores.setdefault(title, []).extend(matched(parts, space, labels))
    row = table("Subspaces", *(f"{n} {c}" for n, columns in COLUMNS.items() for c in columns))
    for title, values in scores.items():
        row(title, *(f"{value:.2f}" for value in values))


def by_sense(data):
    row = table("Catalogue", "Mean agreement by words", "By senses")
    for name, columns in COLUMNS.items():
        texts, labels = labelled(data, name, columns)
        spaces = (
            fs.ConceptualSpace(senses=s).fit(texts) for s in (None, fs.SenseEmbeddings().fit(texts))
        )
        row(name, *(float(np.mean([*matched(facet_parts(s), s, labels)])) for s in spaces))
