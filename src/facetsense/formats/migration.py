"""Bringing what a model file of an earlier format holds up to today's."""

from typing import Any

import numpy as np

Fields = dict[str, Any]


def migrated(version: int, kind: str, params: Fields, state: Fields) -> tuple[Fields, Fields]:
    if version == 1 and kind == "senses":
        return params | {"keep_texts": True}, _senses_from_1(params, state)
    if version == 1 and kind == "facets":
        return params, _facets_from_1(params, state)
    return params, state


def _senses_from_1(params: Fields, state: Fields) -> Fields:
    method = "k-embeddings" if "annotator.rounds" in state else "topics"
    names = {
        "senses.passages": "examples.passages",
        "senses.rare_words": "examples.rare_words",
        "senses.clues": "senses.context_words",
        "annotator.use_starts": "annotator.cluster_starts",
        "annotator.use_topics": "annotator.centroids",
        "annotator.use_shares": "annotator.cluster_shares",
        "annotator.use_senses": "annotator.cluster_senses",
    }
    return _renamed(state, names) | {"method": method, "pretokenized": params["pretokenized"]}


def _facets_from_1(params: Fields, state: Fields) -> Fields:
    names = {
        "atlas.word_starts": "word_counts.starts",
        "atlas.used": "word_counts.words",
        "atlas.": "",
        "placement.frame.": "embedder.",
        "placement.reader.": "embedder.features.",
        "placement.": "embedder.",
    }
    state = _renamed(state, names)
    if sense_params := state.pop("embedder.features.senses"):
        prefix = "embedder.features.senses."
        senses = {k.removeprefix(prefix): state.pop(k) for k in list(state) if k.startswith(prefix)}
        # A space never showed its sense model's passages, so it does not take them along.
        senses = _senses_from_1(sense_params, senses)
        state |= {prefix + k: v for k, v in senses.items() if not k.startswith("examples.")}
    if encoder := state.pop("embedder.encoder"):
        unsaved = dict.fromkeys(("folder", "revision", "config"))
        described = {"name": encoder, "is_object": False, **unsaved}
        state |= {f"embedder.encoder.{field}": value for field, value in described.items()}
    fields = "name", "words", "related", "examples", "reliability"
    # `method` may have been set after the fit, and then says nothing about the embedding.
    embedding = state.pop("embedder.kind")
    is_default = params["method"] == "contrast"
    is_other = embedding == ("mds" if is_default else "lsa")
    for i, facet in enumerate(facets := state.pop("facets")):
        described = dict(zip(fields, facet, strict=True))
        described |= _stated_values(described["words"], state) | {"basis": state.pop(f"basis.{i}")}
        state |= {f"facets.{i}.{field}": value for field, value in described.items()}
    users = np.bincount(state["word_counts.words"], minlength=len(state["words"]))
    idf = np.log((len(state["names"]) + 1) / np.maximum(users, 1), dtype=np.float32)
    return state | {
        "facets": len(facets),
        "idf": idf,
        "word_centre": np.zeros(state["items"].shape[1], np.float32),
        "method": ("inc-agg" if is_default else "contrast") if is_other else params["method"],
        "word_counts.counts": np.ones(len(state["word_counts.words"]), np.uint8),
        "word_reliability": np.full(len(state["words"]), np.nan, np.float32),
        "embedder.features.spelling": 1,
    }


def _stated_values(words: list[str], state: Fields) -> Fields:
    """Each of a facet's words becomes a value, which the items that use the word have."""
    numbers, size = [state["words"].index(word) for word in words], len(words)
    users = np.bincount(state["word_counts.words"], minlength=len(state["words"]))[numbers]
    return {
        "values": [
            {"name": word, "words": [word], "count": count}
            for word, count in zip(words, users.tolist(), strict=True)
        ],
        "accuracy": None,
        "scorer.dense": np.zeros((2 * state["items"].shape[1], size), np.float32),
        "scorer.words": np.zeros((0, size), np.float32),
        "scorer.cue_words": np.array(numbers),
        "scorer.cues": np.eye(size, dtype=np.float32),
        "scorer.cue_weights": np.full(size, 40, np.float32),  # any mention outweighs the bias
        "scorer.bias": np.full(size, -5, np.float32),
        "labels.rows": np.zeros(0, np.intp),
        "labels.has": np.zeros((0, size), bool),
    }


def _renamed(state: Fields, prefixes: dict[str, str]) -> Fields:
    """By the first prefix that a field's name has."""

    def new_name(name: str) -> str:
        old = next((prefix for prefix in prefixes if name.startswith(prefix)), None)
        return name if old is None else prefixes[old] + name.removeprefix(old)

    return {new_name(name): value for name, value in state.items()}
