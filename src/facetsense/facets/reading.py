"""Reading descriptions as features: content words, common phrases and, if wanted, senses."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facetsense.errors import needs_extra
from facetsense.formats.model_file import State, nested, part
from facetsense.senses.estimator import SenseEmbeddings
from facetsense.text.corpus import LINE_END
from facetsense.text.descriptions import encode_descriptions
from facetsense.text.lines import Lines
from facetsense.text.phrases import Pair, find_phrases, join_phrases
from facetsense.text.stop_words import guess_language, stop_words
from facetsense.text.tokens import check_segmented, fold

logger = logging.getLogger(__name__)

_MOST_FEATURES = 30_000
_PHRASE_ROUNDS = 2  # the second makes "new york city" of "new york"
_BATCH_ITEMS = 20_000


class Reading(NamedTuple):
    """What fitting needs to know of the texts, besides their features."""

    lines: Lines
    capitalised: NDArray[np.float64]  # for each feature, the share of its uses


@dataclass
class Reader:
    folds: bool  # token lists and bags keep their spelling
    elides: bool
    senses: SenseEmbeddings | None
    phrases: list[list[Pair]] = field(default_factory=list)
    features: list[str] = field(default_factory=list)

    @classmethod
    def fit(
        cls,
        descriptions: list[Any],
        *,
        language: str | None,
        min_count: int,
        most_items: float,
        with_phrases: bool,
        nouns_and_adjectives: bool,
        senses: SenseEmbeddings | None,
        wanted: Collection[str],
    ) -> tuple[Self, Reading]:
        """The `wanted` words and phrases become features if the texts use them at all."""
        written = encode_descriptions(descriptions)
        check_segmented(written.words, written.counts)
        if language is None:
            language = guess_language([word for word in written.words if word[:1].isalpha()])
            logger.info("Stop words: %s.", language or "none")
        stops = stop_words(language)
        reader = cls(any(isinstance(d, str) and d for d in descriptions), language != "en", senses)
        wanted = [reader.spell(word) for word in wanted]

        def has_content(word: str) -> bool:
            word = fold(word.partition("#")[0] if senses else word)
            is_initial = len(word) == 1 and word != word.upper()
            return word not in stops and not is_initial and any(map(str.isalpha, word))

        lines = reader._spelt(written)
        in_order = written.has_word_order()
        if in_order:
            reader.phrases += _rounds_that_join(wanted)
            for phrases in reader.phrases:
                lines = join_phrases(lines, phrases)
        for _ in range(_PHRASE_ROUNDS if with_phrases and in_order else 0):
            joinable = (has_content(word) and word not in wanted for word in lines.words)
            reader.phrases.append(find_phrases(lines.without_repeats(), joinable))
            lines = join_phrases(lines, reader.phrases[-1])
        lines = lines.by_frequency()

        words = filter(has_content, lines.words[: np.count_nonzero(lines.counts >= min_count)])
        features = _nouns_and_adjectives(list(words)) if nouns_and_adjectives else list(words)
        items = np.bincount(lines.bags(features).indices, minlength=len(features))
        features = list(compress(features, items <= most_items * sum(map(bool, descriptions))))
        present = [word for word in wanted if word in lines.index]
        reader.features = list(dict.fromkeys([*features[:_MOST_FEATURES], *present]))

        plain = written.respelt(map(reader.spell, written.words))
        capitals = plain.share(written.where(word[:1].isupper() for word in written.words))
        last_words = (plain.index.get(bare_words(feature)[-1]) for feature in reader.features)
        capitalised = np.array([0 if i is None else capitals[i] for i in last_words])
        return reader, Reading(lines if in_order else lines.shuffled(), capitalised)

    def spell(self, word: str) -> str:
        """How a word, or a phrase, is written as a feature."""
        if not self.folds:
            return word
        word = " ".join(fold(word).split()).removesuffix("'s")
        article, apostrophe, rest = word.partition("'")  # l'eau, dell'arte
        return rest if self.elides and apostrophe and len(article) <= 4 < 2 * len(rest) else word

    @cached_property
    def _numbers(self) -> dict[str, int]:
        numbers = {feature: i for i, feature in enumerate(self.features)}
        for i, feature in enumerate(self.features if self.senses else []):
            numbers.setdefault(" ".join(bare_words(feature)), i)  # its commonest sense
        return numbers

    def find(self, word: str) -> int | None:
        """The number of the feature that a user means by this word."""
        return self._numbers.get(word, self._numbers.get(self.spell(word)))

    def _spelt(self, written: Lines) -> Lines:
        lines = written.respelt(map(self.spell, written.words))
        return _by_sense(lines, self.senses) if self.senses else lines

    def count(self, descriptions: list[Any]) -> sparse.csr_array:
        """How often each description uses each feature."""
        blocks = []
        for start in range(0, max(len(descriptions), 1), _BATCH_ITEMS):
            lines = self._spelt(encode_descriptions(descriptions[start : start + _BATCH_ITEMS]))
            for phrases in self.phrases:
                lines = join_phrases(lines, phrases)
            blocks.append(lines.bags(self.features))
        return sparse.vstack(blocks, format="csr")

    def state(self) -> State:
        senses = self.senses.saved() if self.senses else None
        state = {name: getattr(self, name) for name in ("folds", "elides", "phrases", "features")}
        state["senses"] = senses and senses.params
        return state | nested("senses", senses.state if senses else {})

    @classmethod
    def from_state(cls, state: State) -> Self:
        senses = state["senses"] and SenseEmbeddings.restored(
            state["senses"], part("senses", state)
        )
        return cls(state["folds"], state["elides"], senses, state["phrases"], state["features"])


def bare_words(feature: str) -> list[str]:
    """The words of a feature, without their sense numbers."""
    return [word.partition("#")[0] or word for word in feature.split(" ")]


def _rounds_that_join(phrases: list[str]) -> list[list[Pair]]:
    """Each round adds one more word to every phrase."""
    rounds: list[list[Pair]] = []
    for phrase in phrases:
        for i, (_, word) in enumerate(pairwise(words := phrase.split(" "))):
            if i == len(rounds):
                rounds.append([])
            rounds[i].append((" ".join(words[: i + 1]), word))
    return rounds


def _by_sense(lines: Lines, model: SenseEmbeddings) -> Lines:
    """Write each ambiguous word as its sense's label."""
    inventory = model.inventory_
    is_word = lines.where(any(map(str.isalnum, word)) for word in lines.words)
    places = np.flatnonzero(is_word | (lines.ids == LINE_END))  # the model knows no punctuation
    senses = model.annotate(
        np.append(model.ids_of(lines.words), LINE_END)[lines.ids[places]]
    ).senses
    split = inventory.is_ambiguous(senses)
    used, numbers = np.unique(senses[split], return_inverse=True)
    ids = lines.ids.copy()
    ids[places[split]] = len(lines.words) + numbers
    words = [*lines.words, *(inventory.labels[sense] for sense in used.tolist())]
    return Lines(words, ids).respelt(words)


def _nouns_and_adjectives(features: list[str]) -> list[str]:
    with needs_extra("pos"):
        from textblob.en.taggers import PatternTagger

    # The tagger goes by its lexicon and by endings, so each word needs tagging only once.
    heads = [bare_words(feature)[-1] for feature in features]
    tags = dict(PatternTagger().tag("\n".join(heads), tokenize=False))
    pairs = zip(features, heads, strict=True)
    return [feature for feature, head in pairs if tags.get(head, "NN").startswith(("NN", "JJ"))]
