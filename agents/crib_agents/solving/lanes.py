"""Short vectors of float32 for compiled code, which Numba would otherwise work through a number at a time.

`four` and `sixteen` load a row of a contiguous array of that width. Vectors take +, -, * and /, with one
another or with a number on the right. None of this runs outside compiled code.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

Vectors: TypeAlias = NDArray[np.float32]  # (n, 4) or (n, 16)

_CACHE_LINE = 64
_FLAGS = ["contract"]  # A product and a sum may be one instruction.


def aligned(rows: int, width: int) -> Vectors:
    """Zeros in which no row straddles two cache lines."""
    size = 4 * rows * width
    spare = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -spare.ctypes.data % _CACHE_LINE
    return spare[start : start + size].view(np.float32).reshape(rows, width)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"float32x{width}")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, _vector(kind.width))


def _vector(width: int) -> Any:
    return ir.VectorType(ir.FloatType(), width)


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(lanes))(lanes))


def _row_pointer(context: Any, builder: Any, signature: Any, args: Any, width: int) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _vector(width).as_pointer()), [args[1]])


def _loader(width: int) -> Any:
    def load(_: Any, array: Any, row: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(_row_pointer(context, builder, signature, args, width), align=4)

        return _Lanes(width)(array, types.int64), generate

    return intrinsic(load)


four = _loader(4)
sixteen = _loader(16)


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, row: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _row_pointer(context, builder, signature, args, vector.width), align=4)

    return types.void(array, types.int64, vector), generate


@intrinsic  # type: ignore[untyped-decorator]
def zeros(_: Any) -> Any:
    """Four of them."""
    return _Lanes(4)(), lambda *_: _vector(4)(None)


@intrinsic  # type: ignore[untyped-decorator]
def positive_part(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        nothing = _vector(vector.width)(None)
        return builder.select(builder.fcmp_ordered(">", args[0], nothing), args[0], nothing)

    return vector(vector), generate


@intrinsic  # type: ignore[untyped-decorator]
def as_rows(_: Any, vector: Any) -> Any:
    """Four numbers as a square of sixteen, in which each fills a row."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _shuffle(builder, args[0], [lane // 4 for lane in range(16)])

    return _Lanes(16)(vector), generate


@intrinsic  # type: ignore[untyped-decorator]
def column_sums(_: Any, square: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total = args[0]
        for half in (8, 4):
            halves = (_shuffle(builder, total, list(range(start, start + half))) for start in (0, half))
            total = builder.fadd(*halves)
        return total

    return _Lanes(4)(square), generate


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic  # type: ignore[untyped-decorator]
    def apply(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            first, second = args
            if not isinstance(right, _Lanes):
                single = builder.insert_element(_vector(1)(None), second, ir.IntType(32)(0))
                second = _shuffle(builder, single, [0] * left.width)
            return getattr(builder, instruction)(first, second, flags=_FLAGS)

        return left(left, right if isinstance(right, _Lanes) else types.float32), generate

    @overload(operation, inline="always")  # type: ignore[untyped-decorator]
    def _(left: Any, right: Any) -> Any:
        def lane_by_lane(left: Any, right: Any) -> Any:
            return apply(left, right)

        return lane_by_lane if isinstance(left, _Lanes) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
