"""Playing deals out in batches, with every seat acting on its own view."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.core import options
from crib_agents.core.options import Moves
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.dealing import start_game
from crib_env.engine.scoring import RankPoints, rank_points
from crib_env.engine.views import write_view
from crib_env.kernels.compiled import Kernel, row_function
from crib_env.kernels.devices import Device
from crib_env.kernels.rng import mix
from crib_env.layout import Row, Rows

Choose: TypeAlias = Callable[[Rows], Moves]
Indices: TypeAlias = NDArray[np.int64]


def play_out(
    device: Device, states: Rows, choose: Choose, watch: Callable[[Indices, Moves], None] | None = None
) -> None:
    """Play each state, in place, until its show is due or its game is over.

    `choose` is asked only where there is a choice. `watch(indices, moves)` is called before those are made.
    """
    indices = device.where(states[:, at.PHASE] <= at.PLAYING)[0]
    moves = device.zeros((len(indices), 2), np.int8) + at.NONE
    while len(indices):
        views = device.zeros((len(indices), at.SIZE), np.int8)
        device.run(_advance, len(indices), states, indices, moves, views)
        waiting = device.where(views[:, at.PLAYERS] > 0)[0]
        indices = indices[waiting]
        if len(indices):
            moves = choose(views[waiting])
            if watch:
                watch(indices, moves)


def opening_deals(device: Device, players: int, count: int, key: int, choose: Choose) -> Rows:
    """The first deals of `count` games, played and shown."""
    states: Rows = device.zeros((count, at.SIZE), np.int8)
    device.run(start_games, count, states, players, key)
    play_out(device, states, choose)
    device.run(show_all, count, states, device.put(rank_points()))
    return states


@Kernel
def start_games(i: int, states: Rows, players: int, key: int) -> None:
    start_game(states[i], players, 121, mix(key, i))


@Kernel
def make_moves(i: int, states: Rows, moves: Moves) -> None:
    make_move(states[i], moves[i])


@Kernel
def show_all(i: int, states: Rows, points: RankPoints) -> None:
    if states[i, at.PHASE] == at.SHOWING:
        rules.show(states[i], points)


@row_function
def make_move(state: Row, move: Moves) -> None:
    for half in range(2):
        if move[half] != at.NONE:
            rules.move(state, move[half])


@row_function
def is_forced(state: Row) -> bool:
    """Whether the seat to move is pegging, and has only one rank that it may lay."""
    if state[at.PHASE] != at.PLAYING:
        return False
    return options.rank_held(state, 0) == options.rank_held(state, rules.legal_count(state) - 1)


@Kernel
def _advance(i: int, states: Rows, indices: Indices, moves: Moves, views: Rows) -> None:
    """Make a move and the forced ones after it. If a choice comes up, write its view."""
    state = states[indices[i]]
    make_move(state, moves[i])
    while is_forced(state):
        rules.move(state, state[rules.hand_at(state[at.TURN])])
    if state[at.PHASE] <= at.PLAYING:
        write_view(state, state[at.TURN], views[i])
