"""The ordinary player that the coach takes every other seat to be.

Each choice is made in one of three ways: carefully, much as the network would at these scores; plainly, by
the points in sight and with no eye on the board; or on a whim. A card that wins the game is never missed.
"""

import functools
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from crib_agents.core import options
from crib_agents.core.averages import CRIB_SCALE, crib_totals
from crib_agents.core.keeps import ways_to_deal
from crib_agents.core.probs import Probs
from crib_agents.core.rank_sets import MOST_HANDS, Hands, Weights, hand_numbers, rank_sets
from crib_agents.features.sparse import CLOSED, Floats
from crib_agents.network.net import NetAgent, ShippedNet
from crib_agents.network.values import softmax
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.dealing import clear_table
from crib_env.engine.scoring import peg_points, rank_pips, rank_points
from crib_env.kernels.compiled import row_function
from crib_env.layout import Row, Rows

# For the careful way and the plain one: its share of the choices, and how many points it may overlook.
_LAYING = ((0.72, 0.15), (0.25, 0.4))
# Less is read into a card that has been laid, since people have habits that none of these ways covers.
_HAVING_LAID = ((0.45, 0.3), (0.35, 0.6))
_THROWING = ((0.7, 0.2), (0.27, 0.6))
_FLUSH = 4.2
_A_PIP = 0.04  # Between cards that peg the same, a plain player keeps the low one for a go.
# Discards change as the end nears. Needs up to each of these are taken to be the one beside it.
_LIKE_NEEDS = ((2, 2), (5, 4), (11, 8), (20, 15), (121, 60))


def network_of(view: Row) -> NetAgent:
    """The shipped network without its lookahead, which is too slow for so many lines."""
    return ShippedNet().network(int(view[at.PLAYERS])).trunk


def card_odds(views: Rows, looking_back: bool = False) -> Probs:
    """(n, PLAY_OPTIONS): the chance of each card being laid.

    The network's card can turn on a single point. Nobody else's does, so `looking_back` ignores the scores.
    """
    odds, points, plain = np.zeros((3, len(views), options.PLAY_OPTIONS))
    _points_on_offer(views, points, plain)
    is_open = points > CLOSED
    winning = (
        points >= (views[:, at.TARGET] - views[np.arange(len(views)), at.SCORES + views[:, at.TURN]])[:, None]
    )
    free = np.flatnonzero((is_open.sum(axis=1) > 1) & ~winning.any(axis=1))
    odds += np.where(winning.any(axis=1, keepdims=True), winning, is_open)
    odds /= odds.sum(axis=1, keepdims=True)
    if not len(asked := views[free]):
        return odds
    _by_ranks_alone(asked)
    if looking_back:
        asked[:, at.TARGET], asked[:, at.SCORES : at.SCORES + at.MAX_SEATS] = 121, 0
    careful = network_of(asked[0]).values(asked)[:, : options.PLAY_OPTIONS]
    ways = _HAVING_LAID if looking_back else _LAYING
    odds[free] *= 1 - sum(share for share, _ in ways)
    for (share, temperature), values in zip(ways, (careful, plain[free].astype(np.float32)), strict=True):
        odds[free] += share * softmax(values, temperature)
    return odds


def throw_rates(view: Row, seat: int) -> Floats:
    """(2, keeps, throws): the chance that a seat dealt just these cards would split them so.

    The first axis is whether the four kept are a flush. `view` has the scores as the deal began.
    """
    players, dealer = int(view[at.PLAYERS]), int(view[at.DEALER])
    needs = [view[at.TARGET] - view[at.SCORES + (dealer + places) % players] for places in range(players)]
    alike = tuple(next(like for most, like in _LIKE_NEEDS if need <= most) for need in needs)
    return _throw_rates((seat - dealer) % players, alike)


def rates_of(rates: Floats, kept: NDArray[np.integer], thrown: NDArray[np.integer]) -> Floats:
    """Look up `throw_rates` for cards, which are on the last axis."""
    found: Floats = rates[is_flush(kept), numbers_of(kept), numbers_of(thrown)]
    return found


def numbers_of(cards: NDArray[np.integer]) -> Hands:
    """The number of the cards' set of ranks."""
    digits = sum((cards[..., slot] >> 2).astype(np.int32) * 13**slot for slot in range(cards.shape[-1]))
    numbers: Hands = hand_numbers(cards.shape[-1])[digits]
    return numbers


def is_flush(kept: NDArray[np.integer]) -> NDArray[np.int8]:
    first = kept[..., 0]
    others = (first ^ kept[..., 1]) | (first ^ kept[..., 2]) | (first ^ kept[..., 3])
    flush: NDArray[np.int8] = (others & 3 == 0).astype(np.int8)
    return flush


@functools.cache
def splits(players: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """By discard option: the slots of the hand as dealt that are kept, and those that are thrown."""
    slots = range(rules.cards_dealt(players))
    thrown = list(combinations(slots, len(slots) - at.KEPT))
    return np.array([[slot for slot in slots if slot not in gone] for gone in thrown]), np.array(thrown)


@functools.lru_cache(maxsize=64)
def _throw_rates(seat: int, needs: tuple[int, ...]) -> Floats:
    """Seat 0 deals."""
    players, dealt = len(needs), rules.cards_dealt(len(needs))
    # Suits in rotation make no flush.
    cards = (4 * rank_sets(dealt)[ways_to_deal(dealt) > 0] + np.arange(dealt) % 4).astype(np.int8)
    kept, thrown = (cards[:, slots] for slots in splits(players))
    view = np.zeros(at.SIZE, np.int8)
    view[at.PLAYERS], view[at.TARGET] = players, 121
    view[at.SCORES : at.SCORES + players] = [121 - need for need in needs]
    clear_table(view, 0)
    view[at.VIEWER] = view[at.TURN] = seat
    views = np.repeat(view[None], len(cards), axis=0)
    views[:, rules.hand_at(seat) :][:, :dealt] = cards
    careful = network_of(view).values(views)[:, : kept.shape[1]]

    cribs = crib_totals()[thrown[..., 0], thrown[..., 1] if players == 2 else at.NONE] / CRIB_SCALE
    plain = _hand_averages()[numbers_of(kept)] + cribs * (-1 if rules.side_of(players, seat) else 1)
    odds = np.full((2, *careful.shape), (1 - sum(share for share, _ in _THROWING)) / careful.shape[1])
    for (share, temperature), values in zip(_THROWING, (careful, plain), strict=True):
        usual = softmax(values, temperature)
        suited = usual * np.exp(_FLUSH / temperature)
        odds += share * np.stack([usual, suited / (suited + (1 - usual))])
    rates = np.zeros((2, MOST_HANDS, len(rank_sets(thrown.shape[-1]))), np.float32)
    rates[:, numbers_of(kept), numbers_of(thrown)] = odds
    return rates


@functools.cache
def _hand_averages() -> Weights:
    averages: Weights = (
        rank_points().reshape(-1, 13).mean(axis=1)[rank_sets(at.KEPT) @ 13 ** np.arange(at.KEPT)]
    )
    return averages


@row_function
def _by_ranks_alone(views: Rows) -> None:
    """Suits and the seat's throw have no say in its play, so that one state can stand for a set of ranks."""
    for i in range(len(views)):
        view = views[i]
        view[at.STARTER] &= ~3
        taken = 1 << view[at.STARTER]
        for places in range(view[at.PLAYERS]):
            hand = rules.hand_at(rules.seat_after(view[at.PLAYERS], view[at.TURN], places))
            for slot in range(at.MAX_DEALT):
                if view[hand + slot] != at.NONE:
                    card = view[hand + slot] & ~3 | 1 + slot % 3  # No flush, and no nobs with a club cut.
                    for _ in range(3):
                        card = card & ~3 | (card + (taken >> card & 1)) & 3
                    view[hand + slot] = card if slot < at.KEPT else view[at.STARTER]
                    taken |= 1 << view[hand + slot]


@row_function
def _points_on_offer(views: Rows, points: Weights, plain: Weights) -> None:
    for i in range(len(views)):
        view, history = views[i], rules.history_of(views[i])
        for option in range(options.PLAY_OPTIONS):
            points[i, option] = plain[i, option] = CLOSED
            if option < options.option_count(view) and options.can_lay(view, option):
                rank = options.rank_held(view, option)
                points[i, option] = peg_points(history, view[at.COUNT], rank)
                plain[i, option] = points[i, option] + _A_PIP * rank_pips(rank)
