import time
import unicodedata

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import facetsense as fs
from facetsense.text.tokens import (
    check_segmented,
    find_words,
    fold,
    is_link,
    is_word,
    tokenize,
    words_and_marks,
)

FAMILY = "👨\u200d👩\u200d👧"
SCOTLAND = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
PARTS = [
    *"alLIİΣé1ﬁŀＡצהב'’ʼʻ`\"״·_-.,@/()#+ \n😍🏽🇫❤©ℹⓂ",
    *"\u0301\u0307\u00ad\u00a0\u200c\u200d\ufe0f\u20e3",
    *["http://", "www.", "dell", "qu", ".org"],
]
texts = (
    st.text() | st.text("asl1é-.,'_(") | st.lists(st.sampled_from(PARTS), max_size=12).map("".join)
)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("ﬁrst ﬂour oﬀer oﬃce Ĳs ſo", "first flour offer office ijs so"),
        ("Ｗｉｄｅ １２ ｶﾞｽ 𝐁𝐨𝐥𝐝 ﻻ", "wide 12 ガス bold لا"),
        ("co\u00adop\u2060er\ufeffate \u200fend\u200e Auf\u200clage", "cooperate end auflage"),
        ("one\u200btwo x² ΟΔΟΣ İzmir", "one two x ² οδος izmir"),
        ("_quite_, __very__ _so cold_ *it* _c++_ ___", "quite very so cold it c++"),
        ("_new_york_ _self-made_", "new_york self-made"),
        ("L'eau d’eau qu'il jusqu'à lʼhomme", "l' eau d' eau qu' il jusqu' à l' homme"),
        ("dell'arte un'amica c'è NELL'ACQUA l'11", "dell' arte un' amica c' è nell' acqua l' 11"),
        ("l'Œuvre qu'aujourd'hui d'e\u0301te\u0301", "l' œuvre qu' aujourd'hui d' été"),
        ("'all' 'vitamin D'", "all vitamin d"),
        ("COL·LECCIÓ noveŀla novel\u2027la ciríl·lic", "col·lecció novel·la novel·la ciríl·lic"),
        ("oak·steel a · b small·large", "oak steel a b small large"),
        ("wool·linen Metal·Leather metal•lace", "wool linen metal leather metal lace"),
        ('צה״ל צה"ל צה”ל מנכ"לים ג׳ירפה', 'צה"ל צה"ל צה"ל מנכ"לים ג\'ירפה'),
        ('"שלום" ב"הארץ" פרופ׳ פרופ\' a"b', "שלום ב הארץ פרופ פרופ a b"),
        ("Hawaiʻi Hawai‘i oʻzbek ʻohana togʻ", "hawai'i hawai'i o'zbek ʻohana togʻ"),
        ("‘so’ ʼso ʼ `so`", "so so so"),
        ("nice😍😍lamp 🇫🇷🇩🇪 👍🏽👍", "nice 😍 😍 lamp 🇫🇷 🇩🇪 👍🏽 👍"),
        ("❤ ❤\ufe0f ❤\ufe0e 🏳\ufe0f\u200d🌈", "❤ ❤ ❤ 🏳\u200d🌈"),
        ("top1\ufe0f\u20e32\u20e3 #\ufe0f\u20e3", "top 1\u20e3 2\u20e3 #\u20e3"),
        ("Acme® Acme™\ufe0f © # * 7 ★", "acme acme 7"),
        ("(see HTTPS://Example.org/a?b=1&c#d).", "see https://example.org/a?b=1&c#d"),
        ("[it](http://a.org/b_(c)), _www.a.org_!", "it http://a.org/b_(c) www.a.org"),
        ("<ftp://a.org/> “www.a.org”😍", "ftp://a.org/ www.a.org 😍"),
        ("mail...Jo.Do+x@mail.a-b.org. 5@3.50 @jo", "mail jo.do+x@mail.a-b.org 5 3.50 jo"),
        ("d'arcy@a.org l'www", "d'arcy@a.org l'www"),
        ("awww.nice www. http://", "awww nice www http"),
    ],
)
def test_one_spelling(text, tokens):
    assert tokenize(text) == tokens.split()


@pytest.mark.parametrize(
    "word",
    [
        *["don't", "it's", "o'clock", "O'Brien", "rock'n'roll", "c'mon", "Dell's", "y'all"],
        *["aujourd'hui", "chef-d'œuvre", "Ankara'da", "м'ясо", "snake_case", "a__b", "1,000.5"],
        *["می\u200cخواهم", "क्\u200dष", "हिन्दी", "അവന്\u200d", "straße", FAMILY, SCOTLAND],
    ],
)
def test_words_that_stay_whole(word):
    assert tokenize(f"({word}).") == [word.lower()]


@pytest.mark.parametrize("mark", "'’ʼ‘´`′＇")
def test_every_apostrophe(mark):
    assert tokenize(f"don{mark}t l{mark}eau") == ["don't", "l'", "eau"]


def test_ready_made_tokens():
    assert all(map(is_word, ["oak", "l'", "n't", "3", "U.S.", "😍", "#\u20e3", "हि", "www.a.org"]))
    assert not any(map(is_word, ["", ".", "...", "_", "``", "ʼ", "©", "#", "$", "\u200d"]))
    assert all(map(is_link, ["www.a.org", "https://a.org/b", "jo@a.org"]))
    assert not any(map(is_link, ["www", "a.org", "3.14", "@jo", "and/or"]))


@settings(max_examples=400)
@given(texts)
def test_every_way_in_finds_the_same_words(text):
    written = [match[0] for match in find_words(text, False)]
    assert tokenize(text) == [fold(word) for word in written]
    assert [token for token in words_and_marks(text) if is_word(token)] == written
    assert [word for piece in text.split() for word in tokenize(piece)] == tokenize(text)
    assert all(map(is_word, tokenize(text)))
    assert words_and_marks(f"{text} ") == words_and_marks(text)  # a space bars the shortcut


@settings(max_examples=400)
@given(texts)
@example("J\u030c I\u00ad\u0307 ｀ \u1fef")
def test_folding_is_final_and_ignores_composition(text):
    assert fold(fold(text)) == fold(text) == fold(unicodedata.normalize("NFD", text))


@pytest.mark.parametrize(
    "unit",
    [
        *["a", "_", "a_", "a.", "a-", "1.", "l'", "al·l", 'א"', "a@", "a@a.", "a+"],
        *["www.a(", "www.a.", "http://", "😍\u200d", "\ufe0f", "\u0301\u200d", "\u0301", "🇫"],
    ],
    ids=ascii,
)
def test_long_pieces_take_linear_time(unit):
    start = time.process_time()
    for before in ("a", "www.a", "😍"):
        tokenize(before + unit * 20_000 + "\u200d§")
    assert time.process_time() - start < 2


def test_unsegmented_text_is_still_refused():
    words = tokenize("这是一个没有空格的很长的句子😍 www.a.org")
    with pytest.raises(fs.FacetsenseError, match="without spaces"):
        check_segmented(words, [1] * len(words))
