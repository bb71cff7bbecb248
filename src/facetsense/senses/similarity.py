"""How alike two words are, each in its own context."""

from typing import NamedTuple

from facetsense.vectors import Matrix

_CONTEXT_SHARE = 0.25


class WordInContext(NamedTuple):
    """What a word means in one place."""

    likeliest: Matrix  # its likeliest sense's vector, of length 1
    expected: Matrix  # the mean of all its senses' such vectors, by their probabilities
    context: Matrix


def similarity(a: Matrix, b: Matrix, contexts: tuple[Matrix, Matrix] | None) -> float:
    """Senses are coarse, so the contexts themselves tell apart what one sense leaves together."""
    if contexts is None:
        return float(a @ b)
    return float((1 - _CONTEXT_SHARE) * a @ b + _CONTEXT_SHARE * contexts[0] @ contexts[1])
