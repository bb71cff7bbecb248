"""Text files in any encoding, as chunks of text. UTF-8 is tried first; chardet names the rest."""

import codecs
import io
import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from facetsense.errors import InputError, warn
from facetsense.formats.file_kinds import WrongKindError, kind_of, refuse_known_kinds
from facetsense.formats.input_files import InputFile

logger = logging.getLogger(__name__)

CHUNK_BYTES = 1 << 20
_SAMPLE_BYTES = 1 << 17
# What to do about a wrong encoding, where it can be named and where it cannot.
NAME_IT = "name its encoding (--encoding, or encoding= in Python)"
SAVE_AS_UTF8 = "save the file as UTF-8"
_LATIN = re.compile("[\xa0-\u017f\u2010-\u2026]")
_VALID_LETTER = re.compile("[^\x00-\x7f\udc80-\udcff]")
_BYTE_ORDER_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}
# Damage: up to so many invalid bytes, and one more for each hundred valid letters beyond ASCII.
_STRAY_BYTES = 10
# Other encodings form valid UTF-8 by chance, but seldom for a whole line.
_CHANCE_SHARE = 0.05


def check_encoding(encoding: str) -> None:
    try:
        codecs.getincrementaldecoder(encoding)
        "".encode(encoding)
    except (LookupError, TypeError):
        raise InputError(f"Unknown encoding {encoding!r}. Try utf-8 or cp1252.") from None


def read_chunks(
    file: InputFile,
    encoding: str | None = None,
    *,
    keep_line_ends: bool = False,
    cure: str = NAME_IT,
) -> Iterator[str]:
    """Yield the file's text, with line feeds for line ends. A chunk may end inside a word."""
    chunks = _decoded(file, encoding, cure)
    # Also when the line ends are kept, this holds a CR back until its LF has come.
    newlines = io.IncrementalNewlineDecoder(None, translate=not keep_line_ends)
    yield newlines.decode(next(chunks).removeprefix("\ufeff"))
    yield from map(newlines.decode, chunks)
    yield newlines.decode("", final=True)


def read_text(file: InputFile) -> str:
    return "".join(read_chunks(file, cure=SAVE_AS_UTF8))


def lines_of(chunks: Iterable[str]) -> Iterator[str]:
    """The lines of chunks from `read_chunks`, each with its line end."""
    held: list[str] = []
    for chunk in chunks:
        if cut := max(chunk.rfind("\n"), chunk.rfind("\r")) + 1:
            yield from io.StringIO("".join([*held, chunk[:cut]]), newline="")
            held.clear()
        held.append(chunk[cut:])
    if last := "".join(held):
        yield last


def _decoded(file: InputFile, encoding: str | None, cure: str) -> Iterator[str]:
    with file.open() as stream:
        data = stream.read(CHUNK_BYTES)
        refuse_known_kinds(file, data)
        if encoding is not None:
            check_encoding(encoding)
        encoding = encoding or _wide_encoding(file, data, cure)
        decoder, done = codecs.getincrementaldecoder(encoding or "utf-8")(), 0
        while True:
            pending = decoder.getstate()[0]
            try:
                text = decoder.decode(data, final=not data)
            except UnicodeError as error:
                bad_byte = done - len(pending) + getattr(error, "start", 0)
                line = _line_at(file, bad_byte, encoding or "utf-8")
                if encoding is not None:
                    raise InputError(
                        f"{file}, line {line:,}: these bytes are not {encoding} text. "
                        f"Mend the line, or {cure}."
                    ) from None
                encoding, errors = _instead_of_utf8(file, line, cure)
                decoder = codecs.getincrementaldecoder(encoding)(errors)
                data, done = pending + data, done - len(pending)
                continue
            yield text
            if not data:
                return
            data, done = stream.read(CHUNK_BYTES), done + len(data)


def _detect(sample: bytes) -> Any:
    import chardet

    return chardet.detect(sample, max_bytes=len(sample), prefer_superset=True)


def _wide_encoding(file: InputFile, head: bytes, cure: str) -> str | None:
    """UTF-16, UTF-32 or ISO 2022, whose zeros and escapes would pass as UTF-8."""
    for encoding, marks in _BYTE_ORDER_MARKS.items():
        if head.startswith(marks):
            logger.info("%s is read as %s.", file, encoding)
            return encoding
    if not re.search(rb"\0|\x1b\$[@B)]", sample := head[:_SAMPLE_BYTES]):
        return None
    found = _detect(sample)
    if found["encoding"] is None:
        raise WrongKindError(file.name, kind_of(found["mime_type"]))
    if not found["encoding"].lower().startswith((*_BYTE_ORDER_MARKS, "iso-2022", "iso2022")):
        return None
    warn(f"{file} is read as {found['encoding']}. If that is wrong, {cure}.")
    return str(found["encoding"])


def _line_at(file: InputFile, offset: int, encoding: str) -> int:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("replace"), True)
    line = 1
    with file.open() as stream:
        for left in range(offset, 0, -CHUNK_BYTES):
            line += decoder.decode(stream.read(min(left, CHUNK_BYTES))).count("\n")
    return line + decoder.decode(b"", final=True).count("\n")


@dataclass
class _Census:
    """Of the bytes beyond ASCII in a whole file: a sample may hold only the one damaged byte."""

    invalid: int = 0
    valid: int = 0  # letters
    in_valid_lines: int = 0
    latin: int = 0  # valid letters and marks that other encodings hardly form by chance
    lines: bytes = b""  # the first line, and some of those with such bytes
    invalid_lines: bytes = b""  # some of those that are not UTF-8, without their valid letters

    @classmethod
    def of(cls, file: InputFile) -> Self:
        census = cls()
        with file.open() as stream:
            for line in iter(partial(stream.readline, CHUNK_BYTES), b""):
                if not (census.lines and line.isascii()):
                    census._add(line)
        return census

    def _add(self, line: bytes) -> None:
        text = line.decode(errors="ignore")
        letters = len(text) - len(text.encode("ascii", "ignore"))
        invalid = len(line) - len(text.encode())
        self.valid, self.invalid = self.valid + letters, self.invalid + invalid
        self.in_valid_lines += 0 if invalid else letters
        self.latin += len(_LATIN.findall(text)) if letters else 0
        if len(self.lines) < _SAMPLE_BYTES:
            self.lines += line
        if invalid and len(self.invalid_lines) < _SAMPLE_BYTES:
            rest = _VALID_LETTER.sub("", line.decode(errors="surrogateescape"))
            self.invalid_lines += rest.encode(errors="surrogateescape")


def _instead_of_utf8(file: InputFile, line: int, cure: str) -> tuple[str, str]:
    """The encoding and error handler for a file that stops being UTF-8 on this line."""
    census, place = _Census.of(file), f"{file}, line {line:,}"
    if census.invalid <= min(census.valid, _STRAY_BYTES + census.valid // 100):
        more = f", the first of {census.invalid:,}," if census.invalid > 1 else ""
        warn(f"{place}: a stray byte{more} is left out. The rest is UTF-8.")
        return "utf-8", "replace"
    is_mixed = (
        census.valid >= census.invalid or census.in_valid_lines > _CHANCE_SHARE * census.invalid
    )
    found = _detect(census.invalid_lines if is_mixed else census.lines)
    if (encoding := found["encoding"]) is None:
        raise WrongKindError(file.name, kind_of(found["mime_type"]))
    # Only an encoding of one byte a letter can be told from UTF-8 letter by letter.
    has_single_bytes = len(b"\x88\x9f\xb0\xa1".decode(encoding, "replace")) == 4
    if has_single_bytes and (is_mixed or 2 * census.latin > census.valid):
        encoding = "Windows-1252" if encoding == "ISO-8859-1" else encoding  # as browsers have it
        warn(f"{place}: from here on, what is not UTF-8 is read as {encoding}.")
        codecs.register_error(handler := f"facetsense-{encoding}", partial(_decode_as, encoding))
        return "utf-8", handler
    if is_mixed:
        raise InputError(f"{place}: the file mixes UTF-8 with {encoding}. Save it as UTF-8.")
    warn(f"{place}: not UTF-8, so the file is read as {encoding}. If that is wrong, {cure}.")
    return str(encoding), "strict"


def _decode_as(encoding: str, error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode(encoding, "replace"), error.end
