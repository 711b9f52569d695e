"""An exact best response in the two-handed pegging, by expectimax over a weighted set of worlds.

Each world's game tree is grown a card at a time. The responder cannot tell apart the nodes at which the same
ranks have been laid, so those are one information set, and it lays the same card in all of them.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from crib_agents.core.leaves import WIN, Values
from crib_agents.core.options import PLAY_OPTIONS
from crib_agents.core.probs import Probs, open_options
from crib_agents.core.rank_sets import Weights
from crib_agents.core.rollouts import Indices, is_forced
from crib_agents.core.sampling import sum_by
from crib_agents.search.opponents import Policy, uniform_policy
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.bits import rank_of
from crib_env.engine.views import mover_views
from crib_env.kernels.compiled import row_function
from crib_env.layout import Rows

# The option to lay at each information set, by the key of its history.
Plan: TypeAlias = dict[int, int]

# Between cards that win equally often, the responder lays the one with more at stake.
TIE_BREAK = np.array([1, 1e-5, 0])


class Pegging(NamedTuple):
    """Who plays, and for what."""

    seat: int  # the responder's
    opponent: Policy
    leaf_values: Callable[[Rows], Values]
    baseline: Policy = uniform_policy  # how the responder would play otherwise
    # Above 0, the opponent's probabilities are rounded at random to this many shares, which prunes the tree.
    shares: int = 0


class Decisions(NamedTuple):
    """Information sets of the responder."""

    views: Rows
    reach: Weights  # the probability that the baseline gets to each
    gains: Weights  # what each adds to the probability of winning. They sum to the gain over the baseline.
    baseline: Probs
    chosen: Probs


class Response(NamedTuple):
    values: Values  # by world
    baseline_wins: Weights  # by world
    plan: Plan
    decisions: Decisions


class _Level(NamedTuple):
    """The nodes after so many choices. An edge leads to the next level's node of the same number."""

    leaves: Values  # by node: 0 unless the pegging is over
    parents: Indices  # by edge
    probs: Weights  # by edge: the opponent's, or the baseline's
    own: Indices  # the edges that are the responder's
    cells: tuple[Indices, Indices]  # for each of those, its information set and its option
    weights: Weights  # for each of those, its world's weight times the opponent's probabilities so far
    reach: Weights  # the same, times the baseline's so far
    keys: list[int]  # by information set
    views: Rows  # by information set
    baseline: Probs  # by information set


def best_response(
    game: Pegging, worlds: Rows, weights: Weights, plan: Plan | None = None, key: int = 0
) -> Response:
    """With a `plan`, the responder follows that, and its baseline where the plan is silent.

    Without one, it is fitted to these worlds, which overstates its value if they are only a sample.
    """
    values = np.zeros((0, 3))
    baseline_wins = np.zeros(0)
    found: Plan = {}
    decisions = []
    for level in reversed(_expand(game, worlds, weights, plan, key)):
        own_values = values[level.own]
        if plan is None:
            totals = np.full(level.baseline.shape, -np.inf)
            totals[level.cells] = 0
            preference = own_values @ TIE_BREAK + 1e-9 * level.probs[level.own]  # Equals go to the baseline.
            np.add.at(totals, level.cells, level.weights * preference)
            chosen = np.eye(PLAY_OPTIONS)[totals.argmax(axis=1)]
            found.update(zip(level.keys, totals.argmax(axis=1).tolist(), strict=True))
        else:
            chosen = _planned(plan, level.keys, level.baseline)
        probs = level.probs.copy()
        probs[level.own] = chosen[level.cells]

        infosets = level.cells[0]
        gains = level.reach * (probs - level.probs)[level.own] * own_values[:, WIN]
        reach = sum_by(infosets, level.reach * level.probs[level.own], len(chosen))
        gains = sum_by(infosets, gains, len(chosen))
        decisions.append(Decisions(level.views, reach, gains, level.baseline, chosen))

        nodes = len(level.leaves)
        sums = [sum_by(level.parents, probs * column, nodes) for column in values.T]
        values = level.leaves + np.stack(sums, axis=1)
        baseline_wins = level.leaves[:, WIN] + sum_by(level.parents, level.probs * baseline_wins, nodes)
    return Response(
        values, baseline_wins, found, Decisions(*map(np.concatenate, zip(*decisions, strict=True)))
    )


def _expand(game: Pegging, worlds: Rows, weights: Weights, plan: Plan | None, key: int) -> list[_Level]:
    rng = np.random.default_rng(key % 2**64)
    states = worlds.copy()
    origins = np.arange(len(worlds))
    laid = np.full(len(worlds), at.NONE)
    reach = weights
    levels = []
    while len(states):
        histories = np.empty(len(states), np.int64)
        _lay(states, laid, game.seat, histories)
        going = states[:, at.PHASE] == at.PLAYING
        ours = states[:, at.TURN] == game.seat
        leaves = np.zeros((len(states), 3))
        if not going.all():
            leaves[~going] = game.leaf_values(states[~going])

        probs = np.zeros((len(states), PLAY_OPTIONS))
        theirs = np.flatnonzero(going & ~ours)
        probs[theirs] = open_options(states[theirs], PLAY_OPTIONS)
        theirs = theirs[probs[theirs].sum(axis=1) > 1]
        probs[theirs] = _ask(game.opponent, mover_views(states[theirs]))
        if game.shares:
            # One draw serves all of a world's nodes, so that its luck cancels between the responder's cards.
            probs[theirs] = _rounded(probs[theirs], game.shares, rng.random(len(worlds))[origins[theirs]])
        followed = probs > 0

        own = np.flatnonzero(going & ours)
        keys, firsts, inverse = np.unique(histories[own], return_index=True, return_inverse=True)
        views = mover_views(states[own[firsts]])
        baseline = _ask(game.baseline, views)
        tried = (
            open_options(views, PLAY_OPTIONS)
            if plan is None
            else baseline + _planned(plan, keys.tolist(), baseline)
        )
        probs[own] = baseline[inverse]
        followed[own] = tried[inverse] > 0
        infosets = np.empty(len(states), np.int64)
        infosets[own] = inverse

        parents, laid = np.nonzero(followed)
        laid = laid.copy()
        edge_probs = probs[parents, laid]
        edges = np.flatnonzero(ours[parents])
        movers = parents[edges]
        cells = infosets[movers], laid[edges]
        levels.append(
            _Level(
                leaves,
                parents,
                edge_probs,
                edges,
                cells,
                weights[movers],
                reach[movers],
                keys.tolist(),
                views,
                baseline,
            )
        )
        weights = weights[parents] * np.where(ours[parents], 1, edge_probs)
        reach = reach[parents] * edge_probs
        origins = origins[parents]
        states = states[parents]
    return levels


def _planned(plan: Plan, keys: list[int], baseline: Probs) -> Probs:
    choices = np.array([plan.get(key, at.NONE) for key in keys], np.int64)
    return np.where(choices[:, None] == at.NONE, baseline, np.eye(PLAY_OPTIONS)[choices])


def _ask(policy: Policy, views: Rows) -> Probs:
    return policy(views)[:, :PLAY_OPTIONS] if len(views) else np.zeros((0, PLAY_OPTIONS))


def _rounded(probs: Probs, shares: int, offsets: Weights) -> Probs:
    """Systematic sampling along each row: right on average, and the row still sums to 1."""
    cumulative = probs.cumsum(axis=1)
    passed = np.floor(cumulative / cumulative[:, -1:] * shares + offsets[:, None])
    rounded: Probs = np.diff(passed, prepend=0) / shares
    return rounded


@row_function
def _lay(states: Rows, options: Indices, seat: int, histories: Indices) -> None:
    """Lay each state's option, if any, and the forced cards after it. A history's key is 5 bits a card."""
    for i in range(len(states)):
        state = states[i]
        if options[i] != at.NONE:
            rules.move(state, state[rules.hand_at(state[at.TURN]) + options[i]])
        # A card that only hidden cards force takes a level, or an information set would be split across two.
        while is_forced(state) and (state[at.TURN] == seat or min(state[at.HELD], state[at.HELD + 1]) <= 1):
            rules.move(state, state[rules.hand_at(state[at.TURN])])
        history = 0
        for number in range(state[at.LAID]):
            history = 32 * history + 16 * state[at.PLAYED_BY + number] + rank_of(state[at.PLAYS + number]) + 1
        histories[i] = history
