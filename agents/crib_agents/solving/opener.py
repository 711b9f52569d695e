"""The solver's first two cards: the network's values, corrected by those of the solved play under them."""

import functools
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.core import options
from crib_agents.core.ranges import Hands, hand_numbers
from crib_agents.core.tensor_files import TensorFormat, checksum
from crib_agents.features.sparse import Floats
from crib_agents.network.lookahead import LEADING, SHAPES
from crib_agents.network.net import NetAgent, ValueAgent
from crib_env import layout as at
from crib_env.errors import BadInput
from crib_env.formats.shipped import shipped_folder
from crib_env.kernels.compiled import row_function
from crib_env.layout import Rows

# In points, by the lead (or LEADING), the rank to lay and the number of the other three.
Corrections: TypeAlias = NDArray[np.float32]

SHAPE = SHAPES["openings"]
FILES = TensorFormat("cribbage-rl openings", 1, "file of the solver's openings", "Install this release again")
FILE_NAME = "solver-openings.safetensors"
# They are found far from the end, so they fade between these needs.
_NONE_FROM, WHOLE_FROM = 12, 32


class Opener(ValueAgent):
    def __init__(self, net: NetAgent, corrections: Corrections) -> None:
        self._net, self._corrections = net, corrections

    def values(self, views: Rows) -> Floats:
        values = self._net.values(views)
        _correct(np.ascontiguousarray(views), self._corrections, hand_numbers(3), values)
        return values


@functools.cache
def shipped_corrections() -> Corrections:
    """They fit the shipped network alone."""
    header, tensors = FILES.read(path := shipped_folder("checkpoints") / FILE_NAME)
    if header.get("crc32") != checksum(tensors.values()) or tensors["corrections"].shape != SHAPE:
        raise BadInput(f"{path}: it is damaged. {FILES.remedy}")
    return tensors["corrections"].astype(np.float32)


@row_function
def _correct(views: Rows, corrections: Corrections, numbers: Hands, values: Floats) -> None:
    for i in range(len(views)):
        view = views[i]
        if view[at.PHASE] == at.PLAYING and view[at.LAID] < 2:
            need = view[at.TARGET] - max(view[at.SCORES], view[at.SCORES + 1])
            share = min(max((need - _NONE_FROM) / (WHOLE_FROM - _NONE_FROM), 0.0), 1.0)
            lead = view[at.PLAYS] >> 2 if view[at.LAID] else LEADING
            for option in range(at.KEPT):
                rest = 0
                for other in range(at.KEPT):
                    rest = rest if other == option else 13 * rest + options.rank_held(view, other)
                values[i, option] += share * corrections[lead, options.rank_held(view, option), numbers[rest]]
