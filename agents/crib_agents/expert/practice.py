"""Pegging practice, on hands that were really kept: it forms the habits, and prices each hand's pegging."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.core import options
from crib_agents.expert.habits import (
    Habits,
    card_by_habit,
    card_worth,
    cells_of,
    finish_by_habit,
    ranks_in_hand,
    stage_in,
    without,
)
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.dealing import clear_table, lowest_card
from crib_env.engine.views import copy_row
from crib_env.kernels.compiled import row_function
from crib_env.kernels.rng import below, mix
from crib_env.layout import Row, Rows

# (deals, players): sets of four cards, by place from the dealer, who is seat 0 in practice.
KeptHands: TypeAlias = NDArray[np.int64]
Totals: TypeAlias = NDArray[np.float64]

_RATE = 0.06
_STRAY = 12  # One card in this many is laid at random, so that habits cover poor play too.


@row_function
def form_habits(
    habits: Habits,
    visits: Habits,
    kept: KeptHands,
    deals: int,
    pace: float,
    key: int,
    rows: Rows,
    errors: Totals,
) -> None:
    """Try each card on the same hidden cards, and move its worth towards how it fared against the others.

    `pace`, up to 1, scales the moves. `visits` counts each cell's updates.
    `rows` (2) and `errors` (KEPT) are scratch.
    """
    state, trial = rows[0], rows[1]
    for deal in range(deals):
        _seat_hands(state, kept, at.NONE, 0, mix(key, 2 * deal))
        while state[at.PHASE] == at.PLAYING:
            luck = mix(mix(key, 2 * deal + 1), state[at.LAID])
            first, legal = rules.hand_at(state[at.TURN]), rules.legal_count(state)
            if state[first] >> 2 != state[first + legal - 1] >> 2:
                _learn(habits, visits, state, trial, errors, luck, _RATE * pace)
            card = card_by_habit(state, habits, mix(luck, -2))
            if below(mix(luck, -3), _STRAY) == 0:
                card = state[first + below(mix(luck, -4), legal)]
            rules.move(state, card)


@row_function
def add_pegging(
    pegging: Totals, habits: Habits, kept: KeptHands, place: int, hand: int, deals: int, key: int, state: Row
) -> None:
    """Add to `pegging` what each side pegs, on average, when the set of cards `hand` is held at `place`."""
    for deal in range(deals):
        _seat_hands(state, kept, place, hand, mix(key, 2 * deal))
        luck = mix(key, 2 * deal + 1)
        finish_by_habit(state, card_by_habit(state, habits, luck), habits, luck)
        for side in range(len(pegging)):
            pegging[side] += state[at.SCORES + side] / deals


@row_function
def _seat_hands(state: Row, kept: KeptHands, place: int, hand: int, key: int) -> None:
    """Start the play with `hand` at `place`, and at each other place a hand from a random deal."""
    state[at.PLAYERS], state[at.TARGET] = kept.shape[1], 121
    clear_table(state, 0)
    state[at.PHASE] = at.PLAYING
    taken = hand
    for seat in range(kept.shape[1]):
        cards = hand if seat == place else 0
        draws = 0
        while not cards:
            cards = kept[below(mix(mix(key, seat), draws), len(kept)), seat]
            cards *= cards & taken == 0
            draws += 1
        taken |= cards
        state[at.SCORES + seat], state[at.HELD + seat] = 0, at.KEPT
        for slot in range(at.KEPT):
            state[rules.hand_at(seat) + slot] = lowest_card(cards)
            cards &= cards - 1


@row_function
def _learn(
    habits: Habits, visits: Habits, state: Row, trial: Row, errors: Totals, key: int, rate: float
) -> None:
    seat, count, sides = state[at.TURN], state[at.COUNT], rules.side_count(state[at.PLAYERS])
    stage, history, hand = stage_in(state), rules.history_of(state), ranks_in_hand(state)
    total, tried = 0.0, 0
    for slot in range(state[at.HELD + seat]):
        if options.can_lay(state, slot):
            card = state[rules.hand_at(seat) + slot]
            copy_row(state, trial)
            finish_by_habit(trial, card, habits, key)
            errors[slot] = -card_worth(habits, stage, history, count, card >> 2, without(hand, slot))
            for side in range(sides):
                errors[slot] += (trial[at.SCORES + seat] - trial[at.SCORES + side]) / (sides - 1)
            total, tried = total + errors[slot], tried + 1
    for slot in range(state[at.HELD + seat]):
        if options.can_lay(state, slot):
            step, rest = rate * (errors[slot] - total / tried), without(hand, slot)
            cells = cells_of(stage, history, count, state[rules.hand_at(seat) + slot] >> 2)
            for cell in cells[:3]:
                _nudge(habits, visits, cell, step)
            while rest:
                for cell in cells[3:]:
                    _nudge(habits, visits, cell + (rest & 15), step)
                rest >>= 4


@row_function
def _nudge(habits: Habits, visits: Habits, cell: int, step: float) -> None:
    visits[cell] += 1
    habits[cell] += step / math.sqrt(visits[cell] + 25)
