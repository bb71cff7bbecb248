"""Lines of text between lines that hold one tag, as WikiExtractor and Europarl have them.

Such files are not well-formed XML.
"""

from collections.abc import Iterable, Iterator

from facetsense.documents.corpora.elements import TAG_LINE, OpenElements, attributes_in
from facetsense.documents.document import PART_CHARACTERS, Document, TextBuilder
from facetsense.documents.markup import add_without_markup


def is_wikiextractor(head: str) -> bool:
    first, second, *_ = [
        *(line.strip() for line in head[:9999].split("\n") if line.strip()),
        "",
        "",
    ]
    tag = TAG_LINE.fullmatch(first)
    is_start = tag and tag["name"] and (tag["name"] == "doc" or attributes_in(first))
    return bool(is_start) and not second.startswith("<")


def read_wikiextractor(lines: Iterable[str]) -> Iterator[Document]:
    text, elements = TextBuilder(), OpenElements()
    for number, line in enumerate(lines, 1):
        tag = TAG_LINE.fullmatch(line.strip())
        attributes = attributes_in(line) if tag else {}
        if attributes or (tag and tag["name"] == "doc") or text.size > PART_CHARACTERS:
            yield from text.finish(elements.columns, elements.number)
        if tag and (attributes or tag["name"] == "doc"):
            elements.close(tag["name"])  # it need not have an end tag
            if not tag["end"]:
                elements.open(tag["name"], attributes)
        # The first line repeats the title, which the JSON output keeps out of the text.
        elif not tag and (text.size or line.strip() != elements.columns.get("title")):
            add_without_markup(text, line.rstrip(), number)
            text.end_passage()
    yield from text.finish(elements.columns, elements.number)
