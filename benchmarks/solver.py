"""The solver's time and memory for a solve, and what a best response within its model could still take.

python benchmarks/solver.py
"""

import argparse
import time
import tracemalloc

import numpy as np

from crib_agents.core.keeps import deal_behind, discard_view
from crib_agents.core.public_pegging import DEALER, PONE
from crib_agents.core.rollouts import make_moves
from crib_agents.solving import cfr, tree
from crib_agents.solving.model import Opening, openings_of
from crib_agents.solving.solver import SolverAgent
from crib_env import layout as at
from crib_env.engine.views import mover_views
from crib_training.arena.best_response.scores import draw_scores


def drawn_opening(solver: SolverAgent, scores: tuple[int, int], rng: np.random.Generator) -> Opening:
    """From a deal that the solver plays against itself, and that lasts until the third card."""
    while True:
        state = deal_behind(discard_view(scores, DEALER, PONE), 1, int(rng.integers(1 << 62)))
        while state[0, at.PHASE] <= at.PLAYING:
            if state[0, at.LAID] == 2:
                return Opening(*openings_of(mover_views(state))[0].tolist())
            make_moves(1, state, solver.choose(mover_views(state)))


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
    solver = SolverAgent().seeded(0)
    rng = np.random.default_rng(0)
    seconds, left = [], []
    model = solver.model
    for scores, deals in draw_scores(
        model.net.choose, model.net.table.values, 600, parser.parse_args().solves, 0
    ):
        opening = drawn_opening(solver, scores, rng)
        started = time.process_time()
        strategy = cfr.solve(game := model.game(opening), solver.iterations)
        seconds.append(time.process_time() - started)
        gap = sum(cfr.value_of(game, strategy, seat, responding=True) for seat in (PONE, DEALER))
        left.append(100 * deals * gap / 2 / weight_of(game, opening))
    tracemalloc.start()
    cfr.solve(model.game(Opening(80, 80, 12, 0, 1)), solver.iterations)
    print(f"A solve: median {np.median(seconds):.2f} s, most {max(seconds[1:]):.2f} s")
    print(f"Memory for the largest: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
    print(f"Left to take: {np.mean(left):.3f} +/- {2 * np.std(left) / len(left) ** 0.5:.3f} pp a game")


if __name__ == "__main__":
    main()
