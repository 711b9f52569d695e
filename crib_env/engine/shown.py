"""What a finished deal turned up for the whole table: a number for each of the 52 cards.

It is the seat that laid the card, or CRIB, or STARTER, or NONE if nobody saw it. A game that ends early
leaves its unplayed cards, or its crib, face down. Nobody is told who threw which card of the crib.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_env import layout as at
from crib_env.engine.rules import shown_cards
from crib_env.errors import BadInput
from crib_env.kernels.compiled import row_function
from crib_env.layout import Row

Shown: TypeAlias = NDArray[np.int8]

CRIB = at.MAX_SEATS
STARTER = CRIB + 1


def shown_of(state: Row) -> Shown:
    """The numbers (52,) for one state whose deal or game is over."""
    if state.shape != (at.SIZE,) or state[at.VIEWER] != at.NONE or state[at.PHASE] < at.DEAL_OVER:
        raise BadInput("only the whole state of one finished deal says what was shown")
    shown = np.empty(52, np.int8)
    write_shown(state, shown)
    return shown


def nothing_shown(*games: int) -> Shown:
    """The numbers before the first deal is over, for one game or for `games`."""
    return np.full((*games, 52), at.NONE, np.int8)


@row_function
def write_shown(state: Row, shown: Shown) -> None:
    for card in range(52):
        shown[card] = at.NONE
    shown[state[at.STARTER]] = STARTER
    for play in range(state[at.LAID]):
        shown[state[at.PLAYS + play]] = state[at.PLAYED_BY + play]
    if state[at.SHOWN] > state[at.PLAYERS]:
        a, b, c, d = shown_cards(state, state[at.PLAYERS])
        shown[a] = shown[b] = shown[c] = shown[d] = CRIB
