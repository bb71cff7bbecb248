"""The training kernel: CBOW and skip-gram with negative sampling.

A prediction scores a *hidden* vector against rows of the output matrix, `contexts`: one positive
and some negatives. The hidden vector is a row of the input matrix, `vectors`, in skip-gram, and
the mean of a window's rows in CBOW. The kernel sees only row numbers, never word ids.

Predictions are made in small batches that share their negatives. A batch is updated a few
columns at a time, so that a *tile* of negatives and their changes stay in registers throughout.

A *pack* is those few columns of one row, as one of LLVM's portable vectors, which it lowers to
AVX-512, AVX2, SSE or NEON. A *block* is as many packs as the registers hold, and a row is a whole
number of blocks. The block's shape is that of a nested tuple, so it is known when compiling.
Packs are defined here because Numba's cache watches only the kernel's own file.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

from facetsense.jit import inlined, summing_kernel

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8
BATCH = 16  # the most windows that use the same negatives
_TILE = 5  # negatives in registers at a time
_MAX_PACKS = 14  # in a block: AVX2 has 16 registers
_SLOTS = 8  # scores kept for each prediction: the positive's, a tile's, and padding
_MAX_SCORE = 9.9437  # the score at which `_sigmoid` reaches 1
_LOSS_FIRST, _LOSS_EVERY = 4, 64  # logarithms are slow, so the loss is taken on few batches

Matrix = NDArray[np.float32]
Indices = NDArray[np.int32]
Offsets = NDArray[np.uint64]  # where rows start in a matrix, counted in elements
Tile = tuple[np.uint64, ...]  # the offsets of _TILE negatives
Block = tuple[tuple[int, ...], ...]

_INT = ir.IntType(32)
_CACHE_LINE = ir.VectorType(ir.FloatType(), 16)


class _Span(NamedTuple):
    """The text to train on, as `update` describes it."""

    input_rows: Indices
    output_rows: Indices
    windows: Indices


class _Predictions(NamedTuple):
    """Working space for up to BATCH predictions that share their negatives."""

    hidden: Matrix  # CBOW's means or, in skip-gram, the input matrix itself
    hidden_changes: Matrix  # where their changes are added: in skip-gram, the input matrix again
    hidden_at: Offsets  # for each prediction, in both of those
    positive_at: Offsets  # for each prediction, in the output matrix
    scores: Matrix
    gradients: Matrix


def layout(size: int, lanes: int = LANES) -> tuple[Block, int]:
    """The block, and the padded width, for vectors of this size."""
    blocks = math.ceil(size / (_MAX_PACKS * lanes))
    packs = math.ceil(size / (blocks * lanes))
    return ((0,) * lanes,) * packs, blocks * packs * lanes


class _Packs(types.Type):  # type: ignore[misc]
    def __init__(self, packs: int, lanes: int) -> None:
        self.packs, self.lanes = packs, lanes
        super().__init__(name=f"Packs{packs}x{lanes}")


@register_model(_Packs)
class _PacksModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, value: _Packs) -> None:
        pack = ir.VectorType(ir.FloatType(), value.lanes)
        super().__init__(manager, value, ir.ArrayType(pack, value.packs))


_operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _addresses(context: Any, builder: Any, signature: Any, args: Any, packs: Any) -> list[Any]:
    """The address of each pack. `args` begins with an array and an offset into its memory."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    first = builder.bitcast(builder.gep(data, [args[1]]), packs.element.as_pointer())
    return [builder.gep(first, [_INT(i)]) for i in range(packs.count)]


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _shuffle(builder: Any, a: Any, b: Any, indices: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_INT, len(indices))(indices))


@_operation
def _load(_: Any, array: Any, offset: Any, shape: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        packs = context.get_value_type(signature.return_type)
        addresses = _addresses(context, builder, signature, args, packs)
        return cgutils.pack_array(builder, [builder.load(a, align=4) for a in addresses])

    return _Packs(len(shape), len(shape[0]))(array, types.uint64, shape), generate


@_operation
def _store(_: Any, array: Any, offset: Any, packs: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for i, address in enumerate(_addresses(context, builder, signature, args, args[2].type)):
            builder.store(builder.extract_value(args[2], i), address, align=4)

    return types.void(array, types.uint64, packs), generate


@_operation
def _add(_: Any, array: Any, offset: Any, packs: Any) -> Any:
    """Add to the numbers in memory, a pack at a time, which needs only one more register."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for i, address in enumerate(_addresses(context, builder, signature, args, args[2].type)):
            total = builder.fadd(builder.load(address, align=4), builder.extract_value(args[2], i))
            builder.store(total, address, align=4)

    return types.void(array, types.uint64, packs), generate


@_operation
def _prefetch(_: Any, array: Any, offset: Any, shape: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        lines = ir.ArrayType(_CACHE_LINE, math.ceil(len(shape) * len(shape[0]) / _CACHE_LINE.count))
        for_writing, locality, data_cache = _INT(1), _INT(2), _INT(1)
        for address in _addresses(context, builder, signature, args, lines):
            line = builder.bitcast(address, cgutils.voidptr_t)
            hints = for_writing, locality, data_cache
            _call(builder, "llvm.prefetch.p0", ir.VoidType(), line, *hints)

    return types.void(array, types.uint64, shape), generate


@_operation
def _broadcast(_: Any, number: Any, shape: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        empty = context.get_value_type(signature.return_type).element(None)
        first = builder.insert_element(empty, args[0], _INT(0))
        pack = _shuffle(builder, first, first, [0] * len(shape[0]))
        return cgutils.pack_array(builder, [pack] * len(shape))

    return _Packs(len(shape), len(shape[0]))(types.float32, shape), generate


@_operation
def _fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c"""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name, pack = f"llvm.fmuladd.v{a.lanes}f32", args[0].type.element
        triples = zip(*(cgutils.unpack_tuple(builder, arg) for arg in args), strict=True)
        return cgutils.pack_array(builder, [_call(builder, name, pack, *t) for t in triples])

    return a(a, b, c), generate


@_operation
def _horizontal_sums(_: Any, packs: Any) -> Any:
    """The sum of each of up to eight packs, as the lanes of one."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def fold(a: Any, b: Any, indices: list[int], distance: int) -> Any:
            partners = [index + distance for index in indices]
            return builder.fadd(_shuffle(builder, a, b, indices), _shuffle(builder, a, b, partners))

        parts = [builder.extract_value(args[0], [i, 0]) for i in range(len(packs))]
        if packs.dtype.lanes > _SLOTS:
            parts = [fold(part, part, list(range(_SLOTS)), _SLOTS) for part in parts]
        parts += [parts[0].type(None)] * (_SLOTS - len(parts))
        # Shuffles within a 128-bit half are cheaper than those across halves, so they go first.
        within, across = ([0, 2, 8, 10, 4, 6, 12, 14], 1), ([0, 1, 2, 3, 8, 9, 10, 11], 4)
        for order in (within, within, across):
            parts = [fold(a, b, *order) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return cgutils.pack_array(builder, parts)

    return _Packs(1, _SLOTS)(packs), generate


@inlined
def _sigmoid(score: np.float32) -> np.float32:
    """By Lambert's continued fraction for tanh, within 0.0001."""
    f = np.float32
    x = f(0.5) * min(max(score, f(-_MAX_SCORE)), f(_MAX_SCORE))
    square = x * x
    numerator = x * (f(135135) + square * (f(17325) + square * (f(378) + square)))
    denominator = f(135135) + square * (f(62370) + square * (f(3150) + square * f(28)))
    return f(f(0.5) + f(0.5) * numerator / denominator)


@inlined
def _allocate(vectors: Matrix, skip_gram: bool) -> _Predictions:
    shape = BATCH, vectors.shape[1]
    return _Predictions(
        vectors if skip_gram else np.empty(shape, np.float32),
        vectors if skip_gram else np.empty(shape, np.float32),
        np.empty(BATCH, np.uint64),
        np.empty(BATCH, np.uint64),
        np.zeros((BATCH, _SLOTS), np.float32),
        np.empty((BATCH, _SLOTS), np.float32),
    )


@inlined
def _prefetch_row(matrix: Matrix, row: int, block: Block) -> None:
    for column in range(0, matrix.shape[1], len(block) * len(block[0])):
        _prefetch(matrix, row * matrix.shape[1] + column, block)


@inlined
def _prefetch_window(
    vectors: Matrix, contexts: Matrix, span: _Span, w: int, window: int, block: Block
) -> None:
    """Prefetch a centre's output row, and the input row that is next to enter its window."""
    input_rows, output_rows, windows = span
    centre = windows[w, 1]
    _prefetch_row(contexts, output_rows[centre], block)
    _prefetch_row(vectors, input_rows[min(centre + window + 1, len(input_rows) - 1)], block)


@inlined
def _neighbour(start: int, centre: int, n: int) -> int:
    """The position of a window's neighbour number `n`, counting past the centre."""
    position = start + n
    return position + (position >= centre)


@inlined
def _max_neighbours(windows: Indices, first: int, last: int) -> int:
    largest = 1
    for w in range(first, last):
        largest = max(largest, windows[w, 2] - windows[w, 0] - 1)
    return largest


@inlined
def _gather_pairs(span: _Span, first: int, last: int, n: int, work: _Predictions) -> int:
    """Skip-gram: pair each centre with its neighbour number `n`, if any. Return how many."""
    input_rows, output_rows, windows = span
    width = work.hidden.shape[1]
    size = 0
    for w in range(first, last):
        position = _neighbour(windows[w, 0], windows[w, 1], n)
        # To avoid a branch, a missing neighbour is written too, and then not counted.
        work.hidden_at[size] = input_rows[min(position, len(input_rows) - 1)] * width
        work.positive_at[size] = output_rows[windows[w, 1]] * width
        size += position < windows[w, 2]
    return size


@inlined
def _gather_means(
    vectors: Matrix, span: _Span, first: int, last: int, work: _Predictions, block: Block
) -> None:
    """CBOW: pair each centre with the mean of its neighbours."""
    input_rows, output_rows, windows = span
    width = vectors.shape[1]
    for i in range(last - first):
        start, centre, stop = windows[first + i, 0], windows[first + i, 1], windows[first + i, 2]
        work.hidden_at[i], work.positive_at[i] = i * width, output_rows[centre] * width
        weight = _broadcast(np.float32(1) / np.float32(stop - start - 1), block)
        for column in range(0, width, len(block) * len(block[0])):
            mean = _broadcast(-0.0, block)
            _store(work.hidden_changes, i * width + column, mean)
            for n in range(stop - start - 1):
                row = input_rows[np.uint64(_neighbour(start, centre, n))]
                mean = _fma(weight, _load(vectors, row * width + column, block), mean)
            _store(work.hidden, i * width + column, mean)


@inlined
def _scatter_changes(
    vectors: Matrix, span: _Span, first: int, last: int, work: _Predictions, block: Block
) -> None:
    """CBOW: add the change of each mean to all of its rows, undivided, as word2vec does."""
    input_rows, _, windows = span
    width = vectors.shape[1]
    for w in range(first, last):
        start, centre, stop = windows[w, 0], windows[w, 1], windows[w, 2]
        for column in range(0, width, len(block) * len(block[0])):
            change = _load(work.hidden_changes, (w - first) * width + column, block)
            for n in range(stop - start - 1):
                row = input_rows[np.uint64(_neighbour(start, centre, n))]
                _add(vectors, row * width + column, change)


@inlined
def _tile(negative_rows: Indices, batch: int, done: int, width: int) -> Tile:
    """The batch's negatives after the first `done`, padded with repeats of the last."""
    last = negative_rows.shape[1] - 1
    return (
        np.uint64(negative_rows[batch, done] * width),
        np.uint64(negative_rows[batch, min(done + 1, last)] * width),
        np.uint64(negative_rows[batch, min(done + 2, last)] * width),
        np.uint64(negative_rows[batch, min(done + 3, last)] * width),
        np.uint64(negative_rows[batch, min(done + 4, last)] * width),
    )


@inlined
def _score(work: _Predictions, i: int, contexts: Matrix, tile: Tile, block: Block) -> None:
    """Store one hidden vector's dot product with its positive and with each negative."""
    at, positive = work.hidden_at[i], work.positive_at[i]
    pack = (block[0],)
    s = s0 = s1 = s2 = s3 = s4 = _broadcast(-0.0, pack)
    for start in range(0, contexts.shape[1], len(block) * len(block[0])):
        for step in range(len(block)):
            column = np.uint64(start + step * len(block[0]))
            h = _load(work.hidden, at + column, pack)
            s = _fma(h, _load(contexts, positive + column, pack), s)
            s0 = _fma(h, _load(contexts, tile[0] + column, pack), s0)
            s1 = _fma(h, _load(contexts, tile[1] + column, pack), s1)
            s2 = _fma(h, _load(contexts, tile[2] + column, pack), s2)
            s3 = _fma(h, _load(contexts, tile[3] + column, pack), s3)
            s4 = _fma(h, _load(contexts, tile[4] + column, pack), s4)
    _store(work.scores, i * _SLOTS, _horizontal_sums((s, s0, s1, s2, s3, s4)))


@inlined
def _mask(work: _Predictions, i: int, tile: Tile, done: int, n_negatives: int) -> None:
    """Give the targets that must not count an infinite score, which has no loss or gradient."""
    if done > 0:  # the positive was trained with the first tile
        work.scores[i, 0] = np.inf
    for j in range(_TILE):
        if tile[j] == work.positive_at[i] or done + j >= n_negatives:
            work.scores[i, 1 + j] = -np.inf


@inlined
def _logistic_loss(scores: Matrix, size: int) -> float:
    loss = 0.0
    for i in range(size):
        for j in range(1 + _TILE):
            score = -scores[i, j] if j == 0 else scores[i, j]
            loss += max(score, 0) + math.log1p(math.exp(-abs(score)))
    return loss


@inlined
def _fill_gradients(gradients: Matrix, scores: Matrix, rate: np.float32) -> None:
    """The log-likelihood's derivative by each score, times the learning rate."""
    # Unused slots are filled too: a flat loop of constant length is vectorised.
    for i in range(BATCH * _SLOTS):
        label = np.float32(i % _SLOTS == 0)
        gradients.flat[i] = rate * (label - _sigmoid(scores.flat[i]))


@inlined
def _apply_gradients(
    work: _Predictions, size: int, contexts: Matrix, tile: Tile, block: Block
) -> None:
    """Update the output rows, and add each hidden vector's change to `hidden_changes`."""
    hidden, hidden_changes, hidden_at, positive_at, _, gradients = work
    pack = (block[0],)
    for step in range(0, contexts.shape[1], len(block[0])):
        column = np.uint64(step)
        n0 = _load(contexts, tile[0] + column, pack)
        n1 = _load(contexts, tile[1] + column, pack)
        n2 = _load(contexts, tile[2] + column, pack)
        n3 = _load(contexts, tile[3] + column, pack)
        n4 = _load(contexts, tile[4] + column, pack)
        d0 = d1 = d2 = d3 = d4 = _broadcast(-0.0, pack)
        for i in range(size):
            h_at, p_at = hidden_at[i] + column, positive_at[i] + column
            h, positive = _load(hidden, h_at, pack), _load(contexts, p_at, pack)
            gradient = _broadcast(gradients[i, 0], pack)
            change = _fma(gradient, positive, _load(hidden_changes, h_at, pack))
            _store(contexts, p_at, _fma(gradient, h, positive))
            gradient = _broadcast(gradients[i, 1], pack)
            change, d0 = _fma(gradient, n0, change), _fma(gradient, h, d0)
            gradient = _broadcast(gradients[i, 2], pack)
            change, d1 = _fma(gradient, n1, change), _fma(gradient, h, d1)
            gradient = _broadcast(gradients[i, 3], pack)
            change, d2 = _fma(gradient, n2, change), _fma(gradient, h, d2)
            gradient = _broadcast(gradients[i, 4], pack)
            change, d3 = _fma(gradient, n3, change), _fma(gradient, h, d3)
            gradient = _broadcast(gradients[i, 5], pack)
            change, d4 = _fma(gradient, n4, change), _fma(gradient, h, d4)
            _store(hidden_changes, h_at, change)
        _add(contexts, tile[0] + column, d0)
        _add(contexts, tile[1] + column, d1)
        _add(contexts, tile[2] + column, d2)
        _add(contexts, tile[3] + column, d3)
        _add(contexts, tile[4] + column, d4)


@summing_kernel
def update(
    vectors: Matrix,
    contexts: Matrix,
    input_rows: Indices,
    output_rows: Indices,
    windows: Indices,
    negative_rows: Indices,
    block: Block,
    batch_size: int,
    window: int,
    skip_gram: bool,
    first_rate: float,
    last_rate: float,
) -> tuple[float, int]:
    """Take a gradient step for each window; return the loss of a sample, and its size.

    The token at position p has the row `input_rows[p]` of `vectors` and `output_rows[p]` of
    `contexts`. The two matrices need agree only in width. A row of `windows` is the positions
    (start, centre, stop). Each `batch_size` windows, at most BATCH, share the next row of
    `negative_rows`, which are rows of `contexts`.
    """
    span, work = _Span(input_rows, output_rows, windows), _allocate(vectors, skip_gram)
    n_batches, n_negatives = negative_rows.shape
    loss, n_measured = 0.0, 0
    # Steps are not called from both arms of one `if`: Numba would then keep the atomic reference
    # counting of their arrays in the loop, which costs several per cent.
    for batch in range(n_batches):
        first = batch * batch_size
        last = min(first + batch_size, len(windows))
        rate = np.float32(first_rate + (last_rate - first_rate) * first / len(windows))
        for j in range(n_negatives):
            _prefetch_row(contexts, negative_rows[min(batch + 1, n_batches - 1), j], block)
        size, max_neighbours = last - first, _max_neighbours(windows, first, last)
        if not skip_gram:
            _gather_means(vectors, span, first, last, work, block)
        for n in range(max_neighbours if skip_gram else 1):
            if skip_gram:
                size = _gather_pairs(span, first, last, n, work)
            # Only the first neighbour's loss is taken: by the next, these negatives are trained.
            is_measured = n == 0 and (batch < _LOSS_FIRST or batch % _LOSS_EVERY == 0)
            if is_measured:
                n_measured += size
            for done in range(0, n_negatives, _TILE):
                tile = _tile(negative_rows, batch, done, contexts.shape[1])
                for i in range(size):
                    if n == 0 and done == 0 and last + i < len(windows):
                        _prefetch_window(vectors, contexts, span, last + i, window, block)
                    _score(work, i, contexts, tile, block)
                    _mask(work, i, tile, done, n_negatives)
                if is_measured:
                    loss += _logistic_loss(work.scores, size)
                _fill_gradients(work.gradients, work.scores, rate)
                _apply_gradients(work, size, contexts, tile, block)
        if not skip_gram:
            _scatter_changes(vectors, span, first, last, work, block)
    return loss, n_measured
