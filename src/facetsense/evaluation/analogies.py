"""A is to B as C is to D: where D ranks among the words nearest to B - A + C."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from facetsense.evaluation.benchmark_files import Analogies
from facetsense.senses.inventory import Inventory
from facetsense.text.corpus import Ids
from facetsense.vectors import Matrix, WordVectors, unit_rows

Questions = NDArray[np.intp]  # four word numbers a row

_BLOCK_CELLS = 1 << 23


def concept_vectors(inventory: Inventory, concepts: Ids) -> Iterator[Matrix]:
    """Each word as it is tagged with one concept or, if it never is, in its commonest sense."""
    for concept in np.unique(concepts[concepts >= 0]):
        senses, tagged = inventory.starts[:-1].copy(), np.flatnonzero(concepts == concept)
        senses[inventory.word_of[tagged]] = tagged
        yield inventory.matrix[senses]


def known_questions(
    words: WordVectors, data: Analogies, commonest: int
) -> tuple[Questions, NDArray[np.intp]]:
    """The questions whose words are all among the commonest, and their categories' numbers."""
    categories = list(data.categories.values())
    asked = {word for questions in categories for question in questions for word in question}
    rows = {word: words._row(word) if word in words else commonest for word in asked}
    numbered = [[*map(rows.get, q), i] for i, questions in enumerate(categories) for q in questions]
    table = np.array(numbered, np.intp).reshape(-1, 5)
    table = table[(table[:, :4] < commonest).all(axis=1)]
    return table[:, :4], table[:, 4]


def answer_ranks(vectors: Matrix, questions: Questions) -> NDArray[np.intp]:
    """How many words, apart from the three given, are nearer than the answer or as near."""
    unit, ranks = unit_rows(vectors), [np.empty(0, np.intp)]
    step = max(_BLOCK_CELLS // len(unit), 1)
    for start in range(0, len(questions), step):
        block = questions[start : start + step]
        scores = (unit[block[:, 1]] - unit[block[:, 0]] + unit[block[:, 2]]) @ unit.T
        answers = np.take_along_axis(scores, block[:, 3:], axis=1)
        np.put_along_axis(scores, block, -np.inf, axis=1)
        is_given = (block[:, :3] == block[:, 3:]).any(axis=1)
        nearer = np.array([np.count_nonzero(row) for row in scores >= answers])
        ranks.append(np.where(is_given, len(unit), nearer))
    return np.concatenate(ranks)
