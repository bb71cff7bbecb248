import html
import io
import json
import re
import textwrap
import zipfile
from pathlib import Path

import numpy as np
import planted
import pytest

import facetsense as fs
from facetsense.text.reading import read_corpus
from facetsense.text.tokens import tokenize

SENTENCES = ["The café's river bank, & boats.", "A loan from the Bank!"]
TOKENS = [re.findall(r"[\w']+|\S", sentence) for sentence in SENTENCES]
WORDS = [tokenize(sentence) for sentence in SENTENCES]


def passages(source, **choices):
    corpus = read_corpus(fs.Documents(source, **choices), None, pretokenized=False)
    ids = corpus.shards.shard.read(0, len(corpus.shards.shard)).tolist()
    text = " ".join("\n" if i < 0 else corpus.words[i] for i in ids)
    return [line.split() for line in text.split("\n") if line.strip()]


def each(template, sentences=SENTENCES, escape=html.escape):
    return "".join(template.format(escape(s), i) for i, s in enumerate(sentences, 1))


CONLLU = "# newdoc id = d\n# meta::year = 1901\n" + "".join(
    "# sent_id = s\n"
    + "".join(
        f"{i}\t{w}\t{w.lower().rstrip('s')}\tX\tX\t_\t0\tdep\t_\t_\n" for i, w in enumerate(s, 1)
    )
    + "\n"
    for s in TOKENS
)
VERTICAL = '<text year="1901">\n{}</text>\n'.format(
    "".join(
        "<s>\n" + "".join(f"{html.escape(w)}\tX\t{w.lower().rstrip('s')}\n" for w in s) + "</s>\n"
        for s in TOKENS
    )
)
TEI = """<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><title>A <hi>tale</hi></title>
<date when="1901">long ago</date><p>Licence</p></teiHeader><text><body><div year="1901">
  <p rend="indent"><hi>The</hi> caf&#233;'s <choice><sic>rivver</sic><corr>river</corr></choice>
     bank,<fw>Page 3</fw> &amp; bo
     <lb break="no"/>ats.</p><!-- a remark -->
  <s><w>A</w><w>loan</w><w>from</w> the <unheard>Bank</unheard>!</s>
</div></body></text></TEI>"""
HTML = """<!DOCTYPE html><html><head><title>A tale</title><meta name="year" content="1901">
<style>p { color: red }</style></head><body><nav>Home</nav><script>let a = "<p>no</p>"</script>
<p class=first><b>T</b>he caf&eacute;'s<br>river
bank, & boats.<p>A <a href="x">loan</a><a>from</a> the&nbsp;Bank!</body></html>"""
FILES = {
    "a.conllu": CONLLU,
    "a.vrt": VERTICAL,
    "tagged.txt": re.sub("<.*>\n", "", VERTICAL),
    "plus.cupt": "# global.columns = ID LEMMA FORM UPOS\n"
    + re.sub(r"(?m)^(\d+)\t(.*?)\t(.*?)\tX.*", r"\1\t\3\t\2\tX", CONLLU),
    "pairs.txt": re.sub(r"<.*>\n|(?<=X)\t.*", "", VERTICAL),
    "europarl.txt": each('<SPEAKER ID={1} NAME="Ann">\n{0}\n<P>\n'),
    "trec.sgml": each("<DOC>\n<TEXT>\n{}\n</TEXT>\n</DOC>\n", escape=str),
    "youtube.vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\n \nThe<00:01.100><c> café's</c> river "
    "bank, &amp; boats.\n\n"
    "00:02.000 --> 00:03.000\nThe café's river bank, &amp; boats.\nA loan from the Bank!\n",
    "spaced.srt": each(
        "{1}\n\n00:00:01,000 --> 00:00:01,900\n\n{0}\n\n\n",
        escape=lambda s: s.replace(" b", "\n\nb"),
    ),
    "a.xml": TEI,
    "rootless.xml": each("<doc><p>{}</p></doc>\n").replace("é", "&eacute;"),
    "a.html": HTML,
    "a.srt": each(
        "{1}\n00:00:01,000 --> 00:00:01,900\n{{\\an8}}<i>{0}</i>\n\n",
        escape=lambda s: s.replace(" b", "\nb"),
    ),
    "a.vtt": "WEBVTT\n\nNOTE a remark\n\n"
    + each("cue-{1}\n00:01.000 --> 00:02.000 line:0\n<v Ann>{0}</v>\n\n"),
    "a.ass": "[Script Info]\nTitle: x\n[Events]\n"
    + each(
        "Dialogue: 0,0:00:01.00,0:00:02.00,Main,Ann,0,0,0,,{{\\i1}}{0}\n",
        escape=lambda s: s.replace(" b", "\\Nb"),
    ),
    "wiki_00": each('<doc id="{1}" title="A "B"" year="1901">\nA "B"\n\n{0}\n</doc>\n'),
    "wiki_01": "".join(
        json.dumps({"id": "1", "year": "1901", "text": s}) + "\n" for s in SENTENCES
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_only_the_running_text_is_read(write, name):
    assert passages(write(name, FILES[name])) == WORDS
    assert passages(write("unnamed", FILES[name].replace("\n", "\r\n"))) == WORDS


@pytest.mark.parametrize("name", FILES)
def test_tags_point_into_the_file_and_agree_with_counts_and_concordance(write, senses, name):
    senses.tag_corpus(write(name, FILES[name]), out := io.BytesIO(), "jsonl")
    tags = [json.loads(line) for line in out.getvalue().splitlines()]
    lines = SENTENCES if name == "wiki_01" else FILES[name].split("\n")
    for tag in tags:
        written = html.unescape(lines[tag["line"] - 1][tag["start"] : tag["end"]])
        assert re.sub("<.*?>", "", written).strip() == tag["token"] or (name, written.strip()) == (
            "a.xml",
            "bo",
        )
    banks = [(tag["line"], tag["label"]) for tag in tags if tag["token"].lower() == "bank"]
    found = senses.concordance("bank", name)
    assert [(row.line, row.label) for row in found] == banks
    assert [row.text[row.start : row.end] for row in found] == ["bank", "Bank"]
    assert [row.uses for row in senses.count_senses(name, "bank")] == [1, 1]


@pytest.mark.parametrize("name", ["a.conllu", "a.vrt", "a.xml", "a.html", "wiki_00", "wiki_01"])
def test_attributes_and_the_files_place_are_columns(write, name):
    write(f"corpus/novels/{name}", FILES[name])
    for document in fs.Documents("corpus"):
        assert {
            "year": "1901",
            "file": Path(name).stem,
            "folder": "novels",
        }.items() <= document.columns.items()


def test_a_header_describes_its_text(write):
    columns = next(iter(fs.Documents(write("a.xml", TEI)))).columns
    assert (columns["title"], columns["date"]) == ("A tale", "1901")


@pytest.mark.parametrize("name", ["a.conllu", "a.vrt", "plus.cupt"])
def test_lemmas(write, name):
    path = write(name, FILES[name])
    assert passages(path, unit="lemma")[0][-2:] == ["bank", "boat"]
    assert passages(path, unit="lemma-pos")[0][-2:] == ["bank_x", "boat_x"]


def test_lemmas_before_tags(write):
    swapped = re.sub(r"\tX\t(.*)", r"\t\1\tX", VERTICAL)
    assert passages(write("a.vrt", swapped), unit="lemma-pos")[0][-1] == "boat_x"
    with pytest.warns(UserWarning, match="gives its forms"):
        assert passages(write("a.txt", "Two boats"), unit="lemma") == [["two", "boats"]]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (
            "<!-- #vrt positional-attributes: word ref lemmacomp lemma msd pos -->",
            "{0}\t1\t{1}|s\t{1}\tPl\tN",
        ),
        ("", "{0}\t1\tN\t|{1}|"),
        ("", "{0}\tN\t{1}-n"),
    ],
)
def test_the_columns_of_other_vertical_files(write, header, row):
    rows = [row.format(*pair) for pair in (("dogs", "dog"), ("mice", "mouse"))]
    write("a.vrt", "\n".join([header, "<s>", *rows, "</s>\n"]))
    assert passages("a.vrt", unit="lemma-pos") == [["dog_n", "mouse_n"]]


def test_elements_within_a_sentence_do_not_cut_it(write):
    text = "<p><x>The</x> <app><lem>bank</lem><rdg>shore</rdg></app> met<note>a</note>"
    text += "Jo<gap><desc>no</desc></gap></p>"
    assert passages(write("a.xml", text)) == [["the", "bank", "met", "a", "jo"]]


def test_a_feeds_html_is_markup_too(write):
    item = html.escape('<p class="x">The caf&eacute;s&nbsp;<a href="y">bank</a></p>')
    write("a.xml", f"<rss><item><title>News</title><description>{item}</description></item></rss>")
    assert passages("a.xml") == [["news"], ["the", "cafés", "bank"]]


@pytest.mark.parametrize(
    ("content", "message"), [("<a>&yogh;e</a>", "&yogh;"), ('<a b="c"/>', "no running text")]
)
def test_what_xml_loses_is_said(write, content, message):
    with pytest.warns(UserWarning, match=message):
        list(fs.Documents(write("a.xml", content)))


def test_each_line_is_a_document_of_its_own(write):
    documents = list(fs.Documents(write("a.txt", "one\n\nthree\n")))
    assert [(d.line, d.text) for d in documents] == [(1, "one"), (2, ""), (3, "three")]
    assert passages([fs.Documents("a.txt"), "four"]) == [["one"], ["three"], ["four"]]


def test_multiword_tokens_and_empty_nodes(write):
    rows = ["1-2 du _", "1 de de", "2 le le", "2.1 gone go", "3 New~York New~York"]
    write(
        "a.conllu", "".join(r.replace(" ", "\t").replace("~", " ") + "\t_" * 7 + "\n" for r in rows)
    )
    assert passages("a.conllu") == [["du", "new_york"]]
    assert passages("a.conllu", unit="lemma") == [["de", "le", "new_york"]]


def test_xml_fetches_nothing(write):
    write("secret.txt", "walnut")
    doctype = '<!DOCTYPE a SYSTEM "a.dtd" [<!ENTITY s SYSTEM "secret.txt"><!ENTITY own "oak">]>'
    assert passages(write("a.xml", f"{doctype}<a>&own; &s; caf&eacute;</a>")) == [["oak", "café"]]


def test_broken_xml_is_placed(write):
    with pytest.raises(fs.FacetsenseError, match="line 2: not well-formed"):
        passages(write("a.xml", "<a>\n<p>this & that</p></a>"))


PARAGRAPHS = [" ".join(planted.corpus_text(3 + i % 5, i).split()) for i in range(30)]


@pytest.mark.parametrize(("width", "between"), [(72, "\n\n"), (50, "\n \n\n"), (100, "\r\n\r\n")])
@pytest.mark.parametrize("spell", [str, lambda text: text.replace(".", "")])
def test_wrapped_paragraphs_are_joined(write, width, between, spell):
    write("a.txt", between.join(textwrap.fill(spell(p), width) for p in PARAGRAPHS))
    assert passages("a.txt") == passages(PARAGRAPHS)
    assert len(passages("a.txt", format="lines")) > 2 * len(PARAGRAPHS)


def test_without_blank_lines_a_short_line_ends_a_paragraph(write):
    wrapped = [text for p in PARAGRAPHS if len((text := textwrap.fill(p, 72)).split("\n")[-1]) < 55]
    assert passages(write("a.txt", "\n".join(wrapped))) == passages(wrapped)


def test_wrapped_text_is_tagged_line_by_line_in_its_whole_context(write, senses):
    lines = "\n\n".join(textwrap.fill(p, 60) for p in PARAGRAPHS).split("\n")
    found = senses.concordance("bank", write("a.txt", "\n".join(lines)))
    assert [row.text for row in found] == [lines[row.line - 1] for row in found]
    assert [r.confidence for r in found] == [
        r.confidence for r in senses.concordance("bank", PARAGRAPHS)
    ]
    senses.tag_corpus("a.txt", "tagged.txt")
    assert [len(line.split()) for line in Path("tagged.txt").read_text().splitlines()] == [
        len(line.split()) for line in lines
    ]


WALKS = [[f"n{i}" for i in walk] for walk in np.random.default_rng(0).integers(10, 99, (60, 15))]


@pytest.mark.parametrize(
    "text",
    [
        planted.corpus_text(200),
        planted.corpus_text(200).replace("King", "\nKing"),
        "\n".join(map(" ".join, WALKS)),
        "\n".join("\t".join(walk) + "\n" * (i % 5 == 0) for i, walk in enumerate(WALKS)),
        "\n".join(f"{a}\t{b}\t{a}" for a, b, *_ in WALKS),
        "<s> one two </s>\n<s> <unk> three </s>\n",
    ],
    ids=range(6),
)
def test_other_lines_stay_as_they_are(write, text):
    assert passages(write("a.txt", text)) == [tokenize(line) for line in text.split("\n") if line]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("<p class='x'>Fish&nbsp;&amp; chips<br/></p>", "Fish & chips"),
        ("&lt;b&gt;caf&amp;eacute;&lt;/b&gt;", "café"),
        ("a<script>let b</script><!-- c --><o:p>d</o:p>", "a d"),
        ("if a<b and c>d, List<String>, R&D; this&not that", None),
    ],
)
def test_markup_in_a_cell(written, read):
    (document,) = fs.Documents([written])
    assert document.text.split() == (read or written).split()


def test_folders_and_archives(write, words):
    write("corpus/a.txt", "one"), write("elsewhere/b.txt", "two"), write("beside.txt", "no")
    for name, target in {
        "b": "../elsewhere",
        "c": "../elsewhere",
        "up": "..",
        "z": "a.txt",
    }.items():
        Path("corpus", name).symlink_to(target)
    words.save("corpus/model")
    write("corpus/photo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))
    with zipfile.ZipFile("corpus/more.zip", "w") as archive:
        archive.writestr("__MACOSX/._c.txt", "no")
        archive.writestr("d/c.html", "<p>three")
    with pytest.warns(UserWarning, match="photo.png is an image") as warnings:
        assert passages("corpus") == [["one"], ["two"], ["three"]]
    assert len(warnings) == 1
    with pytest.raises(fs.FacetsenseError, match="is a facetsense model"):
        passages("corpus/model")
