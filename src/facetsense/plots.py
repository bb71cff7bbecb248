"""Pictures of facets and senses, as matplotlib figures. They need the `plot` extra."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from facetsense.errors import needs_extra
from facetsense.facets.items import Item
from facetsense.facets.layout import facet_map, flat_map
from facetsense.facets.space import ConceptualSpace, FacetKey
from facetsense.results import printable
from facetsense.senses.estimator import SenseEmbeddings
from facetsense.vectors import Matrix, best_first

_CROWD, _NEAR, _CHOSEN, _WORDS = "#c3c8d0", "#2563c9", "#d1442f", "#30343b"
_ARROWS, _LABEL_SIZE = 8, (0.3, 0.07)


def plot_facet(
    space: ConceptualSpace, facet: FacetKey, item: Item | None = None, n: int = 6
) -> Any:
    """The whole space beside one facet, each with an item's `n` nearest there."""
    number, atlas = space.facet_index(facet), space.atlas_
    chosen, words = atlas.facets[number], atlas.facet_words[number][:_ARROWS]
    figure, (left, right) = _figure(2)
    whole, _ = flat_map(atlas.items, atlas.items[:0])
    own, arrows = facet_map(atlas.items, chosen.basis, atlas.directions[words])
    for axes, points, key in ((left, whole, None), (right, own, number)):
        _crowd(axes, points[atlas.is_placed], "whole space" if key is None else chosen.name)
        axes.set(xticks=[], yticks=[])
        if item is not None:
            rows = [space.item_row(item), *(match.row for match in space.similar(item, key, n))]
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
    """Every item along two words. Named are `items`, or else the furthest out on each."""
    atlas = space.atlas_
    points = atlas.items @ atlas.directions[[space.word_index(x), space.word_index(y)]].T
    extremes = (row for scores in (*points.T, points.min(axis=1)) for row in best_first(scores, 3))
    rows = list(dict.fromkeys([space.item_row(item) for item in items] or extremes))
    figure, (axes,) = _figure(1)
    _crowd(axes, points[atlas.is_placed], "standard deviations from the mean item")
    axes.set(xlabel=_plain(x), ylabel=_plain(y))
    _numbered(axes, points[rows], [space.names_[row] for row in rows], first=_NEAR)
    return figure


def plot_senses(model: SenseEmbeddings, word: str) -> Any:
    """A word's senses by their shares, each with its neighbours and its context words."""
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


def _crowd(axes: Any, points: Matrix, title: str) -> None:
    axes.scatter(*points.T, s=4, color=_CROWD, linewidths=0, rasterized=True)
    axes.set_title(_plain(title))


def _numbered(axes: Any, points: Matrix, names: list[str], first: str) -> None:
    """Numbers with a key below, since the names of near items would cover each other."""
    for i, (point, name) in enumerate(zip(points, names, strict=True)):
        style = {"color": _NEAR if i else first, "zorder": 3 if i else 4, "s": 90}
        axes.scatter(*point, label=_plain(f"{i + 1}  {name[:40]}"), **style)
        axes.annotate(i + 1, point, color="white", ha="center", va="center", size=7, zorder=5)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.09), ncols=2, frameon=False, fontsize=8)
