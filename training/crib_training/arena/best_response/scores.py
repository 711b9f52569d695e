"""The scores at which to measure an agent: those of real games, with more where more is at stake."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.rollouts import Choose, play_out, show_all, start_games
from crib_agents.core.sampling import sample_systematic
from crib_agents.core.win_table import WinProbs, needs_of, slopes
from crib_env import layout as at
from crib_env.engine.dealing import next_deal
from crib_env.engine.scoring import rank_points
from crib_env.kernels.compiled import row_function
from crib_env.kernels.devices import CPU
from crib_env.kernels.rng import fraction, mix
from crib_env.layout import Rows

# By the leader's score at the start of a deal: the first hole of each stage.
STAGES = {"0 to 60": 0, "61 to 90": 61, "91 to 110": 91, "111 to 120": 111}
_LEAST_WORTH = 0.002


class DrawnScores(NamedTuple):
    """The scores at the start of a deal, with their importance weight."""

    scores: tuple[int, int]  # pone's and the dealer's
    deals: float  # how many deals of a game it would stand for, if it were the only one drawn

    @property
    def stage(self) -> str:
        return [name for name, first in STAGES.items() if max(self.scores) >= first][-1]


def draw_scores(choose: Choose, wins: WinProbs, games: int, count: int, key: int) -> list[DrawnScores]:
    """From the deals of self-play, in proportion to what a card can win or lose there."""
    states = np.zeros((games, at.SIZE), np.int8)
    starts = []
    start_games(games, states, 2, key)
    while len(states):
        starts.append(states.copy())
        play_out(CPU, states, choose)
        show_all(len(states), states, rank_points())
        states = states[states[:, at.PHASE] == at.DEAL_OVER]
        _deal_again(states, mix(key, -len(starts)))
    deals = np.concatenate(starts)
    seats = np.stack([1 - deals[:, at.DEALER], deals[:, at.DEALER]], axis=1)
    scores = np.take_along_axis(deals, at.SCORES + seats, axis=1)
    stakes = np.empty(len(deals))
    _write_stakes(deals, wins, stakes)
    order = np.argsort(scores.max(axis=1), kind="stable")
    drawn = order[sample_systematic(stakes[order], count, fraction(mix(key, games)))]
    return [DrawnScores(tuple(scores[deal].tolist()), stakes.sum() / stakes[deal] / games) for deal in drawn]


@row_function
def _deal_again(states: Rows, key: int) -> None:
    for i in range(len(states)):
        next_deal(states[i], key, i)


@row_function
def _write_stakes(deals: Rows, wins: WinProbs, stakes: NDArray[np.float64]) -> None:
    for i in range(len(deals)):
        pone, dealer, _ = needs_of(deals[i])
        effects = slopes(wins, pone, dealer, 1, 0)
        worth = (abs(effects[0]) + abs(effects[1])) / 2 + _LEAST_WORTH
        # Near the end one card can decide the game, and gains vary far more than a point's worth says.
        stakes[i] = worth * (1 + 7.5 * math.exp(-min(pone, dealer) / 9))
