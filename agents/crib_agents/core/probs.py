"""Between the chance of each option, the chance of each card, and a move."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.core import options
from crib_agents.core.options import Moves
from crib_env import layout as at
from crib_env.kernels.compiled import row_function
from crib_env.layout import Rows

# (n, MAX_OPTIONS), or (n, 52) by card. Each row sums to 1.
Probs: TypeAlias = NDArray[np.float64]


def option_moves(views: Rows) -> NDArray[np.int8]:
    """(n, MAX_OPTIONS, 2): each option's cards, NONE where it is not open."""
    moves = np.full((len(views), options.MAX_OPTIONS, 2), at.NONE, np.int8)
    _write_moves(np.ascontiguousarray(views), moves)
    return moves


def probs_of_moves(views: Rows, moves: Moves) -> Probs:
    """Certainty of the option that each move is."""
    odds = np.zeros((len(views), options.MAX_OPTIONS))
    _mark_moves(np.ascontiguousarray(views), np.ascontiguousarray(moves, np.int8), odds)
    return odds


def first_card_probs(views: Rows, odds: Probs) -> Probs:
    """By card. Of two cards to be discarded, the lower goes first."""
    by_card = np.zeros((len(views), 53))  # Options that are not open fall in the last column.
    np.add.at(by_card, (np.arange(len(views))[:, None], option_moves(views)[:, :, 0]), odds)
    return by_card[:, :52]


def before_discarding(views: Rows) -> tuple[Rows, NDArray[np.int8]]:
    """Each view from before the first of two discards, and the card that has since gone, or NONE."""
    whole, gone = views.copy(), np.full(len(views), at.NONE, np.int8)
    held = views[np.arange(len(views)), at.HELD + views[:, at.TURN]]
    rows = np.flatnonzero((views[:, at.PLAYERS] == 2) & (held == at.MAX_DEALT - 1))
    seats = views[rows, at.TURN]
    hands = rows[:, None], at.HANDS + at.MAX_DEALT * seats[:, None] + np.arange(at.MAX_DEALT)
    gone[rows] = views[hands][:, -1]
    whole[hands], whole[rows, at.HELD + seats] = np.sort(views[hands]), at.MAX_DEALT
    return whole, gone


@row_function
def _write_moves(views: Rows, moves: NDArray[np.int8]) -> None:
    for i in range(len(views)):
        for option in range(options.option_count(views[i])):
            if options.is_open(views[i], option):
                options.write_move(views[i], option, moves[i, option])


@row_function
def _mark_moves(views: Rows, moves: Moves, odds: Probs) -> None:
    for i in range(len(views)):
        odds[i, options.option_of(views[i], moves[i, 0], moves[i, 1])] = 1
