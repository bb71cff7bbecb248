"""What a page holds of its model. It is kept under about 20 MB, and says what it leaves out."""

import base64
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from facetsense.facets import qualities, queries, steering
from facetsense.facets.fitted import FittedSpace
from facetsense.facets.layout import facet_map
from facetsense.vectors import Matrix, unit_rows

if TYPE_CHECKING:
    from facetsense.facets.estimator import ConceptualSpace
    from facetsense.senses.estimator import SenseEmbeddings

ITEM_NUMBERS, WORD_NUMBERS, MOST_SENSES = 4_000_000, 300_000, 25_000
_MOST_ITEMS, _LONGEST_NAME, _AMBIGUOUS = 20_000, 120, 120


def facets_content(space: "ConceptualSpace") -> dict[str, Any]:
    fitted = space._fitted
    width, placed = fitted.items.shape[1], np.flatnonzero(fitted.is_placed)
    views = [fitted.coordinates_of(i) for i in range(len(fitted.facets))]
    n_items = min(ITEM_NUMBERS // (width + sum(view.shape[1] for view in views)), _MOST_ITEMS)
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
    for facet, own, view in zip(fitted.facets, fitted.facet_words, views, strict=True):
        points, arrows = facet_map(items, view[rows], fitted.directions[own])
        facets.append(
            {
                "name": facet.name,
                "words": np.searchsorted(words, own).tolist(),
                "related": facet.related[:12],
                "reliability": facet.reliability,
                "points": _rounded(unit_rows(view[rows])),
                "map": _packed(points * 16_000, "<i2"),
                "arrows": arrows.round(3).tolist(),
            }
        )
    return {
        "width": width,
        "names": [fitted.names[row][:_LONGEST_NAME] for row in rows],
        "rows": rows.tolist(),
        "items": _rounded(items),
        **_words_content(fitted, words.tolist(), rows),
        "facets": facets,
        "steering": steering.STEERING._asdict(),
        "notable": queries.NOTABLE,
        "notes": notes,
    }


def _words_content(fitted: FittedSpace, words: list[int], rows: NDArray[np.intp]) -> dict[str, Any]:
    found = [qualities.word_quality(fitted, word, fitted.words[word]) for word in words]
    # Their rarer forms follow the words that can be asked for.
    forms = list(dict.fromkeys([*words, *(form for quality in found for form in quality.words)]))
    places = {word: i for i, word in enumerate(forms)}
    return {
        "words": [fitted.words[word] for word in words],
        "rareForms": [fitted.words[word] for word in forms[len(words) :]],
        "directions": _packed(np.array([quality.direction for quality in found])),
        "trusted": [int(quality.is_trusted) for quality in found],
        "forms": [[places[word] for word in quality.words] for quality in found],
        "users": _users(fitted, forms, rows),
    }


def _users(fitted: FittedSpace, words: list[int], rows: NDArray[np.intp]) -> list[str]:
    """For each word, the gaps between the items that use it. A 255 adds to the byte after it."""
    own = [fitted.word_counts.words_of(row) for row in rows]
    used, items = np.concatenate(own), np.repeat(np.arange(len(rows)), list(map(len, own)))
    ends = np.cumsum(np.bincount(used, minlength=len(fitted.words)))
    by_word, packed = np.split(items[np.argsort(used, kind="stable")], ends), []
    for word in words:
        skips, rests = np.divmod(np.diff(by_word[word], prepend=0), 255)
        gaps = np.full(len(rests) + skips.sum(), 255)
        gaps[np.cumsum(skips + 1) - 1] = rests
        packed.append(_packed(gaps, "u1"))
    return packed


def _rounded(matrix: Matrix) -> dict[str, Any]:
    """In 16 bits a number."""
    unit = max(float(np.abs(matrix).max()), 1e-30) / np.iinfo(np.int16).max
    numbers = _packed(np.rint(matrix / unit), "<i2")
    return {"width": matrix.shape[1], "unit": unit, "numbers": numbers}


def _packed(matrix: NDArray[Any], dtype: str = "<f4") -> str:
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
