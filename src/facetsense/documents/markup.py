"""The HTML tags and entities that are left in cells, subtitles and scraped texts."""

import html
import re
from collections.abc import Iterator

from facetsense.documents.document import TextBuilder


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# From the HTML standard: the elements that may stand within a sentence, and the others.
HTML_INLINE = names(
    "a abbr acronym b bdi bdo big br cite code data del dfn em font i img ins kbd label mark nobr "
    "q ruby s samp small span strike strong sub sup time tt u var wbr"
)
HTML_BLOCKS = names(
    "address article aside blockquote body caption center col dd details div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html li link main meta nav ol "
    "option p pre section summary table tbody td tfoot th thead title tr ul"
)
_ELEMENTS = HTML_INLINE | HTML_BLOCKS

# Exports often escape text that was HTML already.
_OPEN, _CLOSE = "(?:<|&(?:amp;)?lt;)", "(?:>|&(?:amp;)?gt;)"
_MARKUP = re.compile(
    rf"""
    {_OPEN} (?:
        (?P<code>script|style) \b [^<>]{{0,999}} > .{{0,99999}}? </ (?P=code)
      | !-- .{{0,9999}}? --
      | !doctype [^<>]{{0,999}}?
      | / [a-z][\w:-]*+ \s*+
      | (?P<name>[a-z][\w:-]*+) (?P<attributes>\s++ [\w:-]++ \s*+ = [^<>]{{0,9999}}?)? \s*+ /?
    ) {_CLOSE}
    | & (?:amp;)? (?P<entity>\#?\w{{1,32}};)
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def may_hold_markup(text: str) -> bool:
    return "<" in text or ("&" in text and ";" in text)


def _markup_in(text: str) -> Iterator[tuple[re.Match[str], str | None]]:
    """Each tag, and each entity with what it stands for. `a<b and c>d` only looks like a tag."""
    closed = None
    for match in _MARKUP.finditer(text) if may_hold_markup(text) else ():
        if (name := match["name"]) and not match["attributes"] and name.lower() not in _ELEMENTS:
            closed = closed or {"", *re.findall(rf"{_OPEN}/([\w:-]+)", text)}
            if name not in closed:
                continue
        yield match, match["entity"] and one_line(html.unescape(f"&{match['entity']}"))


def add_without_markup(builder: TextBuilder, text: str, line: int, column: int = 0) -> None:
    """Add one line of text."""
    done = 0
    for match, character in _markup_in(text):
        builder.add(text[done : match.start()], line, column + done)
        if character:
            builder.add(character, line, column + match.start(), len(match[0]))
        else:
            builder.add_space()
        done = match.end()
    builder.add(text[done:], line, column + done)


def blank_markup(text: str) -> str:
    """The same where offsets must stay as they are. Soft hyphens, which spell nothing, fill up."""
    pieces, done = list[str](), 0
    for match, character in _markup_in(text):
        blank = re.sub(".", " ", match[0])
        pieces += (
            text[done : match.start()],
            character.ljust(len(blank), "\u00ad") if character else blank,
        )
        done = match.end()
    return "".join([*pieces, text[done:]])


def one_line(text: str) -> str:
    return text.replace("\n", " ").replace("\r", " ")
