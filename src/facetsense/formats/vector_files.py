"""Word-vector files: word2vec text (which is `.vec`) and binary, and GloVe (text, no header)."""

import codecs
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facetsense.errors import InputError, check_choice, check_whole, warn
from facetsense.forks import with_polars
from facetsense.formats.file_kinds import MODEL, WrongKindError
from facetsense.formats.files import PathLike, format_suffix, write_bytes
from facetsense.formats.input_files import InputFile
from facetsense.formats.text_files import SAVE_AS_UTF8, read_chunks

Matrix = NDArray[np.float32]
Rows = tuple[list[str], Matrix]

FORMATS = ("text", "binary", "glove")
MAX_DIMENSIONS = 65_536
_GIVE = "Give a word2vec, GloVe or .vec file."
_MAX_WORD_BYTES = 1 << 16
_BLOCK_BYTES = 1 << 22
_HEADER = re.compile(r"\s*(\d{1,18})[ \t]+(\d{1,18})\s*", re.ASCII)
_NOT_IN_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_UNWRITABLE = re.compile(r"[\x00-\x20\ud800-\udfff]")


def read_vectors(file: InputFile, limit: int | None = None) -> Rows:
    """Tell the format from the content, and return the words and their matrix."""
    if limit is not None:
        check_whole("limit", limit, 1)
    if len(names := [member.name for member in file.unpacked()]) != 1:
        raise InputError(f"{file} is an archive of {len(names):,} files. Unpack it, and give one.")
    try:
        (block,) = (_read(member, limit) for member in file.unpacked())
    except WrongKindError as error:
        cure = "Open it with load." if error.kind == MODEL else error.cure or _GIVE
        raise WrongKindError(error.name, error.kind, cure) from None
    return _without_odd_words(*block, file)


def _read(path: InputFile, limit: int | None) -> Rows:
    words: list[str] = []
    blocks = []
    for block_words, block in _binary_blocks(path) if _is_binary(path) else _text_blocks(path):
        words += block_words
        blocks.append(block)
        if limit is not None and len(words) >= limit:
            break
    if not any(words):
        raise InputError(f"{path} holds no word vectors. {_GIVE}")
    return words[:limit], np.concatenate(blocks)[:limit]


def _without_odd_words(words: list[str], matrix: Matrix, path: InputFile) -> Rows:
    distinct = set(words)
    if len(distinct) == len(words) and "" not in distinct:
        return words, matrix
    first_rows: dict[str, int] = {}
    for row, word in enumerate(words):
        first_rows.setdefault(word, row)
    if blanks := words.count(""):
        row = first_rows.pop("") + 1
        warn(f"{path}: {blanks:,} blank words are left out, the first being word {row:,}.")
    if repeats := len(words) - blanks - len(first_rows):
        warn(f"{path} repeats {repeats:,} words. The first vector of each is kept.")
    return list(first_rows), matrix[list(first_rows.values())]


def _header(line: str, path: InputFile) -> tuple[int, int] | None:
    if not (match := _HEADER.fullmatch(line)):
        return None
    count, size = map(int, match.groups())
    if not 0 < size <= MAX_DIMENSIONS:
        raise InputError(f"{path} claims {size:,} dimensions; the limit is {MAX_DIMENSIONS:,}.")
    return count, size


def _is_binary(path: InputFile) -> bool:
    with path.open() as file:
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


def _binary_blocks(path: InputFile) -> Iterator[Rows]:
    with path.open() as file:
        count, size = map(int, file.readline().split())
        data, done, cut_words = b"", 0, 0
        while done < count and (more := file.read(_BLOCK_BYTES)):
            data += more
            words, rows, start, view = [], [], 0, memoryview(data)
            while done < count:
                space = data.find(b" ", start)
                if space < 0 or space + 4 * size >= len(data):
                    break
                spelling = data[start:space].lstrip(b"\n")
                try:
                    words.append(spelling.decode())
                except UnicodeDecodeError:  # word2vec.c cuts long words, even inside a character
                    words.append(spelling.decode(errors="replace"))
                    cut_words += 1
                if not spelling and _is_space_word(data, space, size):
                    space += 1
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
    if cut_words:
        warn(f"{path}: {cut_words:,} words are cut short or not UTF-8, and are kept with a \ufffd.")


def _is_space_word(data: bytes, space: int, size: int) -> bool:
    """Whether the word is itself a space, which the line feed after its vector gives away."""
    after = data[space + 1 + 4 * size : space + 3 + 4 * size]
    return data[space + 1] == ord(" ") and after[:1] != b"\n" and after[1:] == b"\n"


def _check_count(path: InputFile, promised: int, found: int) -> None:
    if promised != found:
        raise InputError(
            f"{path} promises {promised:,} words but holds {found:,}. "
            "It may be cut short: get it again, or mend its first line."
        )


def _line_blocks(path: InputFile) -> Iterator[list[tuple[int, str]]]:
    """The lines that are not blank, with their numbers."""
    rest, number = "", 1
    for chunk in read_chunks(path, cure=SAVE_AS_UTF8):
        *lines, rest = (rest + chunk).split("\n")
        yield [(n, line) for n, line in enumerate(lines, number) if line and not line.isspace()]
        number += len(lines)
        if len(rest) > 64 * MAX_DIMENSIONS:
            raise InputError(f"{path}, line {number:,}: too long to be a word and its vector.")
    if rest.strip():
        yield [(number, rest)]


def _text_blocks(path: InputFile) -> Iterator[Rows]:
    header, size, done = None, None, 0
    for lines in _line_blocks(path):
        if lines and size is None:
            header = _header(lines[0][1], path)
            whole = next((line for _, line in lines if line[0] not in " \t"), lines[0][1])
            size = (
                header[1]
                if header
                else sum(1 for _ in takewhile(_is_number, _fields(whole)[:0:-1]))
            )
            lines = lines[1:] if header else lines
        if lines and size is not None:
            done += len(lines)
            yield _parse_lines(lines, size, path)
    if header:
        _check_count(path, header[0], done)


def _parse_lines(lines: list[tuple[int, str]], size: int, path: InputFile) -> Rows:
    rows = [line.replace("\t", " ").strip(" ").partition(" ") for _, line in lines]
    matrix = with_polars(_parse_numbers, "\n".join(row[2] for row in rows).encode(), size)
    if matrix is not None and len(matrix) == len(rows) and np.isfinite(matrix).all():
        return [row[0] for row in rows], matrix
    # Some line is unusual or wrong: go through them one by one.
    parsed = [_parse_line(line, size, f"{path}, line {number:,}") for number, line in lines]
    return [word for word, _ in parsed], np.stack([vector for _, vector in parsed])


def _parse_numbers(text: bytes, size: int) -> Matrix | None:
    import polars as pl

    schema = dict.fromkeys(map(str, range(size)), pl.Float32)
    try:
        table = pl.read_csv(text, has_header=False, separator=" ", quote_char=None, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    return table.to_numpy(order="c") if size else None


def _fields(line: str) -> list[str]:
    return re.split(r"[ \t]+", line.strip(" \t"))


def _parse_line(line: str, size: int, place: str) -> tuple[str, Matrix]:
    fields = _fields(line)
    word, numbers = fields[:-size], fields[-size:]  # GloVe has a few words with spaces
    has_word = not (word[1:] and _is_number(word[-1])) if word else line[0] in " \t"
    try:
        vector = np.array(numbers, np.float32)
        if has_word and len(vector) == size and np.isfinite(vector).all():
            return " ".join(word), vector
    except ValueError:
        pass
    raise InputError(
        f"{place}: expected a word and {size or 'its'} finite numbers, found {line[:40]!r}. "
        "Mend or remove the line, or give a word2vec, GloVe or .vec file."
    )


def _is_number(field: str) -> bool:
    return bool(
        re.fullmatch(r"[-+]?\d*\.?\d+(e[-+]?\d+)?|[-+]?(nan|inf)|[-+]?\d+\.", field, re.IGNORECASE)
    )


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
            block = words[start : start + step], matrix[start : start + step]
            file.write(_as_binary(*block) if format == "binary" else with_polars(_as_text, *block))


def _as_binary(words: list[str], matrix: Matrix) -> bytes:
    rows = zip(words, matrix.astype("<f4"), strict=True)
    return b"".join(b"%b %b\n" % (word.encode(), row.tobytes()) for word, row in rows)


def _as_text(words: list[str], matrix: Matrix) -> bytes:
    import polars as pl

    table = pl.DataFrame(matrix, orient="row").insert_column(0, pl.Series("word", words))
    return table.write_csv(include_header=False, separator=" ", quote_style="never").encode()
