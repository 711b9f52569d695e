"""What an agent gains over the network alone against each opponent, in pp of win rate, with little luck.

    python benchmarks/gains.py best expert guide --standings 100

The agent plays deals at the scores of real games. Wherever it departs from the network (`net.trunk`), both
moves are played out by the network against the hands that the opponent could hold. Summed over a game's
deals, the differences give the gain, by the performance difference lemma (Kakade and Langford, 2002).
"""

import argparse
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from crib_agents import Agent, load
from crib_agents.core.keeps import after_move, deal_behind, discard_view
from crib_agents.core.leaves import WIN
from crib_agents.core.options import Moves
from crib_agents.core.probs import sample_moves
from crib_agents.core.public_pegging import DEALER, PONE
from crib_agents.core.rank_sets import Weights
from crib_agents.core.rollouts import make_moves
from crib_agents.core.sampling import sample_systematic
from crib_agents.network.net import ShippedNet
from crib_agents.search.evaluation import leaves_of
from crib_agents.search.opponents import OpponentModel
from crib_agents.search.posterior import posterior, sample_states
from crib_agents.search.rollouts import played_out
from crib_env import layout as at
from crib_env.engine.views import mover_views
from crib_env.kernels.devices import usable_cores
from crib_env.kernels.rng import mix, seed_key
from crib_env.layout import Row
from crib_training.arena.best_response.scores import draw_scores
from crib_training.arena.intervals import mean_interval

NETWORK = ShippedNet().network(2).trunk
WORLDS_A_THROW, WORLDS_A_CARD = 600, 150


def advantage(view: Row, move: Moves, opponent: OpponentModel, key: int) -> float:
    """Of a move over the network's, in the probability of winning."""
    if view[at.PHASE] == at.DISCARDING:
        worlds, _ = sample_states(view, opponent, WORLDS_A_THROW, key)
    elif hidden := posterior(view, opponent, WORLDS_A_CARD, key):
        worlds = hidden.worlds[sample_systematic(hidden.weights, WORLDS_A_CARD, 0.5)]
    else:
        return 0.0
    seat = int(view[at.VIEWER])
    moves = move, NETWORK.choose(view[None])[0]
    ends = (played_out(after_move(view, worlds, each), seat, NETWORK.odds, opponent.cards) for each in moves)
    ours, networks = (leaves_of(NETWORK).of(states, seat)[:, WIN].mean() for states in ends)
    return float(ours - networks)


def gain_in_a_deal(agent: Agent, opponent: OpponentModel, known: Row, seat: int, key: int) -> float:
    """`known` has the scores and the starter to come."""
    rng = np.random.default_rng(key % 2**64)
    state = deal_behind(known, 1, key)
    gain = 0.0
    while state[0, at.PHASE] <= at.PLAYING:
        view = mover_views(state)
        uniforms = rng.random((2, 1))
        if state[0, at.TURN] == seat:
            probs = agent.odds(view)
            # One departure is valued, drawn by the agent's own policy, and weighed by the probability of any.
            departures = probs * (1 - NETWORK.odds(view))
            if departures.sum() > 0.001:
                (move,) = sample_moves(view, departures, uniforms[0])
                gain += departures.sum() * advantage(view[0], move, opponent, mix(key, int(view[0, at.LAID])))
        else:
            probs = opponent.cards(view)
        make_moves(1, state, sample_moves(view, probs, uniforms[1]))
    return gain


def gains_against(agent: Agent, opponents: list[Agent], draws: int, deals: int, seed: int) -> Weights:
    """(draws, opponents): estimates of the gain in a game. The same seed gives the same deals.

    The deals at one pair of scores share a starter, so that they can share the solver's solutions.
    """
    key = seed_key(seed, "gains")
    models = [OpponentModel.of(opponent) for opponent in opponents]
    standings = draw_scores(NETWORK.choose, NETWORK.table.values, 600, draws, key)

    def gains_at(number: int) -> Weights:
        own_key = mix(key, number)
        known = discard_view(standings[number].scores, DEALER, PONE)
        known[at.STARTER] = deal_behind(known, 1, own_key)[0, at.STARTER]
        player = agent.seeded(own_key)
        gains = [
            gain_in_a_deal(
                player, models[each % len(models)], known, each // len(models) % 2, mix(own_key, each)
            )
            for each in range(deals * len(models))
        ]
        means: Weights = np.reshape(gains, (deals, -1)).mean(axis=0)
        return 100 * standings[number].deals * means

    with ThreadPoolExecutor(usable_cores()) as pool:
        return np.array(list(pool.map(gains_at, range(draws))))


def report(heading: str, opponents: list[str], gains: Weights) -> None:
    for name, column in zip([*opponents, "them all"], [*gains.T, gains.mean(axis=1)], strict=True):
        mean, (_, high) = mean_interval(column)
        print(f"{heading}, against {name}: {mean:+.2f} +/- {high - mean:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("agent")
    parser.add_argument("opponents", nargs="+")
    parser.add_argument("--standings", type=int, default=100, help="pairs of scores to play at")
    parser.add_argument("--deals", type=int, default=12, help="at each, against each opponent")
    parser.add_argument("--seed", type=int, default=2032)
    parser.add_argument("--over", metavar="AGENT", help="also give the paired gain over this agent")
    given = parser.parse_args()
    match = [load(name, given.seed) for name in given.opponents], given.standings, given.deals, given.seed
    gains = gains_against(load(given.agent), *match)
    report(given.agent, given.opponents, gains)
    if given.over:
        rivals = gains_against(load(given.over), *match)
        report(given.over, given.opponents, rivals)
        report(f"{given.agent} over {given.over}", given.opponents, gains - rivals)


if __name__ == "__main__":
    main()
