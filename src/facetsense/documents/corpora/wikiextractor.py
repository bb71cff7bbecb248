"""Articles between `<doc>` lines, as WikiExtractor writes them. They are not well-formed XML."""

import re
from collections.abc import Iterable, Iterator

from facetsense.documents.corpora.elements import attributes_in
from facetsense.documents.document import PART_CHARACTERS, Document, TextBuilder
from facetsense.documents.markup import add_without_markup

_START = re.compile(r"\s*<doc(\s[^\n]*)?>\s*")


def is_wikiextractor(head: str) -> bool:
    first, _, rest = head.lstrip().partition("\n")
    return bool(_START.fullmatch(first)) and "</" not in first and not rest.lstrip().startswith("<")


def read_wikiextractor(lines: Iterable[str]) -> Iterator[Document]:
    text, columns, article = TextBuilder(), dict[str, str](), 0
    for number, line in enumerate(lines, 1):
        if is_start := _START.fullmatch(line) and "</" not in line:
            yield from text.finish(columns, article)
            columns, article = attributes_in(line), article + 1
        elif text.size > PART_CHARACTERS:
            yield from text.finish(columns, article)
        # The first line repeats the title, which the JSON output keeps out of the text.
        if not is_start and (text.size or line.strip() != columns.get("title")):
            add_without_markup(text, line.rstrip(), number)
            text.end_passage()
    yield from text.finish(columns, article)
