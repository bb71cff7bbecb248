"""Pictures of facets and senses, as matplotlib figures. They need the `plot` extra."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from facetsense.errors import needs_extra
from facetsense.facets.estimator import ConceptualSpace
from facetsense.facets.fitted import FacetKey
from facetsense.facets.items import Item
from facetsense.facets.layout import facet_map, flat_map
from facetsense.results import printable
from facetsense.senses.estimator import SenseEmbeddings
from facetsense.vectors import Matrix, best_first

_OTHERS, _NEAR, _CHOSEN, _WORDS = "#c3c8d0", "#2563c9", "#d1442f", "#30343b"
_ARROWS, _LABEL_SIZE = 8, (0.3, 0.07)


def plot_facet(
    space: ConceptualSpace, facet: FacetKey, item: Item | None = None, n: int = 6
) -> Any:
    """Draw a map of the whole space beside one of a facet.

    Parameters
    ----------
    space : ConceptualSpace
    facet : int, str or Facet
    item : str or int, optional
        An item to mark on both maps, with its nearest there.
    n : int, default=6
        How many of those.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    FacetsenseError
        If what is asked for is unknown, or the `plot` extra is missing.
    """
    number, fitted = space._fitted.facet_index(facet), space._fitted
    chosen, words = fitted.facets[number], fitted.facet_words[number][:_ARROWS]
    figure, (left, right) = _figure(2)
    whole, _ = flat_map(fitted.items, fitted.items[:0])
    own, arrows = facet_map(fitted.items, fitted.coordinates_of(number), fitted.directions[words])
    for axes, points, key in ((left, whole, None), (right, own, number)):
        _scatter(axes, points[fitted.is_placed], "whole space" if key is None else chosen.name)
        axes.set(xticks=[], yticks=[])
        if item is not None:
            rows = [
                space._fitted.item_row(item),
                *(match.row for match in space.similar(item, key, n)),
            ]
            _numbered(axes, points[rows], [space.names_[row] for row in rows], first=_CHOSEN)
    taken: list[Matrix] = []
    for word, tip in zip(chosen.words, arrows, strict=False):
        right.plot([0, tip[0]], [0, tip[1]], color=_WORDS, linewidth=0.6)
        place = tip.copy()
        while any((np.abs(place - other) < _LABEL_SIZE).all() for other in taken):
            place[1] -= _LABEL_SIZE[1] / 4
        taken.append(place)
        right.annotate(_plain(word), place, color=_WORDS, ha="left" if tip[0] > 0 else "right")
    return figure


def plot_directions(space: ConceptualSpace, x: str, y: str, items: Iterable[Item] = ()) -> Any:
    """Draw every item along the directions of two words.

    Parameters
    ----------
    space : ConceptualSpace
    x, y : str
        Words of its vocabulary.
    items : list of str or int, optional
        The items to name. By default those that lie furthest out.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    FacetsenseError
        If what is asked for is unknown, or the `plot` extra is missing.
    """
    fitted = space._fitted
    points = (
        fitted.items
        @ fitted.directions[[space._fitted.word_index(x), space._fitted.word_index(y)]].T
    )
    extremes = (row for scores in (*points.T, points.min(axis=1)) for row in best_first(scores, 3))
    rows = list(dict.fromkeys([space._fitted.item_row(item) for item in items] or extremes))
    figure, (axes,) = _figure(1)
    _scatter(axes, points[fitted.is_placed], "standard deviations from the mean item")
    axes.set(xlabel=_plain(x), ylabel=_plain(y))
    _numbered(axes, points[rows], [space.names_[row] for row in rows], first=_NEAR)
    return figure


def plot_senses(model: SenseEmbeddings, word: str) -> Any:
    """Draw a word's senses by their shares, with their neighbours and context words.

    Parameters
    ----------
    model : SenseEmbeddings
    word : str

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    FacetsenseError
        If what is asked for is unknown, or the `plot` extra is missing.
    """
    senses = model.senses(word)
    figure, (axes,) = _figure(1)
    figure.set_size_inches(8, 1 + 0.8 * len(senses))
    places = np.arange(len(senses))
    axes.barh(places, [sense.share for sense in senses], 0.25, color=_NEAR)
    for place, sense in zip(places, senses, strict=True):
        lists = ", ".join(sense.neighbours[:6]), ", ".join(sense.context_words[:6])
        axes.text(0, place + 0.18, _plain(f" like {lists[0]}; near {lists[1]}"), va="top", size=8)
    axes.set_yticks(places, [_plain(sense.label) for sense in senses])
    axes.set(xlim=(0, 1), ylim=(len(senses) - 0.4, -0.4), xlabel="share of uses")
    return figure


def _figure(panels: int) -> tuple[Any, Any]:
    with needs_extra("plot"):
        from matplotlib import pyplot

    figure, axes = pyplot.subplots(
        1, panels, figsize=(6 * panels, 6.5), squeeze=False, layout="constrained"
    )
    for panel in axes[0]:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes[0]


def _plain(text: str) -> str:
    return printable(text).replace("$", r"\$")  # matplotlib reads $...$ as mathematics


def _scatter(axes: Any, points: Matrix, title: str) -> None:
    axes.scatter(*points.T, s=4, color=_OTHERS, linewidths=0, rasterized=True)
    axes.set_title(_plain(title))


def _numbered(axes: Any, points: Matrix, names: list[str], first: str) -> None:
    """Numbers with a key below, since the names of near items would cover each other."""
    for i, (point, name) in enumerate(zip(points, names, strict=True)):
        style = {"color": _NEAR if i else first, "zorder": 3 if i else 4, "s": 90}
        axes.scatter(*point, label=_plain(f"{i + 1}  {name[:40]}"), **style)
        axes.annotate(i + 1, point, color="white", ha="center", va="center", size=7, zorder=5)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.09), ncols=2, frameon=False, fontsize=8)
