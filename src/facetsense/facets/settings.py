"""The parameters of a conceptual space. The estimator and the command take theirs from here."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from facetsense.errors import InputError, check_number, check_seed, check_whole
from facetsense.formats.files import PathLike

if TYPE_CHECKING:
    from facetsense.facets.schema import SchemaLike
    from facetsense.senses.estimator import SenseEmbeddings
    from facetsense.vectors import WordVectors


@runtime_checkable
class HasEncode(Protocol):
    """Such as a SentenceTransformer or a model2vec model."""

    def encode(self, texts: list[str], /) -> Any: ...


EncoderLike = bool | PathLike | HasEncode


@dataclass(eq=False, repr=False)
class FacetSettings:
    """What `ConceptualSpace` takes.

    Parameters
    ----------
    n_facets : int, default=10
        The most facets to find. Fewer come back if the texts hold fewer.
    facet_dim : int, default=10
        The most dimensions of one facet.
    method : str, default="contrast"
        "contrast", or from Alshaikh et al. (2019) "inc-agg", "cos-inc-agg", "inc-hdb",
        "non-inc-agg", "non-inc-hdb" or "ssc-omp".
    seed_words : mapping, optional
        Names of facets, each with a few words that are widened into that facet.
    word_vectors : WordVectors or path, optional
        Outside word vectors, to help tell which words are of a kind.
    random_state : int or None, default=0
        Seed of every random choice.
    facets : mapping or path, optional
        Facets of your own, each with exactly these values: a list of names, or a mapping from
        names to their words. Or a TOML file of those. They count towards `n_facets`.
    exclude_words : list of str, optional
        Words that no facet may use.
    encoder : bool, str, path or object, optional
        A sentence encoder to place the items with: True for a small English one, the Hugging Face
        name or the folder of one in ONNX form, or any object with `encode(texts)`.
    senses : SenseEmbeddings, optional
        A fitted model, to read the descriptions sense by sense.
    language : str or list of str, optional
        ISO 639-1 codes of the stop words, such as "en,de", or "none". By default the texts decide.
    min_count : int, optional
        Words used less often are left out. By default 5, or 3 with up to 1,000 items, and 10 for
        the paper's methods.
    nouns_and_adjectives : bool, default=False
        Keep only those, as the paper does. English only.
    space_dim : int, default=100
        Dimensions of the space that is built from the texts.
    overlap : float, default=0.5
        The paper's overlap threshold.
    n_clusters : int, default=100
        The paper's number of clusters.
    """

    n_facets: int = 10
    facet_dim: int = 10
    method: str = "contrast"
    seed_words: Mapping[str, Iterable[str]] | None = None
    word_vectors: "WordVectors | PathLike | None" = None
    random_state: int | None = 0
    _: KW_ONLY
    facets: "SchemaLike | None" = None
    exclude_words: Iterable[str] | None = None
    encoder: EncoderLike | None = None
    senses: "SenseEmbeddings | None" = None
    language: str | Iterable[str] | None = None
    min_count: int | None = None
    nouns_and_adjectives: bool = False
    space_dim: int = 100
    overlap: float = 0.5
    n_clusters: int = 100


def check(settings: FacetSettings) -> None:
    check_whole("n_facets", settings.n_facets, 1, 100)
    check_whole("facet_dim", settings.facet_dim, 1, 100)
    check_whole("space_dim", settings.space_dim, 2, 1000)
    check_whole("min_count", 1 if settings.min_count is None else settings.min_count, 1)
    check_whole("n_clusters", settings.n_clusters, 1)
    check_number("overlap", settings.overlap, 0, 1)
    check_seed(settings.random_state)
    if not isinstance(settings.seed_words, Mapping | None):
        raise InputError('seed_words must map names to words: {"cuisine": ["thai", "greek"]}.')
