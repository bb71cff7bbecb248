"""Finding the rows that are copies or near copies of one another, so that they count once.

Two rows are copies if they differ in few words and share more than chance would explain.
The second condition spares templated catalogues, whose distinct items have most of their words
in common. Word order plays no part. Only rows that MinHash brings together are compared.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from facetsense.jit import kernel
from facetsense.text.lines import Lines
from facetsense.text.tokens import fold

_ROUNDS = 64  # of MinHash; each offers every row one or two others to be compared with
# The words in which a copy may differ from another, and from most of its group, as multiples of
# the square root of its length: a long text is allowed more, but a smaller share.
_MOST_DIFFERENT, _MOST_OWN = 3, 2
_FALSE_MATCHES = 0.01  # the chance at most that a row finds a copy among unrelated rows
_WHOLE_TEXT = 8  # words; rows that agree in all of so many are copies, whatever chance says
_REFERENCE_ROWS = 512  # the sample that shows which words come together
# A product's variants differ in a few options, such as a colour: words that recur among them.
_MOST_OPTIONS, _OPTION_SHARE = 6, 0.1
# In a large group, rows with more words of their own than this are described, not varied.
_LARGE_GROUP, _OWN_DESCRIPTION = 10, 16

Rows = NDArray[np.intp]


class _Words(NamedTuple):
    """Each row's set of words. They are numbered, and listed, from the rarest."""

    starts: NDArray[np.int64]
    ids: NDArray[np.int32]
    surprisal: NDArray[np.float32]  # minus the log of the share of rows that have the word
    in_reference: NDArray[np.uint8]  # by reference row, for each word that any of them has
    reference_place: Rows  # each word's row there


class Copies(NamedTuple):
    """For each row."""

    is_exact: NDArray[np.bool_]  # it has just the words of another row, which stands for it
    is_near: NDArray[np.bool_]  # the same, or nearly


def find_copies(lines: Lines, seed: int | None) -> Copies:
    """One row of each group of copies counts as the original."""
    lines = lines.respelt(map(fold, lines.words))
    random = np.random.default_rng(seed)
    counts = lines.bags(lines.words)
    firsts, bag_of = _distinct_bags(counts)
    bags = _telling_words(counts[firsts])
    words = _indexed(bags, random)
    groups, own_words = _near_copies(bags, words, random)

    # The most typical member stands for its group. Ties go by lot, so that every colour stays.
    order = np.lexsort((random.random(len(groups)), np.diff(bags.indptr), own_words, groups))
    chosen = firsts[order[np.unique(groups[order], return_index=True)[1]]]

    # A few common tags recur by chance, and such rows are evidence each time.
    lengths = np.diff(bags.indptr)
    is_placeholder = (lengths == 0) & (np.diff(counts.indptr)[firsts] > 0)  # such as "Notes:"
    is_copied = is_placeholder | (lengths >= _WHOLE_TEXT)
    for bag in np.flatnonzero(~is_copied & (np.bincount(bag_of) > 1)).tolist():
        is_copied[bag] = _is_copy(words, bag, bag, len(bag_of) / _FALSE_MATCHES)
    is_exact = is_copied[bag_of]
    is_exact[firsts] = False
    is_near = is_exact.copy()
    is_near[np.setdiff1d(firsts, chosen)] = True
    return Copies(is_exact, is_near)


def _distinct_bags(counts: sparse.csr_array) -> tuple[Rows, Rows]:
    """The first row with each bag of words, and the number of each row's bag."""
    numbers: dict[bytes, int] = {}
    spans = map(slice, counts.indptr[:-1].tolist(), counts.indptr[1:].tolist())
    keys = (counts.indices[span].tobytes() + counts.data[span].tobytes() for span in spans)
    bag_of = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
    return np.unique(bag_of, return_index=True)[1], bag_of


def _telling_words(counts: sparse.csr_array) -> sparse.csr_array:
    """Which rows have each word, from the rarest, leaving out the words that most rows have."""
    users = np.bincount(counts.indices, minlength=counts.shape[1])
    order = np.argsort(users, kind="stable")[: np.count_nonzero(2 * users <= counts.shape[0])]
    return (counts[:, order] > 0).sorted_indices()


def _indexed(bags: sparse.csr_array, random: np.random.Generator) -> _Words:
    users = np.bincount(bags.indices, minlength=bags.shape[1])
    reference = bags[random.permutation(bags.shape[0])[:_REFERENCE_ROWS]]
    known = np.unique(reference.indices)
    places = np.full(bags.shape[1], len(known))  # the other words share a last row of zeros
    places[known] = np.arange(len(known))
    table = np.zeros((len(known) + 1, reference.shape[0]), np.uint8)
    table[:-1] = reference[:, known].T.toarray()
    surprisal = np.log(bags.shape[0] / np.maximum(users, 1)).astype(np.float32)
    starts, ids = bags.indptr.astype(np.int64), bags.indices.astype(np.int32)
    return _Words(starts, ids, surprisal, table, places)


def _near_copies(
    bags: sparse.csr_array, words: _Words, random: np.random.Generator
) -> tuple[Rows, Rows]:
    """Each row's group, and how many of its words most of that group lacks."""
    n_rows = bags.shape[0]
    groups, is_open = np.arange(n_rows), np.ones(n_rows, bool)
    # One false match can join two groups into a loose one, which gets a second, stricter try.
    for odds in (n_rows / _FALSE_MATCHES, n_rows / _FALSE_MATCHES**2):
        groups = _linked(groups, is_open, words, odds, random)
        own_words, is_open = _looseness(groups, bags)
        apart = np.where(is_open, n_rows + np.arange(n_rows), groups)
        groups = np.unique(apart, return_inverse=True)[1]
        if not is_open.any():
            break
    return groups, own_words


def _linked(
    groups: Rows,
    is_open: NDArray[np.bool_],
    words: _Words,
    odds: float,
    random: np.random.Generator,
) -> Rows:
    """Merge the groups of the open rows wherever two of those are copies."""
    is_shared = np.bincount(words.ids, minlength=len(words.surprisal)) > 1
    for _ in range(_ROUNDS):
        # Weighted MinHash: a rare word is the likelier to come first.
        ranks = random.exponential(size=len(is_shared)) / words.surprisal
        first_words = _first_words(words, np.where(is_shared, ranks, np.inf))
        first_words[~is_open] = -1
        pairs = _neighbours(first_words, random)
        pairs = pairs[:, groups[pairs[0]] != groups[pairs[1]]]
        pairs = groups[pairs[:, _are_copies(words, np.ascontiguousarray(pairs.T), odds)]]
        links = sparse.coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(len(groups),) * 2)
        groups = connected_components(links, directed=False)[1][groups]
    return groups


def _looseness(groups: Rows, bags: sparse.csr_array) -> tuple[Rows, NDArray[np.bool_]]:
    """How many of each row's words most of its group lacks, and whether its group is too loose.

    A loose group is a chain of small differences, or distinct items with one long boilerplate.
    """
    n_rows, n_words = bags.shape
    sizes = np.bincount(groups)[groups]
    grouped = np.flatnonzero(sizes > 1)
    places, columns = bags[grouped].nonzero()
    rows = grouped[places]
    uses = groups[rows].astype(np.int64) * n_words + columns
    _, use, counts = np.unique(uses, return_inverse=True, return_counts=True)
    is_own = 2 * counts[use] < sizes[rows]
    is_option = is_own & (counts[use] > 1) & (counts[use] >= _OPTION_SHARE * sizes[rows])
    own_words, options = (np.bincount(rows[kept], minlength=n_rows) for kept in (is_own, is_option))
    allowed = _MOST_OWN * np.sqrt(np.diff(bags.indptr))
    allowed = np.where(sizes < _LARGE_GROUP, allowed, np.minimum(allowed, _OWN_DESCRIPTION))
    excesses = own_words - allowed, options - _MOST_OPTIONS
    return own_words, np.any([np.bincount(groups, e)[groups] > 0 for e in excesses], axis=0)


def _neighbours(first_words: NDArray[np.int32], random: np.random.Generator) -> Rows:
    """Pairs of rows that sort next to each other, and have the same first two words."""
    order = random.permutation(np.flatnonzero(first_words[:, 1] >= 0))
    order = order[np.lexsort(first_words[order].T[::-1])]
    pairs = np.stack([order[:-1], order[1:]])
    return pairs[:, (first_words[pairs[0], :2] == first_words[pairs[1], :2]).all(axis=1)]


@kernel
def _first_words(words: _Words, ranks: NDArray[np.float64]) -> NDArray[np.int32]:
    """Each row's three words of lowest rank; -1 where it has fewer."""
    first = np.full((len(words.starts) - 1, 3), -1, np.int32)
    for row in range(len(first)):
        highest = np.inf
        for word in words.ids[words.starts[row] : words.starts[row + 1]]:
            if ranks[word] < highest:
                i = 2
                while i and (first[row, i - 1] < 0 or ranks[word] < ranks[first[row, i - 1]]):
                    first[row, i] = first[row, i - 1]
                    i -= 1
                first[row, i] = word
                highest = np.inf if first[row, 2] < 0 else ranks[first[row, 2]]
    return first


@kernel
def _are_copies(words: _Words, pairs: Rows, odds: float) -> NDArray[np.bool_]:
    found = np.empty(len(pairs), np.bool_)
    for i in range(len(pairs)):
        found[i] = _is_copy(words, pairs[i, 0], pairs[i, 1], odds)
    return found


@kernel
def _is_copy(words: _Words, row: int, other: int, odds: float) -> bool:
    """`odds` are the least odds against an unrelated row sharing as much."""
    ours = words.ids[words.starts[row] : words.starts[row + 1]]
    theirs = words.ids[words.starts[other] : words.starts[other + 1]]
    shared, n_shared, j = np.empty(len(ours), np.int32), 0, 0
    length = max(len(ours), len(theirs))
    allowed = min(length / 2, _MOST_DIFFERENT * np.sqrt(length))
    for seen, word in enumerate(ours):
        if seen - n_shared > allowed:
            return False
        while j < len(theirs) and theirs[j] < word:
            j += 1
        if j < len(theirs) and theirs[j] == word:
            shared[n_shared] = word
            n_shared += 1
    if length - n_shared > allowed:
        return False
    needed = np.log(odds)
    for i in range(len(ours) - n_shared):  # any other choice of so many words would have done
        needed += np.log((len(ours) - i) / (i + 1))
    return _is_surprising(words, ours, shared[:n_shared], needed)


@kernel
def _is_surprising(
    words: _Words, ours: NDArray[np.int32], shared: NDArray[np.int32], needed: float
) -> bool:
    """Whether the `shared` words have the `needed` surprisal together.

    A template brings several words at once, so each word counts only as far as no rarer one
    predicts it. That is learnt from reference rows that have under half of `ours`, since
    among copies every word predicts every other.
    """
    table, places, surprisal = words.in_reference, words.reference_place, words.surprisal
    most = 0.0
    for word in shared:
        most += surprisal[word]
    if most < needed:
        return False
    overlap = np.zeros(table.shape[1], np.int32)
    for word in ours:
        has = table[places[word]]
        for i in range(len(overlap)):
            overlap[i] += has[i]
    users = np.empty((len(shared), len(overlap)), np.uint8)
    n_users, found = np.zeros(len(shared)), 0.0
    for k, word in enumerate(shared):
        has = table[places[word]]
        for i in range(len(overlap)):
            users[k, i] = has[i] & (2 * overlap[i] < len(ours))
            n_users[k] += users[k, i]
        left = surprisal[word]
        for rarer in range(k):
            both = 0
            for i in range(len(overlap)):
                both += users[rarer, i] & has[i]
            if both > 1:  # one meeting may be chance
                left = min(left, np.log(n_users[rarer] / (both - 1)))
        found += left
        most -= surprisal[word]
        if found >= needed or found + most < needed:
            break
    return found >= needed
