"""The passage of an item's text in which a word stands."""

import re
from functools import lru_cache

from facetsense.documents.items import Description, inputs_again, read_items
from facetsense.documents.source import Source, SourceError
from facetsense.errors import collected_warnings, warn

_REACH = 60  # characters on either side
_SENSE_NUMBER = re.compile(r"(?<=\w)#\d+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n")


def texts_of(source: Source, n_items: int) -> list[Description] | None:
    """The items' texts, if they can all be read again."""
    if not source.is_whole:
        return None
    try:
        with collected_warnings():  # the fit has given them
            parts = [
                read_items(one, source.chosen, with_names=False) for one in inputs_again(source)
            ]
    except SourceError as error:
        warn(f"Tags have words as evidence, and no passages. {error}")
        return None
    texts = [text for part in parts for text in part.descriptions]
    return texts if len(texts) == n_items else None


def passage_with(word: str, text: object) -> str:
    """Its sentence, or as much as is within reach. Without a running text, the word alone."""
    if not isinstance(text, str) or not (match := _pattern(word).search(text)):
        return word
    start, end = max(match.start() - _REACH, 0), match.end() + _REACH
    *earlier, before = _SENTENCE_END.split(text[start : match.start()])
    after, *later = _SENTENCE_END.split(text[match.end() - 1 : end])
    if start and not earlier:
        before = "…" + before.partition(" ")[2]
    if end < len(text) and not later:
        after = (after.rpartition(" ")[0] or after) + "…"
    return " ".join((before + match[0][:-1] + after).split())


@lru_cache(1 << 16)
def _pattern(word: str) -> re.Pattern[str]:
    parts = map(re.escape, re.split(r"[ '-]+", _SENSE_NUMBER.sub("", word)))
    return re.compile(r"(?<![^\W_])" + r"\W*".join(parts) + r"(?![^\W_])", re.IGNORECASE)
