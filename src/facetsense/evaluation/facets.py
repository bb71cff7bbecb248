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
from facetsense.facets.estimator import ConceptualSpace
from facetsense.facets.fitted import FittedSpace
from facetsense.facets.inputs import Inputs, Names, Vectors, read_inputs
from facetsense.facets.methods import find_method
from facetsense.facets.queries import region_likelihood
from facetsense.facets.words.directions import best_words, fit_directions
from facetsense.progress import stage
from facetsense.results import Results
from facetsense.vectors import Matrix, nearest_rows, unit_rows

Columns = Mapping[str, Collection[Any]]

_WORDS_OF_THE_WHOLE, _WORDS_OF_A_FACET = 2000, 200
_YES = "always yes"
_EXAMPLES, _DRAWS = (5, 20), 10
_NEIGHBOURS, _MATCHING_ITEMS = 10, 3000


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
    """Test a space's facets on labels that it never saw, beside the whole space.

    Parameters
    ----------
    space : ConceptualSpace
        A fitted one.
    labels : mapping
        From each column's name to a label, a list of labels or `None` for each item.
    seed : int, default=0
        Of the rows' split and the examples that are drawn.

    Returns
    -------
    classifiers, few_shot, matches : lists of named tuples
        The F1 of the paper's classifiers; the precision of ranking from a few examples; and the
        facet that suits each column best on half of the items, with its score on the other half.

    Raises
    ------
    FacetsenseError
        If the labels do not line up with the items, or no class has 25 members.
    """
    fitted, columns = space._fitted, _read(space, labels, seed)
    views = _facet_parts(fitted), [fitted.items]
    ours, whole = (classify(space, labels, is_whole, seed) for is_whole in (False, True))
    return FacetEvaluation(
        Results(
            Classified(name, title, ours[name, title], whole[name, title], whole[name, _YES])
            for name, title in ours
            if title != _YES
        ),
        Results(row for name in columns for row in _few_shot(name, views, columns[name], seed)),
        Results(_match(name, fitted, column) for name, column in columns.items()),
    )


def classify(
    space: ConceptualSpace, labels: Columns, whole_space: bool, seed: int = 0
) -> dict[tuple[str, str], float]:
    """The test F1 for each column and classifier, on the facets or on the whole space."""
    fitted, columns, scores = space._fitted, _read(space, labels, seed), {}
    parts = [fitted.items] if whole_space else _facet_parts(fitted)
    with stage("Classifying", len(columns), "") as advance:
        n_words = _WORDS_OF_THE_WHOLE if whole_space else _WORDS_OF_A_FACET
        features = [_word_features(fitted, parts, n_words, seed)]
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
    """Fit a space with the `overlap` and `n_clusters` that serve some labels best, as in the paper.

    The best has the highest F1 of the SVM on the tuning rows. The test rows of `evaluate_facets`
    with the same seed play no part.

    Parameters
    ----------
    space : ConceptualSpace
        With one of the paper's agglomerative methods. It is left fitted with the best values.
    labels, seed
        As in `evaluate_facets`.
    texts, names, vectors
        As in `ConceptualSpace.fit`.

    Returns
    -------
    list of named tuples
        Each trial's `overlap`, `n_clusters` and `f1`, best first.

    Raises
    ------
    FacetsenseError
        If the method has neither parameter, or as in `fit` and `evaluate_facets`.
    """
    if not (grid := find_method(space.method).tuned):
        raise InputError(f"The method {space.method!r} has neither value to tune.")
    inputs = read_inputs(texts, None, names, vectors)
    trials, trial_vectors = [], inputs.vectors
    for values in product(*grid.values()):
        encoder = space.encoder if trial_vectors is None else None
        trial = clone(space).set_params(**dict(zip(grid, values, strict=True)), encoder=encoder)
        fitted = trial._fit_inputs(
            Inputs(inputs.descriptions, None, trial_vectors, Source())
        )._fitted
        if trial_vectors is None and fitted.is_placed.all():
            trial_vectors = fitted.items  # the same in every trial, so it is made once
        parts, columns = _facet_parts(fitted), _read(trial, labels, seed).values()
        f1 = np.mean([classifiers.mean_f1(classifiers.svm, parts, c)[0] for c in columns])
        trials.append(Trial(trial.overlap, trial.n_clusters, float(f1)))
    trials.sort(key=lambda trial: -trial.f1)
    space.set_params(overlap=trials[0].overlap, n_clusters=trials[0].n_clusters)
    space._fit_inputs(inputs)
    return Results(trials)


def _read(space: ConceptualSpace, labels: Columns, seed: int) -> dict[str, Labels]:
    if not isinstance(labels, Mapping) or not labels:
        raise InputError('Give the labels by column: {"genre": [one cell for each item]}.')
    placed = space._fitted.is_placed
    return {name: read_labels(name, cells, placed, seed) for name, cells in labels.items()}


def mentions_of(fitted: FittedSpace) -> sparse.csr_array:
    """Which items use each word."""
    return fitted.word_counts.matrix(len(fitted.words)).sign().T.tocsr()


def _facet_parts(fitted: FittedSpace) -> list[Matrix]:
    return [fitted.coordinates_of(i) for i in fitted.chosen(None)]


def _word_features(fitted: FittedSpace, parts: list[Matrix], n_words: int, seed: int) -> Matrix:
    """The items along the directions of each part's best words, which is what trees get."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(fitted.is_placed))[:MOST_ITEMS]
    mentions = mentions_of(fitted)[:, rows]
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
    return sum(region_likelihood(part, examples)[0] for part in parts)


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
    nearest = nearest_rows(unit, np.flatnonzero(sizes > 0), min(_NEIGHBOURS, len(unit) - 1))
    return float(np.take_along_axis(shared, nearest, axis=1).mean())


def best_part(parts: list[Matrix], labels: Labels) -> tuple[int, Labels]:
    """The part that suits the labels best on half of their rows, and the other half."""
    choosing, testing = (Labels(labels.rows[i::2], labels.classes[i::2]) for i in (0, 1))
    return int(np.argmax([agreement(part, choosing) for part in parts])), testing


def _match(name: str, fitted: FittedSpace, labels: Labels) -> ColumnMatch:
    best, held_out = best_part(parts := _facet_parts(fitted), labels)
    scores = (agreement(points, held_out) for points in (parts[best], fitted.items, None))
    return ColumnMatch(name, fitted.facets[best].name, *scores)
