"""The training kernel: CBOW and skip-gram with negative sampling.

Predictions are made in small batches that share their negatives. A batch is updated a few
columns at a time, so that the negatives and their changes stay in registers throughout.

A *pack* is those few columns of one row, as one of LLVM's portable vectors, which it lowers to
AVX-512, AVX2, SSE or NEON. A *block* is as many packs as the registers hold, and a row is a whole
number of blocks. The block's shape is that of a nested tuple, so it is known when compiling.
Packs are defined here because Numba's cache watches only the kernel's own file.
"""

import math
from collections.abc import Callable
from typing import Any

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
_MOST_PACKS = 14
_SLOTS = 8  # scores kept for each prediction: the true word's, a tile's, and padding
_CERTAIN = 9.9437  # the score at which `_sigmoid` reaches 1

Matrix = NDArray[np.float32]
Indices = NDArray[np.int32]
Offsets = NDArray[np.uint64]  # where rows start in a matrix, counted in numbers
Block = tuple[tuple[int, ...], ...]

_INT = ir.IntType(32)
_CACHE_LINE = ir.VectorType(ir.FloatType(), 16)


def layout(size: int, lanes: int = LANES) -> tuple[Block, int]:
    """The block, and the padded width, for vectors of this size."""
    blocks = math.ceil(size / (_MOST_PACKS * lanes))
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
    """Of each pack, for arguments that begin with an array and an offset into its memory."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    first = builder.bitcast(builder.gep(data, [args[1]]), packs.element.as_pointer())
    return [builder.gep(first, [_INT(i)]) for i in range(packs.count)]


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _shuffle(builder: Any, a: Any, b: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_INT, len(places))(places))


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
        for_writing, keep_near, data_cache = _INT(1), _INT(2), _INT(1)
        for address in _addresses(context, builder, signature, args, lines):
            line = builder.bitcast(address, cgutils.voidptr_t)
            hints = for_writing, keep_near, data_cache
            _call(builder, "llvm.prefetch.p0", ir.VoidType(), line, *hints)

    return types.void(array, types.uint64, shape), generate


@_operation
def _spread(_: Any, number: Any, shape: Any) -> Any:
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
def _totals(_: Any, packs: Any) -> Any:
    """The sum of each of up to eight packs, as the lanes of one."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def fold(a: Any, b: Any, places: list[int], apart: int) -> Any:
            partners = [place + apart for place in places]
            return builder.fadd(_shuffle(builder, a, b, places), _shuffle(builder, a, b, partners))

        parts = [builder.extract_value(args[0], [i, 0]) for i in range(len(packs))]
        if packs.dtype.lanes > _SLOTS:
            parts = [fold(part, part, list(range(_SLOTS)), _SLOTS) for part in parts]
        parts += [parts[0].type(None)] * (_SLOTS - len(parts))
        # These orders keep to one half of a register for as long as they can, which is cheapest.
        within, across = ([0, 2, 8, 10, 4, 6, 12, 14], 1), ([0, 1, 2, 3, 8, 9, 10, 11], 4)
        for order in (within, within, across):
            parts = [fold(a, b, *order) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return cgutils.pack_array(builder, parts)

    return _Packs(1, _SLOTS)(packs), generate


@inlined
def _sigmoid(score: np.float32) -> np.float32:
    """By Lambert's continued fraction for tanh, within 0.0001."""
    f = np.float32
    x = f(0.5) * min(max(score, f(-_CERTAIN)), f(_CERTAIN))
    square = x * x
    above = x * (f(135135) + square * (f(17325) + square * (f(378) + square)))
    below = f(135135) + square * (f(62370) + square * (f(3150) + square * f(28)))
    return f(f(0.5) + f(0.5) * above / below)


@inlined
def _fetch_row(matrix: Matrix, row: int, block: Block) -> None:
    for column in range(0, matrix.shape[1], len(block) * len(block[0])):
        _prefetch(matrix, row * matrix.shape[1] + column, block)


@inlined
def _score(
    inputs: Matrix, row: np.uint64, contexts: Matrix, word: np.uint64, tile: Any, block: Block
) -> Any:
    """The input's product with the true word and with each negative."""
    pack = (block[0],)
    s = s0 = s1 = s2 = s3 = s4 = _spread(-0.0, pack)
    for start in range(0, contexts.shape[1], len(block) * len(block[0])):
        for step in range(len(block)):
            column = np.uint64(start + step * len(block[0]))
            hidden = _load(inputs, row + column, pack)
            s = _fma(hidden, _load(contexts, word + column, pack), s)
            s0 = _fma(hidden, _load(contexts, tile[0] + column, pack), s0)
            s1 = _fma(hidden, _load(contexts, tile[1] + column, pack), s1)
            s2 = _fma(hidden, _load(contexts, tile[2] + column, pack), s2)
            s3 = _fma(hidden, _load(contexts, tile[3] + column, pack), s3)
            s4 = _fma(hidden, _load(contexts, tile[4] + column, pack), s4)
    return _totals((s, s0, s1, s2, s3, s4))


@inlined
def _descend(
    inputs: Matrix,
    changed: Matrix,
    rows: Offsets,
    contexts: Matrix,
    words: Offsets,
    tile: Any,
    pulls: Matrix,
    size: int,
    block: Block,
) -> None:
    """Move the targets along the inputs, and add the inputs' own changes to `changed`."""
    pack = (block[0],)
    for step in range(0, contexts.shape[1], len(block[0])):
        column = np.uint64(step)
        t0 = _load(contexts, tile[0] + column, pack)
        t1 = _load(contexts, tile[1] + column, pack)
        t2 = _load(contexts, tile[2] + column, pack)
        t3 = _load(contexts, tile[3] + column, pack)
        t4 = _load(contexts, tile[4] + column, pack)
        d0 = d1 = d2 = d3 = d4 = _spread(-0.0, pack)
        for i in range(size):
            row, word = rows[i] + column, words[i] + column
            hidden, target = _load(inputs, row, pack), _load(contexts, word, pack)
            pull = _spread(pulls[i, 0], pack)
            moved = _fma(pull, target, _load(changed, row, pack))
            _store(contexts, word, _fma(pull, hidden, target))
            pull = _spread(pulls[i, 1], pack)
            moved, d0 = _fma(pull, t0, moved), _fma(pull, hidden, d0)
            pull = _spread(pulls[i, 2], pack)
            moved, d1 = _fma(pull, t1, moved), _fma(pull, hidden, d1)
            pull = _spread(pulls[i, 3], pack)
            moved, d2 = _fma(pull, t2, moved), _fma(pull, hidden, d2)
            pull = _spread(pulls[i, 4], pack)
            moved, d3 = _fma(pull, t3, moved), _fma(pull, hidden, d3)
            pull = _spread(pulls[i, 5], pack)
            moved, d4 = _fma(pull, t4, moved), _fma(pull, hidden, d4)
            _store(changed, row, moved)
        _add(contexts, tile[0] + column, d0)
        _add(contexts, tile[1] + column, d1)
        _add(contexts, tile[2] + column, d2)
        _add(contexts, tile[3] + column, d3)
        _add(contexts, tile[4] + column, d4)


@summing_kernel
def update(
    vectors: Matrix,
    contexts: Matrix,
    block: Block,
    words: Indices,
    windows: Indices,
    negatives: Indices,
    batch_size: int,
    window: int,
    skip_gram: bool,
    first_rate: float,
    last_rate: float,
) -> tuple[float, int]:
    """Take a gradient step for each window; return the loss of a sample, and its size.

    A row of `windows` is (start, centre, stop), as positions in `words`. Each `batch_size`
    windows, at most BATCH, use the next row of `negatives`.
    """
    width, block_width, last_word = vectors.shape[1], len(block) * len(block[0]), len(words) - 1
    means, changes = np.empty((BATCH, width), np.float32), np.empty((BATCH, width), np.float32)
    inputs, changed = (vectors, vectors) if skip_gram else (means, changes)
    rows, true_words = np.empty(BATCH, np.uint64), np.empty(BATCH, np.uint64)
    pulls = np.zeros((BATCH, _SLOTS), np.float32)
    flat_pulls = pulls.reshape(BATCH * _SLOTS)
    tile = np.empty(_TILE, np.uint64)
    loss, measured = 0.0, 0
    for batch in range(len(negatives)):
        first = batch * batch_size
        last = min(first + batch_size, len(windows))
        rate = np.float32(first_rate + (last_rate - first_rate) * first / len(windows))
        for i in range(negatives.shape[1]):
            _fetch_row(contexts, negatives[min(batch + 1, len(negatives) - 1), i], block)
        turns = 1
        for w in range(first, last):
            turns = max(turns, skip_gram * (windows[w, 2] - windows[w, 0] - 1))
        for turn in range(turns):  # skip-gram takes one neighbour from each window at a time
            size = 0
            for w in range(first, last):
                start, centre, stop = windows[w, 0], windows[w, 1], windows[w, 2]
                true_words[size] = words[centre] * width
                if skip_gram:
                    place = start + turn + (start + turn >= centre)
                    rows[size] = words[min(place, last_word)] * width
                    size += place < stop
                    continue
                rows[size] = size * width
                weight = _spread(np.float32(1) / np.float32(stop - start - 1), block)
                for column in range(0, width, block_width):
                    mean = _spread(-0.0, block)
                    _store(changes, size * width + column, mean)
                    for i in range(start, stop - 1):
                        row = words[np.uint64(i + (i >= centre))] * width
                        mean = _fma(weight, _load(vectors, row + column, block), mean)
                    _store(means, size * width + column, mean)
                size += 1

            # The loss is taken before a batch's negatives have learned from it.
            is_measured = turn == 0 and (batch < 4 or batch % 64 == 0)
            measured += size * is_measured
            for done in range(0, negatives.shape[1], _TILE):
                real = min(negatives.shape[1] - done, _TILE)
                for j in range(_TILE):
                    tile[j] = negatives[batch, done + min(j, real - 1)] * width
                held = tile[0], tile[1], tile[2], tile[3], tile[4]
                for i in range(size):
                    if turn == 0 and done == 0 and last + i < len(windows):
                        soon = last + i
                        _fetch_row(contexts, words[windows[soon, 1]], block)
                        _fetch_row(
                            vectors, words[min(windows[soon, 1] + window + 1, last_word)], block
                        )
                    _store(
                        pulls,
                        i * _SLOTS,
                        _score(inputs, rows[i], contexts, true_words[i], held, block),
                    )
                    if done:
                        pulls[i, 0] = np.inf
                    for j in range(_TILE):
                        if held[j] == true_words[i] or j >= real:
                            pulls[i, 1 + j] = -np.inf
                for i in range(size * is_measured):
                    for j in range(1 + _TILE):
                        score = pulls[i, j] if j else -pulls[i, j]
                        loss += max(score, 0) + math.log1p(math.exp(-abs(score)))
                for i in range(BATCH * _SLOTS):
                    label = np.float32(i % _SLOTS == 0)
                    flat_pulls[i] = rate * (label - _sigmoid(flat_pulls[i]))
                _descend(inputs, changed, rows, contexts, true_words, held, pulls, size, block)

        for w in range(first, first if skip_gram else last):
            start, centre, stop = windows[w, 0], windows[w, 1], windows[w, 2]
            for column in range(0, width, block_width):
                change = _load(changes, (w - first) * width + column, block)
                for i in range(start, stop - 1):
                    row = words[np.uint64(i + (i >= centre))] * width
                    _add(vectors, row + column, change)
    return loss, measured
