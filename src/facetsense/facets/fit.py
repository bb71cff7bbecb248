"""From settings and items to a fitted space."""

import logging
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg  # noqa: F401  # its BLAS must be loaded before the threads are limited
from numpy.typing import NDArray
from scipy import sparse

from facetsense.documents.items import Description
from facetsense.errors import InputError, check_whole, warn
from facetsense.facets.building import Builder, Draft
from facetsense.facets.copies import find_copies
from facetsense.facets.discovery.data import DiscoveryData
from facetsense.facets.discovery.loop import discover
from facetsense.facets.embedding.embedder import Embedder, Scaler
from facetsense.facets.embedding.encoder import Encoder, has_text
from facetsense.facets.embedding.lsa import inverse_document_frequency
from facetsense.facets.embedding.reduction import reduce_width
from facetsense.facets.features import Featuriser, Tokenised, has_words
from facetsense.facets.fitted import FittedSpace
from facetsense.facets.inputs import Inputs
from facetsense.facets.items import check_names, check_vectors, listed
from facetsense.facets.method import Method
from facetsense.facets.methods import find_method
from facetsense.facets.schema import MOST_VALUES, read_schema
from facetsense.facets.settings import FacetSettings, check
from facetsense.facets.values.labels import Labels, read_cells
from facetsense.facets.values.views import Viewer
from facetsense.facets.word_counts import WordCounts
from facetsense.facets.words import filters, substitutes
from facetsense.facets.words.directions import ranking_directions
from facetsense.facets.words.salience import score_words
from facetsense.formats.model_file import Deferred
from facetsense.progress import stage
from facetsense.senses.fitted import FittedSenses
from facetsense.text.descriptions import encode_descriptions
from facetsense.threads import in_background
from facetsense.vectors import Matrix, WordVectors

logger = logging.getLogger(__name__)

MIN_ITEMS, MIN_WORDS = 50, 10
# Facets are sought in a sample of this size at most. Every item is then placed in them.
_SAMPLE_ITEMS, _SAMPLE_CHARACTERS = 60_000, 60_000_000

Rows = NDArray[np.intp]


class _Features(NamedTuple):
    featuriser: Featuriser
    counts: sparse.csr_array  # of every item
    sample: Rows  # the items that count as evidence: a copy would repeat its original's noise
    tokenised: Tokenised  # of the sample


def fit_space(
    settings: FacetSettings,
    inputs: Inputs,
    word_vectors: WordVectors | None,
    senses: FittedSenses | None,
    labels: object = None,
) -> FittedSpace:
    """`word_vectors` and `senses` are what those settings name."""
    check(settings)
    method, descriptions, seed = (
        find_method(settings.method),
        inputs.descriptions,
        settings.random_state,
    )
    seeds = _seed_words(settings, method)
    names = check_names(inputs.names, len(descriptions))
    drafts = _given_facets(settings, labels, len(descriptions), seeds)
    if inputs.vectors is not None and settings.encoder not in (None, False):
        raise InputError("Give either vectors or an encoder, not both.")
    own = None if inputs.vectors is None else check_vectors(inputs.vectors, len(descriptions))

    features = _features(
        settings, method, descriptions, [*chain(*seeds.values()), *_terms(drafts)], senses
    )
    featuriser, counts, words = features.featuriser, features.counts, features.featuriser.features
    seed_groups = filters.seed_groups(seeds, featuriser)
    is_described = has_words(counts)[features.sample]
    _check_enough("have a usable description", int(is_described.sum()), len(descriptions))
    rows, lines = features.sample[is_described], features.tokenised.lines.without_repeats()
    outside = _outside_vectors(word_vectors, words)
    n_found = max(settings.n_facets - len(drafts), len(seeds))

    def vectors_of_words() -> Matrix:
        return (
            method.word_vectors(lines, words, outside, seed) if n_found else np.empty((0, 0), "f")
        )

    with in_background(vectors_of_words) as word_job:
        embedder, items = _embed(settings, method, features, descriptions, own, rows)
        reduced = reduce_width(items[rows])
        with stage("Weighing words", None, ""):
            bags = lines.bags(words)
            kept = has_words(bags)
            vectors = None if embedder.embedding else reduced.items[kept[is_described]]
            mentions = (counts[rows] > 0).astype(np.float32).T.tocsr()
            excluded = [] if settings.exclude_words is None else listed(settings.exclude_words)
            excluded += _terms(drafts)
            data = DiscoveryData(
                items=reduced.items,
                words=words,
                mentions=mentions,
                scores=score_words(bags[kept], vectors, seed),
                allowed=filters.allowed_words(featuriser, mentions, excluded),
                is_incidental=filters.incidental_words(features.tokenised, words, counts[rows]),
                seeds=seed_groups,
                word_vectors=word_job.result(),
            )
    found = discover(data, replace(settings, n_facets=n_found), method.steps) if n_found else []
    if not found and not drafts:
        raise InputError(
            "There are no reliable facets: no group of words says more about the items than "
            "chance would. Check that texts and vectors line up, or give more items, longer "
            "descriptions or seed words."
        )

    sums = mentions @ data.items
    if len(only_in_copies := np.flatnonzero(np.diff(mentions.indptr) == 0)):
        sums[only_in_copies] = reduced.project(counts[:, only_in_copies].T @ items)
    directions = reduced.lift(ranking_directions(data.items, sums))
    idf = inverse_document_frequency(counts[rows])
    space = FittedSpace(
        names=names,
        items=items,
        words=words,
        directions=directions,
        word_counts=WordCounts.of(counts),
        word_reliability=data.scores.reliability.astype(np.float32),
        idf=idf,
        word_centre=Viewer.centre_of(directions, idf, counts[rows]),
        facets=(),
        method=settings.method,
        embedder=Deferred.of(embedder),
        source=inputs.source.with_digests(),
    )
    with stage("Scoring values", None, ""):
        builder = Builder(space, rows, settings.facet_dim)
        for one, name in zip(found, [*seeds, *[None] * len(found)], strict=False):
            values = builder.vocabulary.joined(one.words.tolist())
            name = name or "/".join(words[i] for i in one.words[:3])
            lifted = one._replace(basis=reduced.lift(one.basis))
            drafts.append(Draft(name, values, Labels.none(len(values)), lifted))
        return builder.space_with(drafts)


def _given_facets(
    settings: FacetSettings, labels: object, n_items: int, seeds: dict[str, list[str]]
) -> list[Draft]:
    """The named and the taught. One that is only taught has its labels as values."""
    schema, columns = read_schema(settings.facets), read_cells(labels, n_items)
    for name, cells in columns.items():
        if name not in schema:
            values = sorted({label for cell in cells for label in cell or ()})
            check_whole(f"The number of different labels in {name!r}", len(values), 1, MOST_VALUES)
            schema[name] = {value: [] for value in values}
    if twice := [name for name in schema if name in seeds]:
        raise InputError(f"{twice[0]!r} has seed words, and also values or labels. Give it either.")
    return [
        Draft(name, values, Labels.of(name, columns.get(name, []), [*values]))
        for name, values in schema.items()
    ]


def _terms(drafts: list[Draft]) -> list[str]:
    return [term for d in drafts for name, words in d.values.items() for term in (name, *words)]


def _seed_words(settings: FacetSettings, method: Method) -> dict[str, list[str]]:
    seeds = {str(name): listed(words) for name, words in (settings.seed_words or {}).items()}
    check_whole("The number of seed words", sum(map(len, seeds.values())), 0, 5000)
    if seeds and not method.takes_seeds:
        raise InputError(f"The method {settings.method!r} takes no seed words. Use the default.")
    if len(seeds) > settings.n_facets:
        raise InputError(f"{len(seeds)} facets are seeded. Raise n_facets to that at least.")
    return seeds


def _check_enough(what: str, count: int, n_items: int) -> None:
    if count < MIN_ITEMS:
        raise InputError(
            f"Facets need at least {MIN_ITEMS} items, and work best with hundreds, "
            f"but only {count} of {n_items:,} {what}."
        )


def _features(
    settings: FacetSettings,
    method: Method,
    descriptions: list[Description],
    wanted: list[str],
    senses: FittedSenses | None,
) -> _Features:
    _check_enough("have a description", sum(map(bool, descriptions)), len(descriptions))
    drawn = _sample(descriptions, settings.random_state)
    written = encode_descriptions([descriptions[row] for row in drawn])
    copies = find_copies(written, settings.random_state)
    _report_copies(descriptions, drawn, sample := drawn[~copies.is_near])
    featuriser, tokenised = Featuriser.fit(
        [descriptions[row] for row in drawn[~copies.is_exact]],
        written.only(~copies.is_exact),
        is_evidence=~copies.is_near[~copies.is_exact],
        language=settings.language,
        min_count=settings.min_count or method.min_count(len(sample)),
        max_item_share=method.max_item_share,
        with_phrases=method.joins_phrases,
        nouns_and_adjectives=settings.nouns_and_adjectives,
        senses=senses,
        wanted=wanted,
    )
    if len(featuriser.features) < MIN_WORDS:
        raise InputError(
            f"The texts share only {len(featuriser.features)} words, apart from stop words; "
            f"facets need {MIN_WORDS}. Give longer descriptions, or lower min_count."
        )
    blocks = [tokenised.lines.bags(featuriser.features)]
    if len(others := np.setdiff1d(np.arange(len(descriptions)), sample)):
        blocks.append(featuriser.count([descriptions[row] for row in others]))
    counts = sparse.vstack(blocks, format="csr")[np.argsort(np.append(sample, others))]
    return _Features(featuriser, counts, sample, tokenised)


def _sample(descriptions: list[Any], seed: int | None) -> Rows:
    order = np.random.default_rng(seed).permutation(len(descriptions))[:_SAMPLE_ITEMS]
    texts = (descriptions[row] for row in order)
    sizes = np.cumsum([len(text) * (1 if isinstance(text, str) else 6) for text in texts])
    return np.sort(order[: max(np.count_nonzero(sizes <= _SAMPLE_CHARACTERS), 2000)])


def _report_copies(descriptions: list[Description], drawn: Rows, originals: Rows) -> None:
    if n_copies := len(drawn) - len(originals):
        logger.info(
            "%s of %s %srows repeat another row, exactly or nearly. They keep their places, "
            "but add no evidence.",
            f"{n_copies:,}",
            f"{len(drawn):,}",
            "sampled " if len(drawn) < len(descriptions) else "",
        )
        what = "have distinct descriptions. The others repeat them, exactly or nearly, or are empty"
        _check_enough(what, sum(bool(descriptions[row]) for row in originals), len(drawn))


def _outside_vectors(given: WordVectors | None, words: list[str]) -> Matrix | None:
    outside = None if given is None else substitutes.given_vectors(given, words)
    if outside is not None and outside.any(axis=1).sum() < MIN_WORDS:
        raise InputError("The word vectors know hardly any of the texts' words. Give others.")
    return outside


def _embed(
    settings: FacetSettings,
    method: Method,
    features: _Features,
    descriptions: list[Description],
    own_vectors: NDArray[Any] | None,
    rows: Rows,
) -> tuple[Embedder, Matrix]:
    """Build the space on the given rows, and place every item in it."""
    given = settings.encoder
    encoder = None if given is None or given is False else Encoder.of(given)
    is_usable = has_words(features.counts) if encoder is None else has_text(descriptions)
    if not is_usable.all():
        warn(
            f"{np.count_nonzero(~is_usable):,} of {len(is_usable):,} items have no "
            f"{'text' if encoder else 'usable text'}, the first in row {is_usable.argmin()}. They "
            f"keep their rows{', but are never offered as results' if own_vectors is None else ''}."
        )
    embedding, vectors = None, own_vectors
    if encoder is not None:
        vectors = encoder.documents(descriptions)
    elif vectors is None:
        with stage("Placing items", None, ""):
            embedding = method.embedding.fit(
                features.counts[rows], settings.space_dim, settings.random_state
            )
            vectors = embedding.embed(features.counts)
    scaler = Scaler.fit(vectors[rows])
    items = scaler.apply(vectors)
    if own_vectors is None:
        items[~is_usable] = 0
    return Embedder(features.featuriser, embedding, encoder, scaler), items
