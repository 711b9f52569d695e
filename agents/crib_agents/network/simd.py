"""Two vector operations that Numba does not find by itself. LLVM lowers them for any CPU."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

LANES = 64  # Columns handled at once, in registers.
WORDS = LANES // 2  # The 32-bit words that hold them as bfloat16.

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INT = ir.IntType(32)


def halved(rows: NDArray[np.float32]) -> NDArray[np.uint32]:
    """(..., LANES) floats as (..., WORDS) pairs of bfloat16, which halves the traffic to memory."""
    # A bfloat16 is a float32's top half, rounded. Word k holds lanes k and WORDS + k.
    bits = (np.ascontiguousarray(rows).view(np.uint32) + np.uint32(0x8000)) >> 16
    return np.asarray(bits[..., :WORDS] | (bits[..., WORDS:] << 16), np.uint32)


@intrinsic  # type: ignore[untyped-decorator]
def add_rows(
    _: Any, out: Any, start: Any, matrix: Any, stride: Any, ids: Any, scales: Any, count: Any
) -> Any:
    """out = start + the sum of scales[k] * matrix[ids[k] * stride:], over LANES columns.

    `start` and `matrix` are floats, or `halved`.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        out, start, matrix, ids, scales = (
            context.make_array(signature.args[k])(context, builder, args[k]).data for k in (0, 1, 2, 4, 5)
        )
        total = cgutils.alloca_once_value(builder, _load(builder, start))
        with cgutils.for_range(builder, args[6]) as loop:
            index = builder.sext(builder.load(builder.gep(ids, [loop.index])), ir.IntType(64))
            row = _load(builder, builder.gep(matrix, [builder.mul(index, args[3])]))
            scale = builder.load(builder.gep(scales, [loop.index]))
            # Copy the scale to every lane.
            scale = builder.insert_element(_FLOATS(ir.Undefined), scale, _INT(0))
            scale = builder.shuffle_vector(scale, scale, ir.VectorType(_INT, LANES)(None))
            product = builder.fmul(row, scale, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        builder.store(builder.load(total), builder.bitcast(out, _FLOATS.as_pointer()), align=4)

    return types.void(out, start, matrix, types.int64, ids, scales, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def positive_lanes(_: Any, values: Any) -> Any:
    """A bit for each of the first LANES values that is above 0."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = _load(builder, context.make_array(signature.args[0])(context, builder, args[0]).data)
        return builder.bitcast(builder.fcmp_ordered(">", values, _FLOATS(None)), ir.IntType(LANES))

    return types.int64(values), generate


def _load(builder: Any, pointer: Any) -> Any:
    """Emit a load of LANES floats, from floats or from `halved` words."""
    if pointer.type.pointee != _INT:
        return builder.load(builder.bitcast(pointer, _FLOATS.as_pointer()), align=4)
    words = ir.VectorType(_INT, WORDS)
    pairs = builder.load(builder.bitcast(pointer, words.as_pointer()), align=4)
    low = builder.shl(pairs, words([16] * WORDS))
    high = builder.and_(pairs, words([-0x10000] * WORDS))
    joined = builder.shuffle_vector(low, high, ir.VectorType(_INT, LANES)(list(range(LANES))))
    return builder.bitcast(joined, _FLOATS)
