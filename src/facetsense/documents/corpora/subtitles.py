"""Subtitles: SubRip, WebVTT and SubStation Alpha. A cue is a passage.

They are read line by line, since the libraries for them do not say where a cue's text was written.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from facetsense.documents.document import Document, TextBuilder
from facetsense.documents.markup import add_without_markup

_TIME = r"(?:\d+:)?\d+:\d+[.,:]\d+"
_TIMING = re.compile(rf"\s*({_TIME})\s*(?:-+>|,)\s*({_TIME}).*\s*")
_DIALOGUE = re.compile(rf"Dialogue:[^,]*,({_TIME}),({_TIME}),[^,]*,([^,]*),(?:[^,]*,){{4}}")
_DRAWING = re.compile(r"\{[^{}]*\\p[1-9]")
# Styles and remarks in braces, line breaks, and WebVTT's voices, classes and times.
_CODE = re.compile(r"\{[^{}]*\}|\\[Nnh]|</?(?:[vcibu][\s.]|lang |\d+:)[^<>]*>|</?[vc]>")
_WORD_TIMES = re.compile(rf"<{_TIME}>")


class _Line(NamedTuple):
    number: int
    column: int
    text: str


def is_subtitles(head: str) -> bool:
    first = [line for line in head[:999].split("\n") if line.strip()][:2] or [""]
    if first[0].startswith(("WEBVTT", "[Script Info]")):
        return True
    return bool(_TIMING.fullmatch(first[-1] if first[0].strip().isdigit() else first[0]))


def read_subtitles(lines: Iterable[str], head: str) -> Iterator[Document]:
    # Automatic captions time each word, and show each line again while the next one appears.
    is_rolling, last_shown = bool(_WORD_TIMES.search(head)), ""
    for cue, columns in _cues(lines, is_webvtt=head.lstrip().startswith("WEBVTT")):
        text = TextBuilder()
        for line in cue:
            shown = _CODE.sub("", line.text).strip()
            if shown and not (is_rolling and shown == last_shown):
                columns |= _add_line(text, line)
                last_shown = shown
        yield from text.finish(columns, 0)


def _cues(lines: Iterable[str], is_webvtt: bool) -> Iterator[tuple[list[_Line], dict[str, str]]]:
    cue: list[_Line] = []
    columns: dict[str, str] | None = None  # None between cues
    for number, line in enumerate(lines, 1):
        timing = _TIMING.fullmatch(line)
        # Only in WebVTT does anything but the next cue's number follow a cue's empty line.
        if timing or (is_webvtt and cue and line == "\n"):
            if timing and cue and cue[-1].text.strip().isdigit():
                cue.pop()
            yield cue, columns or {}
            cue, columns = [], {"start": timing[1], "end": timing[2]} if timing else None
        elif columns is not None and line != "\n":
            cue.append(_Line(number, 0, line))
        elif (event := _DIALOGUE.match(line)) and not _DRAWING.search(line):
            fields = dict(zip(("start", "end", "speaker"), event.groups(), strict=True))
            yield [_Line(number, event.end(), line[event.end() :])], fields
    yield cue, columns or {}


def _add_line(text: TextBuilder, line: _Line) -> dict[str, str]:
    """Return the line's speaker, if it names one."""
    done, columns = 0, {}
    for code in _CODE.finditer(line.text):
        add_without_markup(text, line.text[done : code.start()], line.number, line.column + done)
        if code[0].startswith("\\"):
            text.add_space()
        elif code[0].split()[0] == "<v":
            columns["speaker"] = code[0][3:-1].strip()
        done = code.end()
    add_without_markup(text, line.text[done:].rstrip(), line.number, line.column + done)
    text.add_space()
    return columns
