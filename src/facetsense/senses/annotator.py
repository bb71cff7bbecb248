"""What a sense method must provide: a way to say which sense each token has."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from facetsense.formats.model_file import State
from facetsense.text.corpus import Ids

DEFAULT_METHOD = "topics"
METHODS = {DEFAULT_METHOD: 8, "k-embeddings": 5}  # with the most senses of a word, unless told
UNKNOWN = np.iinfo(np.int32).max


class Annotation(NamedTuple):
    """One entry for each id. Line ends stay line ends, and other words are UNKNOWN."""

    senses: Ids
    confidence: NDArray[np.float32]  # 0 where the context said nothing: the commonest sense


class Annotator(Protocol):
    """Numbers its senses word by word: those of word w are `starts[w]` to `starts[w + 1]`."""

    @property
    def starts(self) -> NDArray[np.int64]: ...

    @property
    def margin(self) -> int:
        """How many ids on either side can bear on a token's sense."""

    def annotate(self, ids: Ids) -> Annotation: ...

    def context(self, ids: Ids, position: int) -> NDArray[np.float32]:
        """What the token's neighbours say, as a vector of length 1 or 0."""

    def state(self) -> State: ...
