"""The training kernel: CBOW and skip-gram with negative sampling.

A *row* is a whole vector held in registers, as several of LLVM's portable `<16 x float>`
values, which LLVM lowers to AVX-512, AVX2, SSE or NEON. The number of those is the length of
the `width` tuple, so it is known when compiling. Row arithmetic shares this file with the
kernel because Numba's cache watches only the file that defines a function.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

from facetsense.jit import inlined, kernel

LANES = 16
ALIGNMENT = 4 * LANES

# The sigmoid and the loss of a negative example, for scores from -_MAX_SCORE to _MAX_SCORE.
_MAX_SCORE, _STEPS = 8, 1024
_scores = np.linspace(-_MAX_SCORE, _MAX_SCORE, _STEPS + 1)
_SIGMOID = (1 / (1 + np.exp(-_scores))).astype(np.float32)
_SOFTPLUS = np.logaddexp(0, _scores).astype(np.float32)

Matrix = NDArray[np.float32]
Indices = NDArray[np.int32]
Width = tuple[int, ...]

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, LANES)


class _Row(types.Type):  # type: ignore[misc]
    def __init__(self, parts: int) -> None:
        self.parts = parts
        super().__init__(name=f"Row{parts}")


@register_model(_Row)
class _RowModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, row: _Row) -> None:
        super().__init__(manager, row, ir.ArrayType(_VECTOR, row.parts))


_operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _parts(builder: Any, row: Any) -> list[Any]:
    return [builder.extract_value(row, i) for i in range(row.type.count)]


def _join(builder: Any, parts: Iterable[Any]) -> Any:
    return cgutils.pack_array(builder, list(parts))


def _addresses(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """The addresses of a row's parts, for arguments that begin (matrix, index, row or width)."""
    matrix, index, shape = signature.args[:3]
    parts = shape.parts if isinstance(shape, _Row) else len(shape)
    data = context.make_array(matrix)(context, builder, args[0]).data
    index = context.cast(builder, args[1], index, types.intp)
    vectors = builder.bitcast(data, _VECTOR.as_pointer())
    first = builder.gep(vectors, [builder.mul(index, index.type(parts))])
    return [builder.gep(first, [_INT(i)]) for i in range(parts)]


def _call(builder: Any, name: str, result: Any, *args: Any, **flags: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, args, **flags)


def _multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return _call(builder, f"llvm.fmuladd.v{LANES}f32", _VECTOR, a, b, c)


@_operation
def _zeros(_: Any, width: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _join(builder, [_VECTOR([-0.0] * LANES)] * len(width))  # adding -0.0 is free

    return _Row(len(width))(width), generate


@_operation
def _load(_: Any, matrix: Any, index: Any, width: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses = _addresses(context, builder, signature, args)
        return _join(builder, (builder.load(address, align=4) for address in addresses))

    return _Row(len(width))(matrix, index, width), generate


@_operation
def _store(_: Any, matrix: Any, index: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        addresses = _addresses(context, builder, signature, args)
        for address, value in zip(addresses, _parts(builder, args[2]), strict=True):
            builder.store(value, address, align=4)

    return types.void(matrix, index, row), generate


@_operation
def _prefetch(_: Any, matrix: Any, index: Any, width: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for_writing, keep_close, data_cache = _INT(1), _INT(3), _INT(1)
        for address in _addresses(context, builder, signature, args):
            line = builder.bitcast(address, cgutils.voidptr_t)
            hints = for_writing, keep_close, data_cache
            _call(builder, "llvm.prefetch.p0", ir.VoidType(), line, *hints)

    return types.void(matrix, index, width), generate


@_operation
def _add_scaled(_: Any, row: Any, factor: Any, other: Any) -> Any:
    """row + factor * other"""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lane = builder.insert_element(_VECTOR(None), args[1], _INT(0))
        factors = builder.shuffle_vector(lane, lane, ir.VectorType(_INT, LANES)(None))
        pairs = zip(_parts(builder, args[0]), _parts(builder, args[2]), strict=True)
        return _join(builder, (_multiply_add(builder, factors, b, a) for a, b in pairs))

    return row(row, types.float32, other), generate


@_operation
def _dot(_: Any, row: Any, other: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = [_VECTOR([-0.0] * LANES)] * 2  # two chains hide the latency of each
        pairs = zip(_parts(builder, args[0]), _parts(builder, args[1]), strict=True)
        for i, (a, b) in enumerate(pairs):
            sums[i % 2] = _multiply_add(builder, a, b, sums[i % 2])
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        return _call(builder, name, _FLOAT, _FLOAT(-0.0), builder.fadd(*sums), fastmath=["reassoc"])

    return types.float32(row, other), generate


@inlined
def _table_step(score: np.float32) -> np.uint32:
    step = score * np.float32(_STEPS / (2 * _MAX_SCORE)) + np.float32(_STEPS / 2 + 0.5)
    step = step if step > 0 else np.float32(0)  # written so that NaN lands in the table too
    return np.uint32(step if step < _STEPS else np.float32(_STEPS))


@inlined
def _predict(
    hidden: Any,
    word: int,
    negatives: Indices,
    first: int,
    last: int,
    contexts: Matrix,
    rate: np.float32,
    width: Width,
) -> tuple[Any, np.float32]:
    """Train `hidden` to tell `word` from the negatives; return its change and the loss."""
    target = _load(contexts, word, width)
    step = _table_step(-_dot(hidden, target))
    pull, loss = rate * _SIGMOID[step], _SOFTPLUS[step]
    change = _add_scaled(_zeros(width), pull, target)
    _store(contexts, word, _add_scaled(target, pull, hidden))
    for i in range(first, last):
        negative = negatives[np.uint64(i)]
        if negative != word:
            target = _load(contexts, negative, width)
            step = _table_step(_dot(hidden, target))
            push = -rate * _SIGMOID[step]
            loss += _SOFTPLUS[step]
            change = _add_scaled(change, push, target)
            _store(contexts, negative, _add_scaled(target, push, hidden))
    return change, loss


@kernel
def update(
    vectors: Matrix,
    contexts: Matrix,
    width: Width,
    words: Indices,
    windows: Indices,
    negatives: Indices,
    window: int,
    n_negatives: int,
    share: int,
    skip_gram: bool,
    first_rate: float,
    last_rate: float,
) -> tuple[float, int]:
    """Take one gradient step for each window; return the summed loss and its number of terms.

    A row of `windows` is (start, centre, stop), as positions in `words`. Each run of `share`
    windows uses the next `n_negatives` of `negatives`.
    """
    one = np.float32(1)
    total_loss, predictions = 0.0, 0
    rate_step = (last_rate - first_rate) / len(windows)
    first = last = fetched = uses_left = 0
    fetches = -(-n_negatives // share)
    for w in range(len(windows)):
        if not uses_left:
            first, last, uses_left = last, last + n_negatives, share
        uses_left -= 1
        start, centre, stop = windows[w, 0], windows[w, 1], windows[w, 2]
        # The next word's turn comes `share` windows later: time enough to fetch its rows.
        _prefetch(contexts, words[min(centre + 1, len(words) - 1)], width)
        _prefetch(vectors, words[min(centre + window + 1, len(words) - 1)], width)
        for _ in range(fetches):
            if fetched < min(last + 2 * n_negatives, len(negatives)):
                _prefetch(contexts, negatives[fetched], width)
                fetched += 1

        word, rate = words[centre], np.float32(first_rate + w * rate_step)
        others = stop - start - 1
        if skip_gram:
            for i in range(start, stop - 1):
                neighbour = words[np.uint64(i + (i >= centre))]
                hidden = _load(vectors, neighbour, width)
                change, loss = _predict(hidden, word, negatives, first, last, contexts, rate, width)
                _store(vectors, neighbour, _add_scaled(hidden, one, change))
                total_loss += loss
            predictions += others
        else:
            hidden, weight = _zeros(width), one / np.float32(others)
            for i in range(start, stop - 1):
                neighbour = words[np.uint64(i + (i >= centre))]
                hidden = _add_scaled(hidden, weight, _load(vectors, neighbour, width))
            change, loss = _predict(hidden, word, negatives, first, last, contexts, rate, width)
            for i in range(start, stop - 1):
                neighbour = words[np.uint64(i + (i >= centre))]
                moved = _add_scaled(_load(vectors, neighbour, width), one, change)
                _store(vectors, neighbour, moved)
            total_loss += loss
            predictions += 1
    return total_loss, predictions
