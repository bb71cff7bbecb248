"""The parameters of a senses model, besides the trainer's."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facetsense.word2vec.estimator import Word2Vec


@dataclass(eq=False, repr=False)
class SenseSettings:
    """Those of the trainer hold for both phases.

    Parameters
    ----------
    method : str, default="topics"
        "topics", or "k-embeddings", the method of Vu and Parker (2016).
    max_senses : int, optional
        The most senses of one word: 8 if not given, or 5 for k-embeddings, whose K it is.
    word_model : Word2Vec, optional
        A fitted model of the words, to serve as phase 1.
    iterations : int, default=1
        How often k-embeddings tags the text and trains the senses.
    vote_window : int, default=5
        Neighbours on either side that vote on a token's concept, in k-embeddings.
    from_scratch : bool, default=False
        Train the senses from random vectors, not from their words' vectors.
    n_examples : int, default=3
        Passages of the corpus that show each sense.
    keep_texts : bool, default=False
        Save those passages in the model's file. Otherwise they are read from the corpus.
    """

    method: str = "topics"
    max_senses: int | None = None
    word_model: "Word2Vec | None" = None
    iterations: int = 1
    vote_window: int = 5
    from_scratch: bool = False
    n_examples: int = 3
    keep_texts: bool = False
