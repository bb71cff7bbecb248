"""Stop words, in the language of the texts."""

from collections.abc import Sequence

from facetsense.errors import check_choice
from facetsense.text.tokens import fold

_COMMONEST = 50


def guess_language(words: Sequence[str]) -> str | None:
    """The language whose list best explains the commonest `words`, which come in that order."""
    import stopwordsiso

    top = [fold(word) for word in words[:_COMMONEST]]

    def coverage(language: str) -> float:
        listed = stopwordsiso.stopwords(language)
        return sum(1 / (rank + 5) for rank, word in enumerate(top) if word in listed)

    best: str = max(sorted(stopwordsiso.langs()), key=coverage)
    return best if coverage(best) else None


def stop_words(language: str | None) -> frozenset[str]:
    """`language` is an ISO 639-1 code; "none" or `None` has no stop words."""
    import stopwordsiso

    if language in (None, "none"):
        return frozenset()
    check_choice("language", language, [*sorted(stopwordsiso.langs()), "none"])
    if language == "en":  # stopwordsiso's English list holds words such as "young" and "computer"
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return frozenset(ENGLISH_STOP_WORDS)
    return frozenset(map(fold, stopwordsiso.stopwords(language)))
