"""One spelling for each word, however it was typed or typeset."""

from itertools import chain
from unicodedata import normalize

import regex

APOSTROPHES = "'’‘ʼ´`′＇\u05f3"  # the last is the Hebrew geresh
DOUBLE_QUOTES = '"“”\u05f4'  # the last is the Hebrew gershayim
MIDDLE_DOTS = "·\u0387\u2027"
# The soft hyphen, word joiners, direction marks and variation selectors. The zero-width space
# is not among them, because it parts words in Thai and Khmer.
INVISIBLE = "".join(
    map(
        chr,
        chain(
            (0xAD, 0x34F, 0x61C, 0x200E, 0x200F, 0x2060, 0xFEFF),
            range(0x202A, 0x202F),
            range(0x2066, 0x206A),
            range(0xFE00, 0xFE10),
        ),
    )
)

# NFKC is applied to these only. As a whole it would also turn x² into x2, and ™ into TM.
_TYPESET = chain(
    map(ord, "ĲĳĿŀſǄǅǆǇǈǉǊǋǌǱǲǳ"),
    range(0xFB00, 0xFDF0),  # ligatures, and Hebrew and Arabic presentation forms
    range(0xFE70, 0xFEFD),  # more Arabic presentation forms
    range(0xFF01, 0xFFA0),  # full and half width
    range(0x1D400, 0x1D800),  # bold, italic and script letters
)
_MARKS = str.maketrans(
    dict.fromkeys(APOSTROPHES, "'")
    | dict.fromkeys(DOUBLE_QUOTES, '"')
    | dict.fromkeys(MIDDLE_DOTS, "·")
    | dict.fromkeys("\u2010\u2011", "-")
    | dict.fromkeys(INVISIBLE, "")
    | {"İ": "i"}
)
_PLAIN = _MARKS | {
    code: plain.translate(_MARKS)
    for code in _TYPESET
    if " " not in (plain := normalize("NFKC", chr(code)))
}
_IRREGULAR = frozenset(map(chr, _PLAIN))
# Zero-width joiners are part of the spelling in Persian, Indic scripts and emoji, but not here.
_IDLE_JOINERS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}]\p{M}*)[\u200c\u200d]+")
# Within a word the okina is mostly typed as an apostrophe: Hawai'i, o'zbek. At either end it
# remains a letter, since an apostrophe there would be taken for a quotation mark.
_INNER_OKINA = regex.compile(r"(?<=[^\Wʻ])ʻ(?=[^\Wʻ])")


def fold(word: str) -> str:
    """Lower the case, and spell accents, ligatures, apostrophes, hyphens and emoji in one way."""
    if word.isascii():
        return word.lower().replace("`", "'")
    word = normalize("NFC", word)
    if not _IRREGULAR.isdisjoint(word):  # quicker than translating every word
        word = word.translate(_PLAIN)
    if "\u200c" in word or "\u200d" in word:
        word = _IDLE_JOINERS.sub("", word)
    if "ʻ" in word:
        word = _INNER_OKINA.sub("'", word)
    return normalize("NFC", word.lower())
