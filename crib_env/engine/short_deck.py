"""Which ranks a short-deck game is played with. A state or a view carries them, as a bit for each rank.

Such a game is one two-handed deal in which suits do not exist. The full game's ranks are given as 0.
"""

import numpy as np
from numpy.typing import NDArray

from crib_env import layout as at
from crib_env.kernels.compiled import inlined, row_function
from crib_env.layout import Row, Rows

_LOW_RANKS = 7  # An int8 field holds this many, and the next field holds the rest.


@inlined
@row_function
def short_ranks(row: Row) -> int:
    """The ranks of a short deck, or 0 in the full game."""
    ranks: int = row[at.SHORT_DECK] | (row[at.SHORT_DECK + 1] << _LOW_RANKS)
    return ranks if row[at.PLAYERS] == 2 else 0


@row_function
def set_short_ranks(row: Row, ranks: int) -> None:
    """Call this after `clear_table`, which goes back to the full deck."""
    row[at.SHORT_DECK] = ranks & ((1 << _LOW_RANKS) - 1)
    row[at.SHORT_DECK + 1] = ranks >> _LOW_RANKS


def batch_ranks(rows: Rows) -> NDArray[np.int64]:
    """`short_ranks` of each row."""
    low, high = rows[:, at.SHORT_DECK : at.SHORT_DECK + 2].astype(np.int64).T
    return np.where(rows[:, at.PLAYERS] == 2, low | (high << _LOW_RANKS), 0)
