"""Web pages."""

import html
import re
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser

from facetsense.documents.corpora.collector import Collector, Vocabulary
from facetsense.documents.document import Document
from facetsense.documents.markup import HTML_BLOCKS, HTML_INLINE, names, one_line

_HTML = Vocabulary(
    inline=HTML_INLINE,
    blocks=HTML_BLOCKS,
    spaces=names("br img sup"),
    skipped=names("script style template noscript svg math nav rt title"),
    headers=names("title"),
)
_VOID = names("area base br col embed hr img input link meta source track wbr")
_HTML_START = re.compile(r"(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html)", re.I | re.S)


def is_html(head: str) -> bool:
    return bool(_HTML_START.match(head.lstrip()))


class _HtmlEvents(HTMLParser):
    def __init__(self, collector: Collector) -> None:
        super().__init__(convert_charrefs=False)
        self._collector = collector

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        if tag == "meta":
            if "name" in attributes:
                self._collector.describe({attributes["name"]: attributes.get("content", "")})
        elif tag != "head":  # so that its title and meta elements describe the whole page
            if tag in ("p", "li", "dd", "dt", "option"):
                self._collector.end_sibling(tag)
            self._collector.start(tag, attributes)
            if tag in _VOID:
                self._collector.end(tag)

    def handle_endtag(self, tag: str) -> None:
        self._collector.end(tag)

    def handle_data(self, data: str) -> None:
        line, column = self.getpos()
        for i, text in enumerate(data.split("\n")):
            if i:
                self._collector.text(" ", line, 0)
            self._collector.text(text, line + i, 0 if i else column)

    def handle_entityref(self, name: str) -> None:
        character = html.unescape(reference := f"&{name};")
        if character.endswith(";") and name not in ("semi", "#59"):  # as in AT&T
            self._collector.text(reference[:-1], *self.getpos())
        else:
            self._collector.text(one_line(character), *self.getpos(), len(reference))

    def handle_charref(self, name: str) -> None:
        self.handle_entityref(f"#{name}")


def read_html(chunks: Iterable[str]) -> Iterator[Document]:
    parser = _HtmlEvents(collector := Collector(_HTML))
    for chunk in chunks:
        parser.feed(chunk)
        yield from collector.take()
    parser.close()
    collector.flush()
    yield from collector.take()
