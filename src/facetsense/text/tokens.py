"""What a word is. Training, tagging and look-up all use this one rule.

The rule never looks across white space, so a text can be tokenised one piece at a time.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import regex

from facetsense.errors import InputError
from facetsense.text.spelling import APOSTROPHES, DOUBLE_QUOTES, INVISIBLE, MIDDLE_DOTS
from facetsense.text.spelling import fold as fold

_FLAGS = regex.VERBOSE | regex.VERSION1  # version 1 has set operations

# Unlike `re`, `regex` counts combining marks as word characters, which keeps Hindi whole.
# U+02BC is an apostrophe that Unicode files as a letter, and U+20E3 makes a keycap.
_NO_LETTER = rf"[\p{{Pc}}\u02bc\u20e3{INVISIBLE}[\p{{Emoji}}--0-9]]"
_FIRST = rf"[[\p{{L}}\p{{N}}]--{_NO_LETTER}--\p{{Grapheme_Extend}}]"
_LETTER = rf"[\w--{_NO_LETTER}]"
_NO_KEYCAP = r"(?! (?<=[0-9]) \ufe0f? \u20e3 )"
_APOSTROPHE = f"[{APOSTROPHES}]"
_VOWEL = "[aeiouàáâäèéêëìíîïòóôöùúûü]"

# French, Italian and Catalan words that lose their vowel before another. As the language is not
# known, the next word must start as theirs do: c'mon, Dell's and N'Djamena stay whole.
_CLITIC = rf"""(?i:
    [cdjlmnstv] | (?:jus|lors|puis|quoi)? qu
  | (?:a|da|de|ne|su) [gl]l | coll | gl | (?:alc|ciasc|ness|qualc)? un | quell | quest
  | anch | bell | buon | com | cos | dov | mezz | quand | quant | sant | senz | tutt
) {_APOSTROPHE}"""
_ELIDED = rf"{_CLITIC} (?= (?i: {_VOWEL} | [hyæœ0-9] ) )"

_HEBREW = r"[\p{Hebrew}&&\w]"
_JOINER = rf"""(?:
    [\-\u2010\u2011{APOSTROPHES}]                     # self-made, don't
  | [\p{{Pc}}{INVISIBLE}]++                           # snake_case, a soft hyphen
  | [.,] (?<=\d.) (?=\d)                              # 3.14, 1,000
  | [{MIDDLE_DOTS}] (?<! (?:ee|oo)l. )                # novel·la, but not oak·steel or wool·linen
    (?: (?<=l.) (?=l) | (?<=L.) (?=L) ) (?i: (?<={_VOWEL}\p{{M}}?..) (?=.{_VOWEL}) )
  | [{DOUBLE_QUOTES}] (?<={_HEBREW}.) (?={_HEBREW})   # a Hebrew acronym,
    (?! (?<=\b[ובכלמשה]{{1,2}}.) {_HEBREW}{{3}} )     # but not a prefix before a quotation
)"""

# Unicode Technical Standard 51. It counts digits, #, * and the legal signs as emoji too.
_PICTURE = r"[[\p{Emoji}[\p{Extended_Pictographic}&&\p{Cn}]]--[0-9\#*©®™]]"
_ELEMENT = rf"{_PICTURE} [\ufe0e\ufe0f]*+ \p{{Emoji_Modifier}}? [\ufe0f\U000e0020-\U000e007f]*+"
_EMOJI = rf"""
    [\U0001f1e6-\U0001f1ff]{{2}}                      # a flag
  | [0-9\#*] \ufe0f? \u20e3                           # a keycap
  | {_ELEMENT} (?: \u200d {_ELEMENT} )*+
"""

# A link may hold punctuation but not end in it, and holds round brackets only in pairs.
_LINK_END = rf"[{_LETTER}/=\#&%+~@$]"
_LINK_INNER = rf"[\-.,;:!?'*_\p{{Cs}}{INVISIBLE}]"
_LINK = rf"""
    (?i: (?:https?|ftps?):// | www\. ) (?={_FIRST})
    (?: {_LINK_INNER}*+ (?: {_LINK_END}++ | \( [{_LINK_END}{_LINK_INNER}]*+ \) ) )++
"""
# The bounds on each part keep the time linear.
_ADDRESS = rf"""
    (?= [\w.+%'\-]{{1,64}}+ @ ) {_FIRST} (?: [.+%'\-]? \w )*+
    @ (?: [{_LETTER}\-]{{1,63}}+ \. ){{1,8}} [\p{{L}}&&{_LETTER}]{{2,63}}+
"""

_WORD = regex.compile(
    rf"""
    (?={_FIRST}) (?:
        {_LINK} | {_ADDRESS} | {_ELIDED}
      | \p{{L}} (?: \+\+ | \# ) (?!{_LETTER})         # c++, f#
      | . {_LETTER}* {_NO_KEYCAP} (?: {_JOINER} {_LETTER}+ {_NO_KEYCAP} )*+
    )
    | {_EMOJI}
    """,
    _FLAGS,
)
_WORD_OR_MARK = regex.compile(_WORD.pattern + r"| [\p{P}\p{S}]", _FLAGS)
_UNSPACED = regex.compile(r"[^\s\x00-\x1f]+")
_UNSEGMENTED = regex.compile(r"[\p{Han}\p{Hiragana}]{7}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{20}")
_IS_CLITIC = regex.compile(_CLITIC, _FLAGS)
_IS_LINK = regex.compile(f"{_LINK} | {_ADDRESS}", _FLAGS)
_HAS_EMOJI = regex.compile(rf"{_EMOJI} | ⓜ", _FLAGS)  # the one emoji that folding lowers
_HAS_LETTER = regex.compile(_FIRST, _FLAGS)

# Most pieces are one ordinary word. This finds it several times quicker than the whole rule.
_COMMON = "[0-9A-Za-zÀ-ÖØ-öø-ɏΆΈ-ΊΌΎ-ΡΣ-ώЀ-ҁ]++"
_EDGE = r"""[!"'(),\-.:;=?\[\]_{|}]*+"""
_ONE_WORD = re.compile(
    rf"{_EDGE}({_COMMON}(?:(?:-|(?<=[0-9])[.,](?=[0-9])){_COMMON})*+(?:'s)?){_EDGE}"
)
_ANYTHING = re.compile(".+")


def tokenize(text: str) -> list[str]:
    """Split a text into folded words."""
    if text.isascii() and text.isalnum():
        return [text.lower()]
    if match := _ONE_WORD.fullmatch(text):
        return [fold(match[1])]
    return [fold(word) for word in _WORD.findall(text)]


def is_word(token: str) -> bool:
    """Whether a ready-made token holds a word, a number or an emoji, and not just punctuation."""
    return bool(_HAS_LETTER.search(token)) or has_emoji(token)


def annotated_word(token: str, pretokenized: bool) -> str | None:
    """The word that a token of an annotated corpus counts as, or `None` for punctuation."""
    if pretokenized:
        return token
    return fold(token) if is_word(token) else None


def has_emoji(token: str) -> bool:
    return not token.isascii() and bool(_HAS_EMOJI.search(token))


def is_link(token: str) -> bool:
    """Whether a token is a web or e-mail address."""
    return not token.isalnum() and bool(_IS_LINK.match(token))


def is_clitic(token: str) -> bool:
    """Whether a token is an elided word, such as *l'* or *dell'*."""
    return bool(_IS_CLITIC.fullmatch(token))


def split_at_spaces(text: str) -> list[str]:
    """Split a text that is tokenised already."""
    return list(_UNSPACED.findall(text))


def words_and_marks(text: str) -> list[str]:
    """The words as they are written, and the punctuation between them."""
    if match := _ONE_WORD.fullmatch(text):
        return [*text[: match.start(1)], match[1], *text[match.end(1) :]]
    return list(_WORD_OR_MARK.findall(text))


def find_words(text: str, pretokenized: bool) -> list[Any]:
    """The words that `tokenize` finds, as matches that keep their place and spelling."""
    if text.isascii() and text.isalnum():
        return [_ANYTHING.match(text)]
    if not pretokenized and (match := _ONE_WORD.fullmatch(text)):
        return [_ANYTHING.match(text, *match.span(1))]
    return list((_UNSPACED if pretokenized else _WORD).finditer(text))


def look_up(index: Mapping[str, int], word: str) -> int | None:
    """Find a word as it is given or, failing that, as the tokeniser would spell it."""
    found = index.get(word)
    return index.get(fold(word)) if found is None and isinstance(word, str) else found


def check_segmented(words: Sequence[str], counts: Sequence[int] | Any) -> None:
    """Refuse Chinese, Japanese or Thai without spaces, whose "words" would be whole clauses."""
    step = max(len(words) // 2000, 1)
    sample = list(zip(words[::step], counts[::step], strict=True))
    clauses = sum(len(word) * count for word, count in sample if _UNSEGMENTED.search(word))
    if 3 * clauses > sum(len(word) * count for word, count in sample if word[:1].isalpha()):
        raise InputError(
            "This text is in a script written without spaces, such as Chinese, Japanese or Thai. "
            "Segment it into words first (jieba, fugashi, pythainlp), with spaces between them."
        )
