"""The compiled side of `hindsight`: playing a noted deal up to any move, and imagining other cards."""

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
)
from crib_env import layout as at
from crib_env.engine import dealing, rules
from crib_env.engine.views import write_view
from crib_env.kernels.compiled import Kernel, row_function
from crib_env.kernels.rng import mix
from crib_env.layout import Row, Rows
from crib_training.arena.luck.meter_kernels import Numbers
from crib_training.arena.referee import NOTED_PLAYS, Notes, noted_crib


@Kernel
def play_noted(i: int, notes: Notes, steps: Numbers, states: Rows, moves: Moves) -> None:
    """Make so many of a deal's whole moves, and write the next. A forced card or none shows as NONE."""
    for step in range(steps[i] + 1):
        if step:
            make_move(states[i], moves[i])
        _noted_move(states[i], notes[i], moves[i])
    if rules.legal_count(states[i]) < 2:
        moves[i, 0] = at.NONE


@Kernel
def redeal_unseen(i: int, keys: Numbers, draws: Numbers, states: Rows) -> None:
    """Redeal all that the seat to move has not seen. Draw 0 is the real deal, and stays."""
    if draws[i]:
        write_view(states[i], states[i, at.TURN], states[i])
        dealing.deal_unseen(states[i], keys[i])


@Kernel
def deal_afresh(i: int, keys: Numbers, draws: Numbers, states: Rows) -> None:
    if draws[i]:
        dealing.deal(states[i], states[i, at.DEALER], keys[i])


@Kernel
def mix_all(i: int, keys: Numbers, counters: Numbers, mixed: Numbers) -> None:
    mixed[i] = mix(keys[i], counters[i])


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
        crib = noted_crib(note)
        hand = rules.hand_at(state[at.TURN])
        thrown = 0
        for slot in range(hand, hand + state[at.HELD + state[at.TURN]]):
            if crib >> state[slot] & 1:
                move[thrown] = state[slot]
                thrown += 1
