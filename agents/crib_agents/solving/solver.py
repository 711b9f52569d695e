"""`solver`: a network discards, the first two cards are looked up, and the rest of the pegging is solved."""

import functools
import math
import numbers
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Agent, MixingAgent
from crib_agents.core import options
from crib_agents.core.probs import Probs, probs_of_moves
from crib_agents.network.net import NetAgent, ShippedNet, network_for
from crib_agents.network.opener import is_first_card
from crib_agents.network.values import can_peg_out
from crib_agents.solving import cfr, tree
from crib_agents.solving.model import TEMPERATURE, Model, Opening, model_of, openings_of
from crib_env import layout as at
from crib_env.engine.checks import whole_number
from crib_env.errors import BadInput
from crib_env.kernels.compiled import row_function
from crib_env.layout import Rows

ITERATIONS, _MOST_ITERATIONS = 16, 100_000
FIRST_SOLVED = 2  # cards laid before the solved part
# Enough for two threads that each have every opening at one score in hand. A solution is about 1 MB.
_SOLUTIONS_KEPT = 360
_LEAST_PROB = 0.02  # A move that is rarer than this is left over from the early iterations.


class Solution(NamedTuple):
    nodes: NDArray[np.int32]
    probs: NDArray[np.uint8]  # by sequence, in 255ths


class SolverAgent(MixingAgent):
    """A solution depends only on what both seats have seen, so it is found once a deal."""

    name = "solver"

    def __init__(
        self,
        network: NetAgent | ShippedNet | None = None,
        iterations: int = ITERATIONS,
        temperature: float = TEMPERATURE,
    ) -> None:
        self._network = network
        self.iterations = whole_number("iterations", iterations, 1, _MOST_ITERATIONS)
        if not isinstance(temperature, numbers.Real) or not 0 < temperature < math.inf:
            raise BadInput(f"the solver's temperature is a number of points above 0, not {temperature!r:.40}")
        self.temperature: float = temperature

    @property
    def model(self) -> Model:
        return model_of(network_for(self._network, 2), self.temperature)

    @property
    def surrogate(self) -> Agent:
        return network_for(self._network, 2)

    def check_players(self, players: int) -> None:
        if players != 2:
            raise BadInput(f"solver plays two-handed only, not with {players} players")
        self.model.net.check_players(players)  # This makes the model now, not in the first move.

    def odds(self, views: Rows) -> Probs:
        if (views[:, at.PLAYERS] != 2).any():
            self.check_players(int(views[:, at.PLAYERS].max()))
        model = self.model
        probs = np.zeros((len(views), options.MAX_OPTIONS))
        playing = views[:, at.PHASE] == at.PLAYING
        opening = is_first_card(views)
        probs[opening] = model.opener.odds(views[opening])
        rows = np.flatnonzero(playing & ~opening & ~can_peg_out(views))
        openings = openings_of(views[rows])
        keys = openings @ 128 ** np.arange(openings.shape[1])
        order = np.argsort(keys, kind="stable")
        for alike in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(rows) else ():
            solution = solution_of(model, Opening(*openings[alike[0]].tolist()), self.iterations)
            _look_up(solution, tree.numbering(), views[rows[alike]], rows[alike], probs)
        # What is left: discards, cards that win at once, and the last cards of a seat that plays alone.
        rest = probs.sum(axis=1) == 0
        probs[rest] = probs_of_moves(views[rest], model.net.choose(views[rest]))
        probs /= probs.sum(axis=1, keepdims=True)
        return probs


@functools.lru_cache(_SOLUTIONS_KEPT)
def solution_of(model: Model, opening: Opening, iterations: int) -> Solution:
    game = model.game(opening)
    probs = cfr.solve(game, iterations).probs
    return Solution(game.nodes.copy(), (probs * (probs > _LEAST_PROB) * 255 + 0.5).astype(np.uint8))


@row_function
def _look_up(
    solution: Solution, sets: tree.Numbering, views: Rows, rows: NDArray[np.int64], probs: Probs
) -> None:
    for i in range(len(views)):
        view = views[i]
        node = tree.node_of(solution.nodes, views[i], FIRST_SOLVED)
        for option in range(options.option_count(view) if node != at.NONE else 0):
            if options.can_lay(view, option):
                kept = size = 0
                for other in range(options.option_count(view)):
                    if other != option:
                        kept = sets.adding[size, options.rank_held(view, other), kept]
                        size += 1
                sequence = tree.sequence_of(
                    solution.nodes[node], options.rank_held(view, option), kept, sets.tails
                )
                probs[rows[i], option] = solution.probs[sequence]
