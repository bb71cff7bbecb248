"""Fitting a space, from the descriptions to the named facets."""

import logging
from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.linalg  # noqa: F401  # its BLAS must be loaded before the threads are limited
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from facetsense.documents.items import Description
from facetsense.errors import InputError, check_choice, check_number, check_whole, warn
from facetsense.estimator import check_seed
from facetsense.facets import kinds, screening
from facetsense.facets.atlas import Atlas
from facetsense.facets.catalogue import Catalogue, Request
from facetsense.facets.copies import find_copies
from facetsense.facets.directions import ranking_directions
from facetsense.facets.discovery import DEFAULT_METHOD, STEPS, Found, discover
from facetsense.facets.evidence import weigh_words
from facetsense.facets.facet import Facet
from facetsense.facets.items import check_names, check_vectors, listed
from facetsense.facets.lsa import SmoothedLsa
from facetsense.facets.mds import LandmarkMds
from facetsense.facets.placement import Frame, Placement, has_words
from facetsense.facets.reading import Reader, Reading
from facetsense.facets.reduction import reduce_width
from facetsense.facets.sentence_encoder import encode_sentences, has_text
from facetsense.progress import stage
from facetsense.senses.estimator import SenseEmbeddings
from facetsense.text.descriptions import encode_descriptions
from facetsense.text.lines import Lines
from facetsense.threads import in_background
from facetsense.vectors import Matrix, WordVectors

if TYPE_CHECKING:
    from facetsense.facets.space import ConceptualSpace

logger = logging.getLogger(__name__)

MIN_ITEMS, MIN_WORDS = 50, 10
# Facets are sought in a sample of this size at most. Every item is then placed in them.
_SAMPLE_ITEMS, _SAMPLE_CHARACTERS = 60_000, 60_000_000
_BOILERPLATE = 0.9  # a word in a larger share of the items says nothing about them
_EXAMPLES = 5


def fit_space(
    space: "ConceptualSpace",
    descriptions: list[Description],
    names: Iterable[object] | None,
    vectors: ArrayLike | None,
) -> tuple[Placement, Atlas]:
    seeds = _check_parameters(space)
    item_names = check_names(names, len(descriptions))
    if vectors is not None and space.encoder is not None:
        raise InputError("Give either vectors or an encoder, not both.")
    matrix = None if vectors is None else check_vectors(vectors, len(descriptions))
    _check_enough("have a description", sum(map(bool, descriptions)), len(descriptions))
    given = space.word_vectors
    if given is not None and not isinstance(given, WordVectors):
        given = WordVectors.read(given)

    sample = _sample(descriptions, space.random_state)
    reader, reading, sample = _read(space, descriptions, sample, seeds)
    request = Request(
        space.n_facets,
        space.facet_dim,
        screening.seed_groups(seeds, reader),
        space.overlap,
        space.n_clusters,
        space.random_state,
    )
    counts = _count(reader, reading, descriptions, sample)
    described = has_words(counts)
    _check_enough("have a usable description", int(described[sample].sum()), len(described))
    usable = described if space.encoder is None else has_text(descriptions)
    _warn_of_unusable(usable, has_vectors=matrix is not None, has_encoder=space.encoder is not None)
    rows = sample[described[sample]]
    fresh = reading.lines.without_repeats()
    with in_background(
        partial(_word_vectors, space, fresh, reader.features, given)
    ) as word_vectors:
        placement, items = _place(space, reader, descriptions, counts, matrix, rows)
        if matrix is None:
            items[~usable] = 0
        reduced = reduce_width(items[rows])
        with stage("Weighing words", None, ""):
            fresh_counts = fresh.bags(reader.features)
            kept = has_words(fresh_counts)
            own_vectors = None if placement.embedding else reduced.items[kept[described[sample]]]
            mentions = (counts[rows] > 0).astype(np.float32).T.tocsr()
            catalogue = Catalogue(
                items=reduced.items,
                words=reader.features,
                mentions=mentions,
                evidence=weigh_words(fresh_counts[kept], own_vectors, space.random_state),
                allowed=screening.allowed_words(
                    reader,
                    mentions,
                    listed(() if space.exclude_words is None else space.exclude_words),
                ),
                is_incidental=screening.incidental_words(reading, reader.features, counts[rows]),
                word_vectors=word_vectors.result(),
            )
    found = discover(catalogue, request, space.method)
    if not found:
        raise InputError(
            "There are no reliable facets: no group of words says more about the items than "
            "chance would. Check that texts and vectors line up, or give more items, longer "
            "descriptions or seed words."
        )
    found = [one._replace(basis=reduced.lift(one.basis)) for one in found]
    sums = mentions @ catalogue.items
    if len(of_copies := np.flatnonzero(np.diff(mentions.indptr) == 0)):  # words of no original
        sums[of_copies] = reduced.project(counts[:, of_copies].T @ items)
    directions = reduced.lift(ranking_directions(catalogue.items, sums))
    given_names = [*seeds, *[None] * len(found)]
    facets = tuple(
        _facet(one, name, catalogue, directions, items, item_names)
        for one, name in zip(found, given_names, strict=False)
    )
    used = counts.indptr.astype(np.int64), counts.indices.astype(np.uint16)
    return placement, Atlas(item_names, items, reader.features, directions, *used, facets)


def _check_parameters(space: "ConceptualSpace") -> dict[str, list[str]]:
    """Return the seed words as lists."""
    check_choice("method", space.method, STEPS)
    check_whole("n_facets", space.n_facets, 1, 100)
    check_whole("facet_dim", space.facet_dim, 1, 100)
    check_whole("space_dim", space.space_dim, 2, 1000)
    check_whole("min_count", 1 if space.min_count is None else space.min_count, 1)
    check_whole("n_clusters", space.n_clusters, 1)
    check_number("overlap", space.overlap, 0, 1)
    check_seed(space.random_state)
    if not isinstance(space.senses, SenseEmbeddings | None):
        raise InputError("senses must be a fitted SenseEmbeddings. Open a file with load.")
    if not isinstance(space.seed_words, Mapping | None):
        raise InputError('seed_words must map names to words: {"cuisine": ["thai", "greek"]}.')
    seeds = {str(name): listed(words) for name, words in (space.seed_words or {}).items()}
    check_whole("The number of seed words", sum(map(len, seeds.values())), 0, 5000)
    if seeds and space.method != DEFAULT_METHOD:
        raise InputError(f"The method {space.method!r} takes no seed words. Use the default.")
    if len(seeds) > space.n_facets:
        raise InputError(f"{len(seeds)} facets are seeded. Raise n_facets to that at least.")
    return seeds


def _check_enough(what: str, count: int, n_items: int) -> None:
    if count < MIN_ITEMS:
        raise InputError(
            f"Facets need at least {MIN_ITEMS} items, and work best with hundreds, "
            f"but only {count} of {n_items:,} {what}."
        )


def _warn_of_unusable(usable: NDArray[np.bool_], has_vectors: bool, has_encoder: bool) -> None:
    if not usable.all():
        warn(
            f"{np.count_nonzero(~usable):,} of {len(usable):,} items have no "
            f"{'text' if has_encoder else 'usable text'}, the first in row {usable.argmin()}. "
            "They keep their rows" + ("." if has_vectors else ", but are never offered as results.")
        )


def _report_copies(
    descriptions: list[Any], sample: NDArray[np.intp], rows: NDArray[np.intp]
) -> None:
    if n_copies := len(sample) - len(rows):
        logger.info(
            "%s of %s %srows repeat another row, exactly or nearly. They keep their places, "
            "but add no evidence.",
            f"{n_copies:,}",
            f"{len(sample):,}",
            "sampled " if len(sample) < len(descriptions) else "",
        )
        n_distinct = sum(bool(descriptions[row]) for row in rows)
        what = "have distinct descriptions. The others repeat them, exactly or nearly, or are empty"
        _check_enough(what, n_distinct, len(sample))


def _count(
    reader: Reader, reading: Reading, descriptions: list[Any], sample: NDArray[np.intp]
) -> sparse.csr_array:
    """Every row's features. The rows of the sample have been read already."""
    others = np.setdiff1d(np.arange(len(descriptions)), sample)
    blocks = [reading.lines.bags(reader.features)]
    if len(others):
        blocks.append(reader.count([descriptions[row] for row in others]))
    return sparse.vstack(blocks, format="csr")[np.argsort(np.append(sample, others))]


def _sample(descriptions: list[Any], seed: int | None) -> NDArray[np.intp]:
    order = np.random.default_rng(seed).permutation(len(descriptions))[:_SAMPLE_ITEMS]
    texts = (descriptions[row] for row in order)
    sizes = np.cumsum([len(text) * (1 if isinstance(text, str) else 6) for text in texts])
    return np.sort(order[: max(np.count_nonzero(sizes <= _SAMPLE_CHARACTERS), 2000)])


def _read(
    space: "ConceptualSpace",
    descriptions: list[Any],
    sample: NDArray[np.intp],
    seeds: dict[str, list[str]],
) -> tuple[Reader, Reading, NDArray[np.intp]]:
    """Also return the rows that are evidence: a copy would confirm its original's accidents."""
    written = encode_descriptions([descriptions[row] for row in sample])
    copies = find_copies(written, space.random_state)
    _report_copies(descriptions, sample, rows := sample[~copies.is_near])
    is_default = space.method == DEFAULT_METHOD
    usual_count = 10 if not is_default else 5 if len(rows) > 1000 else 3
    reader, reading = Reader.fit(
        [descriptions[row] for row in sample[~copies.is_exact]],
        written.only(~copies.is_exact),
        is_evidence=~copies.is_near[~copies.is_exact],
        language=space.language,
        min_count=space.min_count or usual_count,
        most_items=_BOILERPLATE if is_default else screening.MOST_ITEMS_WITH_A_WORD,
        with_phrases=is_default,
        nouns_and_adjectives=space.nouns_and_adjectives,
        senses=space.senses,
        wanted=[word for words in seeds.values() for word in words],
    )
    if len(reader.features) < MIN_WORDS:
        raise InputError(
            f"The texts share only {len(reader.features)} words, apart from stop words; "
            f"facets need {MIN_WORDS}. Give longer descriptions, or lower min_count."
        )
    return reader, reading, rows


def _place(
    space: "ConceptualSpace",
    reader: Reader,
    descriptions: list[Any],
    counts: sparse.csr_array,
    vectors: NDArray[Any] | None,
    rows: NDArray[np.intp],
) -> tuple[Placement, Matrix]:
    """Build the space on the given rows, and place every item in it."""
    embedding = None
    if space.encoder is not None:
        vectors = encode_sentences(space.encoder, descriptions)
    elif vectors is None:
        with stage("Placing items", None, ""):
            kind = SmoothedLsa if space.method == DEFAULT_METHOD else LandmarkMds
            embedding = kind.fit(counts[rows], space.space_dim, space.random_state)
            vectors = embedding.place(counts)
    frame = Frame.fit(vectors[rows])
    return Placement(reader, embedding, space.encoder, frame), frame.apply(vectors)


def _word_vectors(
    space: "ConceptualSpace", lines: Lines, features: list[str], given: WordVectors | None
) -> Matrix:
    outside = None if given is None else kinds.given_vectors(given, features)
    if outside is not None and outside.any(axis=1).sum() < MIN_WORDS:
        raise InputError("The word vectors know hardly any of the texts' words. Give others.")
    if space.method == DEFAULT_METHOD:
        return kinds.blended_vectors(lines, features, outside, space.random_state)
    return (
        kinds.trained_vectors(lines, features, space.random_state) if outside is None else outside
    )


def _facet(
    found: Found,
    name: str | None,
    catalogue: Catalogue,
    directions: Matrix,
    items: Matrix,
    names: list[str],
) -> Facet:
    words = tuple(catalogue.words[i] for i in found.words)
    examples = (items @ directions[found.words[:_EXAMPLES]].T).argmax(axis=0)
    return Facet(
        name=name or "/".join(words[:3]),
        words=words,
        related=tuple(catalogue.words[i] for i in found.related),
        examples=tuple(dict.fromkeys(names[row] for row in examples)),
        reliability=float(np.clip(catalogue.evidence.reliability[found.words].mean(), 0, 1)),
        basis=np.ascontiguousarray(found.basis),
    )
