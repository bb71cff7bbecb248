"""Tags: which values each item has, and whether its text says so."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.documents.items import Description
from facetsense.facets.facet import Facet
from facetsense.facets.fitted import FittedSpace
from facetsense.facets.passages import passage_with
from facetsense.results import Results
from facetsense.vectors import Matrix

Table = NDArray[np.bool_]  # items by a facet's values

_CLEAR_LEAD = 4  # times the next score; with many values, even the best is seldom above a half


class Tag(NamedTuple):
    row: int
    name: str
    facet: str
    value: str
    score: float
    stated: bool
    evidence: str  # the passage that states it, or just the word if the text is not at hand


def tag_tables(space: FittedSpace) -> Iterator[tuple[Table, NDArray[np.int32]]]:
    """For each facet, its tags, and the word by which each item states each value, or -1."""
    users = space.word_counts.matrix(len(space.words)).tocsc()
    for i, facet in enumerate(space.facets):
        scores = space.scores_of(i)
        stating = np.full(scores.shape, -1, np.int32)
        for column, value in enumerate(facet.values):
            for word in map(space.lexicon.numbers.__getitem__, reversed(value.words)):
                stating[users.indices[slice(*users.indptr[word : word + 2])], column] = word
        has = _chosen(facet, scores, stating >= 0)
        has[facet._labels.rows] = facet._labels.has
        yield has, stating


def _chosen(facet: Facet, scores: Matrix, is_stated: Table) -> Table:
    if facet._scorer.is_calibrated:  # labels have shown what a mention is worth
        return scores > 0.5
    with_none = np.column_stack([scores, 1 - scores.sum(axis=1)])
    second, best = np.partition(with_none, -2, axis=1)[:, -2:].T[:, :, None]
    if len(facet._labels.rows):  # a taught value is seldom just its name
        is_stated = is_stated & (2 * scores > best)
    return np.asarray(is_stated | (scores > 0.5) | (scores > _CLEAR_LEAD * second))


def with_counts(space: FittedSpace) -> FittedSpace:
    facets = []
    for facet, (has, _) in zip(space.facets, tag_tables(space), strict=True):
        counts = zip(facet.values, has.sum(axis=0).tolist(), strict=True)
        facets.append(replace(facet, values=tuple(replace(v, count=n) for v, n in counts)))
    return replace(space, facets=tuple(facets))


def tags(space: FittedSpace, texts: Sequence[Description] | None) -> Results[Tag]:
    """By item, then by facet, then best first."""
    found = []
    for i, (facet, (has, stating)) in enumerate(zip(space.facets, tag_tables(space), strict=True)):
        rows, columns = np.nonzero(has)
        scores = space.scores_of(i)[rows, columns]
        order = np.argsort(-scores, kind="stable")
        cells = (column[order].tolist() for column in (rows, columns, scores, stating[has]))
        for row, column, score, word in zip(*cells, strict=True):
            evidence = passage_with(space.words[word], texts and texts[row]) if word >= 0 else ""
            value = facet.values[column].name
            found.append(Tag(row, space.names[row], facet.name, value, score, word >= 0, evidence))
    return Results(sorted(found, key=lambda tag: tag.row))


def tag_columns(space: FittedSpace) -> dict[str, list[list[str]]]:
    """For each facet and item, the values, best first."""
    columns = {}
    for i, (facet, (has, _)) in enumerate(zip(space.facets, tag_tables(space), strict=True)):
        order = np.argsort(-space.scores_of(i), axis=1, kind="stable")
        names = np.array([value.name for value in facet.values], object)[order]
        rows, kept = np.nonzero(np.take_along_axis(has, order, axis=1))
        cells: list[list[str]] = [[] for _ in space.names]
        for row, name in zip(rows.tolist(), names[rows, kept], strict=True):
            cells[row].append(name)
        columns[facet.name] = cells
    return columns
