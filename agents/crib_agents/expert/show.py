"""From the show of a deal to the probability of winning the game, for every size of crib at once.

Sides go by the order of the show, as in the win table. A side's need is how far it is from the target.
The needs by side, and the counts of the hands by turn, are each packed in one number, a byte apiece.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.win_table import MAX_NEED, WinProbs, look_up
from crib_env.engine import rules
from crib_env.kernels.compiled import row_function

# A side's win probability once a deal is over. The axes: the side; the first side's need - 1; the middle
# side's need - 1, if there are three; and MAX_NEED less the dealer's need, which runs on past the game's end.
WinsAfterDeal: TypeAlias = NDArray[np.float32]
# (CRIB_SIZES,): something for each number of points in the crib.
ByCrib: TypeAlias = NDArray[np.float64]

CRIB_SIZES = 24  # The few cribs worth more count as the last.
# With so few points to go, a side may well be out in this deal, and points stop being all alike.
NEAR_END = 30
# The least win probability that a point is worth. It breaks ties when the game is as good as won or lost.
TIE_BREAK = 1e-6


@row_function
def in_byte(value: int, place: int) -> int:
    return value << (8 * place)


@row_function
def byte_at(packed: int, place: int) -> int:
    return (packed >> (8 * place)) & 255


@row_function
def packed_needs(first: int, second: int, third: int) -> int:
    return first | in_byte(second, 1) | in_byte(third, 2)


def wins_after_deal(wins: WinProbs) -> WinsAfterDeal:
    """The win table, laid out so that the sizes of the crib lie side by side."""
    sides = 2 if wins.shape[2] == 1 else 3
    after = np.zeros((sides, MAX_NEED, MAX_NEED if sides == 3 else 1, MAX_NEED + CRIB_SIZES), np.float32)
    after[-1, :, :, MAX_NEED:] = 1
    _fill_wins_after_deal(after, wins)
    return after


@row_function
def _fill_wins_after_deal(after: WinsAfterDeal, wins: WinProbs) -> None:
    sides = len(after)
    for first in range(MAX_NEED):
        for middle in range(after.shape[2]):
            for score in range(MAX_NEED):
                # In the next deal the order is one place on.
                if sides == 2:
                    win_probs = look_up(wins, MAX_NEED - score, first + 1, 1)
                else:
                    win_probs = look_up(wins, middle + 1, MAX_NEED - score, first + 1)
                for side in range(sides):
                    after[side, first, middle, score] = win_probs[(side - 1) % sides]


@row_function
def add_show(totals: ByCrib, wins: WinsAfterDeal, players: int, side: int, needs: int, counts: int) -> None:
    """Add a side's win probabilities, given the needs after the pegging (0 if out) and the hands' counts."""
    dealers_side = rules.side_count(players) - 1
    for other in range(dealers_side + 1):
        if byte_at(needs, other) == 0:
            _add_result(totals, other == side)
            return
    for turn in range(players):
        other = rules.side_of(players, turn)
        points = byte_at(counts, turn)
        if points >= byte_at(needs, other):
            _add_result(totals, other == side)
            return
        needs -= in_byte(points, other)
    middle = byte_at(needs, 1) - 1 if dealers_side == 2 else 0
    by_crib = wins[side, byte_at(needs, 0) - 1, middle, MAX_NEED - byte_at(needs, dealers_side) :]
    for crib in range(CRIB_SIZES):
        totals[crib] += by_crib[crib]


@row_function
def _add_result(totals: ByCrib, won: bool) -> None:
    for crib in range(CRIB_SIZES):
        totals[crib] += won


@row_function
def mean_over_cribs(values: ByCrib, crib_probs: ByCrib) -> float:
    mean = 0.0
    for crib in range(CRIB_SIZES):
        mean += crib_probs[crib] * values[crib]
    return mean
