"""How a source is to be read."""

from dataclasses import dataclass

from facetsense.errors import check_choice
from facetsense.formats.text_files import check_encoding

UNITS = ("form", "lemma", "lemma-pos")
FORMATS = (
    "lines", "paragraphs", "conllu", "vertical", "xml", "html", "subtitles", "wikiextractor",
    "csv", "json", "excel", "parquet",
)  # fmt: skip


@dataclass(frozen=True)
class Choices:
    """`Documents` describes them. `None` leaves a choice to the reader."""

    text: tuple[str, ...] | None = None
    name: str | None = None
    sheet: str | int | None = None
    header: bool | None = None
    unit: str | None = None
    format: str | None = None
    encoding: str | None = None
    vectors: str | None = None  # the column of the items' own vectors

    def __post_init__(self) -> None:
        if self.unit is not None:
            check_choice("unit", self.unit, UNITS)
        if self.format is not None:
            check_choice("The input's format", self.format, FORMATS)
        if self.encoding is not None:
            check_encoding(self.encoding)
