"""Reading descriptions as features: content words, common phrases and, if wanted, senses."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facetsense.documents.source import Source
from facetsense.errors import needs_extra
from facetsense.formats.model_file import State, nested, part
from facetsense.senses.fitted import FittedSenses
from facetsense.text.corpus import LINE_END, commonest_first
from facetsense.text.descriptions import encode_descriptions
from facetsense.text.lines import Lines
from facetsense.text.phrases import Pair, find_phrases, join_phrases
from facetsense.text.stop_filter import STOPPED, StopFilter
from facetsense.text.tokens import (
    check_segmented,
    fold,
    has_emoji,
    is_clitic,
    is_link,
    is_word,
    tokenize,
)
from facetsense.text.word_order import are_bags, seem_bags

_MOST_FEATURES = 30_000
_PHRASE_ROUNDS = 2  # the second makes "new york city" of "new york"
_BATCH_ITEMS = 20_000


class Tokenised(NamedTuple):
    """What fitting needs to know of the texts, besides their features."""

    lines: Lines
    capitalised: NDArray[np.float64]  # for each feature, the share of its uses


@dataclass
class Featuriser:
    folds: bool  # token lists and bags keep their spelling
    senses: FittedSenses | None
    phrases: list[list[Pair]] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    stops: StopFilter | None = None  # where stop words differ by row; else no feature is one

    @classmethod
    def fit(
        cls,
        descriptions: list[Any],
        written: Lines,
        *,
        is_evidence: NDArray[np.bool_],
        language: str | Iterable[str] | None,
        min_count: int,
        max_item_share: float,
        with_phrases: bool,
        nouns_and_adjectives: bool,
        senses: FittedSenses | None,
        wanted: Collection[str],
    ) -> tuple[Self, Tokenised]:
        """The `wanted` words and phrases become features if the texts use them at all.

        All the rows have a say in the vocabulary, but only those that are evidence are returned.
        """
        check_segmented(written.words, written.counts)
        featuriser = cls(any(isinstance(d, str) and d for d in descriptions), senses)
        wanted = [featuriser.spell(word) for word in wanted]
        plain = featuriser._spelt(written)
        ordered = _have_order(descriptions, written)
        is_prose, is_text = ordered.copy(), ~_are_counts(descriptions)
        is_prose[is_text] = ~seem_bags(written.only(is_text))
        stops = StopFilter.fit(plain, language, is_prose, wanted)
        featuriser.stops = stops if stops.identifier else None
        languages = stops.identify(plain)

        def has_content(word: str) -> bool:
            word = fold(word.partition("#")[0] if senses else word)
            return _may_be_feature(word) and not stops.always_stops(word)

        lines = _by_sense(plain, senses) if senses else plain
        if is_prose.any():
            featuriser.phrases += _rounds_that_join(wanted)
            for phrases in featuriser.phrases:
                lines = join_phrases(lines, phrases, ordered)
        for _ in range(_PHRASE_ROUNDS if with_phrases and (is_prose & is_evidence).any() else 0):
            prose = stops.mark(lines, languages).only(is_prose & is_evidence)
            joinable = (has_content(word) and word not in wanted for word in prose.words)
            featuriser.phrases.append(find_phrases(prose.without_repeats(), joinable))
            lines = join_phrases(lines, featuriser.phrases[-1], ordered)
        lines = stops.mark(lines, languages).by_frequency()

        order = commonest_first(lines.words, lines.counts, min_count)
        frequent = order[: np.count_nonzero(lines.counts >= min_count)].tolist()
        words = filter(has_content, (lines.words[i] for i in frequent))
        features = _nouns_and_adjectives(list(words)) if nouns_and_adjectives else list(words)
        items = np.bincount(lines.bags(features).indices, minlength=len(features))
        features = list(compress(features, items <= max_item_share * sum(map(bool, descriptions))))
        present = [word for word in wanted if word in lines.index]
        featuriser.features = list(dict.fromkeys([*features[:_MOST_FEATURES], *present]))

        capitals = plain.share(written.where(word[:1].isupper() for word in written.words))
        last_words = (plain.index.get(bare_words(feature)[-1]) for feature in featuriser.features)
        capitalised = np.array([0 if i is None else capitals[i] for i in last_words])
        return featuriser, Tokenised(lines.shuffled(~is_prose).only(is_evidence), capitalised)

    def spell(self, word: str) -> str:
        """How a word, or a phrase, is written as a feature."""
        if not self.folds:
            return word
        words = " ".join(map(_part_clitics, fold(word).split())).removesuffix("'s")
        first, _, rest = words.partition(" ")
        return rest if rest and is_clitic(first) else words  # "l'eau" is a way to say "eau"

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
        return written.respelt(map(self.spell, written.words))

    def count(self, descriptions: list[Any]) -> sparse.csr_array:
        """How often each description uses each feature, whatever the others are."""
        starts = range(0, max(len(descriptions), 1), _BATCH_ITEMS)
        batches = (descriptions[start : start + _BATCH_ITEMS] for start in starts)
        return sparse.vstack([self._count(batch) for batch in batches], format="csr")

    def _count(self, descriptions: list[Any]) -> sparse.csr_array:
        written = encode_descriptions(descriptions)
        plain, ordered = self._spelt(written), _have_order(descriptions, written)
        lines = _by_sense(plain, self.senses) if self.senses else plain
        for phrases in self.phrases:
            lines = join_phrases(lines, phrases, ordered)
        if self.stops:
            lines = self.stops.mark(lines, self.stops.identify(plain))
        return lines.bags(self.features)

    def state(self) -> State:
        return {
            "spelling": 2,
            "folds": self.folds,
            "phrases": self.phrases,
            "features": self.features,
            **nested("stops", self.stops.state() if self.stops else {}),
            **nested("senses", self.senses.state() if self.senses else {}),
        }

    @staticmethod
    def from_state(state: State) -> "Featuriser":
        senses, stops = part("senses", state), part("stops", state)
        fields = {
            "folds": state["folds"],
            "senses": FittedSenses.from_state(senses, Source()) if senses else None,
            "phrases": state["phrases"],
            "features": state["features"],
            "stops": StopFilter.from_state(stops) if stops else None,
        }
        if state["spelling"] == 1:
            return _Format1Featuriser(**fields, elides=state["elides"])
        return Featuriser(**fields)


@dataclass
class _Format1Featuriser(Featuriser):
    """Reads for a model of format 1, whose tokeniser left *l'eau* and ligatures as they were."""

    elides: bool = False

    @cached_property
    def _saved_spellings(self) -> dict[str, str]:
        words = {word for feature in self.features for word in bare_words(feature)}
        return {fold(word): word for word in sorted(words) if fold(word) not in words}

    def spell(self, word: str) -> str:
        if not self.folds:
            return word
        word = " ".join(fold(word).split()).removesuffix("'s")
        article, _, rest = word.partition("'")
        if self.elides and len(article) <= len("dell") and len(rest) >= len("eau"):
            word = rest
        return self._saved_spellings.get(word, word)

    def _spelt(self, written: Lines) -> Lines:
        places = np.flatnonzero(written.where(map(is_clitic, written.words)))
        places = places[written.ids[places + 1] != LINE_END]
        pairs = zip(written.ids[places].tolist(), written.ids[places + 1].tolist(), strict=True)
        words = [*written.words, *(written.words[a] + written.words[b] for a, b in pairs)]
        ids = written.ids.copy()
        ids[places + 1] = len(written.words) + np.arange(len(places))
        return super()._spelt(Lines(words, np.delete(ids, places)))

    def state(self) -> State:
        return super().state() | {"elides": self.elides, "spelling": 1}


def _have_order(descriptions: list[Any], written: Lines) -> NDArray[np.bool_]:
    return np.asarray(~(_are_counts(descriptions) | are_bags(written)))


def _are_counts(descriptions: list[Any]) -> NDArray[np.bool_]:
    return np.array([isinstance(description, Mapping) for description in descriptions], bool)


def _may_be_feature(word: str) -> bool:
    """Any word or emoji but an initial, an elided word or a link."""
    if STOPPED in word or is_clitic(word) or is_link(word):
        return False
    is_initial = len(word) == 1 and word != word.upper()
    return has_emoji(word) or (any(map(str.isalpha, word)) and is_word(word) and not is_initial)


def _part_clitics(word: str) -> str:
    tokens = tokenize(word) if "'" in word else []
    return " ".join(tokens) if "".join(tokens) == word else word


def has_words(counts: sparse.csr_array) -> NDArray[np.bool_]:
    return np.asarray(np.diff(counts.indptr) > 0)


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


def _by_sense(lines: Lines, model: FittedSenses) -> Lines:
    """Write each ambiguous word as its sense's label."""
    inventory = model.inventory
    at_word = lines.where(map(is_word, lines.words))  # the model knows no punctuation
    places = np.flatnonzero(at_word | (lines.ids == LINE_END))
    model_ids = np.array([*map(model.tagger.id_of, lines.words), LINE_END], np.int32)
    senses = model.annotator.get().annotate(model_ids[lines.ids[places]]).senses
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
