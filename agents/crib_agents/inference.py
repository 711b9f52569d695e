"""The value network on the CPU, compiled.

Features are sparse, and so is the output of a ReLU, so every layer is a weighted sum of a few rows of its
matrix. That beats a dense product at these sizes, needs no torch, and gives one result at any batch size.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from crib_agents.averages import CribTotals
from crib_agents.features.sparse import Floats, Ids, Sizes
from crib_agents.features.writing import write_features
from crib_agents.win_table import Chances
from crib_env import layout as at
from crib_env.compiled import row_function
from crib_env.layout import Rows
from crib_env.scoring import RankPoints

LANES = 64  # Columns summed at once, in registers. Layers are padded to a multiple.


def pack(matrices: Sequence[Floats], biases: Sequence[Floats]) -> tuple[Floats, NDArray[np.int64]]:
    """Lay out a network: matrices (inputs, outputs), with a bias for all but the first and the last.

    Returns the weights and, for each hidden layer and then the output, its offset and padded width.
    Each layer is its bias and then its matrix, a block of LANES columns at a time.
    """
    parts: list[Floats] = []
    plan, inputs = [], len(matrices[0])
    for matrix, bias in zip(
        matrices[:-1], [np.zeros(matrices[0].shape[1], np.float32), *biases], strict=True
    ):
        width = -(-matrix.shape[1] // LANES) * LANES
        padded = np.zeros((1 + inputs, width), np.float32)
        padded[0, : len(bias)], padded[1 : 1 + len(matrix), : len(bias)] = bias, matrix
        plan.append((sum(map(len, parts)), inputs, width))
        parts.append(padded.reshape(1 + inputs, -1, LANES).swapaxes(0, 1).ravel())
        inputs = width
    plan.append((sum(map(len, parts)), inputs, 1))
    parts.append(np.pad(matrices[-1][:, 0], (0, inputs - len(matrices[-1]))))
    size = sum(map(len, parts))
    room = np.empty(size + 16, np.float32)
    start = -room.ctypes.data // 4 % 16  # Rows that straddle cache lines are slow.
    return np.concatenate(parts, out=room[start : start + size]), np.array(plan, np.int64)


@intrinsic  # type: ignore[untyped-decorator]
def add_rows(
    _: Any, out: Any, start: Any, matrix: Any, stride: Any, ids: Any, scales: Any, count: Any
) -> Any:
    """out = start + the sum of scales[k] * matrix[ids[k] * stride:], over LANES columns."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)
        out, start, matrix, ids, scales = (
            context.make_array(signature.args[k])(context, builder, args[k]).data for k in (0, 1, 2, 4, 5)
        )

        def as_vector(pointer: Any) -> Any:
            return builder.bitcast(pointer, vector.as_pointer())

        total = cgutils.alloca_once_value(builder, builder.load(as_vector(start), align=4))
        with cgutils.for_range(builder, args[6]) as loop:
            index = builder.sext(builder.load(builder.gep(ids, [loop.index])), ir.IntType(64))
            row = builder.load(as_vector(builder.gep(matrix, [builder.mul(index, args[3])])), align=4)
            scale = builder.load(builder.gep(scales, [loop.index]))
            scale = builder.insert_element(vector(ir.Undefined), scale, ir.IntType(32)(0))
            scale = builder.shuffle_vector(scale, scale, ir.VectorType(ir.IntType(32), LANES)(None))
            product = builder.fmul(row, scale, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        builder.store(builder.load(total), as_vector(out), align=4)

    return types.void(out, start, matrix, types.int64, ids, scales, types.int64), generate


@row_function
def score_views(
    views: Rows,
    tables: tuple[RankPoints, CribTotals, Chances],
    networks: tuple[tuple[Floats, NDArray[np.int64]], ...],
    features: tuple[Ids, Floats, Sizes],
    layers: Floats,
    active: Ids,
    values: Floats,
) -> None:
    """Fill `values` (n, options). `networks` is by phase. `features`, `layers` and `active` are scratch."""
    ids, scales, sizes = features
    context, hidden, live = layers[0], layers[1], layers[2]
    for i in range(len(views)):
        write_features(views[i], tables[0], tables[1], tables[2], ids, scales, sizes, values[i])
        weights, plan = networks[int(views[i, at.PHASE] == at.PLAYING)]
        _layer(weights, plan[0], ids[0], scales[0], sizes[0], context, context, False)
        for option in range(values.shape[1]):
            if sizes[option + 1]:
                _layer(
                    weights,
                    plan[0],
                    ids[option + 1],
                    scales[option + 1],
                    sizes[option + 1],
                    context,
                    hidden,
                    True,
                )
                for layer in range(1, len(plan) - 1):
                    count = _gather_active(hidden, plan[layer, 1], active, live)
                    _layer(weights, plan[layer], active, live, count, context, hidden, False)
                values[i, option] += _output(hidden, weights[plan[-1, 0] :])


@row_function
def _layer(
    weights: Floats,
    plan: NDArray[np.int64],
    ids: Ids,
    scales: Floats,
    count: int,
    context: Floats,
    out: Floats,
    from_context: bool,
) -> None:
    for column in range(0, plan[2], LANES):
        block = weights[plan[0] + column * (1 + plan[1]) :]
        add_rows(
            out[column:],
            context[column:] if from_context else block,
            block[LANES:],
            LANES,
            ids,
            scales,
            count,
        )


@row_function
def _gather_active(hidden: Floats, width: int, active: Ids, live: Floats) -> int:
    count = np.uint64(0)  # Unsigned, which spares the check for a negative index.
    for unit in range(width):
        active[count] = unit
        live[count] = hidden[unit]
        count += np.uint64(hidden[unit] > 0)
    return np.int64(count)  # type: ignore[return-value]


@row_function
def _output(hidden: Floats, weights: Floats) -> float:
    zero = a = b = c = d = np.float32(0)  # Four sums, so that each addition need not wait for the last.
    for unit in range(0, len(weights), 4):
        a += max(hidden[unit], zero) * weights[unit]
        b += max(hidden[unit + 1], zero) * weights[unit + 1]
        c += max(hidden[unit + 2], zero) * weights[unit + 2]
        d += max(hidden[unit + 3], zero) * weights[unit + 3]
    return a + b + c + d  # type: ignore[return-value]
