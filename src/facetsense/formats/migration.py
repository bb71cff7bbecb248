"""Bringing what a model file of an earlier format holds up to today's."""

from typing import Any

Fields = dict[str, Any]


def migrated(version: int, kind: str, params: Fields, state: Fields) -> tuple[Fields, Fields]:
    if version == 1 and kind == "senses":
        params, state = params | {"keep_texts": True}, _renamed(state, _SENSE_FIELDS)
    elif version == 1 and kind == "facets":
        # The sense model within a space only reads texts, so nothing ever showed its passages.
        unused = {f"placement.reader.senses.{name}" for name in _SENSE_FIELDS}
        state = {name: value for name, value in state.items() if name not in unused}
    return params, state


_SENSE_FIELDS = {
    "senses.passages": "examples.passages",
    "senses.rare_words": "examples.rare_words",
}


def _renamed(state: Fields, names: dict[str, str]) -> Fields:
    return {names.get(name, name): value for name, value in state.items()}
