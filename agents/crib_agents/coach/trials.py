"""A discard, or a card at a larger table, judged by playing each move out on the same imagined cards.

The trials go in rounds. Moves that are clearly behind drop out, and noisy positions get extra rounds.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from crib_agents.coach.hidden import KEY, as_moves, cards_at, imagine_deals, imagine_plays
from crib_agents.coach.ordinary import card_odds, network_of
from crib_agents.coach.worth import PEGGING, STAKE, WIN, Found, Worths, counts, final_worths, leads
from crib_agents.core.options import Moves
from crib_agents.core.probs import option_moves
from crib_agents.core.rank_sets import Weights
from crib_agents.core.rollouts import Indices, make_moves, play_out, show_all
from crib_agents.core.win_table import point_scale
from crib_env import layout as at
from crib_env.deck.cards import JACK
from crib_env.engine import reading, rules
from crib_env.engine.scoring import rank_points
from crib_env.kernels.compiled import row_function
from crib_env.kernels.devices import CPU
from crib_env.kernels.rng import fraction, mix
from crib_env.layout import Row, Rows

# Each round's share of the effort. Those after the third are played only while the best chance is noisy.
_ROUNDS = (0.4, 0.3, 0.3, 0.25, 0.25)
_NOISY = 0.003
_CLEARLY_BEHIND = 3  # standard errors
_MOST_RUNNING = 5  # after the first round, and one fewer after each other
# The network's error: this many points, and more where outcomes vary or the move is far behind.
_ERROR, _ERROR_BY_SPREAD, _ERROR_BY_GAP = 0.09, 0.08, 0.15
# Within this many points of the end, it is this many times as far out.
_NEAR_THE_END, _WORSE_THERE = 25, 6
_LEAST_DEALS, _MOST_DEALS = 4000, 400_000
_MOST_WORLDS = 40_000
_LEAST_FOR_A_FIT = 30


class Throws(NamedTuple):
    found: Found
    cribs: Weights  # by option, the average


class _Hunch(NamedTuple):
    """What the network says."""

    chances: Weights  # only differences mean anything
    scale: float  # the chance that a point is worth
    doubted: float
    by_points: bool  # The game is all but decided, so its values go by points and say little of chances.


def judge_throw(view: Row, choices: Indices, effort: int) -> Throws:
    """`view` is from before any card was thrown."""
    seat, players = int(view[at.VIEWER]), int(view[at.PLAYERS])
    deals, throws, weights = imagine_deals(view, min(max(2 * effort, _LEAST_DEALS), _MOST_DEALS))
    moves = option_moves(view[None])[0, choices]
    luck = _counts_in_the_show(deals, throws, seat, moves)
    averages = luck.mean(axis=1)

    def after(option: int, worlds: slice) -> Rows:
        states = deals[worlds].copy()
        for places in range(1, players + 1):
            turn = (int(view[at.DEALER]) + places) % players
            thrown = np.tile(moves[option], (len(states), 1)) if turn == seat else throws[worlds, turn].copy()
            make_moves(len(states), states, thrown)
        return states

    return Throws(
        _race(view, choices, effort, after, deals, weights, luck - averages[:, None]), averages[:, 0]
    )


def judge_card(view: Row, choices: Indices, effort: int) -> Found | None:
    """None if no deal fits the view."""
    worlds, weights = imagine_plays(view, min(max(effort // 2, 8), _MOST_WORLDS))
    if not len(worlds) or not np.isfinite(weights).all():
        return None
    worlds, weights = worlds[weights > 0], weights[weights > 0]
    moves = option_moves(view[None])[0, choices]

    def after(option: int, some: slice) -> Rows:
        states = worlds[some].copy()
        make_moves(len(states), states, np.tile(moves[option], (len(states), 1)))
        return states

    return _race(view, choices, effort, after, worlds, weights, np.zeros((len(choices), len(worlds), 0)))


def _counts_in_the_show(deals: Rows, throws: Moves, seat: int, moves: Moves) -> Weights:
    """(options, deals, counts): the crib's, each seat's hand's, and his heels."""
    players, starters = int(deals[0, at.PLAYERS]), deals[:, at.STARTER]
    size = rules.cards_dealt(players) - at.KEPT
    points = np.zeros((len(moves), len(deals), players + 2))
    crib = [deals[:, at.CRIB_EXTRA, None]] if players == 3 else []
    for other in set(range(players)) - {seat}:
        cards, thrown = cards_at(deals, other), throws[:, other]
        kept = cards[(cards != thrown[:, :1]) & (cards != thrown[:, 1:])].reshape(-1, at.KEPT)
        points[:, :, 1 + other] = counts(kept, starters, False)
        crib.append(thrown[:, :size])
    hand = cards_at(deals, seat)[0]
    for option, move in enumerate(moves):
        points[option, :, 0] = counts(
            np.hstack([*crib, np.tile(move[:size], (len(deals), 1))]), starters, True
        )
        points[option, :, 1 + seat] = counts(
            np.tile(np.setdiff1d(hand, move), (len(deals), 1)), starters, False
        )
    points[:, :, -1] = starters >> 2 == JACK
    return points


def _race(
    view: Row,
    choices: Indices,
    effort: int,
    after: Callable[[int, slice], Rows],
    worlds: Rows,
    weights: Weights,
    luck: Weights,
) -> Found:
    """`luck` is (options, worlds, kinds), each kind with an average of 0."""
    net, seat = network_of(view), int(view[at.VIEWER])
    scale, per_point = point_scale(net.table.values, view, seat)
    expected = net.values(view[None])[0, choices].astype(np.float64) * scale
    doubted = _WORSE_THERE if view[at.TARGET] - max(reading.scores(view)) <= _NEAR_THE_END else 1
    outcomes = [np.zeros((0, 3)) for _ in choices]
    running, best, played = np.arange(len(choices)), int(expected.argmax()), 0
    for number, share in enumerate(_ROUNDS):
        # A move that has come back into the running first catches up.
        had = [len(outcomes[option]) for option in running]
        played = min(max((int(share * effort) + sum(had)) // len(running), played + 2), len(worlds))
        starts = [after(int(option), slice(done, played)) for option, done in zip(running, had, strict=True)]
        ends = np.split(_played_out(view, np.concatenate(starts)), np.cumsum(list(map(len, starts)))[:-1])
        for option, new in zip(running, ends, strict=True):
            outcomes[option] = np.concatenate([outcomes[option], new])
        steadied = [_without_luck(each, kinds) for each, kinds in zip(outcomes, luck, strict=True)]
        best = best if best in running else int(running[0])
        for _ in range(2):  # Gaps are surest when they are measured from the best.
            worths, errors, gaps = _compared(
                steadied, weights, best, _Hunch(expected, scale, doubted, bool(per_point))
            )
            measured_from, ranks = best, worths[:, WIN] + per_point / 4 * worths[:, STAKE]
            best = int(running[ranks[running].argmax()])
        hopes = ranks + _CLEARLY_BEHIND * (gaps[:, WIN] + per_point / 4 * gaps[:, STAKE])
        order = np.argsort(-ranks, kind="stable")
        running = order[hopes[order] >= ranks[best]][: max(_MOST_RUNNING - number, 2)]
        if played == len(worlds) or (errors[best] < _NOISY and (number >= 2 or len(running) == 1)):
            break
    # A move that was tried less often may be as good as the best, but has not shown itself better.
    worths[:, WIN] -= (ranks > ranks[best]) * (worths[:, WIN] - worths[best, WIN] + 1e-6).clip(min=0)
    if best != measured_from:
        gaps = np.hypot(gaps, gaps[best])
        gaps[best] = 0
    return Found(worths, errors, gaps, worlds, weights)


def _played_out(view: Row, states: Rows) -> Worths:
    seat = int(view[at.VIEWER])

    def choose(views: Rows) -> Moves:
        moves, own = np.empty((len(views), 2), np.int8), views[:, at.VIEWER] == seat
        moves[own], moves[~own] = network_of(view).choose(views[own]), _ordinary_cards(views[~own])
        return moves

    heels = leads(states, seat) if view[at.PHASE] == at.DISCARDING else leads(view[None], seat)
    play_out(CPU, states, choose)
    worths = np.empty((len(states), 3))
    worths[:, PEGGING] = leads(states, seat) - heels
    show_all(len(states), states, rank_points())
    worths[:, [WIN, STAKE]] = final_worths(states, seat)
    return worths


def _ordinary_cards(views: Rows) -> Moves:
    """The draw depends on the seat's own cards alone, so its luck is the same whichever move is tried."""
    rows, hands = np.arange(len(views)), at.HANDS + at.MAX_DEALT * views[:, at.TURN].astype(np.int64)
    cards = sum(1 << (views[rows, hands + slot].astype(np.int64) & 63) for slot in range(at.MAX_DEALT))
    keys = cards + (views[rows, at.HELD + views[:, at.TURN]].astype(np.int64) << 52)
    draws = np.empty(len(views))
    _fractions(keys, draws)
    passed = card_odds(views).cumsum(axis=1)
    return as_moves(views[rows, hands + (passed > draws[:, None] * passed[:, -1:]).argmax(axis=1)][:, None])


def _without_luck(outcomes: Worths, luck: Weights) -> Worths:
    """The same on average, less the part that a straight line through the luck accounts for."""
    if len(outcomes) < _LEAST_FOR_A_FIT or not luck.shape[1]:
        return outcomes
    luck = luck[: len(outcomes)]
    slopes = np.linalg.lstsq(luck - luck.mean(axis=0), outcomes - outcomes.mean(axis=0), rcond=1e-6)[0]
    steadied: Worths = outcomes - luck @ slopes
    return steadied


def _compared(
    outcomes: list[Worths], weights: Weights, best: int, network: _Hunch
) -> tuple[Worths, Weights, Worths]:
    """Worths, errors and the errors of gaps, trusting the trials and the network by their precision."""
    level, level_variance, _ = _mean(outcomes[best], weights)
    worths, variances = np.empty((2, len(outcomes), 3))
    errors = np.empty(len(outcomes))
    for option, own in enumerate(outcomes):
        gap, variance, spread = _mean(own - outcomes[best][: len(own)], weights)
        unseen = (option != best) * (
            min(4 * network.scale, 1) / len(own)
        ) ** 2  # A few worlds may all agree by chance.
        hunch, sampling = network.chances[option] - network.chances[best], variance[WIN] + unseen
        doubt = (
            _ERROR * network.scale + _ERROR_BY_SPREAD * spread[WIN, WIN] ** 0.5 + _ERROR_BY_GAP * abs(hunch)
        ) ** 2
        doubt *= network.doubted**2
        trust = 1 if network.by_points else doubt / (doubt + sampling)
        # The other figures move with the chance, as they did from world to world.
        gap += (1 - trust) * (hunch - gap[WIN]) * spread[WIN] / max(spread[WIN, WIN], 1e-12)
        worths[option], variances[option] = level + gap, variance
        variances[option, WIN] = trust * sampling
        errors[option] = np.sqrt(level_variance[WIN] + trust * sampling)
        if len(own) >= _LEAST_FOR_A_FIT and np.ptp(own[:, WIN]) < 1e-9:  # the same end in every world
            worths[option, WIN], errors[option] = own[0, WIN], 0
    worths[:, WIN] = worths[:, WIN].clip(0, 1)
    return worths, errors, np.sqrt(variances)


def _mean(values: Worths, weights: Weights) -> tuple[Worths, Worths, Worths]:
    """The mean, its variance, and the covariances of the values."""
    shares = weights[: len(values)] / weights[: len(values)].sum()
    mean = shares @ values
    apart = values - mean
    return mean, shares**2 @ apart**2, (shares * apart.T) @ apart


@row_function
def _fractions(keys: Indices, draws: Weights) -> None:
    for i in range(len(keys)):
        draws[i] = fraction(mix(KEY, keys[i]))
