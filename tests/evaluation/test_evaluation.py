import numpy as np
import planted
import pytest
from gensim.models import KeyedVectors

import facetsense as fs
from facetsense.evaluation.facets import agreement, best_part
from facetsense.evaluation.labels import Labels

RIVER, MONEY = "fish bank boat", "cash bank loan"


def test_word_scores_are_gensims(tmp_path):
    random = np.random.default_rng(0)
    words, matrix = [f"w{i}" for i in range(14)], random.normal(size=(14, 4))
    questions = [
        " ".join(random.choice([*words, "new"], 4, replace=False)).upper() for _ in range(300)
    ]
    (tmp_path / "q.txt").write_text(
        "\n".join([": one", *questions[:99], ": gram1", *questions[99:]])
    )
    pairs = (f"{a}\t{b}\t{random.random()}\n" for a, b, *_ in map(str.split, questions))
    (tmp_path / "p.tab").write_text("Word 1\tWord 2\tHuman\n" + "".join(pairs))
    ours, theirs = fs.WordVectors(words, matrix), KeyedVectors(4)
    theirs.add_vectors(words, matrix)
    total = fs.evaluate_words(ours, tmp_path / "q.txt")[-1]
    assert total.score == pytest.approx(theirs.evaluate_word_analogies(tmp_path / "q.txt")[0])
    assert total.coverage == pytest.approx(np.mean(["NEW" not in q for q in questions]))
    rho = theirs.evaluate_word_pairs(tmp_path / "p.tab")[1][0]
    assert fs.evaluate_words(ours, tmp_path / "p.tab")[0].score == pytest.approx(rho, abs=1e-3)


def test_simlex_is_read_by_its_own_column(tmp_path):
    (tmp_path / "s.txt").write_text(
        "word1\tword2\tPOS\tSimLex999\tconc\na\tb\tN\t9\t1\na\tc\tN\t2\t5\n"
    )
    vectors = fs.WordVectors("abc", [[1, 0], [1, 0.1], [0, 1]])
    assert fs.evaluate_words(vectors, tmp_path / "s.txt")[0].score == pytest.approx(1)


def test_any_of_k_stands_beside_top_1_and_top_k(k_embeddings, tmp_path):
    (tmp_path / "q.txt").write_text(
        ": all\n" + "".join(f"man king woman {w}\n" for w in k_embeddings.word_vectors_)
    )
    *_, top_1, top_k = fs.evaluate_senses(k_embeddings, tmp_path / "q.txt")
    k = int(top_k.measure.rpartition("-")[2])
    assert np.multiply([top_1.baseline, top_k.baseline], top_1.items) == pytest.approx([1, k])
    assert 1 <= round(top_1.score * top_1.items) <= k


def test_benchmarks_in_context(senses, tmp_path):
    pairs = [
        (RIVER, "mud bank", 1),
        (RIVER, MONEY, 0),
        (MONEY, "debt bank", 1),
        (MONEY, "mud bank", 0),
    ]
    for split in ("dev", "test"):
        (folder := tmp_path / "wic" / split).mkdir(parents=True)
        (folder / f"{split}.data.txt").write_text(
            "".join(f"bank\tN\t1-1\t{a}\t{b}\n" for a, b, _ in pairs)
        )
        (folder / f"{split}.gold.txt").write_text("T\nF\nT\nF\n")
    assert fs.evaluate_senses(senses, tmp_path / "wic")[0][1:] == (1, 0.5, 1, 4)
    rated = (
        f"1\tbank\tn\tshore\tn\t{a}\t<b> shore </b>\t{r}\n".replace(" bank ", " <b> bank </b> ")
        for a, r in [(RIVER, 9), (MONEY, 1)]
    )
    (tmp_path / "ratings.txt").write_text("".join(rated))
    assert fs.evaluate_senses(senses, tmp_path / "ratings.txt")[1][:3] == (
        "SCWS AvgSimC",
        pytest.approx(1),
        None,
    )
    (folder := tmp_path / "coarse" / "bank").mkdir(parents=True)
    (folder / "test.data.txt").write_text(f"1\t{RIVER}\n1\t{MONEY}\n1\tmud bank\n")
    (folder / "test.gold.txt").write_text("0\n1\n0\n")
    assert fs.evaluate_senses(senses, tmp_path / "coarse")[-1][:3] == ("mean ARI", 1, 0)


def test_a_broken_benchmark_is_placed(words, tmp_path):
    (tmp_path / "q.txt").write_text(": one\na b c d\na b c\n")
    with pytest.raises(fs.FacetsenseError, match="line 3"):
        fs.evaluate_words(words.vectors_, tmp_path / "q.txt")


def test_facets_are_matched_to_their_columns_and_noise_is_not_learned(space, films):
    several = [[hero, "any"] if i % 9 else None for i, hero in enumerate(films["hero"])]
    noise = np.random.default_rng(5).integers(2, size=600)
    report = fs.evaluate_facets(space, {"hero": several, "noise": noise})
    assert report.matches[0][:2] == ("hero", "hero")
    assert report.matches[0].agreement > 0.95 > 0.2 > report.matches[0].chance
    for row in report.classifiers:
        assert row.facets > 0.85 if row.column == "hero" else row.facets < row.always_yes + 0.05
    for row in report.few_shot:
        assert row.facets > 0.8 if row.column == "hero" else row.facets < row.chance + 0.05


def test_tuning_keeps_the_best_trial():
    films, space = planted.catalogue(300), fs.ConceptualSpace(2, 4, "cos-inc-agg", space_dim=20)
    trials = fs.tune(space, {"mood": films["mood"]}, films["text"], films["name"])
    assert sorted(trial.n_clusters for trial in trials) == [50, 100, 200]
    assert (space.n_clusters, space.names_[0]) == (
        max(trials, key=lambda t: t.f1).n_clusters,
        "Alien",
    )


def test_the_best_part_gains_nothing_by_being_chosen():
    random, gains = np.random.default_rng(0), []
    for _ in range(20):
        labels = Labels(np.arange(120), np.eye(2, dtype=bool)[random.integers(2, size=120)])
        parts = list(random.normal(size=(30, 120, 3)))
        best, held_out = best_part(parts, labels)
        gains.append(agreement(parts[best], held_out) - agreement(None, held_out))
    assert abs(np.mean(gains)) < 0.015  # on the rows that chose it, it gains 0.05
