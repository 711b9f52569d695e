"""The value network on the CPU, compiled.

Features are sparse, and so is the output of a ReLU, so every layer is a weighted sum of a few rows of its
matrix. That beats a dense product at these sizes, needs no torch, and gives one result at any batch size.
"""

import math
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
_CACHE_LINE = 64  # bytes


class Packed(NamedTuple):
    """A network laid out for `score_views`."""

    weights: NDArray[np.uint32]  # each layer, LANES columns at a time: their bias, then their matrix
    plan: NDArray[np.int64]  # each hidden layer's OFFSET, INPUTS and WIDTH, padded to a multiple of LANES
    output: Floats  # the last layer, which has one column


def pack(matrices: Sequence[Floats], biases: Sequence[Floats]) -> Packed:
    """Lay out a network: matrices (inputs, outputs), with a bias for all but the first and the last."""
    parts: list[NDArray[np.uint32]] = []
    plan = []
    inputs = len(matrices[0])
    no_bias = np.zeros(matrices[0].shape[1], np.float32)
    for matrix, bias in zip(matrices[:-1], [no_bias, *biases], strict=True):
        width = math.ceil(matrix.shape[1] / LANES) * LANES
        padded = np.zeros((1 + inputs, width), np.float32)
        padded[0, : len(bias)] = bias
        padded[1 : 1 + len(matrix), : len(bias)] = matrix
        plan.append((sum(map(len, parts)), inputs, width))
        blocks = padded.reshape(1 + inputs, -1, LANES).swapaxes(0, 1)
        parts.append(halved(blocks).ravel())
        inputs = width
    output = np.pad(matrices[-1][:, 0], (0, inputs - len(matrices[-1])))
    weights = np.concatenate(parts, out=_aligned_words(sum(map(len, parts))))
    return Packed(weights, np.array(plan, np.int64), output)


def _aligned_words(size: int) -> NDArray[np.uint32]:
    """An empty array that starts a cache line, since rows that straddle lines are slow."""
    room = np.empty(size + _CACHE_LINE, np.uint32)
    start = (-room.ctypes.data % _CACHE_LINE) // room.itemsize
    return room[start : start + size]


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
    context = layers[0]  # the first layer's sum over the context, which all the options share
    hidden = layers[1]
    activations = layers[2]  # of the units listed in `active`
    for i in range(len(views)):
        write_features(views[i], tables[0], tables[1], tables[2], ids, scales, sizes, values[i], True)
        weights, plan, output = networks[int(views[i, at.PHASE] == at.PLAYING)]
        _layer(weights, plan[0], ids[0], scales[0], sizes[0], context)
        for option in range(len(sizes) - 1):
            own = option + 1  # The option's own list of features comes after the context's.
            if not sizes[own]:
                continue
            for column in range(0, plan[0, WIDTH], LANES):
                matrix = weights[_block_at(plan[0], column) + WORDS :]
                add_rows(hidden[column:], context[column:], matrix, WORDS, ids[own], scales[own], sizes[own])
            for layer in range(1, len(plan)):
                count = _gather_active(hidden, plan[layer, INPUTS], active, activations)
                _layer(weights, plan[layer], active, activations, count, hidden)
            # The value starts as the option's obvious value, which the network corrects.
            for unit in range(_gather_active(hidden, len(output), active, activations)):
                values[i, option] += activations[unit] * output[active[unit]]


@row_function
def _block_at(plan: NDArray[np.int64], column: int) -> int:
    """The word at which a layer's block for the LANES columns from `column` starts."""
    start: int = plan[OFFSET] + column // 2 * (1 + plan[INPUTS])
    return start


@row_function
def _layer(
    weights: NDArray[np.uint32], plan: NDArray[np.int64], ids: Ids, scales: Floats, count: int, out: Floats
) -> None:
    """out = the bias + the sum of scales[k] * matrix[ids[k]], for k below `count`."""
    for column in range(0, plan[WIDTH], LANES):
        block = weights[_block_at(plan, column) :]
        add_rows(out[column:], block, block[WORDS:], WORDS, ids, scales, count)


@row_function
def _gather_active(hidden: Floats, width: int, active: Ids, activations: Floats) -> int:
    """A ReLU with a sparse result: list the units above 0 and their values, and return how many."""
    count = 0
    for column in range(0, width, LANES):
        lanes = positive_lanes(hidden[column:])
        while lanes:
            unit = column + trailing_zeros(lanes)
            active[count] = unit
            activations[count] = hidden[unit]
            count += 1
            lanes &= lanes - 1
    return count
