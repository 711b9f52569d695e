"""The solver's time and memory for a solve, and what a best response within its model could still take.

python benchmarks/solver.py
"""

import argparse
import time
import tracemalloc

import numpy as np

from crib_agents.core.public_pegging import DEALER, PONE
from crib_agents.solving import cfr, tree
from crib_agents.solving.model import Opening
from crib_agents.solving.solver import SolverAgent
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.views import mover_views
from crib_training.arena.best_response.scores import draw_standings
from crib_training.arena.best_response.worlds import deal_hands, states_of


def drawn_opening(solver: SolverAgent, scores: tuple[int, int], chance: np.random.Generator) -> Opening:
    starter = np.array([chance.choice(np.r_[:40, 44:52])], np.int8)  # No jack, which could end the game.
    (pone,) = deal_hands(solver.choose, scores, PONE, starter, 1, chance)
    dealer = deal_hands(solver.choose, scores, DEALER, np.append(pone, starter), 1, chance)
    states = states_of(scores, int(starter[0]), PONE, pone, dealer)
    for _ in range(2):
        rules.move(states[0], solver.choose(mover_views(states))[0, 0])
    cards = states[0, [at.STARTER, at.PLAYS, at.PLAYS + 1]] // 4
    return Opening(121 - scores[PONE], 121 - scores[DEALER], *cards.tolist())


def weight_of(game: cfr.Game, opening: Opening) -> float:
    """Of all pairs of hands, which is the value of a game that pays 1 for everything."""
    stakes = tree.Stakes(np.zeros(13**4, np.int8), np.ones((122, 122), np.float32), 0.0)
    ones = tree.build(
        opening.play(), [[opening.lead], [opening.reply]], opening.starter, np.split(game.ranges, 2), stakes
    )
    return cfr.value_of(ones, cfr.solve(ones, 0), PONE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--solves", type=int, default=80)
    solver, chance, seconds, left = SolverAgent().seeded(0), np.random.default_rng(0), [], []
    model = solver.model
    for scores, deals in draw_standings(
        model.net.choose, model.net.table.values, 600, parser.parse_args().solves, 0
    ):
        opening = drawn_opening(solver, scores, chance)
        started = time.process_time()
        strategy = cfr.solve(game := model.game(opening), solver.iterations)
        seconds.append(time.process_time() - started)
        gap = sum(cfr.value_of(game, strategy, seat, responding=True) for seat in (PONE, DEALER))
        left.append(100 * deals * gap / 2 / weight_of(game, opening))
    tracemalloc.start()
    cfr.solve(model.game(Opening(80, 80, 12, 0, 1)), solver.iterations)
    print(f"A solve: median {np.median(seconds):.2f} s, most {max(seconds[1:]):.2f} s")
    print(f"Memory for the largest: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
    print(f"Left to take: {np.mean(left):.3f} +/- {2 * np.std(left) / len(left) ** 0.5:.3f} points a game")


if __name__ == "__main__":
    main()
