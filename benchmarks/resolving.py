"""Exact exploitability on a short deck: of an agent, and once its pegging is solved again in two ways.

python benchmarks/resolving.py runs/short
"""

import argparse
from collections.abc import Sequence

import numpy as np

from crib_agents import load
from crib_agents.short_deck.agent import StrategyAgent
from crib_agents.short_deck.asking import strategy_of
from crib_agents.short_deck.cfr import discount_at
from crib_agents.short_deck.game import Game, Table, game_of
from crib_agents.short_deck.passes import Vectors
from crib_agents.short_deck.resolving import ITERATIONS, Learner, solve_from_ranges
from crib_agents.short_deck.tree import ROLES
from crib_training.arena.exact import exact_exploitability


def solve_safely(game: Game, blueprint: Sequence[Table]) -> list[Table]:
    """Safe re-solving (Brown and Sandholm, 2017), by their Resolve gadget.

    With any keep, throw and starter, the other seat may peg, or take what a best response wins from the
    blueprint. So no hand does better against the solution than it did against the blueprint.
    """
    solved = []
    for role in ROLES:
        own, other = Learner(game, role), Learner(game, 1 - role)
        own_range = game.range_of(blueprint[role].discard)
        _, against_blueprint = game.best_pegging(1 - role, game.reach(role, blueprint[role]))
        taken = against_blueprint[: len(own_range)]
        regrets = np.zeros((2, *taken.shape), np.float32)  # for pegging, and for taking
        for iteration in range(1, ITERATIONS + 1):
            values = np.array([other.learn(own.reach(own_range), iteration), taken])
            gains = values - (matched(regrets) * values).sum(axis=0)
            regrets = (discount_at(iteration) * regrets + gains).clip(min=0)
            own.learn(other.reach(matched(regrets)[0]), iteration)
        solved.append(blueprint[role]._replace(pegging=own.average()))
    return solved


def matched(regrets: Vectors) -> Vectors:
    weights = regrets + np.float32(1e-30)
    probs: Vectors = weights / weights.sum(axis=0)
    return probs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("agent")
    parser.add_argument("--ranks", default="5678")
    given = parser.parse_args()
    game = game_of(given.ranks)
    blueprint = strategy_of(game, load(given.agent))
    strategies = {
        "As it is": blueprint,
        "Solved from its ranges": solve_from_ranges(game, blueprint),
        "Solved safely": solve_safely(game, blueprint),
    }
    for name, strategy in strategies.items():
        found = exact_exploitability(StrategyAgent.of(game, strategy, name), given.ranks)
        print(f"{name}: {found.exploitability:.3f}, and {found.pegging:.3f} in the pegging alone")


if __name__ == "__main__":
    main()
