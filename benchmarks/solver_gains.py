"""What `solver` gains over the plain network against each opponent, in points of win rate.

    python benchmarks/solver_gains.py expert guide --standings 400

The solver and the network (`net`'s trunk) each play the same deals at the same scores, and the
win table values the ends. Each solve is shared by many deals, which makes this sharper than gains.py for it.
"""

import argparse

import numpy as np
from gains import NETWORK, played_out, report

from crib_agents import Agent
from crib_agents.core.public_pegging import DEALER, PONE
from crib_agents.core.rollouts import make_moves
from crib_env import layout as at
from crib_env.engine.views import mover_views
from crib_training.arena.best_response.worlds import deal_hands, states_of

HANDS, PAIRS = 200, 150  # dealt to each seat, and played
APART = np.prod([(45 - card) / (51 - card) for card in range(at.MAX_DEALT)])  # that two hands share no card


def solved_gain(agent: Agent, opponent: Agent, scores: tuple[int, int], seat: int, key: int) -> float:
    """One solve serves every pair of hands that opens alike, so an opening is drawn first, and then pairs."""
    chance, players = (
        np.random.default_rng(key % 2**64),
        (agent, opponent) if seat == PONE else (opponent, agent),
    )
    starter = np.array([chance.integers(52)], np.int8)
    pones, dealers = (
        deal_hands(players[who].choose, scores, who, starter, HANDS, chance) for who in (PONE, DEALER)
    )
    starts = states_of(scores, int(starter[0]), DEALER, dealers[0], pones)
    if starts[0, at.PHASE] != at.PLAYING:
        return 0.0
    leads = players[PONE].choose(mover_views(starts))
    alike = leads[:, 0] // 4 == leads[0, 0] // 4
    starts, opened = [], []
    for pone, lead in zip(pones[alike], leads[alike], strict=True):
        starts.append(
            states_of(scores, int(starter[0]), PONE, pone, dealers[~np.isin(dealers, pone).any(axis=1)])
        )
        opened.append(starts[-1].copy())
        make_moves(len(opened[-1]), opened[-1], np.tile(lead, (len(opened[-1]), 1)))
    starts, opened = np.concatenate(starts), np.concatenate(opened)
    weight = len(starts) / (alike.sum() * HANDS * APART)
    asked = chance.permutation(len(starts))[: 8 * PAIRS]
    replies = players[DEALER].choose(mover_views(opened[asked]))
    alike = np.flatnonzero(replies[:, 0] // 4 == replies[0, 0] // 4)[:PAIRS]
    starts, opened = starts[asked[alike]], opened[asked[alike]]
    make_moves(len(opened), opened, replies[alike])
    return weight * (played_out(opened, seat, agent, opponent) - played_out(starts, seat, NETWORK, opponent))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("opponents", nargs="+")
    parser.add_argument("--standings", type=int, default=400, help="scores to play at")
    parser.add_argument("--seed", type=int, default=2033)
    report("solver", parser.parse_args(), solved_gain)


if __name__ == "__main__":
    main()
