"""The shape of the features: for each view, short lists of (id, weight).

List 0 is the context, shared by all options; list k + 1 describes option k, and is empty if that is closed.
An option's list starts with FIGURES real numbers, at ids 0 up.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_env.engine.bits import unsigned
from crib_env.kernels.compiled import inlined, row_function

VERSION = 1
SLOTS = 48
FIGURES = 7
CLOSED = -1e9  # the value of an option that is not open

Ids: TypeAlias = NDArray[np.int16]
Floats: TypeAlias = NDArray[np.float32]
Sizes: TypeAlias = NDArray[np.int16]


class Features(NamedTuple):
    ids: Ids  # (n, 1 + options, SLOTS)
    weights: Floats  # (n, 1 + options, SLOTS)
    sizes: Sizes  # (n, 1 + options): the length of each list
    obvious: Floats  # (n, options): the plain value in points, which a network corrects


class Vocabulary:
    """Hands out consecutive blocks of ids."""

    def __init__(self, start: int) -> None:
        self.size = start

    def block(self, *dimensions: int) -> int:
        """The first id of a new block, which has an id for each cell of an array of this shape."""
        first = self.size
        self.size += int(np.prod(dimensions))
        return first


@inlined
@row_function
def put(ids: Ids, weights: Floats, size: int, feature: int, weight: float) -> int:
    """Append to a list and return its new size. A full list drops the feature."""
    if size == SLOTS:
        return size
    ids[unsigned(size)] = feature
    weights[unsigned(size)] = weight
    return size + 1
