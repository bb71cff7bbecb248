"""What a file that is not text is, in words for a message."""

import re

from facetsense.errors import InputError
from facetsense.formats.input_files import InputFile

MODEL = "a facetsense model or checkpoint"

_TEXT_FIRST = "Save it as plain text first."
_VECTORS = "Load it with gensim, and write it with save_word2vec_format."
# The start of the content, what the file then is, and what to do about it.
_SIGNATURES = (
    (rb'.{4}\0{4}\{"__metadata__":\{"facetsense"', MODEL, ""),
    (rb"\x80[\x02-\x05].{0,24}gensim", "a gensim pickle", _VECTORS),
    (rb"\x80[\x02-\x05](\x95.{4}\0{4}|[c\]}(]\w*[\nq])", "a Python pickle", "It is never opened."),
    (rb"\xba\x16\x4f\x2f", "a fastText model", "Give its .vec file."),
    (rb"\x93NUMPY", "a NumPy array", ""),
    (rb"%PDF-", "a PDF document", _TEXT_FIRST),
    (rb"\{\\rtf", "an RTF document", _TEXT_FIRST),
    (rb"\xd0\xcf\x11\xe0", "an Office document", _TEXT_FIRST),
    (rb"PAR1\x15", "a Parquet table", ""),
    (rb"ARROW1\0", "an Arrow table", "Save it as Parquet."),
    (rb".{257}ustar[\0 ][0 ]", "a tar archive", "Unpack it, and give the folder."),
    (rb"(7z\xbc\xaf|Rar!\x1a)", "an archive", "Unpack it, and give the folder."),
    (rb"\d+ \d+\n\S+ [^\0]{0,2000}\0", "a binary file of word vectors", ""),
)
_BY_SUFFIX = {
    ".docx": ("a Word document", _TEXT_FIRST),
    ".odt": ("an OpenDocument text", _TEXT_FIRST),
    ".epub": ("an EPUB book", _TEXT_FIRST),
    ".pptx": ("a PowerPoint file", _TEXT_FIRST),
    ".npz": ("a NumPy archive", ""),
    **dict.fromkeys((".xlsx", ".xlsm", ".ods"), ("a spreadsheet", "")),
}
_MEDIA = {"image": "an image", "audio": "a sound file", "video": "a video"}


class WrongKindError(InputError):
    """The file is whole, but not of a kind that can be read here."""

    def __init__(self, name: str, kind: str, cure: str = "") -> None:
        super().__init__(name, kind, cure)
        self.name, self.kind, self.cure = name, kind, cure

    def __str__(self) -> str:
        return f"{self.name} is {self.kind}. {self.cure or 'Give a text file or a table.'}"


def is_model(head: bytes) -> bool:
    return bool(re.match(_SIGNATURES[0][0], head, re.DOTALL))


def refuse_known_kinds(file: InputFile, head: bytes) -> None:
    """Some of these begin as valid text would."""
    if head.startswith(b"PK\x03\x04"):
        raise WrongKindError(file.name, *_BY_SUFFIX.get(file.suffix, ("a zip archive", "")))
    for signature, kind, cure in _SIGNATURES:
        if re.match(signature, head, re.DOTALL):
            raise WrongKindError(file.name, kind, cure)


def kind_of(media_type: str | None) -> str:
    if media_type in (None, "application/octet-stream"):
        return "binary data, not text"
    return f"{_MEDIA.get(str(media_type).partition('/')[0], 'a binary file')} ({media_type})"
