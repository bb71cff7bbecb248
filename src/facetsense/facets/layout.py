"""Flat maps of the items, for pictures and for the explorer."""

import numpy as np

from facetsense.facets.embedding.reduction import reduce_width
from facetsense.vectors import Matrix, unit_rows


def flat_map(points: Matrix, directions: Matrix) -> tuple[Matrix, Matrix]:
    """The points, compared by cosine, on their two main axes; and the directions on those."""
    unit = unit_rows(points)
    sample = unit[:: len(unit) // 20_000 + 1]
    centre = sample.mean(axis=0)
    axes = np.zeros((2, points.shape[1]), np.float32)
    reduced = reduce_width(sample - centre)
    main = reduced.lift(np.linalg.eigh(reduced.items.T @ reduced.items)[1].T[::-1][:2])
    axes[: len(main)] = main
    return (unit - centre) @ axes.T, unit_rows(directions) @ axes.T


def facet_map(items: Matrix, points: Matrix, directions: Matrix) -> tuple[Matrix, Matrix]:
    """A word's arrow points where the items that have most of it lie."""
    return flat_map(points, directions @ (items.T @ points))
