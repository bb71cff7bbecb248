"""Telling running text from bags of words that were written out as text or as token lists."""

import numpy as np
from numpy.typing import NDArray

from facetsense.text.corpus import LINE_END
from facetsense.text.lines import Lines

Counts = NDArray[np.intp]

_MOST_REPEATS = 0.1  # the share of words that follow themselves, which in prose is rare
_FEWEST_SORTED = 8  # so many words are in alphabetical order by chance once in 40,320 times
_MOST_SORTED = 0.75  # the share of lines; two words are in order by chance half the time


def _steps(lines: Lines) -> tuple[Counts, Counts, Counts]:
    """For each line, how many words repeat the token before, sort after it and sort before it."""
    keys = [(word.lower(), word) for word in lines.words]  # no ties, which the batch would break
    ranks = np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
    steps = np.diff(np.append(ranks, 0).astype(np.int32)[lines.ids], prepend=np.int32(0))
    follows = (lines.ids != LINE_END) & (np.roll(lines.ids, 1) != LINE_END)
    repeats = follows & (steps == 0) & lines.where(word[:1].isalpha() for word in lines.words)
    rises, falls = follows & (steps > 0), follows & (steps < 0)
    return lines.per_line(repeats), lines.per_line(rises), lines.per_line(falls)


def _could_be_bags(lines: Lines) -> NDArray[np.bool_]:
    """Lines without punctuation, in which each word's uses stand together."""
    runs = lines.per_line((lines.ids != np.roll(lines.ids, 1)) & (lines.ids != LINE_END))
    marks = lines.per_line(lines.where(word in ".,;:!?" for word in lines.words))
    return np.asarray((marks == 0) & (runs == np.diff(lines.bags(lines.words).indptr)))


def _are_bags(
    could_be: NDArray[np.bool_], repeats: Counts, rises: Counts, falls: Counts
) -> NDArray[np.bool_]:
    is_sorted = (falls == 0) & (rises + 1 >= _FEWEST_SORTED)
    has_repeats = repeats > _MOST_REPEATS * (repeats + rises + falls + 1)
    return np.asarray(could_be & (is_sorted | has_repeats))


def are_bags(lines: Lines) -> NDArray[np.bool_]:
    """The lines that are bags on their own showing, whatever the other lines are."""
    return _are_bags(_could_be_bags(lines), *_steps(lines))


def seem_bags(lines: Lines) -> NDArray[np.bool_]:
    """Also the lines that are bags by the look of their like: a short bag shows nothing alone."""
    repeats, rises, falls = _steps(lines)
    could_be, lengths = _could_be_bags(lines), repeats + rises + falls
    is_sorted = could_be & (falls == 0) & (rises > 0)
    found = _are_bags(could_be, repeats, rises, falls)
    if is_sorted.sum() > _MOST_SORTED * (could_be & (rises + falls > 0)).sum():
        found |= is_sorted
    for group in (could_be, ~could_be):
        found |= group & (repeats[group].sum() > _MOST_REPEATS * lengths[group].sum())
    return found
