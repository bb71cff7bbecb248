"""What CoNLL-U and vertical files share: sentences of tokens, each with a lemma and a tag."""

from collections.abc import Iterator, Mapping
from typing import Any

from facetsense.documents.document import Document, TextBuilder


def token_of(unit: str | None, form: str, lemma: str | None, tag: str | None) -> str:
    """The form stands in for a missing lemma."""
    token = form if unit in (None, "form") or not lemma else lemma
    if unit == "lemma-pos" and tag and any(map(str.isalnum, token)):
        token = f"{token}_{tag}"
    return token.replace(" ", "_")


class SentenceBuilder:
    def __init__(self) -> None:
        self._text = TextBuilder()
        self.tokens: list[str] = []
        self._spans: list[tuple[int, int]] = []
        self.is_glued = False  # no space stands before the next form

    def add(
        self, form: str, tokens: list[str], line: int, column: int, written_size: int | None = None
    ) -> None:
        """One form may stand for several tokens, as *du* does for *de* and *le*."""
        if not self.is_glued:
            self._text.add_space()
        self._spans += [(self._text.size, self._text.size + len(form))] * len(tokens)
        self._text.add(form, line, column, written_size)
        self.tokens += tokens
        self.is_glued = False

    def finish(self, columns: Mapping[str, Any], number: int) -> Iterator[Document]:
        for document in self._text.finish(columns, number):
            document.tokens, document.spans = self.tokens, self._spans
            yield document
        self.tokens, self._spans = [], []
