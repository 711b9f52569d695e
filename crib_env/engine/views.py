"""What one seat has seen. This is the only place that hides cards.

A short deck's view also hides what that game lacks. Pone is always seat 0, and suits are handed out afresh.
"""

import numpy as np

from crib_env import layout as at
from crib_env.engine.bits import nibble, rank_of
from crib_env.engine.rules import hand_at, seat_after
from crib_env.engine.short_deck import short_ranks
from crib_env.kernels.compiled import Kernel, inlined, row_function
from crib_env.layout import Row, Rows


@row_function
def copy_row(source: Row, row: Row) -> None:
    for field in range(at.SIZE):
        row[field] = source[field]


@inlined
@row_function
def write_view(state: Row, seat: int, view: Row) -> None:
    """Cards turned up in the show are told by events, and stay hidden here. `view` may be `state` itself."""
    copy_row(state, view)
    view[at.VIEWER] = seat
    for field in range(at.HEELS, at.CARDS):
        view[field] = 0
    view[at.CRIB_EXTRA] = at.NONE
    view[at.STARTER] = _unless(state[at.PHASE] == at.DISCARDING, state[at.STARTER])
    for places in range(1, state[at.PLAYERS]):
        other = seat_after(state[at.PLAYERS], seat, places)
        hand = hand_at(other)
        held = state[at.HELD + other]
        for slot in range(at.MAX_DEALT):
            view[hand + slot] = _unless((slot < held) | (slot >= at.KEPT), state[hand + slot])
    if short_ranks(state):
        _make_canonical(view)


@row_function
def _unless(hidden: bool, card: int) -> int:
    """The card, or NONE, with no branch to guess wrong."""
    return card | (at.NONE * hidden)


@row_function
def _make_canonical(view: Row) -> None:
    """Make pone seat 0. Give each rank's suits in order: to the viewer, the starter, then the opponent."""
    if view[at.DEALER] == 0:
        swap_seats(view)
    own = hand_at(view[at.VIEWER])
    other = hand_at(1 - view[at.VIEWER])
    named = 0  # Nibble r is how many cards of rank r have been given a suit.
    for place in range(at.MAX_DEALT + 1 + at.KEPT):
        if place < at.MAX_DEALT:
            field = own + place
        elif place == at.MAX_DEALT:
            field = at.STARTER
        else:  # The opponent's cards as they were laid, which is from its last slot down.
            field = other + at.KEPT - (place - at.MAX_DEALT)
        if view[field] != at.NONE:
            rank = rank_of(view[field])
            view[field] = 4 * rank + nibble(named, rank)
            named += 1 << (4 * rank)
    laid_by_dealer = 0
    for play in range(view[at.LAID]):
        seat = view[at.PLAYED_BY + play]
        earlier = laid_by_dealer if seat else play - laid_by_dealer
        view[at.PLAYS + play] = view[hand_at(seat) + at.KEPT - 1 - earlier]
        laid_by_dealer += seat


@row_function
def swap_seats(row: Row) -> None:
    """Renumber the two seats of a two-handed state or view."""
    for field in (at.SCORES, at.HELD, at.SAID_GO, at.GO_ROOM):
        row[field], row[field + 1] = row[field + 1], row[field]
    for field in range(hand_at(0), hand_at(1)):
        row[field], row[field + at.MAX_DEALT] = row[field + at.MAX_DEALT], row[field]
    for field in range(at.PLAYED_BY, at.PLAYED_BY + row[at.LAID]):
        row[field] = 1 - row[field]
    row[at.DEALER] = 1 - row[at.DEALER]
    row[at.TURN] = 1 - row[at.TURN]
    if row[at.VIEWER] != at.NONE:
        row[at.VIEWER] = 1 - row[at.VIEWER]


@inlined
@Kernel
def write_mover_views(i: int, states: Rows, views: Rows) -> None:
    write_view(states[i], states[i, at.TURN], views[i])


def view_of(state: Row, seat: int) -> Row:
    view = np.empty(at.SIZE, np.int8)
    write_view(state, seat, view)
    return view


def view_as_seated(state: Row, seat: int) -> Row:
    """As `view_of`, but a short deck's seats keep their numbers at the table."""
    view = view_of(state, seat)
    if view[at.DEALER] != state[at.DEALER]:
        swap_seats(view)
    return view


def mover_views(states: Rows) -> Rows:
    """For each state, the view of the seat to move."""
    views = np.empty((len(states), at.SIZE), np.int8)
    write_mover_views(len(states), np.ascontiguousarray(states), views)
    return views
