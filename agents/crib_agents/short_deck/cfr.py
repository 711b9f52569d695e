"""Solving a short deck by DCFR+ (Xu et al., 2022).

That is Discounted CFR (Brown and Sandholm, 2019) with regrets floored at 0, as in CFR+.
"""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from crib_agents.short_deck import passes
from crib_agents.short_deck.game import Game, Table, add_to
from crib_agents.short_deck.tree import DEALER, PONE, ROLES

TOLERANCE = 0.001
# Iteration t discounts the regrets by t**ALPHA / (t**ALPHA + 1), and counts t**GAMMA times in the average.
ALPHA = 1.5
GAMMA = 4
_CHECK_EVERY = 10


class Solved(NamedTuple):
    strategy: list[Table]
    value: float  # the dealer's margin when the strategy plays itself
    exploitability: float
    iterations: int


def solve(
    game: Game, tolerance: float = TOLERANCE, on_check: Callable[[float], None] = lambda exploitability: None
) -> Solved:
    """Iterate until the average strategy is exploitable by less than `tolerance` points a deal.

    `on_check` is told the exploitability each time that it is measured.
    """
    regrets = [game.zeros(role) for role in ROLES]
    reach_sums = [game.zeros(role) for role in ROLES]
    policies = [game.uniform(role) for role in ROLES]
    reach = game.reach(DEALER, policies[DEALER])
    for iteration in itertools.count(1):
        # The roles take turns, so `reach` is always the opponent's latest.
        for role in ROLES:
            _add_regrets(game, role, policies[role], reach, iteration, regrets[role])
            policies[role] = game.policy_from(role, regrets[role])
            reach = game.reach(role, policies[role])
            add_to(reach_sums[role], reach, iteration**GAMMA)
        if iteration % _CHECK_EVERY == 0:
            average = [game.policy_from(role, reach_sums[role]) for role in ROLES]
            exploitability = game.exploitability(average)
            on_check(exploitability)
            if exploitability < tolerance:
                break
    return Solved(average, game.margin(DEALER, average[DEALER], average[PONE]), exploitability, iteration)


def discount_at(iteration: int) -> np.float32:
    """Of the regrets so far."""
    return np.float32((iteration - 1) ** ALPHA / ((iteration - 1) ** ALPHA + 1))


def _add_regrets(
    game: Game, role: int, policy: Table, other_reach: Table, iteration: int, regrets: Table
) -> None:
    discount = discount_at(iteration)
    values, expected = game.values(role, policy, other_reach)
    passes.add_regrets(game.decisions[role].starts, values.pegging, expected, discount, regrets.pegging)
    gains = values.discard - game.sum_by_hand(policy.discard * values.discard)
    regrets.discard[:] = np.maximum(discount * regrets.discard + gains, 0)
