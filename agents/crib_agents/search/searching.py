"""`best`: the network, checked by playing each close move out on the same imagined hidden cards."""

import hashlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Agent, Moves, no_moves
from crib_agents.core import options
from crib_agents.core.probs import before_discarding
from crib_agents.core.rank_sets import Weights
from crib_agents.core.rollouts import Indices, make_move, outcome, play_out
from crib_agents.core.win_table import WinProbs, point_scale
from crib_agents.features.sparse import CLOSED, Floats
from crib_agents.network.net import NetAgent, ShippedNet, network_for
from crib_agents.search.beliefs import Worlds, imagine_play, keep_rates, sample_worlds, take_back
from crib_env import layout as at
from crib_env.engine import reading, rules
from crib_env.engine.checks import whole_number
from crib_env.engine.scoring import RankPoints, hand_points, rank_points
from crib_env.engine.views import copy_row, mover_views
from crib_env.kernels.compiled import Kernel, row_function
from crib_env.kernels.devices import CPU
from crib_env.kernels.rng import gumbel, mix
from crib_env.layout import Row, Rows

ARENA_ROLLOUTS = 2000
TABLE_ROLLOUTS = 8000
MAX_ROLLOUTS = 1_000_000

# Moves further behind than this, in the network's points, are not searched until the end is near.
_MARGIN = {at.DISCARDING: 0.25, at.PLAYING: 0.6}
_NEAR_THE_END = 20
_MOST_DISCARDS = 4
# The network's error, in points: this much, and more where outcomes vary or the move is far behind.
_ERROR, _ERROR_BY_SPREAD, _ERROR_BY_GAP = 0.05, 0.04, 0.15

# Two-handed, a stranger is taken to choose with this much noise, in points, and the search has half the say.
_BLUR, _SEARCH_SHARE = 0.2, 0.5


class Findings(NamedTuple):
    """For each option searched."""

    points: Weights  # the search and the network combined; only differences mean anything
    chances: Weights  # of winning, likewise combined
    noise: Weights  # the standard error of a chance's gap to the best one's
    sure: NDArray[np.bool_]  # won in every world
    worlds: Worlds
    after: Rows  # (options * worlds, layout.SIZE), just after the move


class SearchAgent(Agent):
    """`rollouts` is the effort for each decision. The search is seeded from the view, so moves repeat."""

    name = "best"

    def __init__(self, rollouts: int = ARENA_ROLLOUTS, network: NetAgent | ShippedNet | None = None) -> None:
        self.rollouts, self._network = whole_number("rollouts", rollouts, 1, MAX_ROLLOUTS), network

    def check_players(self, players: int) -> None:
        self._net(players).check_players(players)
        keep_rates(self._net(players).trunk)  # Now, and once, not during the first move on every thread.

    def choose(self, views: Rows) -> Moves:
        moves = no_moves(len(views))
        wholes, _ = before_discarding(views)
        for view, whole, move in zip(np.ascontiguousarray(views), wholes, moves, strict=True):
            option = self._best_option(whole)
            options.write_move(
                view, option if options.is_open(view, option) else self._best_option(view), move
            )
        return moves

    def _net(self, players: int) -> NetAgent:
        return network_for(self._network, players)

    def _best_option(self, view: Row) -> int:
        if (winner := options.pegging_out(view)) != at.NONE:
            return winner
        net = self._net(int(view[at.PLAYERS]))
        values = net.values(view[None])[0]
        close = _worth_searching(view, values)
        blur = _BLUR * (view[at.PLAYERS] == 2)
        found = search(net.trunk, view, close, self.rollouts, blur) if len(close) > 1 else None
        if found is None:
            return int(close[0])
        share = _SEARCH_SHARE if blur and view[at.PHASE] == at.PLAYING else 1
        points = share * found.points + (1 - share) * values[close]
        return int(close[np.lexsort((points, found.sure))[-1]])


def search(net: NetAgent, view: Row, choices: Indices, rollouts: int, blur: float = 0.0) -> Findings | None:
    """Roll out each of the options `choices`, every seat acting on its own view. None if no deal fits.

    The other seats lay their cards with `blur` points of noise.
    """
    key = int.from_bytes(hashlib.sha256(view.tobytes()).digest()[:8], "little", signed=True)
    count, discarding = max(rollouts // len(choices), 2), bool(view[at.PHASE] == at.DISCARDING)
    worlds = _imagine_discards(view, count, key) if discarding else imagine_play(net, view, count, key)
    if worlds is None:
        return None
    seat, size = int(view[at.TURN]), len(choices) * len(worlds.states)
    throws = np.stack([no_moves(len(worlds.states))] * at.MAX_SEATS, axis=1)
    for other in range(view[at.PLAYERS]) if discarding else ():
        if other != seat:
            theirs = worlds.states.copy()
            theirs[:, at.TURN] = other
            throws[:, other] = net.choose(mover_views(theirs))
    after, results = np.empty((size, at.SIZE), np.int8), np.empty((size, 2))
    _try_options(size, worlds.states, seat, choices, throws, no_moves(size), after)

    def choose(views: Rows) -> Moves:
        values = net.values(views)
        _add_leanings(views, seat, float(blur), values)
        return net.best_moves(views, values)

    play_out(CPU, ends := after.copy(), choose)
    _judge(size, ends, seat, discarding, rank_points(), net.table.values, int(net.table.skunks), results)

    chances, leads = results.reshape(len(choices), -1, 2).transpose(2, 0, 1)
    scale, per_point = point_scale(net.table.values, view, seat)
    prior = net.values(view[None])[0, choices].astype(np.float64)
    points, errors = _combined((chances + per_point * leads) / scale, prior, worlds)
    # Take the points that only break ties back out, and keep the level that the rollouts found.
    combined, plain = points * scale - per_point * leads @ worlds.weights, chances @ worlds.weights
    combined += plain[points.argmax()] - combined[points.argmax()]
    settled = np.ptp(chances, axis=1) == 0
    combined = np.where(settled, chances[:, 0], combined.clip(chances.min(axis=1), chances.max(axis=1)))
    noise = scale * np.where(
        settled & settled[combined.argmax()], 0, np.hypot(errors, errors[combined.argmax()])
    )
    noise[combined.argmax()] = 0
    sure = (chances.min(axis=1) == 1) & (not net.table.skunks)  # A skunk is better than a sure win.
    return Findings(points, combined, noise, sure, worlds, after)


def _combined(outcomes: Weights, prior: Weights, worlds: Worlds) -> tuple[Weights, Weights]:
    """Each option's value and its error, trusting rollouts and network in proportion to their precision.

    A world's luck is common to all options, so outcomes are taken relative to the network's close favourites.
    """
    favour = np.exp((prior - prior.max()) / 0.5)
    favour /= favour.sum()
    gaps, expected = outcomes - favour @ outcomes, prior - favour @ prior
    means = gaps @ worlds.weights
    deviations = gaps - means[:, None]
    spread = np.sqrt(deviations**2 @ worlds.weights)
    if worlds.hands is not None:  # Every hand is there with its true weight, so only the rest is sampled.
        sums = np.stack([np.bincount(worlds.hands, row) for row in gaps])
        deviations = gaps - sums[:, worlds.hands] / np.bincount(worlds.hands)[worlds.hands]
    sampling = deviations**2 @ worlds.weights**2
    if worlds.hands is None:  # A few worlds may all agree by chance.
        sampling += (2 / len(worlds.weights)) ** 2
    doubt = (_ERROR + _ERROR_BY_SPREAD * spread + _ERROR_BY_GAP * (prior.max() - prior)) ** 2
    trust = doubt / (doubt + sampling)
    return expected + trust * (means - expected), np.sqrt(trust * sampling)


def _worth_searching(view: Row, values: NDArray[np.float32]) -> Indices:
    """The network's favourite first."""
    ranked = np.argsort(-values, kind="stable")[: np.count_nonzero(values > CLOSED)]
    near_the_end = view[at.TARGET] - max(reading.scores(view)) <= _NEAR_THE_END
    if view[at.PHASE] == at.PLAYING and (near_the_end or view[at.LAID] >= 2 * view[at.PLAYERS] - 1):
        return ranked  # Late in the play few hands are possible, and rollouts are short.
    if not near_the_end:
        close = np.count_nonzero(values >= values.max() - _MARGIN[int(view[at.PHASE])])
        return ranked[: min(int(close), _MOST_DISCARDS)]
    safest = max(ranked, key=lambda option: min(hand_scores(view, option)))
    return np.array(list(dict.fromkeys([*ranked[:_MOST_DISCARDS], safest])))


def hand_scores(view: Row, option: int) -> list[int]:
    """What the hand kept by a discard option scores with each possible starter."""
    dealt, table = options.dealt_cards(view), rank_points()
    kept = options.kept_cards(dealt, *options.thrown_cards(view, dealt, option))
    return [hand_points(table, *kept, starter, False) for starter in range(52) if not dealt >> starter & 1]


def _imagine_discards(view: Row, count: int, key: int) -> Worlds:
    """Nothing is known of the others' cards yet, so these are fresh deals around the viewer's own."""
    states, weights = sample_worlds(view, count, key)
    _undo_discards(count, states)
    return Worlds(states, weights / count, None)


@row_function
def _add_leanings(views: Rows, seat: int, noise: float, values: Floats) -> None:
    """Gumbel noise for the other seats. It is drawn from a seat's cards, so every option meets the same."""
    for i in range(len(views)):
        view = views[i]
        if noise and view[at.PHASE] == at.PLAYING and view[at.TURN] != seat:
            held = view[at.HELD + view[at.TURN]]
            key = mix(options.dealt_cards(view), held)
            for option in range(held):
                values[i, option] += noise * gumbel(mix(key, options.rank_held(view, option)))


@Kernel
def _undo_discards(i: int, states: Rows) -> None:
    take_back(states[i], rules.cards_dealt(states[i, at.PLAYERS]))


@Kernel
def _try_options(
    i: int, worlds: Rows, seat: int, choices: Indices, throws: Moves, scratch: Moves, after: Rows
) -> None:
    world, state = i % len(worlds), after[i]
    copy_row(worlds[world], state)
    for _ in range(state[at.PLAYERS] if state[at.PHASE] == at.DISCARDING else 1):
        if state[at.TURN] == seat:
            options.write_move(state, choices[i // len(worlds)], scratch[i])
            make_move(state, scratch[i])
        else:
            make_move(state, throws[world, state[at.TURN]])


@Kernel
def _judge(
    i: int,
    ends: Rows,
    seat: int,
    any_starter: bool,
    points: RankPoints,
    table: WinProbs,
    skunks: int,
    results: Weights,
) -> None:
    results[i, 0], results[i, 1] = outcome(ends[i], seat, any_starter, points, table, skunks)
