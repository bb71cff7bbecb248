"""Subtitles: SubRip, WebVTT and SubStation Alpha. A cue is a passage.

They are read line by line, since the libraries for them do not say where a cue's text was written.
"""

import re
from collections.abc import Iterable, Iterator

from facetsense.documents.document import Document, TextBuilder
from facetsense.documents.markup import add_without_markup

_TIME = r"(?:\d+:)?\d+:\d+[.,:]\d+"
_TIMING = re.compile(rf"\s*({_TIME})\s*(?:-+>|,)\s*({_TIME}).*\s*")
_DIALOGUE = re.compile(rf"Dialogue:[^,]*,({_TIME}),({_TIME}),[^,]*,([^,]*),(?:[^,]*,){{4}}")
# Styles in braces, line breaks, and WebVTT's voices, classes and times.
_CODE = re.compile(r"\{\\[^{}]*\}|\\[Nnh]|</?(?:[vcibu][\s.]|lang |\d+:)[^<>]*>|</?[vc]>")


def is_subtitles(head: str) -> bool:
    first = head.lstrip().split("\n", 2)[:2]
    if first[0].startswith(("WEBVTT", "[Script Info]")):
        return True
    return bool(_TIMING.fullmatch(first[-1] if first[0].strip().isdigit() else first[0]))


def read_subtitles(lines: Iterable[str]) -> Iterator[Document]:
    cue: list[tuple[int, int, str]] = []
    columns: dict[str, str] | None = None  # None between cues
    for number, line in enumerate(lines, 1):
        timing = _TIMING.fullmatch(line)
        if timing or line.isspace():
            if timing and cue and cue[-1][2].strip().isdigit():  # no blank line before its number
                cue.pop()
            yield from _cue(cue, columns or {})
            cue, columns = [], {"start": timing[1], "end": timing[2]} if timing else None
        elif columns is not None:
            cue.append((number, 0, line))
        elif event := _DIALOGUE.match(line):
            fields = dict(zip(("start", "end", "speaker"), event.groups(), strict=True))
            yield from _cue([(number, event.end(), line[event.end() :])], fields)
    yield from _cue(cue, columns or {})


def _cue(lines: list[tuple[int, int, str]], columns: dict[str, str]) -> Iterator[Document]:
    text = TextBuilder()
    for number, column, line in lines:
        done = 0
        for code in _CODE.finditer(line):
            add_without_markup(text, line[done : code.start()], number, column + done)
            if code[0].startswith("\\"):
                text.add_space()
            elif code[0].split()[0] == "<v":
                columns = columns | {"speaker": code[0][3:-1].strip()}
            done = code.end()
        add_without_markup(text, line[done:].rstrip(), number, column + done)
        text.add_space()
    return text.finish(columns, 0)
