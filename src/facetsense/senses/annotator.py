"""What a sense method must provide: a way to say which sense each token has."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from facetsense.formats.model_file import State
from facetsense.text.corpus import Ids, IdStream
from facetsense.threads import map_in_order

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

    def state(self) -> State: ...


def annotate_stream(
    annotator: Annotator, ids: IdStream, workers: int, extra: int = 0
) -> Iterator[tuple[Ids, Annotation]]:
    """Yield each span's annotation, with its ids and `extra` more on either side."""
    margin = max(annotator.margin, extra, 1)

    def annotate(span: tuple[int, int]) -> tuple[Ids, Annotation]:
        read = ids.read(span[0] - margin, span[1] + margin)
        senses, confidence = annotator.annotate(read)
        kept = read[margin - extra : len(read) - margin + extra]
        return kept, Annotation(senses[margin:-margin], confidence[margin:-margin])

    return map_in_order(annotate, ids.spans(), workers)
