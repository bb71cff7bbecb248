"""The four classifiers of Alshaikh et al. (2019), on a space that is cut into parts.

The whole space is the case of one part. Every classifier gives scores, and its settings and
its threshold are chosen on the tuning rows, so that none is tuned better than another.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from facetsense.evaluation.labels import Labels
from facetsense.threads import count_workers, map_in_order
from facetsense.vectors import Matrix

Truth = NDArray[np.bool_]
# From the parts' features, the training rows and their truth: the scores under each setting.
Classifier = Callable[[list[Matrix], NDArray[np.intp], Truth], Iterator[NDArray[Any]]]


def tree(depth: int) -> Classifier:
    def scores(parts: list[Matrix], rows: NDArray[np.intp], truth: Truth) -> Iterator[Any]:
        model = DecisionTreeClassifier(max_depth=depth, class_weight="balanced", random_state=0)
        yield model.fit(parts[0][rows], truth).predict_proba(parts[0])[:, 1]

    return scores


def svm(parts: list[Matrix], rows: NDArray[np.intp], truth: Truth) -> Iterator[NDArray[Any]]:
    """One for each part, under a logistic regression."""
    parts = [part / (np.sqrt(np.square(part).sum(axis=1).mean()) + 1e-12) for part in parts]
    for strength in (0.01, 0.1, 1, 10):
        model = LinearSVC(C=strength, class_weight="balanced", dual=False, tol=1e-3)
        votes = np.column_stack([model.fit(p[rows], truth).decision_function(p) for p in parts])
        judge = LogisticRegression(class_weight="balanced", solver="newton-cholesky")
        yield judge.fit(votes[rows], truth).decision_function(votes)


def gaussian(parts: list[Matrix], rows: NDArray[np.intp], truth: Truth) -> Iterator[NDArray[Any]]:
    """The density of the positive examples, one dimension at a time."""
    points = np.hstack(parts)
    members = points[rows[truth]]
    variances = members.var(axis=0) + 1e-6 * points.var(axis=0).mean()
    yield -(np.square(points - members.mean(axis=0)) / variances).sum(axis=1)


def always_yes(parts: list[Matrix], rows: NDArray[np.intp], truth: Truth) -> Iterator[Any]:
    yield np.zeros(len(parts[0]))


def _f1(said: Truth, truth: Truth) -> NDArray[np.float64]:
    both = (said & truth).sum(axis=-1)
    return np.asarray(2 * both / np.maximum(said.sum(axis=-1) + truth.sum(), 1))


def mean_f1(classifier: Classifier, parts: list[Matrix], labels: Labels) -> tuple[float, float]:
    """On the tuning rows and on the test rows, averaged over the classes."""
    train, tune, test = labels.splits
    parts = [part[labels.rows] for part in parts]

    def of_class(truth: Truth) -> tuple[float, float]:
        best = -1.0, 0.0
        for scores in classifier(parts, train, truth[train]) if np.ptp(1 * truth[train]) else ():
            thresholds = np.unique(scores[tune])
            tuned = _f1(scores[tune] >= thresholds[:, None], truth[tune])
            if tuned.max() > best[0]:
                said = scores[test] >= thresholds[tuned.argmax()]
                best = float(tuned.max()), float(_f1(said, truth[test]))
        return max(best[0], 0), best[1]

    tuned, tested = np.mean(list(map_in_order(of_class, labels.classes.T, count_workers())), axis=0)
    return float(tuned), float(tested)
