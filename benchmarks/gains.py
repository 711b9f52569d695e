"""What an agent gains over the network alone against each opponent, in pp of win rate, with little luck.

    python benchmarks/gains.py best expert guide --standings 100

The agent plays deals at the scores of real games. Wherever it departs from the network (`net.trunk`), both
moves are played out by the network against the hands that the opponent could hold. Summed over a game's
deals, the differences give the gain, by the performance difference lemma (Kakade and Langford, 2002).
"""

import argparse

import numpy as np

from crib_agents import Agent, load
from crib_agents.core.keeps import after_move, deal_behind, discard_view
from crib_agents.core.leaves import WIN
from crib_agents.core.options import Moves
from crib_agents.core.probs import sample_moves
from crib_agents.core.public_pegging import DEALER, PONE
from crib_agents.core.rollouts import make_moves
from crib_agents.core.sampling import sample_systematic
from crib_agents.network.net import ShippedNet
from crib_agents.search.evaluation import leaves_of
from crib_agents.search.opponents import OpponentModel
from crib_agents.search.posterior import posterior, sample_states
from crib_agents.search.rollouts import played_out
from crib_env import layout as at
from crib_env.engine.views import mover_views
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


def gain_in_a_deal(
    agent: Agent, opponent: OpponentModel, scores: tuple[int, int], seat: int, key: int
) -> float:
    rng = np.random.default_rng(key % 2**64)
    state = deal_behind(discard_view(scores, DEALER, PONE), 1, key)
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


def gains_against(agent: Agent, opponent: Agent, draws: int, deals: int, key: int) -> list[float]:
    """An estimate of the gain in a game from each pair of scores. The same key gives the same deals."""
    model = OpponentModel.of(opponent)
    gains = []
    for number, drawn in enumerate(draw_scores(NETWORK.choose, NETWORK.table.values, 600, draws, key)):
        keys = (mix(mix(key, number), deal) for deal in range(deals))
        by_deal = [gain_in_a_deal(agent, model, drawn.scores, number % 2, each) for each in keys]
        gains.append(100 * drawn.deals * float(np.mean(by_deal)))
    return gains


def report(heading: str, gains: list[float]) -> None:
    mean, (_, high) = mean_interval(np.array(gains))
    print(f"{heading}: {mean:+.2f} +/- {high - mean:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("agent")
    parser.add_argument("opponents", nargs="+")
    parser.add_argument("--standings", type=int, default=100, help="pairs of scores to play at")
    parser.add_argument("--deals", type=int, default=12, help="at each")
    parser.add_argument("--seed", type=int, default=2032)
    parser.add_argument("--over", metavar="AGENT", help="also give the paired gain over this agent")
    given = parser.parse_args()
    over_network, over_rival = [], []
    for number, name in enumerate(given.opponents):
        match = (
            load(name, given.seed),
            given.standings,
            given.deals,
            seed_key(given.seed, f"gains against {number}"),
        )
        gains = gains_against(load(given.agent, given.seed), *match)
        report(f"{given.agent} against {name}", gains)
        over_network += gains
        if given.over:
            over_rival += np.subtract(gains, gains_against(load(given.over, given.seed), *match)).tolist()
    report(f"{given.agent} against them all", over_network)
    if given.over:
        report(f"{given.agent} over {given.over}", over_rival)


if __name__ == "__main__":
    main()
