"""How well a space's facets serve labels that it never saw, always beside the whole space."""

from collections.abc import Collection, Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import average_precision_score

from facetsense.documents.reader import Corpus
from facetsense.documents.source import Source
from facetsense.errors import InputError
from facetsense.evaluation import classifiers
from facetsense.evaluation.labels import MOST_ITEMS, Labels, read_labels
from facetsense.facets.atlas import Atlas, region_evidence
from facetsense.facets.directions import best_words, fit_directions
from facetsense.facets.inputs import Inputs, Names, Vectors, read_inputs
from facetsense.facets.space import ConceptualSpace
from facetsense.progress import stage
from facetsense.results import Results
from facetsense.vectors import Matrix, unit_rows

Columns = Mapping[str, Collection[Any]]

_WORDS_OF_THE_WHOLE, _WORDS_OF_A_FACET = 2000, 200
_YES = "always yes"
_EXAMPLES, _DRAWS = (5, 20), 10
_NEIGHBOURS, _MATCHING_ITEMS = 10, 3000
_OVERLAPS, _CLUSTERS = (0.3, 0.5, 0.7), (50, 100, 200)


class Classified(NamedTuple):
    """Mean F1 over the column's classes."""

    column: str
    classifier: str
    facets: float
    whole_space: float
    always_yes: float


class FewShot(NamedTuple):
    """Mean average precision, when a class is ranked from a few of its members."""

    column: str
    examples: int
    learner: str
    facets: float
    whole_space: float
    chance: float


class ColumnMatch(NamedTuple):
    """The share of labels that an item has in common with its ten nearest."""

    column: str
    facet: str
    agreement: float
    whole_space: float
    chance: float


class FacetEvaluation(NamedTuple):
    classifiers: Results[Classified]
    few_shot: Results[FewShot]
    matches: Results[ColumnMatch]


class Trial(NamedTuple):
    overlap: float
    n_clusters: int
    f1: float


def evaluate_facets(space: ConceptualSpace, labels: Columns, seed: int = 0) -> FacetEvaluation:
    """`labels` maps each column's name to a label, a list of labels or `None` for each item."""
    atlas, columns = space.atlas_, _read(space, labels, seed)
    views = _facet_parts(atlas), [atlas.items]
    ours, whole = (classify(space, labels, is_whole, seed) for is_whole in (False, True))
    return FacetEvaluation(
        Results(
            Classified(name, title, ours[name, title], whole[name, title], whole[name, _YES])
            for name, title in ours
            if title != _YES
        ),
        Results(row for name in columns for row in _few_shot(name, views, columns[name], seed)),
        Results(_match(name, atlas, column) for name, column in columns.items()),
    )


def classify(
    space: ConceptualSpace, labels: Columns, whole_space: bool, seed: int = 0
) -> dict[tuple[str, str], float]:
    """The test F1 for each column and classifier, on the facets or on the whole space."""
    atlas, columns, scores = space.atlas_, _read(space, labels, seed), {}
    parts = [atlas.items] if whole_space else _facet_parts(atlas)
    with stage("Classifying", len(columns), "") as advance:
        n_words = _WORDS_OF_THE_WHOLE if whole_space else _WORDS_OF_A_FACET
        features = [_word_features(atlas, parts, n_words, seed)]
        for name, column in columns.items():
            for title, classifier, inputs in (
                (_YES, classifiers.always_yes, parts),
                ("tree, depth 1", classifiers.tree(1), features),
                ("tree, depth 3", classifiers.tree(3), features),
                ("SVM", classifiers.svm, parts),
                ("Gaussian", classifiers.gaussian, parts),
            ):
                scores[name, title] = classifiers.mean_f1(classifier, inputs, column)[1]
            advance(1)
    return scores


def tune(
    space: ConceptualSpace,
    labels: Columns,
    texts: Corpus,
    names: Names = None,
    vectors: Vectors = None,
    seed: int = 0,
) -> Results[Trial]:
    """Fit `space` with the paper's best `overlap` and `n_clusters`, and return every trial.

    The best has the highest F1 of the SVM on the tuning rows. The test rows of
    `evaluate_facets` with the same seed play no part.
    """
    if not space.method.endswith("-agg"):
        raise InputError(f"The method {space.method!r} has neither value to tune.")
    inputs = read_inputs(texts, None, names, vectors)
    overlaps = [space.overlap] if space.method == "cos-inc-agg" else _OVERLAPS
    trials, trial_vectors = [], inputs.vectors
    for overlap, n_clusters in product(overlaps, _CLUSTERS):
        encoder = space.encoder if trial_vectors is None else None
        trial = clone(space).set_params(overlap=overlap, n_clusters=n_clusters, encoder=encoder)
        parts = _facet_parts(
            trial._fit_inputs(Inputs(inputs.descriptions, None, trial_vectors, Source())).atlas_
        )
        if trial_vectors is None and trial.atlas_.is_placed.all():
            trial_vectors = trial.embedding_  # the same in every trial, so it is made once
        columns = _read(trial, labels, seed).values()
        f1 = np.mean([classifiers.mean_f1(classifiers.svm, parts, c)[0] for c in columns])
        trials.append(Trial(overlap, n_clusters, float(f1)))
    trials.sort(key=lambda trial: -trial.f1)
    space.set_params(overlap=trials[0].overlap, n_clusters=trials[0].n_clusters)
    space._fit_inputs(inputs)
    return Results(trials)


def _read(space: ConceptualSpace, labels: Columns, seed: int) -> dict[str, Labels]:
    if not isinstance(labels, Mapping) or not labels:
        raise InputError('Give the labels by column: {"genre": [one cell for each item]}.')
    placed = space.atlas_.is_placed
    return {name: read_labels(name, cells, placed, seed) for name, cells in labels.items()}


def mentions_of(atlas: Atlas) -> sparse.csr_array:
    """Which items use each word."""
    entries = np.ones(len(atlas.used), np.float32), atlas.used.astype(np.int32), atlas.word_starts
    return sparse.csr_array(entries, (len(atlas.items), len(atlas.words))).T.tocsr()


def _facet_parts(atlas: Atlas) -> list[Matrix]:
    return [atlas.items @ facet.basis.T for facet in atlas.facets]


def _word_features(atlas: Atlas, parts: list[Matrix], n_words: int, seed: int) -> Matrix:
    """The items along the directions of each part's best words, which is what trees get."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(atlas.is_placed))[:MOST_ITEMS]
    mentions = mentions_of(atlas)[:, rows]
    mentions = mentions[np.flatnonzero(np.diff(mentions.indptr) > 1)]
    features = []
    for part in parts:
        best = best_words(part[rows], mentions, n_words, seed)
        scores = part @ fit_directions(part[rows], mentions[best]).weights.T
        # Steps of a quarter of a standard deviation make the trees several times as fast.
        features.append((4 * scores / (scores.std(axis=0) + 1e-12)).round())
    return np.asarray(np.hstack(features), np.float32)


def _nearness(parts: list[Matrix], examples: NDArray[np.intp]) -> Any:
    return sum(unit_rows(part) @ part[examples].mean(axis=0) for part in parts)


def _region(parts: list[Matrix], examples: NDArray[np.intp]) -> Any:
    return sum(region_evidence(part, examples)[0] for part in parts)


def _few_shot(
    name: str, views: tuple[list[Matrix], ...], labels: Labels, seed: int
) -> Iterator[FewShot]:
    views = tuple([part[labels.rows] for part in parts] for parts in views)
    for size, (title, learner) in product(_EXAMPLES, [("mean", _nearness), ("region", _region)]):
        random, precisions = np.random.default_rng(seed), []
        for truth, _ in product(labels.classes.T, range(_DRAWS)):
            examples = random.choice(np.flatnonzero(truth), size, replace=False)
            rest = np.delete(truth, examples)
            rankings = (np.delete(learner(parts, examples), examples) for parts in views)
            precisions.append([*(average_precision_score(rest, r) for r in rankings), rest.mean()])
        yield FewShot(name, size, title, *np.mean(precisions, axis=0).tolist())


def agreement(points: Matrix | None, labels: Labels) -> float:
    """The mean Jaccard index of an item's labels with its neighbours', or with any item's."""
    classes = labels.classes[:_MATCHING_ITEMS].astype(np.float32)
    both, sizes = classes @ classes.T, classes.sum(axis=1)
    shared = (both / np.maximum(sizes + sizes[:, None] - both, 1))[sizes > 0]
    if points is None:
        return float((shared.sum(axis=1) - 1).mean() / (len(classes) - 1))
    unit = unit_rows(points[labels.rows[:_MATCHING_ITEMS]])
    cosines = unit @ unit.T
    np.fill_diagonal(cosines, -np.inf)
    nearest = np.argpartition(-cosines[sizes > 0], _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
    return float(np.take_along_axis(shared, nearest, axis=1).mean())


def _match(name: str, atlas: Atlas, labels: Labels) -> ColumnMatch:
    scores = [agreement(part, labels) for part in _facet_parts(atlas)]
    baselines = agreement(atlas.items, labels), agreement(None, labels)
    return ColumnMatch(name, atlas.facets[np.argmax(scores)].name, max(scores), *baselines)
