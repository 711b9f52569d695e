"""Between the probability of each option, the probability of each card, and a move."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.core import options
from crib_agents.core.options import Moves
from crib_agents.core.sampling import sample_categorical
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


def open_options(views: Rows, width: int = options.MAX_OPTIONS) -> Probs:
    """(n, width): 1 for an option that may be chosen, and 0 for the rest."""
    is_open = np.zeros((len(views), width))
    _mark_open(np.ascontiguousarray(views), is_open)
    return is_open


def sample_moves(views: Rows, probs: Probs, uniforms: NDArray[np.float64]) -> Moves:
    """A move for each view, drawn from its options' probabilities by its number in [0, 1)."""
    moves = np.empty((len(views), 2), np.int8)
    _write_chosen(np.ascontiguousarray(views), sample_categorical(probs, uniforms), moves)
    return moves


def probs_of_moves(views: Rows, moves: Moves) -> Probs:
    """Certainty of the option that each move is."""
    probs = np.zeros((len(views), options.MAX_OPTIONS))
    _mark_moves(np.ascontiguousarray(views), np.ascontiguousarray(moves, np.int8), probs)
    return probs


def first_card_probs(views: Rows, probs: Probs) -> Probs:
    """By card. Of two cards to be discarded, the lower goes first."""
    return sum_by_card(option_moves(views)[:, :, 0], probs)


def sum_by_card(cards: NDArray[np.integer], probs: Probs) -> Probs:
    """(n, 52), from a card and a probability for each option."""
    by_card = np.zeros((len(cards), 53))  # Options that are not open fall in the last column.
    np.add.at(by_card, (np.arange(len(cards))[:, None], np.maximum(cards, at.NONE)), probs)
    return by_card[:, :52]


def before_discarding(views: Rows) -> tuple[Rows, NDArray[np.int8]]:
    """Each view from before the first of two discards, and the card that has since gone, or NONE."""
    whole = views.copy()
    gone = np.full(len(views), at.NONE, np.int8)
    held = views[np.arange(len(views)), at.HELD + views[:, at.TURN]]
    rows = np.flatnonzero((views[:, at.PLAYERS] == 2) & (held == at.MAX_DEALT - 1))
    seats = views[rows, at.TURN]
    hands = rows[:, None], at.HANDS + at.MAX_DEALT * seats[:, None] + np.arange(at.MAX_DEALT)
    gone[rows] = views[hands][:, -1]
    whole[hands] = np.sort(views[hands])
    whole[rows, at.HELD + seats] = at.MAX_DEALT
    return whole, gone


@row_function
def _write_moves(views: Rows, moves: NDArray[np.int8]) -> None:
    for i in range(len(views)):
        for option in range(options.option_count(views[i])):
            if options.is_open(views[i], option):
                options.write_move(views[i], option, moves[i, option])


@row_function
def _mark_moves(views: Rows, moves: Moves, probs: Probs) -> None:
    for i in range(len(views)):
        probs[i, options.option_of(views[i], moves[i, 0], moves[i, 1])] = 1


@row_function
def _mark_open(views: Rows, is_open: Probs) -> None:
    for i in range(len(views)):
        for option in range(options.option_count(views[i])):
            is_open[i, option] = options.is_open(views[i], option)


@row_function
def _write_chosen(views: Rows, chosen: NDArray[np.int64], moves: Moves) -> None:
    for i in range(len(views)):
        options.write_move(views[i], chosen[i], moves[i])
