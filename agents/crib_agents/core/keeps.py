"""Dealing the cards that a view hides, and having seats throw from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crib_agents.core.options import Moves
from crib_agents.core.rank_sets import Hands, cards_at, deal_ranks, set_numbers
from crib_agents.core.rollouts import Choose, make_moves
from crib_env import layout as at
from crib_env.engine.dealing import clear_table
from crib_env.engine.history import go_back
from crib_env.engine.short_deck import set_short_ranks
from crib_env.engine.views import mover_views
from crib_env.layout import Row, Rows


class Keeps(NamedTuple):
    """Equally likely hands, after the discard."""

    cards: Rows  # (n, MAX_DEALT): the four kept and the two thrown, each ascending
    numbers: Hands  # of the ranks kept


def discard_view(scores: Sequence[int], dealer: int, seat: int, ranks: int = 0) -> Row:
    """The view of a seat that is to discard, with its own cards left out. `ranks` are a short deck's."""
    players = len(scores)
    view = np.zeros(at.SIZE, np.int8)
    view[at.PLAYERS] = players
    view[at.TARGET] = 121
    view[at.SCORES : at.SCORES + players] = scores
    clear_table(view, dealer)
    set_short_ranks(view, ranks)
    while view[at.TURN] != seat:
        view[at.HELD + view[at.TURN]] = at.KEPT
        view[at.TURN] = (view[at.TURN] + 1) % players
    view[at.VIEWER] = seat
    return view


def deal_behind(view: Row, count: int, key: int) -> Rows:
    """`count` states drawn uniformly from those that fit a view, or none if none does."""
    states = np.repeat(view[None], count, axis=0)
    any_ranks = np.zeros(count, np.int64)
    fitting: Rows = states[deal_ranks(states, 0, any_ranks, any_ranks, key)]
    return fitting


def deal_and_throw(view: Row, choose: Choose, count: int, key: int) -> Rows:
    """States at the lead, from a view of the discard. `after_move` replaces the viewer's throw."""
    states, _ = go_back(deal_behind(view, count, key), 0)
    for _ in range(view[at.PLAYERS]):
        seat = int(states[0, at.TURN])
        if seat == view[at.VIEWER]:
            moves = np.full((count, 2), at.NONE, np.int8)
            moves[:, : states[0, at.HELD + seat] - at.KEPT] = cards_at(states, seat)[:, at.KEPT :]
        else:
            moves = np.ascontiguousarray(choose(mover_views(states)), np.int8)
        make_moves(count, states, moves)
    return states


def after_move(view: Row, worlds: Rows, move: Moves) -> Rows:
    """A copy of the worlds behind a view, once the viewer has made a move."""
    states = worlds.copy()
    if view[at.PHASE] == at.PLAYING:
        make_moves(len(states), states, np.tile(move, (len(states), 1)))
    else:
        thrown = view[None].copy()
        make_moves(1, thrown, move[None].copy())
        cards_at(states, int(view[at.VIEWER]))[:] = cards_at(thrown, int(view[at.VIEWER]))
    return states


def ask_keeps(choose: Choose, view: Row, count: int, key: int) -> Keeps:
    """What a seat keeps from hands dealt at random. `view` is from `discard_view`."""
    states = deal_behind(view, count, key)
    make_moves(count, states, np.ascontiguousarray(choose(mover_views(states)), np.int8))
    cards = cards_at(states, int(view[at.VIEWER])).copy()
    return Keeps(cards, set_numbers(cards[:, : at.KEPT]))
