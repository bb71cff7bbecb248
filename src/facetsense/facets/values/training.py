"""Fitting a facet's scorer, from its values' words, their names' vectors and any labels.

Those give each item a rough score. With few labels, ridge regression then learns to predict the
rough scores from the items, which spreads them to items that use none of the words. With many,
the labels decide, and held-out ones calibrate the scores.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.facets.embedding.reduction import reduce_width
from facetsense.facets.values.cues import Cues
from facetsense.facets.values.scorer import Scorer, Views, shares
from facetsense.vectors import Matrix

_ROUNDS, _START_WEIGHT, _SHARPNESS = 2, 0.35, 0.7
_PENALTY = 0.02  # for each item
_LABEL_PENALTY, _LABEL_STEPS = 2, 20
_PRIOR_WEIGHT = 1.5  # of the log of a value's number of labels
_OVERLAP = 0.5  # the share of what other facets predict that comparisons leave out
_CALIBRATING_LABELS, _FOLDS = 20, 3  # the labelled items needed for each value


class Examples(NamedTuple):
    """The labelled items."""

    views: Views
    has: Matrix


class Trainer:
    """Holds what all the facets of one sample of items share."""

    def __init__(self, views: Views) -> None:
        self.views, self._reduced = views, reduce_width(views.dense - views.dense.mean(axis=0))
        items = self._reduced.items
        gram = (items.T @ items).astype(np.float64)
        self._inverse = np.linalg.inv(gram + _PENALTY * len(items) * np.eye(len(gram)))

    def _ridge(self, targets: Matrix) -> Matrix:
        weights = self._inverse @ (self._reduced.items.T @ (targets - targets.mean(axis=0)))
        return self._reduced.lift(weights.T.astype(np.float32)).T

    def fit(
        self, cues: Cues, names: Matrix | None, examples: Examples
    ) -> tuple[Scorer, float | None]:
        """`names` are an encoder's vectors of the values. Also returns any held-out accuracy."""
        n_values, width = cues.weights.shape[1], self.views.dense.shape[1]
        zeros = np.zeros(n_values, np.float32)
        nothing = Scorer(
            np.tile(zeros, (width, 1)),
            np.tile(zeros, (0, 1)),
            cues.words,
            cues.weights,
            zeros,
            zeros,
        )
        signals = [replace(nothing, cue_weights=zeros + 1)]
        if names is not None:
            contrasts = names - names.mean(axis=0) * (n_values > 1)
            signals.append(replace(nothing, dense=np.vstack([contrasts.T, 0 * contrasts.T])))
        if np.count_nonzero(examples.has.any(axis=1)) >= _CALIBRATING_LABELS * max(n_values, 5):
            return _calibrated(self._sum_of(signals), examples)
        if len(examples.has):
            signals.append(_from_labels(nothing, examples))
        start = scorer = self._sum_of(signals)
        for _ in range(_ROUNDS):
            learnt = replace(nothing, dense=self._ridge(shares(scorer.logits(self.views))))
            scorer = self._scaled(_plus(self._standardised(learnt), _times(start, _START_WEIGHT)))
        prior = np.log(np.maximum(examples.has.sum(axis=0), 1))
        scorer = replace(scorer, bias=scorer.bias + _PRIOR_WEIGHT * (prior - prior.mean()))
        return _times(scorer, _SHARPNESS), None

    def _standardised(self, scorer: Scorer) -> Scorer:
        logits = scorer.logits(self.views)
        centred, spreads = replace(scorer, bias=scorer.bias - logits.mean(axis=0)), logits.std(0)
        return _times(centred, (spreads > 1e-6) / np.maximum(spreads, 1e-6))

    def _scaled(self, scorer: Scorer) -> Scorer:
        return _times(scorer, 1 / max(float(scorer.logits(self.views).std()), 1e-6))

    def _sum_of(self, signals: list[Scorer]) -> Scorer:
        total, *rest = map(self._standardised, signals)
        for signal in rest:
            total = _plus(total, signal)
        return self._scaled(total)

    def offsets(self, scores: Matrix, others: Matrix) -> tuple[Matrix, Matrix]:
        """The weights of the dense view, and the centre, that coordinates take from the scores."""
        own, others = scores - scores.mean(axis=0), others - others.mean(axis=0)
        weights = self._ridge(_OVERLAP * others @ np.linalg.lstsq(others, own, rcond=1e-3)[0])
        return weights, (scores - self.views.dense @ weights).mean(axis=0)


def _times(scorer: Scorer, factors: Matrix | float) -> Scorer:
    scale = np.asarray(factors, np.float32)
    return replace(
        scorer,
        dense=scorer.dense * scale,
        words=scorer.words * scale,
        cue_weights=scorer.cue_weights * scale,
        bias=scorer.bias * scale,
    )


def _plus(a: Scorer, b: Scorer) -> Scorer:
    """Of two scorers with the same cues, of which at most one has weights for all words."""
    return replace(
        a,
        dense=a.dense + b.dense,
        words=a.words if len(a.words) else b.words,
        cue_weights=a.cue_weights + b.cue_weights,
        bias=a.bias + b.bias,
    )


def _from_labels(like: Scorer, examples: Examples) -> Scorer:
    """Ridge regression on both views, by conjugate gradients: no kernel matrix is formed."""
    (dense, words), has = examples

    def centred(matrix: Matrix) -> Matrix:
        return np.asarray(matrix - matrix.mean(axis=0))

    residual = step = centred(has)
    duals, size = np.zeros_like(has), np.square(residual).sum(axis=0)
    for _ in range(_LABEL_STEPS):
        image = centred(dense @ (dense.T @ step) + words @ (words.T @ step)) + _LABEL_PENALTY * step
        rate = size / ((step * image).sum(axis=0) + 1e-12)
        duals, residual = duals + rate * step, residual - rate * image
        earlier, size = size, np.square(residual).sum(axis=0)
        step = centred(residual + size / (earlier + 1e-12) * step)
    zeros = 0 * like.bias
    fitted = replace(
        like, dense=dense.T @ duals, words=words.T @ duals, cue_weights=zeros, bias=zeros
    )
    return replace(fitted, bias=(has - fitted.logits(examples.views)).mean(axis=0))


def _calibrated(start: Scorer, examples: Examples) -> tuple[Scorer, float]:
    """Weigh the labels' regression against the start, on labels that it has not seen."""
    views, has = examples
    folds, held_out = np.random.default_rng(0).permutation(len(has)) % _FOLDS, np.zeros_like(has)
    for fold in range(_FOLDS):
        test, train = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        scorer = _from_labels(start, Examples(views.of(train), has[train]))
        held_out[test] = scorer.logits(views.of(test))
    spreads = np.maximum(held_out.std(axis=0), 1e-6)
    inputs = np.stack([held_out / spreads, start.logits(views), np.ones_like(has)], axis=2)
    weights = np.array([_logistic(inputs[:, k], has[:, k]) for k in range(has.shape[1])], "f")
    best = (inputs * weights).sum(axis=2).argmax(axis=1)
    accuracy = has[np.arange(len(has)), best][has.any(axis=1)].mean()
    taught = _times(_from_labels(start, examples), weights[:, 0] / spreads)
    scorer = _plus(taught, _times(start, weights[:, 1]))
    return replace(scorer, bias=scorer.bias + weights[:, 2], is_calibrated=True), float(accuracy)


def _logistic(inputs: Matrix, has: Matrix) -> NDArray[np.float64]:
    """The last input is the constant."""
    from sklearn.linear_model import LogisticRegression

    if has.min() == has.max():  # by Laplace's rule of succession
        return np.array([0, 0, (2 * has[0] - 1) * np.log(len(has) + 1)])
    model = LogisticRegression().fit(inputs[:, :-1], has)
    return np.append(model.coef_[0], model.intercept_)
