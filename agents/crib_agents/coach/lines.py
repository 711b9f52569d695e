"""A card in the two-handed play, judged along every line against every hand that the other seat could hold.

After the lead nothing is sampled, and the seat goes on to make the best of what it sees. The lead has too
many lines for that: the seat plays on as the network would, and the least likely lines follow one reply each.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.coach.hidden import KEY, cards_at, likelihood_of_plays
from crib_agents.coach.ordinary import card_odds, network_of, numbers_of
from crib_agents.coach.show import Show
from crib_agents.coach.worth import PEGGING, STAKE, WIN, Found, Worths, leads
from crib_agents.core.options import PLAY_OPTIONS
from crib_agents.core.probs import Probs, option_moves, probs_of_moves
from crib_agents.core.rank_sets import Weights, range_of
from crib_agents.core.rollouts import Indices, make_moves
from crib_env import layout as at
from crib_env.engine.views import mover_views
from crib_env.layout import Row, Rows

# Between cards that win equally often, the seat is taken to lay the one with more at stake.
_PREFERENCE = np.array([1, 1e-5, 0])


class _Level(NamedTuple):
    """The lines after so many more cards, and the moves that lead on from them."""

    weights: Weights  # by line: its hand's, times the other seat's odds so far
    hands: Indices  # by line
    drawn: NDArray[np.bool_]  # by line: only one of its moves is followed, though there are others
    own: Indices  # the lines on which the seat is to find its best card
    decisions: Indices  # for each of those; lines that it cannot tell apart share one
    lines: Indices  # by move
    choices: Indices  # by move
    odds: Weights  # by move
    going: NDArray[np.bool_]  # by move: it leads to a line of the next level
    ends: Worths  # by move that does not


def judge_card(view: Row, choices: Indices, effort: int) -> Found | None:
    """None if no deal fits the view."""
    seat, show = int(view[at.VIEWER]), Show(view)

    def keeps(states: Rows) -> Indices:
        return numbers_of(cards_at(states, 1 - seat)[:, : at.KEPT])

    found = range_of(
        view, 1 - seat, lambda states: show.keep_rates[keeps(states)] * likelihood_of_plays(view, states), KEY
    )
    if found is None or not np.isfinite(found.weights).all():
        return None
    worlds, weights = found.states[found.weights > 0], found.weights[found.weights > 0]
    levels = _expand(view, worlds, weights, keeps(worlds), show, 0 if view[at.LAID] else 2 / effort)
    by_move = _back_up(levels)
    by_hand = by_move[0].reshape(len(worlds), len(choices), -1)
    worths = np.einsum("h,hcw->cw", weights, by_hand)
    errors = _errors(levels, by_move, by_hand.mean(axis=1), len(choices))
    best = int((worths @ _PREFERENCE).argmax())
    gap_errors = np.hypot(errors, errors[best]) * (np.arange(len(choices)) != best)[:, None]
    return Found(worths, errors[:, WIN], gap_errors, worlds, weights)


def _expand(
    view: Row, states: Rows, weights: Weights, keeps: Indices, show: Show, finest: float
) -> list[_Level]:
    seat, chance, levels = int(view[at.VIEWER]), np.random.default_rng(KEY), list[_Level]()
    hands, histories, lead = np.arange(len(states)), np.zeros(len(states), np.int64), leads(view[None], seat)
    while len(states):
        moves = option_moves(states)[:, :PLAY_OPTIONS]
        odds = (moves[:, :, 0] != at.NONE).astype(np.float64)
        choosing, ours = odds.sum(axis=1) > 1, states[:, at.TURN] == seat
        theirs, own = np.flatnonzero(choosing & ~ours), np.flatnonzero(choosing & ours & bool(levels))
        odds[theirs] = card_odds(mover_views(states[theirs]))
        drawn = choosing & ~ours & (weights < finest)
        odds[drawn] = _one_of(odds[drawn], chance.random(len(keeps))[hands[drawn]])
        _, firsts, decisions = np.unique(histories[own], return_index=True, return_inverse=True)
        if finest and len(own):
            views = mover_views(states[own[firsts]])
            odds[own] = probs_of_moves(views, network_of(view).choose(views))[decisions, :PLAY_OPTIONS]
            own = decisions = own[:0]

        lines, choices = np.nonzero(odds)
        after, cards = states[lines], moves[lines, choices]
        make_moves(len(after), after, cards)
        going = after[:, at.PHASE] == at.PLAYING
        ends = np.zeros((len(after) - going.sum(), 3))
        if len(ends):
            over = after[~going]
            ends[:, [WIN, STAKE]] = show.worths(over, keeps[hands[lines[~going]]])
            ends[:, PEGGING] = leads(over, seat) - lead
        levels.append(
            _Level(weights, hands, drawn, own, decisions, lines, choices, odds[lines, choices], going, ends)
        )
        histories = (32 * histories[lines] + 16 * ours[lines] + (cards[:, 0] >> 2) + 1)[going]
        states, hands, weights = after[going], hands[lines][going], (weights[lines] * levels[-1].odds)[going]
    return levels


def _one_of(odds: Probs, draws: Weights) -> Probs:
    passed = odds.cumsum(axis=1)
    chosen: Probs = np.eye(PLAY_OPTIONS)[(passed > draws[:, None] * passed[:, -1:]).argmax(axis=1)]
    return chosen


def _back_up(levels: list[_Level]) -> list[Worths]:
    """By level, the worth of each move."""
    by_line, by_move = np.zeros((0, 3)), list[Worths]()
    for level in reversed(levels):
        worths, odds = np.empty((len(level.lines), 3)), level.odds.copy()
        worths[level.going], worths[~level.going] = by_line, level.ends
        if len(level.own):
            decisions = np.full(len(level.weights), at.NONE)
            decisions[level.own] = level.decisions
            own = decisions[level.lines] != at.NONE
            lines, choices = level.lines[own], level.choices[own]
            totals = np.full((level.decisions.max() + 1, PLAY_OPTIONS), -np.inf)
            totals[decisions[lines], choices] = 0
            np.add.at(totals, (decisions[lines], choices), level.weights[lines] * (worths[own] @ _PREFERENCE))
            odds[own] = choices == totals.argmax(axis=1)[decisions[lines]]
        by_line = np.stack([np.bincount(level.lines, odds * column) for column in worths.T], axis=1)
        by_move.insert(0, worths)
    return by_move


def _errors(levels: list[_Level], by_move: list[Worths], usual: Worths, count: int) -> Worths:
    """A line's first draw is charged with all that sets its end apart from what is `usual` for its hand."""
    variances = np.zeros((count, 3))
    cards, charged = np.arange(len(levels[0].lines)) % count, np.zeros(len(levels[0].lines), np.bool_)
    for before, level, worths in zip(levels, levels[1:], by_move[1:], strict=False):
        cards, charged = cards[before.going][level.lines], charged[before.going][level.lines]
        first = level.drawn[level.lines] & ~charged
        lines = level.lines[first]
        np.add.at(
            variances,
            cards[first],
            (level.weights[lines, None] * (worths[first] - usual[level.hands[lines]])) ** 2,
        )
        charged |= first
    return np.sqrt(variances)
