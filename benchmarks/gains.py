"""What an agent gains over the plain network against each opponent, in points of win rate, with little luck.

    python benchmarks/gains.py best expert guide --standings 100

The agent plays deals at the scores of real games. Wherever it departs from the network (`net`'s trunk),
both moves are played out by the network against those hands of a large pool that the opponent would have
played the same way so far. Summed over a game's deals, the differences give the gain, to first order.
"""

import argparse
import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from crib_agents import Agent, load
from crib_agents.agent import no_moves
from crib_agents.core.keeps import Cards, discard_view
from crib_agents.core.options import Moves
from crib_agents.core.probs import option_moves, probs_of_moves
from crib_agents.core.public_pegging import DEALER
from crib_agents.core.rollouts import make_moves, outcome, play_out
from crib_agents.core.sampling import sample_categorical
from crib_agents.network.net import ShippedNet
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.scoring import RankPoints, rank_points
from crib_env.engine.views import mover_views
from crib_env.kernels.compiled import row_function
from crib_env.kernels.devices import CPU
from crib_env.kernels.rng import mix, seed_key
from crib_env.layout import Rows
from crib_training.arena.best_response.scores import draw_standings
from crib_training.arena.best_response.worlds import deal_hands, states_of
from crib_training.arena.intervals import mean_interval

NETWORK = ShippedNet().network(2).trunk
POOL, PLAYED_OUT = 2500, 150  # of the opponent's hands: at a score, and at most for one departure
PUBLIC = slice(at.TURN, at.HEELS)
NO_CARDS = np.zeros(0, np.int8)


class Table(NamedTuple):
    agent: Agent
    opponent: Agent
    scores: tuple[int, int]
    seat: int  # the agent's
    chance: np.random.Generator

    def gain(self, pool: Cards) -> float:
        """In one deal."""
        view = discard_view(self.scores, DEALER, self.seat)[None]
        six = view[0, rules.hand_at(self.seat) :][: at.MAX_DEALT]
        six[:] = np.sort(self.chance.permutation(52)[: at.MAX_DEALT])
        pool = self.chance.permutation(pool[~np.isin(pool, six).any(axis=1)])
        own, usual = (held_after(view, player.choose(view)) for player in (self.agent, NETWORK))
        gain = 0.0
        if (own != usual).any():
            some = pool[:PLAYED_OUT]
            starters = np.array([self.cut(own, hand) for hand in some])
            ours, theirs = (states_of(self.scores, starters, self.seat, hand, some) for hand in (own, usual))
            gain = self.chance_in(ours, any_starter=True) - self.chance_in(theirs, any_starter=True)
        starter = self.cut(own, pool[0])
        worlds = states_of(self.scores, starter, self.seat, own, pool[(pool != starter).all(axis=1)])
        return gain + self.gain_in_play(worlds)

    def gain_in_play(self, worlds: Rows) -> float:
        """The first world is the real one. The others catch up with it only when they are needed."""
        real, behind, gain = worlds[:1].copy(), list[Rows](), 0.0
        while real[0, at.PHASE] == at.PLAYING:
            view, own = mover_views(real), real[0, at.TURN] == self.seat
            if own:
                odds, moves, usual = self.agent.odds(view), option_moves(view)[0], NETWORK.choose(view)
                move = moves[sample_categorical(odds, self.chance.random(len(odds)))]
                # One departure is valued, drawn by the agent's own odds, and weighed by the chance of any.
                if (share := (others := odds * (1 - probs_of_moves(view, usual))).sum()) > 0.001:
                    worlds, behind = self.caught_up(worlds, behind), []
                    some, other = (
                        worlds[:PLAYED_OUT],
                        moves[sample_categorical(others, self.chance.random(len(others)))],
                    )
                    gain += share * (self.chance_in(after(some, other)) - self.chance_in(after(some, usual)))
            else:
                move = self.opponent.choose(view)
            behind.append(real := after(real, move))
        return gain

    def caught_up(self, worlds: Rows, reals: list[Rows]) -> Rows:
        """Those in which the opponent would have laid the same ranks, and said the same gos."""
        for real in reals:
            laid = real[0, at.PLAYS + worlds[0, at.LAID]]
            if worlds[0, at.TURN] == self.seat:
                worlds = after(worlds, np.array([[laid, at.NONE]], np.int8))
            else:
                moves = self.opponent.choose(mover_views(worlds))
                moves[0, 0] = laid  # in case the opponent mixes
                worlds = after(worlds, moves)[moves[:, 0] // 4 == laid // 4]
            worlds = worlds[(worlds[:, PUBLIC] == real[:, PUBLIC]).all(axis=1)]
        return worlds

    def chance_in(self, worlds: Rows, any_starter: bool = False) -> float:
        return played_out(worlds, self.seat, NETWORK, self.opponent, any_starter)

    def cut(self, own: Cards, theirs: Cards) -> int:
        return int(self.chance.choice(np.setdiff1d(np.arange(52), [own, theirs])))


def played_out(states: Rows, seat: int, agent: Agent, opponent: Agent, any_starter: bool = False) -> float:
    """The agent's mean chance of winning, once the states have been played out in place."""

    def choose(views: Rows) -> Moves:
        moves, own = no_moves(len(views)), views[:, at.TURN] == seat
        for player, rows in ((agent, own), (opponent, ~own)):
            if rows.any():
                moves[rows] = player.choose(views[rows])
        return moves

    play_out(CPU, states, choose)
    return mean_outcome(states, seat, any_starter, rank_points(), NETWORK.table.values)


def after(rows: Rows, moves: Moves) -> Rows:
    make_moves(len(rows), rows := rows.copy(), np.broadcast_to(moves, (len(rows), 2)).astype(np.int8))
    return rows


def held_after(view: Rows, move: Moves) -> Cards:
    hand = after(view, move)[0, rules.hand_at(view[0, at.TURN]) :][: at.MAX_DEALT]
    return np.concatenate([hand[: at.KEPT], np.sort(hand[at.KEPT :])])


@row_function
def mean_outcome(ends: Rows, seat: int, any_starter: bool, points: RankPoints, wins: np.ndarray) -> float:
    total = 0.0
    for i in range(len(ends)):
        total += outcome(ends[i], seat, any_starter, points, wins, 0)[0]
    return total / len(ends)


def gain_at(agent: Agent, opponent: Agent, scores: tuple[int, int], seat: int, key: int, deals: int) -> float:
    chance = np.random.default_rng(key % 2**64)
    pool = deal_hands(opponent.choose, scores, 1 - seat, NO_CARDS, POOL, chance)
    return float(
        np.mean([Table(agent, opponent, scores, seat, own).gain(pool) for own in chance.spawn(deals)])
    )


def report(spec: str, given: argparse.Namespace, gain_in_a_deal: Callable[..., float]) -> None:
    agent, every = load(spec, given.seed), []
    for name in given.opponents:
        key, opponent = seed_key(given.seed, f"gains against {len(every)}"), load(name, given.seed)
        standings = draw_standings(NETWORK.choose, NETWORK.table.values, 600, given.standings, key)
        every.append([])
        for number, (scores, deals) in enumerate(standings):
            every[-1].append(
                100 * deals * gain_in_a_deal(agent, opponent, scores, number % 2, mix(key, number))
            )
        mean, (_, high) = mean_interval(np.array(every[-1]))
        print(f"{spec} against {name}: {mean:+.2f} +/- {high - mean:.2f}", flush=True)
    mean, (_, high) = mean_interval(np.ravel(every))
    print(f"{spec} against them all: {mean:+.2f} +/- {high - mean:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("agent")
    parser.add_argument("opponents", nargs="+")
    parser.add_argument("--standings", type=int, default=100, help="scores to play at")
    parser.add_argument("--deals", type=int, default=12, help="at each")
    parser.add_argument("--seed", type=int, default=2032)
    given = parser.parse_args()
    report(given.agent, given, functools.partial(gain_at, deals=given.deals))


if __name__ == "__main__":
    main()
