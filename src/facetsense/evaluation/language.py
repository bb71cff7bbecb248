"""Scores of word vectors and of senses, each with its coverage and the one-vector baseline."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetsense.errors import InputError, check_whole
from facetsense.evaluation import benchmark_files as files
from facetsense.evaluation.analogies import answer_ranks, concept_vectors, known_questions
from facetsense.formats.files import PathLike
from facetsense.results import Results
from facetsense.senses.estimator import SenseEmbeddings
from facetsense.senses.similarity import WordInContext, similarity
from facetsense.vectors import WordVectors, unit_rows

COMMONEST = 30_000

Pairs = list[tuple[files.Use, files.Use, float]]


class Score(NamedTuple):
    """`score` is from the items that the model covers, apart from WiC, which counts them all."""

    measure: str
    score: float | None
    baseline: float | None
    coverage: float
    items: int


def evaluate_words(
    vectors: WordVectors, benchmark: PathLike, commonest: int = COMMONEST
) -> Results[Score]:
    """Score word vectors on analogies or on rated word pairs.

    Parameters
    ----------
    vectors : WordVectors
    benchmark : str or Path
        A file such as `questions-words.txt`, WordSim-353 or SimLex-999, as it is published.
    commonest : int, default=30000
        Analogies are asked among so many words.

    Returns
    -------
    list of named tuples
        With `measure`, `score`, `coverage` and `items`: the accuracy by category and then in
        total, or Spearman's rho.

    Raises
    ------
    FacetsenseError
        If the file is none of these.
    """
    check_whole("commonest", commonest, 1)
    data = files.read_benchmark(benchmark)
    if isinstance(data, files.Analogies):
        questions, categories = known_questions(vectors, data, commonest)
        ranks = answer_ranks(vectors.matrix[:commonest], questions)
        return Results(_by_category(data, categories, ranks == 0))
    if isinstance(data, files.WordPairs):
        return Results([_word_similarity(vectors, data)])
    raise InputError(f"{benchmark} rates words in context. Evaluate a senses model on it.")


def evaluate_senses(
    model: SenseEmbeddings, benchmark: PathLike, commonest: int = COMMONEST
) -> Results[Score]:
    """Score senses on a benchmark, beside the same model's one vector for each word.

    Parameters
    ----------
    model : SenseEmbeddings
        A fitted one.
    benchmark : str or Path
        Analogies, word pairs, SCWS, WiC or CoarseWSD-20, as it is published.
    commonest : int, default=30000
        Analogies are asked among so many words.

    Returns
    -------
    list of named tuples
        With `measure`, `score`, `baseline`, `coverage` and `items`.

    Raises
    ------
    FacetsenseError
        If the file or folder is none of these.
    """
    check_whole("commonest", commonest, 1)
    match data := files.read_benchmark(benchmark):
        case files.Analogies():
            return Results(_sense_analogies(model, data, commonest))
        case files.WordPairs():
            plain = _word_similarity(model.word_vectors_, data)
            mixed = _word_similarity(model._fitted.inventory.mean_vectors(), data)
            return Results([mixed._replace(baseline=plain.score)])
        case files.RatedUses():
            return Results(_scws(model, data.rows))
        case files.SameOrNot():
            return Results(_wic(model, data))
        case files.LabelledUses():
            return Results(_induction(model, data))


def _mean(values: Any) -> float | None:
    return float(np.mean(values)) if len(values) else None


def _spearman(ours: Sequence[float], theirs: Sequence[float]) -> float | None:
    from scipy.stats import spearmanr

    return float(spearmanr(ours, theirs)[0]) if min(len(set(ours)), len(set(theirs))) > 1 else None


def _by_category(
    data: files.Analogies,
    categories: NDArray[np.intp],
    hits: NDArray[np.bool_],
    baseline: NDArray[np.bool_] | None = None,
) -> Iterator[Score]:
    names, sizes = list(data.categories), np.array([len(q) for q in data.categories.values()])
    groups = {name: [i] for i, name in enumerate(names)}
    if 0 < len(syntactic := [i for i, n in enumerate(names) if n.startswith("gram")]) < len(names):
        groups["semantic"] = [i for i in range(len(names)) if i not in syntactic]
        groups["syntactic"] = syntactic
    for name, members in (groups | {"total": list(range(len(names)))}).items():
        asked, size = np.isin(categories, members), int(sizes[members].sum())
        plain = None if baseline is None else _mean(baseline[asked])
        yield Score(name, _mean(hits[asked]), plain, float(asked.sum() / max(size, 1)), size)


def _sense_analogies(model: SenseEmbeddings, data: files.Analogies, commonest: int) -> list[Score]:
    """The paper's measure allows K guesses, so the baseline's top-K always stands beside it."""
    words = model.word_vectors_
    questions, categories = known_questions(words, data, commonest)
    ranks = answer_ranks(words.matrix[:commonest], questions)
    if (concepts := model._fitted.annotator.get().concepts()) is None:
        mixed = model._fitted.inventory.mean_vectors().matrix[:commonest]
        return list(_by_category(data, categories, answer_ranks(mixed, questions) == 0, ranks == 0))
    by_concept = concept_vectors(model._fitted.inventory, concepts)
    guesses = [answer_ranks(vectors[:commonest], questions) == 0 for vectors in by_concept]
    scores = list(_by_category(data, categories, np.any(guesses, axis=0), ranks == 0))
    k = len(guesses)
    return [
        *scores[:-1],
        scores[-1]._replace(measure=f"total: any of {k}, baseline top-1"),
        scores[-1]._replace(
            measure=f"total: any of {k}, baseline top-{k}", baseline=_mean(ranks < k)
        ),
    ]


def _word_similarity(vectors: WordVectors, data: files.WordPairs) -> Score:
    known = [row for row in data.rows if row[0] in vectors and row[1] in vectors]
    rho = _spearman([vectors.similarity(a, b) for a, b, _ in known], [row[2] for row in known])
    return Score("Spearman", rho, None, len(known) / len(data.rows), len(data.rows))


def _similarities(model: SenseEmbeddings, pairs: Pairs) -> tuple[dict[str, Any], NDArray[Any]]:
    """For each measure, the senses' and the baseline's value of each pair, NaN if it is unknown."""
    words = model.word_vectors_
    measures: dict[str, tuple[Callable[[WordInContext], Any], bool]] = {
        "MaxSimC": (lambda word: word.likeliest, False),
        "AvgSimC": (lambda word: word.expected, False),
        "with contexts": (lambda word: word.expected, True),
    }
    values = {name: np.full((len(pairs), 2), np.nan) for name in measures}
    for i, (*uses, _) in enumerate(pairs):
        spellings = [use.tokens[use.position] for use in uses]
        if all(word in words for word in spellings):
            a, b = (model._fitted.in_context(*use) for use in uses)
            plain_a, plain_b = unit_rows(words[spellings])
            for name, (vector, with_contexts) in measures.items():
                contexts = (a.context, b.context) if with_contexts else None
                by_senses = similarity(vector(a), vector(b), contexts)
                values[name][i] = by_senses, similarity(plain_a, plain_b, contexts)
    return {name: v.round(6) for name, v in values.items()}, np.array([row[2] for row in pairs])


def _scws(model: SenseEmbeddings, pairs: Pairs) -> Iterator[Score]:
    values, ratings = _similarities(model, pairs)
    for name, columns in values.items():
        known = ~np.isnan(columns[:, 0])
        ours, plain = (_spearman(c.tolist(), ratings[known].tolist()) for c in columns[known].T)
        yield Score(f"SCWS {name}", ours, plain, float(known.mean()), len(pairs))


def _wic(model: SenseEmbeddings, data: files.SameOrNot) -> Iterator[Score]:
    """Accuracy on test with the best threshold on dev. An unknown word counts as one sense."""
    (dev, dev_gold), (test, test_gold) = (_similarities(model, pairs) for pairs in data)
    for name in dev:
        scores = []
        for tuning, values in zip(dev[name].T, test[name].T, strict=True):
            thresholds = np.unique(np.nan_to_num(tuning, nan=1))
            best = thresholds[(~(tuning < thresholds[:, None]) == dev_gold).mean(axis=1).argmax()]
            scores.append(_mean(~(values < best) == test_gold))
        coverage = float(np.mean(~np.isnan(test[name][:, 0])))
        yield Score(f"WiC {name}", scores[0], scores[1], coverage, len(test_gold))


def _induction(model: SenseEmbeddings, data: files.LabelledUses) -> Iterator[Score]:
    """The adjusted Rand index with people's senses. One sense for each word scores 0."""
    from sklearn.metrics import adjusted_rand_score

    scores = []
    for word, rows in data.words.items():
        known = [
            (use, gold) for use, gold in rows if use.tokens[use.position] in model.word_vectors_
        ]
        induced = [model.disambiguate(*use).label for use, _ in known]
        index = float(adjusted_rand_score([gold for _, gold in known], induced)) if known else None
        scores.append(Score(f"ARI {word}", index, 0.0, len(known) / max(len(rows), 1), len(rows)))
    items = sum(score.items for score in scores)
    coverage = sum(score.coverage * score.items for score in scores) / max(items, 1)
    yield from scores
    yield Score(
        "mean ARI", _mean([s.score for s in scores if s.score is not None]), 0.0, coverage, items
    )
