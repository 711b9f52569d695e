"""What a best response gains with one hand. It is chosen on a model, and scored on real deals."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from crib_agents.agent import Agent
from crib_agents.core.keeps import after_move, deal_and_throw, deal_behind, discard_view
from crib_agents.core.leaves import WIN
from crib_agents.core.public_pegging import DEALER, PONE
from crib_agents.core.rank_sets import Weights, cards_at
from crib_agents.core.sampling import sum_by
from crib_agents.network.net import ShippedNet
from crib_agents.search import ResponderAgent
from crib_agents.search.evaluation import SHARES, leaves_of, pegging_against
from crib_agents.search.posterior import posterior
from crib_agents.search.response import Decisions, Pegging, best_response
from crib_agents.search.rollouts import played_out
from crib_env import layout as at
from crib_env.engine.views import view_of
from crib_env.kernels.rng import mix
from crib_env.layout import Row, Rows

MOVE_NAMES = (
    "discard",
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "later",
)  # the throw, then the cards laid
_EXTRA_WORLDS = 600  # to choose on, beside one for each keep
_DEALS_TO_SCORE_ON = 600
_DEALS_FOR_A_THROW = 2000


class Gain(NamedTuple):
    """In the probability of winning, over the agent's own play of the same hand."""

    by_move: Weights  # by the throw, and by the card at which the pegging first departs from the agent's
    pegging: float  # if the response must throw as the agent does
    overstated: float  # scored on the worlds that the response was chosen on
    decisions: Decisions  # after the agent's throw


class _Pegged(NamedTuple):
    value: float  # of the agent's own pegging
    overstated: float
    decisions: Decisions


def gains_at(agent: Agent, scores: tuple[int, int], hands: int, key: int, ranks: int = 0) -> Iterator[Gain]:
    """For hands dealt to each seat in turn, with one starter. `scores` are pone's and the dealer's."""
    responder = ResponderAgent(agent, banded=False)
    (starter,) = deal_behind(discard_view(scores, DEALER, PONE, ranks), 1, key)[:, at.STARTER]
    for number in range(hands):
        seat = (PONE, DEALER)[number % 2]
        known = discard_view(scores, DEALER, seat, ranks)[None]
        known[:, at.STARTER] = starter
        cards_at(known, seat)[:] = cards_at(deal_behind(known[0], 1, mix(key, number)), seat)
        yield _gain(responder, known[0], mix(key, -1 - number))


def _gain(responder: ResponderAgent, with_starter: Row, key: int) -> Gain:
    """From a view of the discard that also has the starter to come."""
    agent = responder.opponent
    seat = int(with_starter[at.VIEWER])
    view = view_of(with_starter, seat)
    deals = deal_and_throw(with_starter, agent.choose, _DEALS_TO_SCORE_ON, mix(key, 0))
    throws = agent.choose(view[None])[0], responder.choose(view[None])[0]
    usual = changed = _peg(responder, seat, after_move(view, deals, throws[0]), mix(key, 1))
    throw_gain = 0.0
    if sorted(throws[0]) != sorted(throws[1]):
        changed = _peg(responder, seat, after_move(view, deals, throws[1]), mix(key, 1))
        # A control variate: what this starter, against all starters, does for the change when a network pegs.
        any_starter = deal_and_throw(view, agent.choose, _DEALS_FOR_A_THROW, mix(key, 2))
        luck = _network_gain(view, deals, throws) - _network_gain(view, any_starter, throws)
        throw_gain = changed.value - usual.value - luck
    moves = 1 + changed.decisions.views[:, at.LAID].clip(max=len(MOVE_NAMES) - 2)
    by_move = sum_by(moves, changed.decisions.gains, len(MOVE_NAMES))
    by_move[0] = throw_gain
    overstated = max(usual.overstated, throw_gain + changed.overstated)
    return Gain(by_move, float(usual.decisions.gains.sum()), overstated, usual.decisions)


def _peg(responder: ResponderAgent, seat: int, deals: Rows, key: int) -> _Pegged:
    """From deals that are at the lead, and look alike to the seat."""
    network = ShippedNet().network(2).trunk
    policy = responder.opponent.odds
    view = view_of(deals[0], seat)
    plan = {}
    overstated = 0.0
    # His heels may have won the game.
    if view[at.PHASE] == at.PLAYING and (hidden := posterior(view, responder.model, _EXTRA_WORLDS, key)):
        game = pegging_against(view, hidden, responder.model, network)._replace(
            baseline=policy, shares=SHARES
        )
        fitted = best_response(game, hidden.worlds, hidden.weights, key=key)
        plan = fitted.plan
        overstated = float(fitted.decisions.gains.sum())
    game = Pegging(seat, policy, functools.partial(leaves_of(network).of, seats=seat), policy, SHARES)
    scored = best_response(game, deals, np.full(len(deals), 1 / len(deals)), plan, mix(key, 0))
    return _Pegged(float(scored.baseline_wins.mean()), overstated, scored.decisions)


def _network_gain(view: Row, deals: Rows, throws: tuple[Rows, Rows]) -> float:
    """Of the second throw over the first."""
    network = ShippedNet().network(2).trunk
    seat = int(view[at.VIEWER])
    ends = (played_out(after_move(view, deals, throw), seat, network.odds, network.odds) for throw in throws)
    first, second = (leaves_of(network).of(states, seat)[:, WIN].mean() for states in ends)
    return float(second - first)
