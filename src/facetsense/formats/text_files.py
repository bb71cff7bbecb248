"""Text files in any encoding, as chunks of text whose lines end in a line feed."""

import codecs
import io
from collections.abc import Iterator
from pathlib import Path

from facetsense.errors import InputError
from facetsense.formats.files import check_encoding, open_bytes

CHUNK_BYTES = 1 << 21


def read_chunks(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Yield the file's text. A chunk may end anywhere, also inside a word."""
    with open_bytes(path) as file:
        data = file.read(CHUNK_BYTES)
        encoding = encoding or _detect(data, path)
        check_encoding(encoding)
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
        line, at_start = 1, True
        while True:
            try:
                text = decoder.decode(data, final=not data)
            except UnicodeDecodeError as error:
                line += error.object[: error.start].decode(encoding, "replace").count("\n")
                raise InputError(
                    f"{path}, line {line:,}: these bytes are not {encoding} text. "
                    "Name the file's encoding (--encoding, or encoding= in Python)."
                ) from None
            yield text.removeprefix("\ufeff") if at_start else text
            if not data:
                return
            line, at_start = line + text.count("\n"), False
            data = file.read(CHUNK_BYTES)


def read_text(path: Path, encoding: str | None = None) -> str:
    return "".join(read_chunks(path, encoding))


def _detect(sample: bytes, path: Path) -> str:
    import chardet

    # A start in plain ASCII says nothing about the rest, which is most often UTF-8.
    found = chardet.detect(
        sample,
        max_bytes=CHUNK_BYTES,
        prefer_superset=True,
        exclude_encodings=["ascii", "utf-7", "hz"],
    )["encoding"]
    if found is None:
        raise InputError(
            f"{path} is not a text file. If it is, name its encoding "
            "(--encoding, or encoding= in Python)."
        )
    return found
