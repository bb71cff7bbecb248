"""Changing a fitted space: its facets by a schema, and its items by adding more."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from facetsense.errors import InputError, warn
from facetsense.facets.building import Builder, Draft
from facetsense.facets.facet import Facet
from facetsense.facets.fitted import FittedSpace
from facetsense.facets.items import check_names
from facetsense.facets.schema import Schema
from facetsense.facets.tags import with_counts
from facetsense.facets.values.labels import Labels

Values = dict[str, list[str]]


def revised(space: FittedSpace, schema: Schema, facet_dim: int) -> FittedSpace:
    if not schema:
        raise InputError("The schema has no facets. Keep one at least.")
    parts = [_part(space, name, values, schema) for name, values in schema.items()]
    if all(isinstance(part, Facet) for part in parts):
        return replace(space, facets=tuple(part for part in parts if isinstance(part, Facet)))
    builder = Builder(space, np.flatnonzero(space.is_placed), facet_dim)
    for draft in (part for part in parts if isinstance(part, Draft)):
        words = (word for words in draft.values.values() for word in words)
        if unknown := [word for word in words if not builder.vocabulary.forms(word)]:
            warn(
                f"The model does not know {', '.join(map(repr, unknown))} in {draft.name!r}. If "
                "the texts use a word, a new fit with this schema will find it."
            )
    return builder.space_with(parts)


def _part(space: FittedSpace, name: str, values: Values, schema: Schema) -> Facet | Draft:
    """The facet that this one was, if only names have changed. Else a draft, with its labels."""
    candidates = [f for f in space.facets if f.name == name] or [
        f for f in space.facets if f.name not in schema
    ]
    for old in candidates:
        if _has_same_words(old, values):
            renamed = (replace(v, name=new) for v, new in zip(old.values, values, strict=True))
            return replace(old, name=name, values=tuple(renamed))
    heirs = [(old, _heirs(old, values)) for old in candidates if len(old._labels.rows)]
    heirs = [(old, h) for old, h in heirs if old.name == name or 2 * h.any(1).sum() > len(h)]
    if not heirs:
        return Draft(name, values, Labels.none(len(values)))
    old, mapping = max(heirs, key=lambda pair: pair[1].sum())
    has = old._labels.has @ mapping
    kept = has.any(axis=1) | ~old._labels.has.any(axis=1)  # not those left without their labels
    return Draft(name, values, Labels(old._labels.rows[kept], has[kept]))


def _has_same_words(old: Facet, values: Values) -> bool:
    """A value without words or labels is known by its name alone, so another name is a change."""
    if len(old.values) != len(values):
        return False
    is_taught, old_names = (
        np.asarray(old._labels.has.any(axis=0)),
        {value.name for value in old.values},
    )
    return all(
        set(value.words) == set(words)
        and (name == value.name or (name not in old_names and (words or taught)))
        for value, taught, (name, words) in zip(old.values, is_taught, values.items(), strict=True)
    )


def _heirs(old: Facet, values: Values) -> NDArray[np.bool_]:
    """Old values by new ones: which keeps its name or, alone, takes that or its words over."""
    mapping = np.zeros((len(old.values), len(values)), bool)
    for row, value in zip(mapping, old.values, strict=True):
        marks = {value.name, *value.words}
        takers = [not marks.isdisjoint(words) for words in values.values()]
        if value.name in values:
            row[[*values].index(value.name)] = True
        elif sum(takers) == 1:
            row[:] = takers
    return mapping


def extended(space: FittedSpace, new: FittedSpace) -> FittedSpace:
    """`new` is the same space with other items."""
    names, first = new.names, len(space.names)
    if names == check_names(None, len(names)):  # numbers go on from the last
        names = [str(first + row) for row in range(len(names))]
    source = replace(
        space.source.with_files(new.source.other_files),
        inputs=(*space.source.inputs, *new.source.with_digests().inputs),
        is_whole=space.source.is_whole and new.source.is_whole,
    )
    return with_counts(
        replace(
            space,
            names=[*space.names, *names],
            items=np.concatenate([space.items, new.items]),
            word_counts=space.word_counts.followed_by(new.word_counts),
            source=source,
        )
    )
