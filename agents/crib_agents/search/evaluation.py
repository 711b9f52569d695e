"""What each move is worth against a model of the opponents. Every searching player is built on this."""

import numpy as np

from crib_agents.core.keeps import after_move
from crib_agents.core.leaves import PEGGING, WIN, Leaves, Values
from crib_agents.core.options import Moves
from crib_agents.core.probs import option_moves
from crib_agents.core.rank_sets import Weights
from crib_agents.core.rollouts import Indices
from crib_agents.core.sampling import sample_systematic
from crib_agents.network.net import NetAgent, ShippedNet
from crib_agents.search.opponents import OpponentModel
from crib_agents.search.posterior import Posterior, posterior, sample_states
from crib_agents.search.response import TIE_BREAK, Pegging, Plan, best_response
from crib_agents.search.rollouts import Evaluation, rollout_search
from crib_env import layout as at
from crib_env.envs.rewards import lead_of
from crib_env.layout import Row

# The effort for one decision, in rollouts.
ARENA_ROLLOUTS = 2000
TABLE_ROLLOUTS = 8000
MAX_ROLLOUTS = 1_000_000

SHARES = 8  # to which an agent's probabilities are rounded, where all of a deal's pegging is searched
_LEAST_DEALS, _MOST_DEALS = 4000, 400_000
_LEAST_WORLDS, _MOST_WORLDS = 8, 40_000


def evaluate(
    view: Row,
    options: Indices,
    model: OpponentModel,
    network: NetAgent,
    effort: int,
    search_lead: bool = False,
) -> Evaluation | None:
    """The value and standard error of each of a mover's `options`, or None if no deal fits its view.

    Two-handed, a card is valued by an exact best response. Anything else is valued by rollouts, in which
    the seat plays on as `network` would. So it does after a lead, whose tree is large, unless `search_lead`.
    """
    seat = int(view[at.VIEWER])
    moves = option_moves(view[None])[0, options]
    if view[at.PHASE] == at.PLAYING and view[at.PLAYERS] == 2:
        found = _respond(view, moves, model, network, effort, search_lead)
    else:
        throwing = view[at.PHASE] == at.DISCARDING
        # Deals cost little, and those beyond the rollouts give the means of the control variates.
        deals = np.clip(2 * effort, _LEAST_DEALS, _MOST_DEALS)
        count = deals if throwing else np.clip(effort // 2, _LEAST_WORLDS, _MOST_WORLDS)
        worlds, weights = sample_states(view, model, int(count))
        if not len(worlds):
            return None
        prior = network.values(view[None])[0, options].astype(np.float64)
        leaves = leaves_of(network)
        found = rollout_search(view, moves, prior, worlds, weights, model.cards, network, leaves, effort)
    if found:  # From the lead before the show, to what the rest of the pegging adds to it.
        found.values[:, PEGGING] -= np.mean([lead_of(world, seat) for world in found.worlds[:200]])
    return found


def leaves_of(network: NetAgent) -> Leaves:
    three_sided = network.checkpoint.header.players == 3  # Only a game of two sides has a table of skunks.
    return Leaves(network.table, network.table if three_sided else ShippedNet("skunk").network(2).table)


def pegging_against(view: Row, hidden: Posterior, model: OpponentModel, network: NetAgent) -> Pegging:
    """The viewer's pegging, with the show averaged over the suits and the throw that it cannot see."""
    seat = int(view[at.VIEWER])
    leaf_values = leaves_of(network).averaged(view, hidden.hand_probs, hidden.crib_probs)
    return Pegging(seat, model.cards, leaf_values)


def _respond(
    view: Row, moves: Moves, model: OpponentModel, network: NetAgent, effort: int, search_lead: bool
) -> Evaluation | None:
    leading = view[at.LAID] == 0
    hidden = posterior(view, model, effort // 4 if leading or search_lead else 1)
    if hidden is None:
        return None
    game = pegging_against(view, hidden, model, network)
    worlds, weights = hidden.worlds, hidden.weights
    plan: Plan | None = None
    if leading and search_lead:
        game = game._replace(shares=SHARES)
    elif leading:  # A sample of the worlds, each played out once.
        count = int(np.clip(effort // 2, _LEAST_WORLDS, _MOST_WORLDS))
        worlds = worlds[sample_systematic(weights, count, 0.5)]
        weights = np.full(count, 1 / count)
        game = game._replace(baseline=network.odds, shares=1)
        plan = {}
    responses = [best_response(game, after_move(view, worlds, move), weights, plan) for move in moves]
    by_world = np.array([response.values for response in responses])
    values = weights @ by_world
    gaps = by_world - by_world[(values @ TIE_BREAK).argmax()]
    errors = leading * _standard_errors(by_world, weights)
    return Evaluation(values, errors[:, WIN], leading * _standard_errors(gaps, weights), worlds, weights)


def _standard_errors(by_world: Values, weights: Weights) -> Values:
    """By successive differences (Wolter, 1984): neighbours hold like cards, and differ by the draws."""
    errors: Values = np.sqrt(weights[1:] ** 2 @ np.diff(by_world, axis=1) ** 2 / 2)
    return errors
