"""A best response in the two-handed play: every line of one hand, against what an agent lays in each world.

A *world* is a state with the agent's hidden cards filled in. The lines that share their ranks so far are one
decision for the responder, who cannot tell their worlds apart.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.core import options
from crib_agents.core.probs import Probs
from crib_agents.core.rank_sets import Weights
from crib_agents.core.rollouts import Indices, outcome
from crib_agents.core.win_table import WinProbs
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.scoring import RankPoints, rank_points
from crib_env.engine.views import copy_row, mover_views
from crib_env.kernels.compiled import row_function
from crib_env.layout import Rows

AskOdds: TypeAlias = Callable[[Rows], Probs]
# By level: the histories of the responder's decisions, ascending, and its option at each.
Plan: TypeAlias = list[tuple[Indices, Indices]]

_OPTIONS = options.PLAY_OPTIONS


class Table(NamedTuple):
    """Who plays, and for what."""

    seat: int  # the responder's
    opponent: AskOdds
    usual: AskOdds  # how the responder would play otherwise
    wins: WinProbs
    # Odds are rounded at random to this many shares, since every move that might be made is a line to follow.
    shares: int = 8


class Level(NamedTuple):
    """The lines after so many more cards that still have a choice ahead."""

    weights: Weights  # a world's, times the opponent's odds so far
    odds: Probs  # (lines, options): the opponent's or, on the responder's turn, its usual ones
    ends: Weights  # (lines, options): the responder's chance of winning, where the move ends all choices
    onward: tuple[Indices, Indices]  # the line and the option behind each line of the next level
    own: Indices  # the lines on which the responder has a choice
    decisions: Indices  # for each of those
    histories: Indices  # by decision
    views: Rows  # by decision
    followed: NDArray[np.bool_]  # (decisions, options)


class Findings(NamedTuple):
    """For one level's decisions."""

    views: Rows
    reach: Weights  # how likely the usual play is to meet each
    chances: Weights  # (decisions, options): of winning, if it responds from then on; NaN if not followed
    usual: Probs
    chosen: Probs

    @property
    def gains(self) -> Weights:
        """What each decision adds to the chance of winning. Over all levels they sum to the whole gain."""
        gains: Weights = self.reach * np.nansum((self.chosen - self.usual) * self.chances, axis=1)
        return gains


class Response(NamedTuple):
    chance: float  # of winning
    usual_chance: float
    findings: list[Findings]


def best_response(table: Table, worlds: Rows, weights: Weights, key: int = 0) -> tuple[Response, Plan]:
    """`weights` sum to 1. The response is fitted to these worlds, so its chance in them is overstated."""
    levels = _expand(table, worlds, weights, key, None)
    response = _back_up(levels, None)
    found = zip(levels, response.findings, strict=True)
    return response, [(level.histories, findings.chosen.argmax(axis=1)) for level, findings in found]


def follow(table: Table, plan: Plan, worlds: Rows, weights: Weights, key: int = 0) -> Response:
    """How a plan fares in other worlds. Where it has nothing to say, the responder plays as usual."""
    return _back_up(_expand(table, worlds, weights, key, plan), plan)


def _expand(table: Table, states: Rows, weights: Weights, key: int, plan: Plan | None) -> list[Level]:
    chance, levels = np.random.default_rng(key % 2**64), list[Level]()
    worlds, histories, count = np.arange(len(states)), np.zeros(len(states), np.int64), len(states)
    while len(states):
        odds = np.zeros((len(states), _OPTIONS))
        _mark_open(states, odds)
        choosing, ours = odds.sum(axis=1) > 1, states[:, at.TURN] == table.seat
        own, theirs = np.flatnonzero(choosing & ours), np.flatnonzero(choosing & ~ours)
        if len(theirs):
            # One draw serves a world's every line, so that its luck cancels between the responder's cards.
            offsets = chance.random(count)[worlds[theirs]]
            odds[theirs] = _rounded(
                _asked(table.opponent, mover_views(states[theirs])), table.shares, offsets
            )
        known, firsts, decisions = np.unique(histories[own], return_index=True, return_inverse=True)
        views, followed = mover_views(states[own[firsts]]), odds[own[firsts]] > 0
        usual = _asked(table.usual, views)
        if plan is not None:
            followed = np.maximum(usual, _planned(plan, len(levels), known, usual)) > 0
        tried = odds > 0
        odds[own], tried[own] = usual[decisions], followed[decisions]

        lines, moves = (np.ascontiguousarray(axis) for axis in np.nonzero(tried))
        after, ended = np.empty((len(lines), at.SIZE), np.int8), np.empty(len(lines))
        histories = histories[lines]
        _lay(states, lines, moves, table.seat, rank_points(), table.wins, after, histories, ended)
        ends, going = np.zeros_like(odds), np.isnan(ended)
        ends[lines[~going], moves[~going]] = ended[~going]
        lines, moves = lines[going], moves[going]
        levels.append(Level(weights, odds, ends, (lines, moves), own, decisions, known, views, followed))
        weights = weights[lines] * np.where(ours[lines], 1, odds[lines, moves])
        states, worlds, histories = after[going], worlds[lines], histories[going]
    return levels


def _back_up(levels: list[Level], plan: Plan | None) -> Response:
    reaches = [levels[0].weights]
    for level in levels[:-1]:
        reaches.append(reaches[-1][level.onward[0]] * level.odds[level.onward])
    best = usual = np.zeros(0)
    findings: list[Findings] = []
    for depth, level in reversed(list(enumerate(levels))):
        by_option, by_usual, own, count = level.ends.copy(), level.ends.copy(), level.own, len(level.views)
        by_option[level.onward], by_usual[level.onward] = best, usual
        weights, habit = level.weights[own], np.zeros((count, _OPTIONS))
        habit[level.decisions] = level.odds[own]
        sums = [np.bincount(level.decisions, weights * column, count) for column in by_option[own].T]
        chances = np.stack(sums, axis=1) / np.bincount(level.decisions, weights, count)[:, None]
        chances[~level.followed] = np.nan
        if plan is None:  # Between equals, it plays as usual.
            chosen = np.eye(_OPTIONS)[np.nan_to_num(chances + 1e-9 * habit, nan=-1).argmax(axis=1)]
        else:
            chosen = _planned(plan, depth, level.histories, habit)
        odds = level.odds.copy()
        odds[own] = chosen[level.decisions]
        best, usual = (odds * by_option).sum(axis=1), (level.odds * by_usual).sum(axis=1)
        reach = np.bincount(level.decisions, reaches[depth][own], count).astype(np.float64)
        findings.insert(0, Findings(level.views, reach, chances, habit, chosen))
    return Response(float(best @ levels[0].weights), float(usual @ levels[0].weights), findings)


def _planned(plan: Plan, depth: int, histories: Indices, usual: Probs) -> Probs:
    if depth >= len(plan) or not len(plan[depth][0]):
        return usual
    known, choices = plan[depth]
    places = np.searchsorted(known, histories).clip(max=len(known) - 1)
    return np.where((known[places] == histories)[:, None], np.eye(_OPTIONS)[choices[places]], usual)


def _asked(ask: AskOdds, views: Rows) -> Probs:
    return ask(views)[:, :_OPTIONS] if len(views) else np.zeros((0, _OPTIONS))


def _rounded(odds: Probs, shares: int, offsets: Weights) -> Probs:
    """Right on average, and each row still sums to 1."""
    passed = odds.cumsum(axis=1)
    rounded: Probs = (
        np.diff(np.floor(passed / passed[:, -1:] * shares + offsets[:, None]), prepend=0) / shares
    )
    return rounded


@row_function
def _mark_open(states: Rows, odds: Probs) -> None:
    for i in range(len(states)):
        for option in range(options.option_count(states[i])):
            odds[i, option] = options.can_lay(states[i], option)


@row_function
def _lay(
    states: Rows,
    lines: Indices,
    moves: Indices,
    seat: int,
    points: RankPoints,
    wins: WinProbs,
    after: Rows,
    histories: Indices,
    ended: Weights,
) -> None:
    """Make each move. If no choice is then left, play on and give the chance of winning; otherwise NaN."""
    for i in range(len(lines)):
        state = after[i]
        copy_row(states[lines[i]], state)
        card = state[rules.hand_at(state[at.TURN]) + moves[i]]
        histories[i] = 32 * histories[i] + 16 * state[at.TURN] + (card >> 2) + 1
        rules.move(state, card)
        while state[at.PHASE] == at.PLAYING and max(state[at.HELD], state[at.HELD + 1]) == 1:
            rules.move(state, state[rules.hand_at(state[at.TURN])])
        ended[i] = (
            np.nan if state[at.PHASE] == at.PLAYING else outcome(state, seat, False, points, wins, 0)[0]
        )
