"""What the end of a deal is worth to a seat, and what the coach finds for each move."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.rank_sets import Weights
from crib_agents.core.win_table import WinProbs, value_at_end
from crib_agents.network.net import ShippedNet
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.scoring import RankPoints, hand_points, rank_points
from crib_env.kernels.compiled import row_function
from crib_env.layout import Rows

# The last axis of a `Worths`. WIN is the chance of winning. STAKE is what is left to play for once that is
# settled: the lead in points, and the skunk. PEGGING is what the rest of the play adds to the lead.
WIN, STAKE, PEGGING = range(3)
Worths: TypeAlias = NDArray[np.float64]

# A skunk is half a win on the tables' scale, and early in a game a point is about a fortieth of one.
_POINTS_A_WIN = 40


class Found(NamedTuple):
    """By option. Errors are standard errors, and a gap is to the best option."""

    worths: Worths
    errors: Weights  # of the chance of winning
    gap_errors: Worths
    worlds: Rows  # the hidden cards that were imagined
    weights: Weights


def leads(states: Rows, seat: int) -> Weights:
    """A seat's score, less the average of the other sides'."""
    players = int(states[0, at.PLAYERS])
    sides = rules.side_count(players)
    scores = states[:, at.SCORES : at.SCORES + sides].astype(np.float64)
    ahead: Weights = (sides * scores[:, rules.side_of(players, seat)] - scores.sum(axis=1)) / (sides - 1)
    return ahead


def final_worths(states: Rows, seat: int) -> Worths:
    """(n, 2): WIN and STAKE, once the deal has been counted or the game is over."""
    players, worths = int(states[0, at.PLAYERS]), np.zeros((len(states), 2))
    _value(states, seat, ShippedNet().network(players).table.values, 0, worths, WIN)
    if players == 3:  # Only a game of two sides has a table of skunks.
        worths[:, STAKE] = worths[:, WIN]
    else:
        _value(states, seat, ShippedNet("skunk").network(2).table.values, 1, worths, STAKE)
    worths[:, STAKE] = _POINTS_A_WIN * worths[:, STAKE] + leads(states, seat)
    return worths


def counts(cards: NDArray[np.integer], starters: NDArray[np.integer] | int, crib: bool) -> NDArray[np.int64]:
    """What each row of four cards scores in the show."""
    five, points = np.empty((len(cards), at.KEPT + 1), np.int8), np.empty(len(cards), np.int64)
    five[:, : at.KEPT], five[:, at.KEPT] = cards, starters
    _count(five, crib, rank_points(), points)
    return points


@row_function
def _value(states: Rows, seat: int, table: WinProbs, skunks: int, worths: Worths, column: int) -> None:
    for i in range(len(states)):
        worths[i, column] = value_at_end(table, skunks, states[i], seat)


@row_function
def _count(five: Rows, crib: bool, table: RankPoints, points: NDArray[np.int64]) -> None:
    for i in range(len(five)):
        points[i] = hand_points(table, five[i, 0], five[i, 1], five[i, 2], five[i, 3], five[i, 4], crib)
