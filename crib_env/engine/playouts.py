"""Whole games of random moves, without leaving compiled code."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from crib_env import layout as at
from crib_env.engine import dealing, rules
from crib_env.engine.checks import whole_number
from crib_env.engine.scoring import RankPoints, rank_points
from crib_env.engine.short_deck import short_ranks
from crib_env.kernels.compiled import Kernel
from crib_env.kernels.rng import below, mix, seed_key
from crib_env.layout import Rows

if TYPE_CHECKING:
    from crib_env.engine.game import Game


def random_playouts(game: "Game", count: int, seed: int = 0) -> NDArray[np.int64]:
    """The final scores (count, players) of random play from `game`. Later deals are drawn afresh."""
    states = np.tile(game.state, (whole_number("count", count, 0, 10**8), 1))
    _play_out(count, states, seed_key(seed, "playouts"), rank_points())
    return states[:, at.SCORES : at.SCORES + game.players].astype(np.int64)


@Kernel
def _play_out(i: int, states: Rows, key: int, points_table: RankPoints) -> None:
    state = states[i]
    key = mix(key, i)
    last_phase = at.DEAL_OVER if short_ranks(state) else at.GAME_OVER
    draws = 0
    while state[at.PHASE] < last_phase:
        if state[at.PHASE] == at.DEAL_OVER:
            dealing.next_deal(state, key, draws)
        else:
            slot = below(mix(key, draws), rules.legal_count(state))
            rules.step(state, state[rules.hand_at(state[at.TURN]) + slot], points_table)
        draws += 1
