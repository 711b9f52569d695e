"""Train OpenSpiel's NFSP by self-play, a deal at a time, and hand it to the arena.

python examples/open_spiel_nfsp.py [DEALS]
crib eval examples/open_spiel_nfsp.py:trained random
"""

import sys

import numpy as np
import pyspiel
import torch
from open_spiel.python import rl_environment
from open_spiel.python.pytorch.nfsp import NFSP

from crib_agents.open_spiel import as_agent

GAME = pyspiel.load_game("cribbage_rl(episode=deal,reward=points,features=True,pay_as_pegged=True)")


def learners():
    size = GAME.information_state_tensor_size()
    rates = {"optimizer_str": "adam", "rl_learning_rate": 0.001, "sl_learning_rate": 0.003, "learn_every": 24}
    exploring = {"epsilon_start": 0.3, "epsilon_end": 0.05, "epsilon_decay_duration": 20_000}
    return [
        NFSP(seat, size, 52, [32], 10_000, 0.8, discount_factor=0.5, **rates, **exploring) for seat in (0, 1)
    ]


def trained():
    agents = learners()
    for agent, weights in zip(agents, torch.load("nfsp.pt"), strict=True):
        agent._avg_network.load_state_dict(weights)  # NFSP's own `restore` cannot read what `save` writes.
    return as_agent(agents, GAME)


if __name__ == "__main__":
    torch.set_num_threads(1)  # With a network this small, more threads crawl on a busy machine.
    env = rl_environment.Environment(GAME)
    env.seed(0)
    agents = learners()
    for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 6000):
        step = env.reset()
        owed = np.zeros(2)  # A seat is also paid on the other's turns.
        while not step.last():
            seat = step.current_player()
            card = agents[seat].step(step._replace(rewards=owed.tolist())).action
            owed[seat] = 0
            step = env.step([card])
            owed += step.rewards
        for agent in agents:
            agent.step(step._replace(rewards=owed.tolist()))
    torch.save([agent._avg_network.state_dict() for agent in agents], "nfsp.pt")
