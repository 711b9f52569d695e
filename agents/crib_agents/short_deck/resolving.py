"""Solving a short deck's pegging afresh, after the discards of a *blueprint*: the agent to be improved."""

import functools
from collections.abc import Sequence

import numpy as np

from crib_agents.agent import Agent
from crib_agents.short_deck import passes
from crib_agents.short_deck.agent import StrategyAgent
from crib_agents.short_deck.asking import strategy_of
from crib_agents.short_deck.cfr import GAMMA, discount_at
from crib_agents.short_deck.game import Game, Table, add_to, game_of
from crib_agents.short_deck.passes import Vectors
from crib_agents.short_deck.tree import ROLES

ITERATIONS = 100
_FLOOR = 0.03  # A range allows for any discard, with this probability.


@functools.lru_cache(maxsize=2)
def with_pegging_solved(blueprint: Agent, ranks: str) -> StrategyAgent:
    game = game_of(ranks)
    return StrategyAgent.of(game, solve_from_ranges(game, strategy_of(game, blueprint)), "solver")


def solve_from_ranges(game: Game, blueprint: Sequence[Table]) -> list[Table]:
    """Both seats are taken to discard as the blueprint does.

    That carries no guarantee, but `benchmarks/resolving.py` finds it better than safe re-solving.
    """
    seats = [Learner(game, role) for role in ROLES]
    discards = [
        (1 - _FLOOR) * blueprint[role].discard + _FLOOR * game.uniform(role).discard for role in ROLES
    ]
    ranges = [game.range_of(discard) for discard in discards]
    for iteration in range(1, ITERATIONS + 1):
        for role in ROLES:
            seats[role].learn(seats[1 - role].reach(ranges[1 - role]), iteration)
    return [blueprint[role]._replace(pegging=seats[role].average()) for role in ROLES]


class Learner:
    """One role's DCFR+ in the pegging alone."""

    def __init__(self, game: Game, role: int) -> None:
        self._game = game
        self._role = role
        self._regrets = game.zeros(role)
        self._reach_sums = game.zeros(role)
        self._policy = game.uniform(role)

    def reach(self, at_the_lead: Vectors) -> Table:
        return self._game.reach(self._role, self._policy, at_the_lead)

    def learn(self, other_reach: Table, iteration: int) -> Vectors:
        """Returns the counterfactual values at the lead, by the policy that it had."""
        game, role = self._game, self._role
        values, expected = game.values(role, self._policy, other_reach)
        starts = game.decisions[role].starts
        passes.add_regrets(starts, values.pegging, expected, discount_at(iteration), self._regrets.pegging)
        self._policy = game.policy_from(role, self._regrets)
        at_the_lead = values.pegging[: len(game.deck.keeps)]
        add_to(self._reach_sums, self.reach(np.ones_like(at_the_lead)), iteration**GAMMA)
        return at_the_lead

    def average(self) -> Vectors:
        return self._game.policy_from(self._role, self._reach_sums).pegging
