"""From the points of a deal to the chance of winning the game, for every size of crib at once.

Sides go by the order of the show, as in the win table. Needs and counts are packed, eight bits each.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.win_table import MAX_NEED, WinProbs, look_up
from crib_env.engine import rules
from crib_env.kernels.compiled import row_function

# A side's chance once a deal is over. The axes: the side; the first side's need - 1; the middle side's
# need - 1, if there are three; and MAX_NEED less the dealer's need, which runs on past the end of the game.
Outlook: TypeAlias = NDArray[np.float32]
# (CRIBS,): something for each number of points in the crib.
ByCrib: TypeAlias = NDArray[np.float64]

CRIBS = 24  # The few cribs worth more count as the last.
# With so few points to go, a side may well be out in this deal, and points stop being all alike.
NEAR_END = 30


def outlook_from(wins: WinProbs) -> Outlook:
    sides = 2 if wins.shape[2] == 1 else 3
    outlook = np.zeros((sides, MAX_NEED, MAX_NEED if sides == 3 else 1, MAX_NEED + CRIBS), np.float32)
    outlook[-1, :, :, MAX_NEED:] = 1
    _fill_outlook(outlook, wins)
    return outlook


@row_function
def _fill_outlook(outlook: Outlook, wins: WinProbs) -> None:
    sides = len(outlook)
    for first in range(MAX_NEED):
        for middle in range(outlook.shape[2]):
            for score in range(MAX_NEED):
                # In the next deal the order is one place on.
                if sides == 2:
                    chances = look_up(wins, MAX_NEED - score, first + 1, 1)
                else:
                    chances = look_up(wins, middle + 1, MAX_NEED - score, first + 1)
                for side in range(sides):
                    outlook[side, first, middle, score] = chances[(side - 1) % sides]


@row_function
def add_show(chances: ByCrib, outlook: Outlook, players: int, side: int, needs: int, counts: int) -> None:
    """Add a side's chances, given each side's need after the play (0 if out) and what each hand counts."""
    last = rules.side_count(players) - 1
    for other in range(last + 1):
        if needs >> 8 * other & 255 == 0:
            _add_result(chances, other == side)
            return
    for turn in range(players):
        other, points = rules.side_of(players, turn), counts >> 8 * turn & 255
        if points >= needs >> 8 * other & 255:
            _add_result(chances, other == side)
            return
        needs -= points << 8 * other
    middle = (needs >> 8 & 255) - 1 if last == 2 else 0
    ahead = outlook[side, (needs & 255) - 1, middle, MAX_NEED - (needs >> 8 * last & 255) :]
    for crib in range(CRIBS):
        chances[crib] += ahead[crib]


@row_function
def _add_result(chances: ByCrib, won: bool) -> None:
    for crib in range(CRIBS):
        chances[crib] += won


@row_function
def over_cribs(chances: ByCrib, odds: ByCrib) -> float:
    average = 0.0
    for crib in range(CRIBS):
        average += odds[crib] * chances[crib]
    return average
