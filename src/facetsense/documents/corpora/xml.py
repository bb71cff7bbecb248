"""TEI and other XML."""

import html
import re
from collections.abc import Iterable, Iterator
from xml.parsers import expat

from facetsense.documents.corpora.collector import Collector, Vocabulary
from facetsense.documents.document import Document
from facetsense.documents.markup import HTML_INLINE, blank_markup, may_hold_markup, names
from facetsense.errors import InputError, warn
from facetsense.formats.file_kinds import WrongKindError

# From the TEI Guidelines.
_XML = Vocabulary(
    inline=(HTML_INLINE - names("s u"))
    | names(
        "add c cb choice corr date emph ex expan foreign g gap hi lb m milestone mw name num "
        "orgname pb pc persname placename ref reg rs said seg supplied term tok token "
        "unclear w word"
    ),
    blocks=names("ab cell div head item l lg li p s sp speaker stage td u"),
    spaces=names("br cb gap lb milestone note pb"),
    skipped=names("del facsimile figdesc fw gap rdg script style standoff teiheader"),
    headers=names("teiheader"),
)
# Corpora often lack the one root element that XML wants, so they get one on a line before.
# Naming a DTD, which is never read, makes an undeclared entity no error.
_WRAPPER = '<!DOCTYPE _ SYSTEM "_"><_>\n'
_DECLARATION = re.compile(r"\s*<\?xml\b[^>]*>")


def is_xml(head: str) -> bool:
    """A declaration, or a root with children. A corpus may begin its lines with `<s>`."""
    start = r"<\?xml\b|<!DOCTYPE|<(?:TEI|teiCorpus)\b|<([A-Za-z][\w:.-]*)(\s[^<>]*)?>\s*<[A-Za-z]"
    match = re.match(start, head.lstrip())
    return bool(match and match[1] not in ("s", "unk") and "</" in head)


def is_well_formed(head: str) -> bool:
    """So far as the head of a file shows. What declares itself as XML is taken at its word."""
    if re.match(r"\s*<(\?xml|!DOCTYPE|TEI|teiCorpus)", head):
        return True
    try:
        expat.ParserCreate("utf-8").Parse(_WRAPPER + head)
    except expat.ExpatError:
        return False
    return True


def _without_escaped_markup(document: Document) -> Document:
    """Feeds hold HTML as text."""
    if may_hold_markup(document.text):
        document.text = blank_markup(document.text)
    return document


def read_xml(chunks: Iterable[str], head: str, name: str) -> Iterator[Document]:
    """No external entity or DTD is fetched. HTML's named entities are known without one."""
    if re.search(r"<mediawiki\b", head[:1000]):
        raise WrongKindError(name, "a MediaWiki dump", "Run WikiExtractor on it first.")
    collector, parser = Collector(_XML), expat.ParserCreate("utf-8")
    wrapper = "" if "<!DOCTYPE" in head else _WRAPPER
    unknown: set[str] = set()
    added_lines = wrapper.count("\n")

    def characters(text: str, written_size: int | None = None) -> None:
        if len(text) == 1 and written_size is None:  # each entity is reported by itself
            index = parser.CurrentByteIndex - done
            if index >= 0 and data[index : index + 1] == b"&":
                written_size = data.find(b";", index) + 1 - index
        line = parser.CurrentLineNumber - added_lines
        collector.text(text, line, parser.CurrentColumnNumber, written_size)

    def entity(entity_name: str, _: object) -> None:
        character = html.unescape(reference := f"&{entity_name};")
        if character == reference:
            unknown.add(reference)
        characters("\u00ad" if character == reference else character, len(reference))

    parser.StartElementHandler, parser.EndElementHandler = collector.start, collector.end
    parser.CharacterDataHandler, parser.SkippedEntityHandler = characters, entity
    data, done = b"", 0
    try:
        for i, chunk in enumerate(chunks):
            if i == 0:
                declaration = _DECLARATION.match(chunk)
                size = declaration.end() if declaration else 0
                chunk = wrapper + re.sub(".", " ", chunk[:size]) + chunk[size:]
            done, data = done + len(data), chunk.encode()
            parser.Parse(data)
            yield from map(_without_escaped_markup, collector.take())
        parser.Parse("</_>" if wrapper else "", True)
    except expat.ExpatError as error:
        raise InputError(
            f"{name}, line {error.lineno - added_lines:,}: not well-formed XML: "
            f"{expat.ErrorString(error.code)}. "
            "Mend it, or give --input-format html, which is lenient."
        ) from None
    collector.flush()
    yield from map(_without_escaped_markup, collector.take())
    if unknown:
        warn(f"{name}: undeclared entities are left out: {' '.join(sorted(unknown)[:9])}")
