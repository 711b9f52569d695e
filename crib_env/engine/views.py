"""What one seat has seen. This is the only place that hides cards."""

import numpy as np

from crib_env import layout as at
from crib_env.engine.rules import hand_at, seat_after
from crib_env.kernels.compiled import Kernel, row_function
from crib_env.layout import Row, Rows


@row_function
def copy_row(source: Row, row: Row) -> None:
    for field in range(at.SIZE):
        row[field] = source[field]


@row_function
def write_view(state: Row, seat: int, view: Row) -> None:
    """Cards turned up in the show are told by events, and stay hidden here."""
    copy_row(state, view)
    view[at.VIEWER] = seat
    for field in range(at.HEELS, at.CARDS):
        view[field] = 0
    view[at.CRIB_EXTRA] = at.NONE
    view[at.STARTER] = _unless(state[at.PHASE] == at.DISCARDING, state[at.STARTER])
    for places in range(1, state[at.PLAYERS]):
        other = seat_after(state[at.PLAYERS], seat, places)
        hand, held = hand_at(other), state[at.HELD + other]
        for slot in range(at.MAX_DEALT):
            view[hand + slot] = _unless((slot < held) | (slot >= at.KEPT), state[hand + slot])


@row_function
def _unless(hidden: bool, card: int) -> int:
    """The card, or NONE, with no branch to guess wrong."""
    return card | at.NONE * hidden


@Kernel
def write_mover_views(i: int, states: Rows, views: Rows) -> None:
    write_view(states[i], states[i, at.TURN], views[i])


def view_of(state: Row, seat: int) -> Row:
    view = np.empty(at.SIZE, np.int8)
    write_view(state, seat, view)
    return view


def mover_views(states: Rows) -> Rows:
    """For each state, the view of the seat to move."""
    views = np.empty((len(states), at.SIZE), np.int8)
    write_mover_views(len(states), np.ascontiguousarray(states), views)
    return views
