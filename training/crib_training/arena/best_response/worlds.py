"""The hands that an agent could hold against one of the responder's. Pone is seat 0."""

import itertools

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.averages import CLUBS
from crib_agents.core.keeps import Cards, Keeps, discard_view
from crib_agents.core.public_pegging import DEALER
from crib_agents.core.rank_sets import MOST_HANDS, Weights, give_cards
from crib_agents.core.rollouts import Choose, make_moves
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.dealing import lowest_card
from crib_env.kernels.compiled import row_function
from crib_env.layout import Rows

_RENAMINGS = np.array(list(itertools.permutations(range(4))))
# A keep with less than this share of a world is given one only sometimes, with its weight made up.
_RARE = 0.3


def deal_hands(
    choose: Choose, scores: tuple[int, int], seat: int, seen: Cards, count: int, chance: np.random.Generator
) -> Cards:
    """(count, MAX_DEALT): hands dealt at random from the cards not `seen`, as they are after the discard."""
    deck = np.setdiff1d(np.arange(52), seen)
    views, hand = np.repeat(discard_view(scores, DEALER, seat)[None], count, axis=0), rules.hand_at(seat)
    views[:, hand : hand + at.MAX_DEALT] = np.sort(chance.permuted(np.tile(deck, (count, 1)), axis=1)[:, :6])
    make_moves(count, views, np.ascontiguousarray(choose(views.copy()), np.int8))
    return views[:, hand : hand + at.MAX_DEALT].copy()


def likely_hands(keeps: Keeps, seen: Cards, count: int, chance: np.random.Generator) -> tuple[Cards, Weights]:
    """About `count` hands with none of the cards `seen`: each set of ranks kept, and a likely one more often.

    Suits are renamed to avoid those cards, so that one asking serves every hand of the responder.
    """
    cards, weights = np.empty_like(keeps.cards), np.empty(len(keeps.cards))
    _rename_suits(
        keeps.cards,
        sum(1 << card for card in seen.tolist()),
        _RENAMINGS,
        chance.random(len(cards)),
        cards,
        weights,
    )
    order = np.flatnonzero(weights)
    order = order[np.lexsort((chance.random(len(order)), keeps.numbers[order]))]
    numbers, weights = keeps.numbers[order], weights[order]
    shares = np.bincount(numbers, weights, MOST_HANDS) * count / weights.sum()
    shares = np.where(shares < _RARE, _RARE * (chance.random(MOST_HANDS) * _RARE < shares), shares)
    taken = np.arange(len(order)) - np.searchsorted(numbers, numbers) < np.ceil(0.7 * shares[numbers])
    numbers, weights = numbers[taken], weights[taken]
    weights *= shares[numbers] / np.bincount(numbers, weights)[numbers]
    return cards[order[taken]], weights / weights.sum()


def states_of(scores: tuple[int, int], starter: int, seat: int, own: Cards, others: Cards) -> Rows:
    """The start of the play for each of the other seat's hands."""
    states = np.repeat(discard_view(scores, DEALER, 0)[None], len(others), axis=0)
    states[:, at.VIEWER], states[:, at.STARTER] = at.NONE, starter
    _discard(states, seat, own, others)
    return states


@row_function
def _discard(states: Rows, seat: int, own: Cards, others: Cards) -> None:
    for i in range(len(states)):
        for mover in range(2):
            hand = own if mover == seat else others[i]
            give_cards(states[i], rules.hand_at(mover), _set_of(hand))
            for slot in range(at.KEPT, at.MAX_DEALT):
                rules.move(states[i], hand[slot])


@row_function
def _set_of(hand: Cards) -> int:
    cards = 0
    for card in hand:
        cards |= 1 << card
    return cards


@row_function
def _rename_suits(
    hands: Cards, seen: int, renamings: NDArray[np.int64], draws: Weights, renamed: Cards, weights: Weights
) -> None:
    """Each hand under one of the renamings that fit, with their number as its weight."""
    for i in range(len(hands)):
        cards, fitting, count = _set_of(hands[i]), 0, 0
        for way in range(len(renamings)):
            moved = 0
            for suit in range(4):
                moved |= (cards >> suit & CLUBS) << renamings[way, suit]
            fitting |= int(moved & seen == 0) << way
            count += moved & seen == 0
        weights[i] = count
        for _ in range(int(draws[i] * count)):
            fitting &= fitting - 1
        way = lowest_card(fitting) if fitting else 0
        for slot in range(at.MAX_DEALT):
            renamed[i, slot] = hands[i, slot] & ~3 | renamings[way, hands[i, slot] & 3]
