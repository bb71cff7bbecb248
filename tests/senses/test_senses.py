import io
import json
from collections import Counter

import numpy as np
import planted
import pytest
from gensim.models import KeyedVectors
from sklearn.metrics import adjusted_rand_score

import facetsense as fs
from facetsense.senses.annotators.vote import NO_CONCEPT, vote


def rand_index(model, word):
    uses = [
        (line, topic)
        for line, topic in zip(*planted.sentences(600, 1), strict=True)
        if word in line
    ]
    labels = [model.disambiguate(line, line.index(word)).label for line, _ in uses]
    return adjusted_rand_score([topic for _, topic in uses], labels)


def test_the_vote_by_hand():
    winners, shares = vote(np.array([0, 1, 2, 2, NO_CONCEPT, -1, 1], np.int32), 2)
    assert winners.tolist() == [1, 2, 1, 2, 2, NO_CONCEPT, NO_CONCEPT]
    np.testing.assert_allclose(shares, [1 / 2, 2 / 3, 1 / 3, 1 / 2, 1, 0, 0])


@pytest.mark.parametrize("word", planted.AMBIGUOUS)
def test_planted_senses_are_found(senses, k_embeddings, word):
    assert rand_index(senses, word) > 0.95
    assert rand_index(k_embeddings, word) > 0.7
    topics = [set(planted.TOPICS[topic].split()) for topic in planted.AMBIGUOUS[word]]
    for sense in senses.senses(word):
        (own,) = (t for t in topics if sense.neighbours[0] in t)
        assert set(sense.context_words) <= own
        assert senses.word_vectors_.most_similar(senses.vectors_[sense.label])[0].word in own | {
            word
        }


def test_other_words_keep_one_sense(senses):
    assert {row.word for row in senses.ambiguous()} == set(planted.AMBIGUOUS)


@pytest.mark.parametrize("name", ["senses", "k_embeddings"])
def test_no_word_or_token_is_lost_and_examples_are_real(request, lines, name):
    model, text = request.getfixturevalue(name), "\n".join(map(" ".join, lines))
    for word, count in Counter(text.split()).items():
        assert sum(counts := [sense.count for sense in model.senses(word)]) == count
        assert counts == sorted(counts, reverse=True)
    assert all(example in text for sense in model.senses("bank") for example in sense.examples)


def test_iterations_from_scratch(lines):
    model = fs.SenseEmbeddings("k-embeddings", 7, iterations=2, from_scratch=True, workers=1).fit(
        lines
    )
    assert rand_index(model, "bank") > 0.5


def test_a_word_model_serves_as_phase_one(words, lines):
    model = fs.SenseEmbeddings(word_model=words).fit(
        [line for line in lines if "goal" not in line][::-1]
    )
    assert np.array_equal(model.word_vectors_.matrix, words.vectors_.matrix)
    assert rand_index(model, "bank") > 0.95
    assert model.senses("goal")[0].count == 0


def test_max_senses_is_kept(words, lines):
    assert len(fs.SenseEmbeddings(max_senses=1, word_model=words).fit(lines).senses("bank")) == 1


def test_confidence_and_fallback(senses):
    sure = senses.disambiguate(["Loan", "zzz", ",", "cash", "bank"], -1)
    assert (sure.confidence > 0.95, sure.fallback) == (True, False)
    blind = senses.disambiguate(["zzz", "bank"], 1)
    assert (blind.label, blind.confidence, blind.fallback) == ("bank#1", 0, True)


def test_similarity_in_context(senses):
    river, money = ["fish", "bank", "boat"], ["cash", "bank", "loan"]
    assert (
        senses.similarity(river, 1, ["mud", "bank"], 1)
        > 0.8
        > 0.7
        > senses.similarity(river, 1, money, 1)
    )


def test_tags_agree_in_every_form(senses):
    text = "The river BANK, in C#… 😀 zzz!"
    tags = senses.tag(text)
    assert [text[tag.start : tag.end] for tag in tags] == [
        "The",
        "river",
        "BANK",
        "in",
        "C#",
        "😀",
        "zzz",
    ]
    senses.tag_corpus(["", text], plain := io.BytesIO())
    assert plain.getvalue().decode() == f"\nthe#1 river#1 {tags[2].label} in c##0 😀 zzz\n"
    senses.tag_corpus(["", text], lines := io.BytesIO(), "jsonl")
    records = [json.loads(line) for line in lines.getvalue().splitlines()]
    assert [(r["line"], r["label"], r["start"]) for r in records] == [
        (2, t.label, t.start) for t in tags
    ]


def test_concordance_and_counts(senses, tmp_path):
    (tmp_path / "a.txt").write_text("Cash, loan: the Bank!\n\nbanker\nA fish on the river bank.\n")
    (tmp_path / "b.txt").write_text("credit bank debt")
    money = senses.disambiguate(["cash", "bank"], 1)
    found = senses.concordance(money.label, tmp_path)
    assert [(r.file[-5:], r.line, r.text) for r in found] == [
        ("a.txt", 1, "Cash, loan: the Bank!"),
        ("b.txt", 1, "credit bank debt"),
    ]
    assert [r.text[r.start : r.end] for r in senses.concordance("bank", tmp_path, n=2)] == [
        "Bank",
        "bank",
    ]
    counts = senses.count_senses(tmp_path)
    assert [(r.uses, r.share) for r in counts if r.label == money.label] == [(1, 0.5), (1, 1)]


def test_words_with_a_hash_stay_apart_from_labels(lines, tmp_path):
    spelling = {"loan": "bank#2", "guitar": "c#"}
    model = fs.SenseEmbeddings(pretokenized=True).fit(
        [[spelling.get(w, w) for w in line] for line in lines]
    )
    assert [tag.label for tag in model.tag("c# bank#2")] == ["c##1", "bank#2#1"]
    model.vectors_.write(tmp_path / "senses.vec")
    assert {"c##1", "bank#2", "bank#2#1"} <= set(
        KeyedVectors.load_word2vec_format(tmp_path / "senses.vec").index_to_key
    )
