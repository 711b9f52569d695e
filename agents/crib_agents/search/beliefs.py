"""The hidden cards that fit a view, weighted by how likely a network was to keep them and play them so."""

import functools
from typing import NamedTuple

import numpy as np

from crib_agents.core import options
from crib_agents.core.rank_sets import Weights, give_cards, range_of, states_with
from crib_agents.core.rollouts import Indices, make_moves, start_games
from crib_agents.features.sparse import CLOSED, Floats
from crib_agents.network.net import NetAgent
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.dealing import deal_unseen, set_size
from crib_env.engine.scoring import hand_index
from crib_env.engine.views import copy_row, mover_views, write_view
from crib_env.kernels.compiled import Kernel, row_function
from crib_env.kernels.rng import fraction, mix, seed_key
from crib_env.layout import Row, Rows

# Others are taken to choose with this much noise, in points, and now and then to do anything at all.
_TEMPERATURE = 0.15
_WHIM = 0.03
_HANDS_FOR_KEEP_RATES = 40_000
_SAMPLES_A_WORLD = 3


class Worlds(NamedTuple):
    states: Rows
    weights: Weights  # they sum to 1
    hands: Indices | None  # where every possible hand is present, which one each world has


def imagine_play(net: NetAgent, view: Row, count: int, key: int) -> Worlds | None:
    """About `count` states behind a view of the play. None if no deal fits it."""

    def likelihood(states: Rows) -> Weights:
        weights = _likelihood_of_plays(net, view, states)
        _weigh_keeps(len(states), states, int(view[at.VIEWER]), keep_rates(net), weights)
        return weights

    other = 1 - int(view[at.VIEWER])
    if listed := view[at.PLAYERS] == 2:
        if (found := range_of(view, other, likelihood, key)) is None:
            return None
        hands, weights, states = found
    else:
        states, weights = sample_worlds(view, _SAMPLES_A_WORLD * count, key)
        if not len(states := states[weights > 0]):
            return None
        weights = likelihood(states)
        weights /= weights.sum()

    if exact := listed and len(states) <= count:
        copies = np.ceil(weights * count / 4).astype(np.int64)  # A likely hand gets several cribs.
        chosen = np.repeat(np.arange(len(states)), copies)
        weights = (weights / np.maximum(copies, 1))[chosen]
    else:
        marks = (np.arange(count) + fraction(key)) / count  # Evenly spaced draws vary less than independent.
        chosen = np.searchsorted(np.cumsum(weights), marks).clip(max=len(states) - 1)
        weights = np.full(count, 1 / count)
    if not listed:
        return Worlds(states[chosen], weights, None)
    states, _ = states_with(view, other, hands[chosen], mix(key, -2))
    return Worlds(states, weights, chosen if exact else None)


def sample_worlds(view: Row, count: int, key: int) -> tuple[Rows, Weights]:
    """States drawn uniformly behind a view, each with weight 1, or 0 if none fits."""
    states, weights = np.empty((count, at.SIZE), np.int8), np.empty(count)
    _deal_any(count, view, key, states, weights)
    return states, weights


@functools.lru_cache(maxsize=8)
def keep_rates(net: NetAgent) -> Floats:
    """(places left of the dealer, hand_index // 13): how readily four cards are kept, up to a constant."""
    players = net.checkpoint.header.players
    states = np.zeros((_HANDS_FOR_KEEP_RATES, at.SIZE), np.int8)
    start_games(len(states), states, players, seed_key(0, "keep rates"))
    kept, rows = np.zeros((players, 13**4)), np.arange(len(states))[:, None]
    for _ in range(players):
        seats, place = states[:, at.TURN].copy(), (states[0, at.TURN] - states[0, at.DEALER]) % players
        make_moves(len(states), states, net.choose(mover_views(states)))
        ranks = states[rows, at.HANDS + at.MAX_DEALT * seats[:, None] + np.arange(at.KEPT)] // 4
        kept[place] = np.bincount(ranks @ 13 ** np.arange(3, -1, -1), minlength=13**4)
    copies = (np.indices((13,) * 4).reshape(4, -1, 1) == np.arange(13)).sum(axis=0)
    ways = np.array([1, 4, 6, 4, 1])[copies].prod(axis=1)
    # Every hand gets a little credit, since people keep hands that the network never would.
    rates: Floats = (kept / ways * 270_725 / len(states) + 0.03).astype(np.float32)
    return rates


@row_function
def take_back(state: Row, slots: int) -> None:
    """Return the cards in each seat's first `slots` slots to its hand, and give pone the turn."""
    for seat in range(state[at.PLAYERS]):
        hand, cards = rules.hand_at(seat), 0
        for slot in range(slots):
            cards |= 1 << state[hand + slot]
        give_cards(state, hand, cards)
        state[at.HELD + seat] = slots
        state[at.SAID_GO + seat] = state[at.GO_ROOM + seat] = 0
    state[at.COUNT] = state[at.LAID] = state[at.COUNT_START] = 0
    state[at.TURN] = rules.seat_after(state[at.PLAYERS], state[at.DEALER], 1)


def _likelihood_of_plays(net: NetAgent, view: Row, states: Rows) -> Weights:
    likelihood = np.ones(len(states))
    for play in range(view[at.LAID]):
        seat = view[at.PLAYED_BY + play]
        if seat != view[at.VIEWER] and view[at.HELD + seat]:
            views, made = np.empty_like(states), np.zeros(len(states), np.int64)
            _rewind(len(states), states, play, np.empty_like(states), views, made)
            values = net.values(views)[:, : options.PLAY_OPTIONS].astype(np.float64)
            odds = np.exp((values - values.max(axis=1, keepdims=True)) / _TEMPERATURE)
            chance = odds[np.arange(len(states)), made] / odds.sum(axis=1)
            likelihood *= (1 - _WHIM) * chance + _WHIM / (values > CLOSED).sum(axis=1).clip(min=1)
    return likelihood


@Kernel
def _deal_any(i: int, view: Row, key: int, states: Rows, weights: Weights) -> None:
    copy_row(view, states[i])
    weights[i] = deal_unseen(states[i], mix(key, i))


@Kernel
def _weigh_keeps(i: int, states: Rows, viewer: int, rates: Floats, weights: Weights) -> None:
    state = states[i]
    for seat in range(state[at.PLAYERS]):
        if seat != viewer:
            cards = 0
            for slot in range(at.KEPT):
                card = state[rules.hand_at(seat) + slot]
                cards |= 1 << card
                if slot >= state[at.HELD + seat]:  # Any of the rank's cards then in hand would have done.
                    weights[i] /= set_size(cards >> (card & ~3) & 15)
            a, b, c, d = options.kept_cards(cards, at.NONE, at.NONE)
            place = rules.places_left(state[at.PLAYERS], state[at.DEALER], seat)
            weights[i] *= rates[place, hand_index(a, b, c, d) // 13]


@Kernel
def _rewind(i: int, states: Rows, play: int, scratch: Rows, views: Rows, made: Indices) -> None:
    """The view from which card number `play` was laid, and the option that it was."""
    state, earlier = states[i], scratch[i]
    copy_row(state, earlier)
    take_back(earlier, at.KEPT)
    for seat in range(at.MAX_SEATS):
        earlier[at.SCORES + seat] = 0
    for number in range(play):
        rules.move(earlier, state[at.PLAYS + number])
    write_view(earlier, earlier[at.TURN], views[i])
    for option in range(options.option_count(earlier) - 1, -1, -1):
        if options.rank_held(earlier, option) == state[at.PLAYS + play] >> 2:
            made[i] = option
    for number in range(play, state[at.LAID]):
        rules.move(earlier, state[at.PLAYS + number])
    for seat in range(state[at.PLAYERS]):
        pegged_since = earlier[at.SCORES + seat] - views[i, at.SCORES + seat]
        views[i, at.SCORES + seat] = max(state[at.SCORES + seat] - pegged_since, 0)
