"""The elements that are open at a place in a marked-up file, whose attributes are its columns."""

import html
import re
from collections.abc import Mapping

_DOCUMENTS = {"doc", "document", "text", "tei"}
TAG_LINE = re.compile(
    r"<(?:(?P<end>/?)(?P<name>[A-Za-z][\w:.-]*)(?:\s[^\t<]*?)?(?P<empty>/?)|[!?].*)>"
)
_ATTRIBUTE = re.compile(r"""\s([\w:.-]++)=(?:"(.*?)"(?=\s+[\w:.-]+=|\s*/?>)|'([^']*)'|([^\s>]+))""")


def attributes_in(tag: str) -> dict[str, str]:
    """Of a tag in a line-based format, where a title may hold bare quotation marks."""
    return {name: html.unescape("".join(value)) for name, *value in _ATTRIBUTE.findall(tag)}


class OpenElements:
    """An attribute that an outer element has too gets its element's name in front: `s_id`."""

    def __init__(self) -> None:
        self._stack: list[tuple[str, dict[str, str]]] = []
        self.columns: dict[str, str] = {}  # replaced, never changed, so documents may keep it
        self.number = 0  # of the document

    def open(self, name: str, attributes: Mapping[str, str]) -> None:
        self._stack.append((name, outer := self.columns))
        self.number += name.lower() in _DOCUMENTS
        if attributes:
            own = {f"{name}_{k}" if k in outer else k: value for k, value in attributes.items()}
            self.columns = outer | own

    def close(self, name: str) -> None:
        """Also closes what was left open within the element."""
        for depth in range(len(self._stack) - 1, -1, -1):
            if self._stack[depth][0] == name:
                self.columns = self._stack[depth][1]
                del self._stack[depth:]
                return

    def describe(self, columns: Mapping[str, str]) -> None:
        """Add columns that hold until the innermost open element closes."""
        self.columns = self.columns | dict(columns)
