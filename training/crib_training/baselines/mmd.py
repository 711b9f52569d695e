"""Tabular magnetic mirror descent (Sokota et al., 2023), on exact action values and with a uniform magnet.

OpenSpiel's `mmd_dilated` keeps a dense matrix over both players' sequences, which no short deck fits.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crib_agents.short_deck.game import Game, Table
from crib_agents.short_deck.tree import ROLES
from crib_training.baselines.curves import random_strategy

# At iteration t, the temperature is ALPHA / sqrt(t), in points, and the step size is ETA / sqrt(t).
ALPHA = 1.0
ETA = 4.0
_LEAST_LOG_PROB = -16.0  # Below this, a product of probabilities would soon underflow.


class MagneticMirrorDescent:
    """Its answer is its latest strategy, where CFR's is an average."""

    def __init__(self, game: Game, seed: int) -> None:
        self._game = game
        self._strategy = random_strategy(game, seed)
        self._iteration = 0

    def step(self) -> None:
        self._iteration += 1
        alpha = ALPHA / math.sqrt(self._iteration)
        eta = ETA / math.sqrt(self._iteration)
        for role in ROLES:  # They take turns, as in CFR+.
            policy = self._strategy[role]
            advantages = self._advantages(role)
            weights = Table(
                _updated(policy.discard, advantages.discard, alpha, eta),
                _updated(policy.pegging, advantages.pegging, alpha, eta),
            )
            self._strategy[role] = self._game.policy_from(role, weights)

    def strategy(self) -> list[Table]:
        return list(self._strategy)

    def _advantages(self, role: int) -> Table:
        """Each move's value less its decision's, in points, given that the decision is reached."""
        game = self._game
        policy = self._strategy[role]
        other_reach = game.reach(1 - role, self._strategy[1 - role])
        values, decision_values = game.values(role, policy, other_reach)
        starts = game.decisions[role].starts
        values.pegging[: starts[0]] = 0  # These sequences are the keeps, which the discard chooses.
        values.pegging[starts[0] :] -= decision_values.repeat(np.diff(starts), axis=0)
        values.discard[:] -= game.sum_by_hand(policy.discard * values.discard)
        reach = game.counterfactual_reach(role, other_reach)
        np.divide(values.discard, reach.discard, out=values.discard, where=reach.discard > 0)
        np.divide(values.pegging, reach.pegging, out=values.pegging, where=reach.pegging > 0)
        return values


def _updated(probs: NDArray[Any], advantages: NDArray[Any], alpha: float, eta: float) -> Any:
    """MMD's closed form, up to each decision's normaliser: (pi * exp(eta * q)) ** (1 / (1 + alpha * eta))."""
    with np.errstate(divide="ignore"):
        logits = (np.log(probs) + eta * advantages) / (1 + alpha * eta)
    return np.exp(logits.clip(_LEAST_LOG_PROB, -_LEAST_LOG_PROB))
