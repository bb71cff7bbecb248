"""What a sense method must provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from facetsense.formats.model_file import State
from facetsense.senses.numbering import Starts
from facetsense.senses.settings import SenseSettings
from facetsense.text.corpus import EncodedCorpus, Ids
from facetsense.text.excerpts import Excerpt, read_excerpts
from facetsense.vectors import Matrix
from facetsense.word2vec.fitted import FittedWords
from facetsense.word2vec.settings import Settings

# From positions among some ids, and a number of words on either side, to the text as written.
Written = Callable[[NDArray[np.int64], int], list[Excerpt | None]]


class Annotation(NamedTuple):
    """One entry for each id. Line ends stay line ends, and other words are UNKNOWN."""

    senses: Ids
    confidence: NDArray[np.float32]  # 0 where the context said nothing: the commonest sense


@dataclass(frozen=True)
class AnnotatorData:
    """What an annotator is fitted on. The corpus's first ids are the rows of `words`."""

    corpus: EncodedCorpus
    words: FittedWords
    contexts: Matrix  # of the words or, in a later iteration, of the senses of `previous`
    previous: "Annotator | None"
    max_senses: int
    settings: SenseSettings
    training: Settings
    workers: int

    def written(self, positions: NDArray[np.int64], reach: int) -> list[Excerpt | None]:
        """Takes one pass over the source. `None` where that cannot be read again."""
        from facetsense.text.places import places_of  # Numba is imported for fitting only

        return read_excerpts(self.corpus.source, *places_of(self.corpus, positions), reach)[0]


class Annotator(ABC):
    """Says which sense each token has."""

    @classmethod
    @abstractmethod
    def fit(cls, data: AnnotatorData) -> Self: ...

    @property
    @abstractmethod
    def starts(self) -> Starts:
        """Of each word's senses. Every word has at least one."""

    @property
    @abstractmethod
    def margin(self) -> int:
        """How many ids on either side can bear on a token's sense. At least 1."""

    @abstractmethod
    def annotate(self, ids: Ids, written: Written | None = None) -> Annotation:
        """`written` is missing where only ids are at hand: in phase 2, and for facets."""

    @abstractmethod
    def context(self, ids: Ids, position: int) -> Matrix:
        """What the token's neighbours say, as a vector of length 1 or 0."""

    @abstractmethod
    def state(self) -> State: ...

    @classmethod
    @abstractmethod
    def from_state(cls, state: State) -> Self: ...

    def by_count(self, counts: NDArray[np.int64], min_count: int) -> tuple[Self, Ids]:
        """Given the senses' counts, order them and drop the rare. Return each one's new number."""
        return self, np.arange(len(counts), dtype=np.int32)

    def concepts(self) -> Ids | None:
        """The concept of each sense, if all words share one set. Negative for none."""
        return None


@dataclass(frozen=True)
class Method:
    """Every choice in which the methods differ. None has a default, so none is made unawares."""

    annotator: type[Annotator]
    max_senses: int  # unless the user says
    iterates: bool  # whether it can be fitted again on its own senses
    starts_by_share: bool  # whether a sense's vector starts as its share of its word's
