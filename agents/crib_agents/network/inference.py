"""The value network on the CPU, compiled.

Features are sparse, and so is the output of a ReLU, so every layer is a weighted sum of a few rows of its
matrix. That beats a dense product at these sizes, needs no torch, and gives one result at any batch size.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from crib_agents.core.averages import CribTotals
from crib_agents.core.win_table import WinProbs
from crib_agents.features.sparse import Floats, Ids, Sizes
from crib_agents.features.writing import write_features
from crib_agents.network.simd import LANES, WORDS, add_rows, halved, positive_lanes
from crib_env import layout as at
from crib_env.engine.scoring import RankPoints
from crib_env.kernels.compiled import row_function
from crib_env.layout import Rows

OFFSET, INPUTS, WIDTH = range(3)


class Packed(NamedTuple):
    weights: NDArray[np.uint32]  # each layer, LANES columns at a time: their bias, then their matrix
    plan: NDArray[np.int64]  # each hidden layer's OFFSET, INPUTS and WIDTH, padded to a multiple of LANES
    output: Floats


def pack(matrices: Sequence[Floats], biases: Sequence[Floats]) -> Packed:
    """Lay out a network: matrices (inputs, outputs), with a bias for all but the first and the last."""
    parts: list[NDArray[np.uint32]] = []
    plan, inputs, no_bias = [], len(matrices[0]), np.zeros(matrices[0].shape[1], np.float32)
    for matrix, bias in zip(matrices[:-1], [no_bias, *biases], strict=True):
        width = -(-matrix.shape[1] // LANES) * LANES
        padded = np.zeros((1 + inputs, width), np.float32)
        padded[0, : len(bias)], padded[1 : 1 + len(matrix), : len(bias)] = bias, matrix
        plan.append((sum(map(len, parts)), inputs, width))
        parts.append(halved(padded.reshape(1 + inputs, -1, LANES).swapaxes(0, 1)).ravel())
        inputs = width
    size = sum(map(len, parts))
    room = np.empty(size + 16, np.uint32)
    start = -room.ctypes.data // 4 % 16  # Rows that straddle cache lines are slow.
    output = np.pad(matrices[-1][:, 0], (0, inputs - len(matrices[-1])))
    return Packed(np.concatenate(parts, out=room[start : start + size]), np.array(plan, np.int64), output)


@row_function
def score_views(
    views: Rows,
    tables: tuple[RankPoints, CribTotals, WinProbs],
    networks: tuple[Packed, ...],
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
        weights, plan, output = networks[int(views[i, at.PHASE] == at.PLAYING)]
        _layer(weights, plan[0], ids[0], scales[0], sizes[0], context)
        for own in range(1, len(sizes)):
            if sizes[own]:
                for column in range(0, plan[0, WIDTH], LANES):
                    matrix = weights[_block_at(plan[0], column) + WORDS :]
                    add_rows(
                        hidden[column:], context[column:], matrix, WORDS, ids[own], scales[own], sizes[own]
                    )
                for layer in range(1, len(plan)):
                    count = _gather_active(hidden, plan[layer, INPUTS], active, live)
                    _layer(weights, plan[layer], active, live, count, hidden)
                for unit in range(_gather_active(hidden, len(output), active, live)):
                    values[i, own - 1] += live[unit] * output[active[unit]]


@row_function
def _block_at(plan: NDArray[np.int64], column: int) -> int:
    start: int = plan[OFFSET] + column // 2 * (1 + plan[INPUTS])
    return start


@row_function
def _layer(
    weights: NDArray[np.uint32], plan: NDArray[np.int64], ids: Ids, scales: Floats, count: int, out: Floats
) -> None:
    for column in range(0, plan[WIDTH], LANES):
        block = weights[_block_at(plan, column) :]
        add_rows(out[column:], block, block[WORDS:], WORDS, ids, scales, count)


@row_function
def _gather_active(hidden: Floats, width: int, active: Ids, live: Floats) -> int:
    count = 0
    for column in range(0, width, LANES):
        lanes = positive_lanes(hidden[column:])
        while lanes:
            unit = column + trailing_zeros(lanes)
            active[count], live[count] = unit, hidden[unit]
            count += 1
            lanes &= lanes - 1
    return count
