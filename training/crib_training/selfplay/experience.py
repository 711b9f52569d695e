"""The actor: it plays deals, tries the other moves on the same cards, and reports what each was worth.

Rolling each move out on common random numbers is the "vine" estimator of Schulman et al., "Trust Region
Policy Optimization" (2015).
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Agent, Moves
from crib_agents.core import options
from crib_agents.core.leaves import outcome
from crib_agents.core.rollouts import Choose, Indices, make_move, play_out, show_all
from crib_agents.core.win_table import WinProbs, WinTable, point_scale
from crib_agents.features.sparse import Floats
from crib_agents.network.values import ValueAgent
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.bits import rank_of
from crib_env.engine.dealing import next_deal, start_game
from crib_env.engine.scoring import RankPoints, rank_points
from crib_env.engine.short_deck import short_ranks
from crib_env.engine.views import copy_row, write_mover_views
from crib_env.kernels.compiled import Kernel, row_function
from crib_env.kernels.devices import Array, Device
from crib_env.kernels.rng import fraction, gumbel, mix
from crib_env.layout import Row, Rows

# The discards tried beside the one made are drawn with this much Gumbel noise, in points.
_DISCARD_SPREAD = 0.7
_SHORT_START = 90  # each side's score at the start of a short game


class Samples(NamedTuple):
    """Decisions of one phase, and what their options turned out to be worth."""

    views: Array  # (n, layout.SIZE)
    tried: Array  # (n, options), bool
    targets: Array  # (n, options), in points; only differences between those tried mean anything


class Experience(NamedTuple):
    discards: Samples
    plays: Samples
    finished: Array  # (deals, layout.SIZE): the deals as they ended, which the next ones follow


class Decisions(NamedTuple):
    """Some deals, before and after they were played, and each choice that was made in them."""

    dealt: Array
    played: Array
    deals: Array  # which deal each choice was in
    states: Array  # before each choice
    moves: Array

    def only(self, rows: Array) -> "Decisions":
        """The same deals, with only some of their choices."""
        return self._replace(deals=self.deals[rows], states=self.states[rows], moves=self.moves[rows])


@dataclass(frozen=True)
class Task:
    """One actor's share of an iteration. Its result depends on this and the weights alone."""

    previous: Array  # (deals, layout.SIZE): each game's last deal, or zeros to start one
    key: int
    players: int
    noise: float
    play_margin: float
    discards_tried: int
    discard_share: float
    short_games: float
    ranks: int = 0  # of a short deck, as `parse_ranks` gives them
    opponent: str = ""  # a spec, or nothing for self-play


def act(learner: ValueAgent, table: WinTable, task: Task, opponent: Agent | None = None) -> Experience:
    """Self-play; or, with an opponent, seat 0's side plays against it and only that side learns."""
    device = learner.device
    seats = _Seats(learner, opponent, task)
    dealt = deal_next(device, task.previous, task.players, mix(task.key, 0), task.short_games, task.ranks)
    values_seen: list[Floats] = []
    decisions = play_deals(device, dealt, seats.choose, lambda: values_seen.append(seats.values))
    states = decisions.states
    views = device.zeros(states.shape, np.int8)
    device.run(write_mover_views, len(states), states, views)

    tried = _options_to_try(device, task, views, decisions.moves, device.join(values_seen))
    discarding = states[:, at.PHASE] == at.DISCARDING
    in_discard_share = decisions.deals < math.ceil(task.discard_share * len(dealt))
    studied = seats.is_learner(states) & (~discarding | in_discard_share) & (tried.sum(1) > 1)
    tried &= studied[:, None]
    targets = try_options(device, table, decisions, tried, seats.choose)
    device.run(show_all, len(dealt), decisions.played, device.put(rank_points()))

    discards = studied & discarding
    plays = studied & ~discarding
    width = options.PLAY_OPTIONS
    return Experience(
        Samples(views[discards], tried[discards], targets[discards]),
        Samples(views[plays], tried[:, :width][plays], targets[:, :width][plays]),
        decisions.played,
    )


def deal_next(
    device: Device, previous: Rows, players: int, key: int, short_games: float = 0, ranks: int = 0
) -> Rows:
    """The deal after each of these, or a new game's first where the game is over or the row is zeros."""
    dealt: Rows = device.zeros((len(previous), at.SIZE), np.int8)
    device.run(_deal_next, len(dealt), previous, players, float(short_games), ranks, key, dealt)
    return dealt


def play_deals(
    device: Device, dealt: Rows, choose: Choose, on_moves: Callable[[], None] = lambda: None
) -> Decisions:
    """Play up to the show. `on_moves` is called after each call of `choose`."""
    played = dealt + 0  # a copy, on any device
    steps: list[tuple[Indices, Rows, Moves]] = []

    def note(deals: Indices, moves: Moves) -> None:
        steps.append((deals, played[deals], moves))
        on_moves()

    play_out(device, played, choose, note)
    return Decisions(dealt, played, *(device.join(list(column)) for column in zip(*steps, strict=True)))


def try_options(
    device: Device, table: WinTable, decisions: Decisions, tried: Array, choose: Choose
) -> Floats:
    """What each option in `tried` (decisions, options) turns out to be worth on the same cards, in points."""
    dealt, played, deals, states, moves = decisions
    trials = device.where(tried)
    count = len(trials[0])
    branches = device.zeros((count, at.SIZE), np.int8)
    scratch = device.zeros((count, 2), np.int8)
    device.run(_branch, count, *trials, deals, states, moves, played, scratch, branches)
    play_out(device, branches, choose)
    targets: Floats = device.zeros(tried.shape, np.float32)
    tables = device.put(rank_points()), device.put(table.values), int(table.skunks)
    device.run(_write_targets, count, *trials, deals, states, dealt, branches, *tables, targets)
    return targets


def join_experience(device: Device, parts: list[Experience]) -> Experience:
    def join_samples(phases: list[Samples]) -> Samples:
        return Samples(*(device.join(list(column)) for column in zip(*phases, strict=True)))

    return Experience(
        join_samples([part.discards for part in parts]),
        join_samples([part.plays for part in parts]),
        device.join([part.finished for part in parts]),
    )


def moved(experience: Experience, move: Callable[[Array], Array]) -> Experience:
    """With `move` applied to every array."""
    discards, plays, finished = experience
    return Experience(Samples(*map(move, discards)), Samples(*map(move, plays)), move(finished))


def _options_to_try(device: Device, task: Task, views: Rows, made: Moves, values: Floats) -> Array:
    """(decisions, options), bool. This spoils `values`."""
    tried = device.zeros(values.shape, np.bool_)
    scratch = device.zeros(made.shape, np.int8)
    breadth = float(task.play_margin), task.discards_tried
    device.run(_pick_trials, len(views), views, made, values, *breadth, mix(task.key, 1), scratch, tried)
    return tried


class _Seats:
    """Asks the learner, with noise, or the opponent. `values` are the learner's for the latest views."""

    def __init__(self, learner: ValueAgent, opponent: Agent | None, task: Task) -> None:
        self._learner = learner
        self._opponent = opponent and opponent.seeded(task.key)
        self._task = task
        self._calls = itertools.count(2)  # The deal and the choice of options use the keys before these.

    def is_learner(self, rows: Array) -> Array:
        """Where it is the learner's turn."""
        if self._opponent and self._task.ranks:
            # A short deck's view gives the role and not the seat, so the learner has one role in a task.
            return (rows[:, at.TURN] == rows[:, at.DEALER]) == bool(self._task.key % 2)
        sides = rules.side_count(self._task.players) if self._opponent else 1
        return rows[:, at.TURN] % sides == 0

    def choose(self, views: Rows) -> Moves:
        learner = self._learner
        noise = self._task.noise, mix(self._task.key, next(self._calls))
        if not self._opponent:
            self.values: Floats = learner.values(views)
            return learner.best_moves(views, self.values, *noise)
        ours = self.is_learner(views)
        self.values = learner.device.zeros((len(views), options.MAX_OPTIONS), np.float32)
        self.values[ours] = learner.values(views[ours])
        moves = learner.best_moves(views, self.values, *noise)
        if not ours.all():
            moves[~ours] = self._opponent.choose(views[~ours])
        return moves


@Kernel
def _deal_next(
    i: int, previous: Rows, players: int, short_games: float, ranks: int, key: int, dealt: Rows
) -> None:
    """Scores carry over, so that they come up as often as in real games."""
    if previous[i, at.PHASE] == at.DEAL_OVER and not ranks:
        copy_row(previous[i], dealt[i])
        next_deal(dealt[i], key, i)
    else:
        start_game(dealt[i], players, 121, mix(key, i), ranks)
        if fraction(mix(key, -1 - i)) < short_games:
            for seat in range(players):
                dealt[i, at.SCORES + seat] = _SHORT_START


@Kernel
def _pick_trials(
    i: int,
    views: Rows,
    made: Moves,
    values: Floats,
    margin: float,
    discards: int,
    key: int,
    scratch: Moves,
    tried: NDArray[np.bool_],
) -> None:
    """The move made and its likely rivals. Only the view decides which, so the targets are unbiased."""
    view = views[i]
    count = options.option_count(view)
    top = values[i, 0]
    for option in range(count):
        options.write_move(view, option, scratch[i])
        tried[i, option] = scratch[i, 0] == made[i, 0] and scratch[i, 1] == made[i, 1]
        top = max(top, values[i, option])
    if view[at.PHASE] == at.PLAYING:
        if options.pegging_out(view) != at.NONE:
            return
        for option in range(count):
            # A card is tried with probability (margin / its gap to the best)^2.
            if (top - values[i, option]) ** 2 * fraction(mix(mix(key, i), option)) <= margin**2:
                tried[i, option] = options.can_lay(view, option)
        return
    for option in range(count):
        values[i, option] += _DISCARD_SPREAD * gumbel(mix(mix(key, i), option))
    for _ in range(min(discards, count) - 1):
        best = at.NONE
        for option in range(count):
            if not tried[i, option] and (best == at.NONE or values[i, option] > values[i, best]):
                best = option
        tried[i, best] = True


@Kernel
def _branch(
    i: int,
    decisions: Indices,
    choices: Indices,
    deals: Indices,
    states: Rows,
    made: Moves,
    played: Rows,
    scratch: Moves,
    branches: Rows,
) -> None:
    """The state after one option of one decision. For the move that was made, the deal as it ended."""
    decision = decisions[i]
    branch = branches[i]
    move = scratch[i]
    as_played = played[deals[decision]]
    options.write_move(states[decision], choices[i], move)
    if _is_same_move(states[decision], move, made[decision]):
        copy_row(as_played, branch)
        return
    copy_row(states[decision], branch)
    make_move(branch, move)
    while branch[at.PHASE] == at.DISCARDING:  # The others cannot see this discard, so theirs stand.
        seat = branch[at.TURN]
        rules.move(branch, as_played[rules.hand_at(seat) + branch[at.HELD + seat] - 1])


@row_function
def _is_same_move(state: Row, move: Moves, other: Moves) -> bool:
    if short_ranks(state):  # It has no suits.
        return bool(rank_of(move[0]) == rank_of(other[0]) and rank_of(move[1]) == rank_of(other[1]))
    return bool(move[0] == other[0] and move[1] == other[1])


@Kernel
def _write_targets(
    i: int,
    decisions: Indices,
    choices: Indices,
    deals: Indices,
    states: Rows,
    dealt: Rows,
    branches: Rows,
    points: RankPoints,
    table: WinProbs,
    skunks: int,
    targets: Floats,
) -> None:
    """The win probability over what a point is worth, so that early deals teach as much as the last."""
    state = states[decisions[i]]
    value, lead = outcome(
        branches[i], state[at.TURN], state[at.PHASE] == at.DISCARDING, points, table, skunks
    )
    if short_ranks(state):
        targets[decisions[i], choices[i]] = lead
        return
    worth, per_point = point_scale(table, dealt[deals[decisions[i]]], state[at.TURN])
    targets[decisions[i], choices[i]] = (value + per_point * lead) / worth
