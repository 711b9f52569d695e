"""The compiled side of `hindsight`: going back to any move of a noted deal, and imagining other cards."""

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Moves
from crib_agents.core.rollouts import make_move
from crib_agents.core.win_table import (
    Ledger,
    WinProbs,
    needs_of,
    order_of,
    pick,
    value_after_ledger,
    value_at_end,
)
from crib_env import layout as at
from crib_env.engine import dealing, rules
from crib_env.engine.views import copy_row, write_view
from crib_env.kernels.compiled import Kernel, row_function
from crib_env.kernels.rng import mix
from crib_env.layout import Row, Rows
from crib_training.arena.luck.meter_kernels import Numbers
from crib_training.arena.referee import NOTED_PLAYS, Notes, note_cards, noted_crib


@Kernel
def go_to(i: int, starts: Rows, notes: Notes, steps: Numbers, states: Rows, moves: Moves) -> None:
    """The state after so many whole moves, and the move made there. A forced card or none shows as NONE."""
    state, move = states[i], moves[i]
    copy_row(starts[i], state)
    for step in range(steps[i] + 1):
        if step:
            make_move(state, move)
        _noted_move(state, notes[i], move)
    if rules.legal_count(state) < 2:
        move[0] = at.NONE


@Kernel
def imagine(i: int, states: Rows, keys: Numbers, starts: Rows, notes: Notes) -> None:
    """Redeal all that the seat to move has not seen, and change the deal's start and its note to match."""
    state, start = states[i], starts[i]
    write_view(state, state[at.TURN], state)
    dealing.deal_unseen(state, keys[i])
    start[at.STARTER], start[at.CRIB_EXTRA] = state[at.STARTER], state[at.CRIB_EXTRA]
    note_cards(state, notes[i])
    for seat in range(state[at.PLAYERS]):
        hand, dealt, cards = rules.hand_at(seat), rules.cards_dealt(state[at.PLAYERS]), 0
        for slot in range(hand, hand + dealt):
            cards |= 1 << state[slot]
        for slot in range(hand, hand + dealt):
            start[slot] = dealing.lowest_card(cards)
            cards &= cards - 1


@Kernel
def deal_afresh(i: int, keys: Numbers, states: Rows) -> None:
    dealing.deal(states[i], states[i, at.DEALER], keys[i])


@Kernel
def mix_all(i: int, keys: Numbers, counters: Numbers, mixed: Numbers) -> None:
    mixed[i] = mix(keys[i], counters[i])


@Kernel
def values_at_end(i: int, finished: Rows, seats: Numbers, table: WinProbs, out: NDArray[np.float64]) -> None:
    out[i] = value_at_end(table, 0, finished[i], seats[i])


@Kernel
def values_after(
    i: int, starts: Rows, ledgers: Ledger, seats: Numbers, table: WinProbs, out: NDArray[np.float64]
) -> None:
    a, b, c = needs_of(starts[i])
    order = order_of(starts[i, at.PLAYERS], starts[i, at.DEALER], seats[i])
    out[i] = pick(value_after_ledger(table, 0, ledgers[i], a, b, c), order)


@row_function
def _noted_move(state: Row, note: Notes, move: Moves) -> None:
    move[0] = move[1] = at.NONE
    if state[at.PHASE] == at.PLAYING:
        move[0] = note[NOTED_PLAYS + state[at.LAID]]
    elif state[at.PHASE] == at.DISCARDING:
        crib, hand, thrown = noted_crib(note), rules.hand_at(state[at.TURN]), 0
        for slot in range(hand, hand + state[at.HELD + state[at.TURN]]):
            if crib >> state[slot] & 1:
                move[thrown] = state[slot]
                thrown += 1
