"""Pone's chance of winning once both hands are counted, with the crib and the rest of the game to come."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.public_pegging import Play, needs_of
from crib_agents.core.win_table import MAX_NEED, WinProbs
from crib_env.kernels.compiled import inlined, row_function

# (MAX_NEED + 1, MAX_NEED + 1), by what pone and the dealer then still need.
ShowTable: TypeAlias = NDArray[np.float32]

CRIB_SCORES = 30

# This share of a value goes by the lead in points, so that a game which is decided is still played well.
_FOR_POINTS = 0.004


def show_table(wins: WinProbs, cribs: NDArray[np.float64]) -> ShowTable:
    """From a two-handed win table, and the chance of each score of the crib."""
    needs = np.arange(MAX_NEED + 1)
    after_crib = np.zeros((MAX_NEED + 1, MAX_NEED + 1))
    lead = 0.5 + (needs[None, 1:] - needs[1:, None]) / (2 * MAX_NEED)
    after_crib[1:, 1:] = (1 - _FOR_POINTS) * wins[:, :, 0, 1].T + _FOR_POINTS * lead  # Pone deals next.
    table = sum(odds * after_crib[:, np.maximum(needs - points, 0)] for points, odds in enumerate(cribs))
    chances = np.ascontiguousarray(table, np.float32)
    chances[0] = 1  # Pone counts first.
    return chances


@inlined
@row_function
def pones_chance(table: ShowTable, play: Play, pones_hand: int, dealers_hand: int) -> float:
    """Once the play is over, with hands that count so much."""
    pone, dealer = needs_of(play)
    pone = max(pone - pones_hand * (dealer > 0), 0)
    chance: float = table[np.uint64(pone), np.uint64(max(dealer - dealers_hand, 0))]
    return chance
