"""A column of labels as yes-or-no classes, over the items whose labels are known."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.errors import InputError
from facetsense.facets.values.labels import labels_in

MOST_ITEMS, MOST_CLASSES = 6000, 50
_FEWEST_MEMBERS = 25


class Labels(NamedTuple):
    """The rows are in a random order: 60% for training, 20% for tuning and 20% for testing."""

    rows: NDArray[np.intp]
    classes: NDArray[np.bool_]  # by row and class

    @property
    def splits(self) -> list[NDArray[np.intp]]:
        size = len(self.rows)
        return np.split(np.arange(size), [3 * size // 5, 4 * size // 5])


def read_labels(name: str, cells: Iterable[Any], is_placed: NDArray[np.bool_], seed: int) -> Labels:
    """A cell is one label or a list of them. An empty list has no class; `None` is unknown."""
    sets = [labels_in(cell) for cell in cells]
    if len(sets) != len(is_placed):
        raise InputError(
            f"The space has {len(is_placed):,} items, but {name!r} has {len(sets):,} labels. "
            "Give one for each item, in the order of the fit."
        )
    order = np.random.default_rng(seed).permutation(len(sets)).tolist()
    known = {row: s for row in order if (s := sets[row]) is not None and is_placed[row]}
    rows = list(known)[:MOST_ITEMS]
    sizes = Counter(label for row in rows for label in sorted(set(known[row])))
    usable = (c for c, n in sizes.most_common() if _FEWEST_MEMBERS <= n <= len(rows) - 10)
    if not (classes := list(usable)[:MOST_CLASSES]):
        raise InputError(
            f"No label in {name!r} has {_FEWEST_MEMBERS} items and leaves out 10. "
            "Give a column of classes; if its cells hold several, split them."
        )
    return Labels(np.array(rows), np.array([[c in known[row] for c in classes] for row in rows]))
