"""From values, with their words and labels, to facets of a fitted space."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.errors import warn
from facetsense.facets.discovery.loop import Found
from facetsense.facets.facet import Facet, Offsets, Value
from facetsense.facets.fitted import FittedSpace
from facetsense.facets.tags import with_counts
from facetsense.facets.values.cues import Vocabulary
from facetsense.facets.values.labels import Labels
from facetsense.facets.values.scorer import Views
from facetsense.facets.values.training import Examples, Trainer
from facetsense.vectors import Matrix, unit_rows

logger = logging.getLogger(__name__)

_MOST_ROWS = 20_000  # from which a scorer learns
_EXAMPLES = 5
_NEVER = -100.0  # a logit; else such a value would get the items that the others leave


class Draft(NamedTuple):
    """A facet that is yet to get its scorer."""

    name: str
    values: Mapping[str, Sequence[str]]
    labels: Labels
    found: Found | None = None


class Builder:
    def __init__(self, space: FittedSpace, rows: NDArray[np.intp], facet_dim: int) -> None:
        """Scorers learn from the items in `rows`."""
        self._space, self._facet_dim = space, facet_dim
        self._embedder = space.embedder.get()
        self._counts = space.word_counts.matrix(len(space.words))
        self._rows = rows[_some(len(rows))]
        self._trainer = Trainer(self._views(self._rows))
        self.vocabulary = Vocabulary(self._embedder.featuriser, space.directions)

    def _views(self, rows: NDArray[np.intp]) -> Views:
        return self._space.viewer.views(self._space.items[rows], self._counts[rows])

    def space_with(self, parts: Sequence[Facet | Draft]) -> FittedSpace:
        """Those that are facets already stay exactly as they are."""
        facets = [part if isinstance(part, Facet) else self._facet(part) for part in parts]
        scores = [facet._scorer.scores(self._trainer.views) for facet in facets]
        given = [i for i, part in enumerate(parts) if _is_given(part)]
        for i in (i for i in given if isinstance(parts[i], Draft)):
            others = np.hstack([scores[i][:, :0], *(scores[j] for j in given if j != i)])
            offsets = Offsets(*self._trainer.offsets(scores[i], others))
            facets[i] = replace(facets[i], _offsets=offsets)
        return with_counts(replace(self._space, facets=tuple(facets)))

    def _facet(self, draft: Draft) -> Facet:
        space, cues = self._space, self.vocabulary.cues(draft.values)
        usable = np.flatnonzero(space.is_placed[draft.labels.rows])
        chosen = usable[_some(len(usable))]
        has = draft.labels.has[chosen].astype(np.float32)
        examples = Examples(self._views(draft.labels.rows[chosen]), has)
        names = self._name_vectors(draft)
        is_blind = ~cues.weights.any(axis=0) & ~has.any(axis=0) & (names is None)
        _warn_of(draft.name, np.compress(is_blind, [*draft.values]).tolist())
        scorer, accuracy = self._trainer.fit(cues, names, examples)
        scorer = replace(scorer, bias=np.where(is_blind, _NEVER, scorer.bias))
        if accuracy is not None:
            logger.info(
                "%r: the best value is right for %.0f%% of held-out items.",
                draft.name,
                100 * accuracy,
            )
        scores = scorer.scores(self._trainer.views)
        if draft.found:
            words, related, basis = draft.found
        else:
            words = np.array([*dict.fromkeys(w for some in cues.stating for w in some[:1])], int)
            related, basis = words[:0], self._basis(scores)
        best = self._rows[scores[:, :_EXAMPLES].argmax(axis=0)]
        reliabilities = np.nan_to_num(space.word_reliability[words])
        return Facet(
            name=draft.name,
            values=tuple(
                Value(name, tuple(space.words[i] for i in own), 0)
                for name, own in zip(draft.values, cues.stating, strict=True)
            ),
            words=tuple(space.words[i] for i in words),
            related=tuple(space.words[i] for i in related),
            examples=tuple(dict.fromkeys(space.names[row] for row in best)),
            reliability=float(np.clip(reliabilities.sum() / max(len(words), 1), 0, 1)),
            accuracy=accuracy,
            basis=np.ascontiguousarray(basis),
            _scorer=scorer,
            _labels=draft.labels,
            _offsets=None,
        )

    def _name_vectors(self, draft: Draft) -> Matrix | None:
        if (encoder := self._embedder.encoder) is None:
            return None
        prefix = "" if draft.found else f"{draft.name}: "
        return encoder.queries([prefix + value for value in draft.values])

    def _basis(self, scores: Matrix) -> Matrix:
        directions = unit_rows((scores - scores.mean(axis=0)).T @ self._space.items[self._rows])
        return np.asarray(np.linalg.svd(directions, full_matrices=False)[2][: self._facet_dim])


def _is_given(part: Facet | Draft) -> bool:
    return part.found is None if isinstance(part, Draft) else part._offsets is not None


def _some(n: int) -> NDArray[np.intp]:
    return np.sort(np.random.default_rng(0).permutation(n)[:_MOST_ROWS])


def _warn_of(facet: str, values: list[str]) -> None:
    if values:
        warn(
            f"No text mentions {', '.join(map(repr, values))} of {facet!r}, so no item gets "
            f"{'it' if len(values) == 1 else 'them'}. Give words, labels or an encoder."
        )
