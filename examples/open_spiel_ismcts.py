"""OpenSpiel's information-set MCTS, searching to the end of the deal.

python examples/open_spiel_ismcts.py [SIMULATIONS]
crib eval examples/open_spiel_ismcts.py:searcher random --games 20
"""

import sys

import numpy as np
import pyspiel
from open_spiel.python.algorithms import ismcts, mcts

from crib_agents.open_spiel import as_agent

GAME = pyspiel.load_game("cribbage_rl(episode=deal,reward=points)")


def bot(simulations):
    rng = np.random.RandomState(0)
    # Returns are in points, so it explores by more than the usual 2.
    return ismcts.ISMCTSBot(GAME, mcts.RandomRolloutEvaluator(1, rng), 10.0, simulations, random_state=rng)


def searcher():
    return as_agent(bot(50))


if __name__ == "__main__":
    search = bot(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
    rng = np.random.default_rng(0)
    margins = []
    for _ in range(10):
        state = GAME.new_initial_state()
        while not state.is_terminal():  # Chance is uniform, like the opponent.
            searching = state.current_player() == 0
            state.apply_action(search.step(state) if searching else rng.choice(state.legal_actions()))
        margins.append(state.returns()[0])
    print(f"Mean margin over random in {len(margins)} deals: {np.mean(margins):+.1f} points")
