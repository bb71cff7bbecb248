"""Senses are numbered word by word: those of word w are `starts[w]` to `starts[w + 1]`."""

import numpy as np
from numpy.typing import NDArray

Starts = NDArray[np.int64]

UNKNOWN = np.iinfo(np.int32).max  # the id, and the sense, of a word that the model lacks


def word_of(starts: Starts) -> NDArray[np.int64]:
    """The word of each sense."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))
