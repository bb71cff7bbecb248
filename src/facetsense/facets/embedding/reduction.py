"""Wide item vectors in fewer coordinates, for the steps whose cost is cubic in the width."""

from typing import NamedTuple

import numpy as np

from facetsense.vectors import Matrix

MOST_DIMENSIONS = 768  # the usual sentence encoders' vectors are left as they are


class Reduced(NamedTuple):
    items: Matrix
    axes: Matrix | None  # orthonormal rows in the whole space; None if nothing was reduced

    def project(self, items: Matrix) -> Matrix:
        return items if self.axes is None else items @ self.axes.T

    def lift(self, directions: Matrix) -> Matrix:
        """The directions in the whole space, where each item has the same product with them."""
        return directions if self.axes is None else directions @ self.axes


def reduce_width(items: Matrix) -> Reduced:
    """The items in their own span, which loses nothing, or else in about their main subspace."""
    n_items, width = items.shape
    if width <= min(n_items, MOST_DIMENSIONS):
        return Reduced(items, None)
    if n_items <= MOST_DIMENSIONS:
        axes = np.linalg.qr(items.T)[0]
    else:
        from sklearn.utils.extmath import randomized_range_finder

        # The seed is fixed, since any draw gives nearly the same subspace.
        axes = randomized_range_finder(
            items.T, size=MOST_DIMENSIONS, n_iter=1, power_iteration_normalizer="LU", random_state=0
        )
    return Reduced(items @ axes, axes.T)
