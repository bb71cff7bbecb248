"""Word-vector files: word2vec text (which is `.vec`) and binary, and GloVe (text, no header)."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from facetsense.errors import InputError, check_choice, check_whole, warn
from facetsense.formats.files import PathLike, check_input, format_suffix, open_bytes, write_bytes
from facetsense.formats.text_files import read_chunks

Matrix = NDArray[np.float32]
Block = tuple[list[str], Matrix]

FORMATS = ("text", "binary", "glove")
MAX_DIMENSIONS = 65_536
_MAX_WORD_BYTES = 1 << 16
_BLOCK_BYTES = 1 << 22
_HEADER = re.compile(r"\s*(\d{1,18})[ \t]+(\d{1,18})\s*", re.ASCII)
_NOT_IN_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_UNWRITABLE = re.compile(r"[\x00-\x20\ud800-\udfff]")


def read_vectors(path: PathLike, limit: int | None = None) -> Block:
    """Tell the format from the content, and return the words and their matrix."""
    path = check_input(path)
    if limit is not None:
        check_whole("limit", limit, 1)
    words: list[str] = []
    blocks = []
    for block_words, block in _binary_blocks(path) if _is_binary(path) else _text_blocks(path):
        words += block_words
        blocks.append(block)
        if limit is not None and len(words) >= limit:
            break
    if not words:
        raise InputError(f"{path} holds no word vectors. Give a word2vec, GloVe or .vec file.")
    words, matrix = words[:limit], np.concatenate(blocks)[:limit]
    if len(set(words)) == len(words):
        return words, matrix
    first_rows: dict[str, int] = {}
    for row, word in enumerate(words):
        first_rows.setdefault(word, row)
    repeats = len(words) - len(first_rows)
    warn(f"{path} repeats {repeats:,} words. The first vector of each is kept.")
    return list(first_rows), matrix[list(first_rows.values())]


def _header(line: str, path: Path) -> tuple[int, int] | None:
    if not (match := _HEADER.fullmatch(line)):
        return None
    count, size = map(int, match.groups())
    if not 0 < size <= MAX_DIMENSIONS:
        raise InputError(f"{path} claims {size:,} dimensions; the limit is {MAX_DIMENSIONS:,}.")
    return count, size


def _is_binary(path: Path) -> bool:
    with open_bytes(path) as file:
        first_line, _, rest = file.read(1 << 20).partition(b"\n")
    if not (header := _header(first_line.decode("latin-1"), path)):
        return False
    try:  # in a text file, the first word is followed by that many numbers
        numbers = [float(field) for field in rest.lstrip().split(b"\n")[0].split()[-header[1] :]]
    except ValueError:
        numbers = []
    if len(numbers) == header[1]:
        return False
    try:  # a broken text file is still text, and gets the text reader's message
        codecs.utf_8_decode(rest)
    except UnicodeDecodeError:
        return True
    return bool(_NOT_IN_TEXT.search(rest))


def _binary_blocks(path: Path) -> Iterator[Block]:
    with open_bytes(path) as file:
        count, size = map(int, file.readline().split())
        data, done = b"", 0
        while done < count and (more := file.read(_BLOCK_BYTES)):
            data += more
            words, rows, start, view = [], [], 0, memoryview(data)
            while done < count:
                space = data.find(b" ", start)
                if space < 0 or space + 4 * size >= len(data):
                    break
                # word2vec.c cuts long words at a byte limit, even inside a character.
                words.append(data[start:space].lstrip(b"\n").decode(errors="replace"))
                start = space + 1 + 4 * size
                rows.append(view[space + 1 : start])
                done += 1
            data = data[start:]
            yield words, np.frombuffer(b"".join(rows), "<f4").reshape(-1, size)
            if len(data) > _MAX_WORD_BYTES + 4 * size:
                break
        if done == count and (data + file.read(16)).strip():
            raise InputError(f"{path} goes on after the {count:,} words that its header promises.")
    _check_count(path, count, done)


def _check_count(path: Path, promised: int, found: int) -> None:
    if promised != found:
        raise InputError(
            f"{path} promises {promised:,} words but holds {found:,}. "
            "It may be cut short: get it again, or mend its first line."
        )


def _line_blocks(path: Path) -> Iterator[list[tuple[int, str]]]:
    """The lines that are not blank, with their numbers."""
    rest, number = "", 1
    for chunk in read_chunks(path):
        *lines, rest = (rest + chunk).split("\n")
        yield [(n, line) for n, line in enumerate(lines, number) if line and not line.isspace()]
        number += len(lines)
        if len(rest) > 64 * MAX_DIMENSIONS:
            raise InputError(f"{path}, line {number:,}: too long to be a word and its vector.")
    if rest.strip():
        yield [(number, rest)]


def _text_blocks(path: Path) -> Iterator[Block]:
    header, size, done = None, None, 0
    for lines in _line_blocks(path):
        if lines and size is None:
            header = _header(lines[0][1], path)
            size = header[1] if header else len(lines[0][1].split()) - 1
            lines = lines[1:] if header else lines
        if lines and size is not None:
            done += len(lines)
            yield _parse_lines(lines, size, path)
    if header:
        _check_count(path, header[0], done)


def _parse_lines(lines: list[tuple[int, str]], size: int, path: Path) -> Block:
    import polars as pl

    rows = [line.replace("\t", " ").strip(" ").partition(" ") for _, line in lines]
    words = [row[0] for row in rows]
    try:
        matrix = pl.read_csv(
            "\n".join(row[2] for row in rows).encode(),
            has_header=False,
            separator=" ",
            quote_char=None,
            schema=dict.fromkeys(map(str, range(size)), pl.Float32),
        ).to_numpy(order="c")
        if size and matrix.shape == (len(rows), size) and np.isfinite(matrix).all():
            return words, matrix
    except pl.exceptions.PolarsError:
        pass
    # Some line is unusual or wrong: go through them one by one.
    parsed = [_parse_line(line, size, f"{path}, line {number:,}") for number, line in lines]
    return [word for word, _ in parsed], np.stack([vector for _, vector in parsed])


def _parse_line(line: str, size: int, place: str) -> tuple[str, Matrix]:
    fields = re.split(r"[ \t]+", line.strip(" \t"))
    word, numbers = fields[:-size], fields[-size:]  # GloVe has a few words with spaces
    try:
        vector = np.array(numbers, np.float32)
        if word and np.isfinite(vector).all() and not (word[1:] and _is_number(word[-1])):
            return " ".join(word), vector
    except ValueError:
        pass
    raise InputError(
        f"{place}: expected a word and {size or 'its'} finite numbers, found {line[:40]!r}. "
        "Mend or remove the line, or give a word2vec, GloVe or .vec file."
    )


def _is_number(field: str) -> bool:
    return bool(re.fullmatch(r"[-+]?\d*\.?\d+(e[-+]?\d+)?", field))


def write_vectors(path: PathLike, words: list[str], matrix: Matrix, format: str | None) -> None:
    format = format or ("binary" if format_suffix(Path(path)) == ".bin" else "text")
    check_choice("format", format, FORMATS)
    for word in words:
        if not word or _UNWRITABLE.search(word):
            raise InputError(
                f"The word {word!r} is empty or holds white space, which a vector file cannot "
                "store. Join phrases with underscores, or keep the model with `save`."
            )
    with write_bytes(path) as file:
        if format != "glove":
            file.write(f"{len(words)} {matrix.shape[1]}\n".encode())
        step = _BLOCK_BYTES // matrix.shape[1]
        for start in range(0, len(words), step):
            write = _write_binary if format == "binary" else _write_text
            write(file, words[start : start + step], matrix[start : start + step])


def _write_binary(file: IO[bytes], words: list[str], matrix: Matrix) -> None:
    rows = zip(words, matrix.astype("<f4"), strict=True)
    file.write(b"".join(b"%b %b\n" % (word.encode(), row.tobytes()) for word, row in rows))


def _write_text(file: IO[bytes], words: list[str], matrix: Matrix) -> None:
    import polars as pl

    table = pl.DataFrame(matrix, orient="row").insert_column(0, pl.Series("word", words))
    file.write(table.write_csv(include_header=False, separator=" ", quote_style="never").encode())
