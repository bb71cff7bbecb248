"""What a page holds of its model. It is kept under about 15 MB, and says what it leaves out."""

import base64
from typing import TYPE_CHECKING, Any

import numpy as np

from facetsense.facets import queries, steering
from facetsense.facets.layout import facet_map
from facetsense.vectors import Matrix

if TYPE_CHECKING:
    from facetsense.facets.estimator import ConceptualSpace
    from facetsense.senses.estimator import SenseEmbeddings

ITEM_NUMBERS, WORD_NUMBERS, MOST_SENSES = 2_000_000, 300_000, 25_000
_MOST_ITEMS, _LONGEST_NAME, _AMBIGUOUS = 20_000, 120, 120


def facets_content(space: "ConceptualSpace") -> dict[str, Any]:
    fitted = space._fitted
    width, placed = fitted.items.shape[1], np.flatnonzero(fitted.is_placed)
    n_items = min(ITEM_NUMBERS // width, _MOST_ITEMS)
    rows = np.sort(np.random.default_rng(0).permutation(placed)[:n_items])
    commonest = np.arange(min(len(fitted.words), WORD_NUMBERS // width))
    words = np.unique(np.concatenate([commonest, *fitted.facet_words]))
    items, notes = fitted.items[rows], []
    if len(rows) < len(placed):
        notes.append(f"This page holds a random {len(rows):,} of the {len(placed):,} items.")
    if len(placed) < len(fitted.items):
        notes.append(f"{len(fitted.items) - len(placed):,} items without usable text are left out.")
    if len(words) < len(fitted.words):
        notes.append(
            f"More and less know the commonest {len(words):,} of {len(fitted.words):,} words."
        )
    facets = []
    for facet, own in zip(fitted.facets, fitted.facet_words, strict=True):
        points, arrows = facet_map(items, facet.basis, fitted.directions[own])
        facets.append(
            {
                "name": facet.name,
                "words": np.searchsorted(words, own).tolist(),
                "related": facet.related[:12],
                "reliability": facet.reliability,
                "basis": _packed(facet.basis),
                "map": _packed(points * 16_000, "<i2"),
                "arrows": arrows.round(3).tolist(),
            }
        )
    return {
        "width": width,
        "names": [fitted.names[row][:_LONGEST_NAME] for row in rows],
        "rows": rows.tolist(),
        "items": _packed(items),
        "words": [fitted.words[word] for word in words],
        "directions": _packed(fitted.directions[words]),
        "facets": facets,
        "steering": steering.STEERING._asdict(),
        "notable": queries.NOTABLE,
        "notes": notes,
    }


def _packed(matrix: Matrix, dtype: str = "<f4") -> str:
    return base64.b64encode(matrix.astype(dtype).tobytes()).decode()


def senses_content(model: "SenseEmbeddings") -> dict[str, Any]:
    inventory = model._fitted.inventory
    n_words = int(np.searchsorted(inventory.starts, MOST_SENSES, side="right")) - 1
    words: dict[str, list[Any]] = {}
    for sense in inventory.describe(range(inventory.starts[n_words])):
        lists = (
            sense.neighbours[:8],
            sense.context_words,
            sense.examples[: 1 if sense.share == 1 else 3],
        )
        words.setdefault(sense.word, []).append([sense.count, *lists])
    ambiguous = [row.word for row in model.ambiguous(10 * _AMBIGUOUS) if row.word in words]
    note = f"This page holds the commonest {n_words:,} of the {len(inventory.words):,} words."
    return {
        "words": list(words.items()),
        "ambiguous": ambiguous[:_AMBIGUOUS],
        "notes": [note] if n_words < len(inventory.words) else [],
    }
