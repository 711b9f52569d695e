"""Hands as sets of ranks, in one numbering. A range is a weight for each set of a size.

The sets of a size are numbered in the order of their ranks, lowest first: AAAA, AAA2, ... KKKK.
"""

import functools
from collections.abc import Callable
from itertools import combinations_with_replacement
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_env import layout as at
from crib_env.engine.dealing import deal_unseen, lowest_card, set_size, unseen_cards
from crib_env.engine.rules import hand_at
from crib_env.engine.views import copy_row
from crib_env.kernels.compiled import Kernel, row_function
from crib_env.kernels.rng import below, mix
from crib_env.layout import Row, Rows

# Ranks packed four bits each, the lowest first, as rank + 1. No cards is 0.
Hands: TypeAlias = NDArray[np.int64]
Weights: TypeAlias = NDArray[np.float64]

MOST_HANDS = 1820


class Range(NamedTuple):
    """The hands that a seat could hold."""

    hands: Hands
    weights: Weights  # they sum to 1
    states: Rows  # for each hand, a state in which the seat holds it


@functools.cache
def rank_sets(size: int) -> NDArray[np.int64]:
    """(sets, size): each set's ranks. From five cards up, some have more of a rank than a deck does."""
    sets = list(combinations_with_replacement(range(13), size))
    return np.array(sets, np.int64).reshape(len(sets), size)


def copies_in_sets(size: int) -> NDArray[np.int64]:
    """(sets, 13): how many of each rank a set has."""
    copies: NDArray[np.int64] = (rank_sets(size)[:, :, None] == np.arange(13)).sum(axis=1)
    return copies


def packed(ranks: NDArray[np.int64]) -> Hands:
    hands: Hands = (ranks + 1 << 4 * np.arange(ranks.shape[-1])).sum(axis=-1)
    return hands


@functools.cache
def possible_hands() -> Hands:
    """(KEPT + 1, MOST_HANDS + 1): by size, every set, packed, and then zeros."""
    hands = np.zeros((at.KEPT + 1, MOST_HANDS + 1), np.int64)
    for size in range(1, at.KEPT + 1):
        hands[size, : len(rank_sets(size))] = packed(rank_sets(size))
    return hands


@functools.cache
def hand_numbers(size: int = at.KEPT) -> Hands:
    """(13 ** size,): the number of a set, by its ranks in any order as digits in base 13."""
    ranks = np.sort(np.indices((13,) * size).reshape(size, -1).T, axis=1)
    numbers: Hands = np.unique(ranks @ 13 ** np.arange(size)[::-1], return_inverse=True)[1]
    return numbers


def range_of(view: Row, seat: int, likelihood: Callable[[Rows], Weights], key: int) -> Range | None:
    """Each hand by its ways to be dealt, times the `likelihood` of what was seen. None if no hand fits."""
    hands = packed(rank_sets(int(view[at.HELD + seat])))
    states, ways = states_with(view, seat, hands, key)
    if not len(possible := np.flatnonzero(ways)):
        return None
    weights = ways[possible] * likelihood(states[possible])
    return Range(hands[possible], weights / weights.sum(), states[possible])


def states_with(view: Row, seat: int, hands: Hands, key: int) -> tuple[Rows, Weights]:
    """For each hand, a state behind the view in which a seat holds it, and the ways that it could."""
    states, ways = np.empty((len(hands), at.SIZE), np.int8), np.empty(len(hands))
    _deal_hands(len(hands), view, seat, hands, key, states, ways)
    return states, ways


@row_function
def with_suits(hand: int, unseen: int, key: int) -> tuple[int, float]:
    """A set of `unseen` cards of these ranks, drawn uniformly, and how many such there are: 0 if none."""
    cards, ways, slot = 0, 1.0, 0
    while hand:
        rank = (hand & 15) - 1
        suits = unseen & ~cards & 15 << 4 * rank
        if suits == 0:
            return 0, 0.0
        ways *= set_size(suits) / (1 + set_size(cards >> 4 * rank & 15))
        for _ in range(below(mix(key, -2 - slot), set_size(suits))):
            suits &= suits - 1
        cards, hand, slot = cards | suits & -suits, hand >> 4, slot + 1
    return cards, ways


@row_function
def give_cards(row: Row, field: int, cards: int) -> None:
    """Write a set of cards from `field` on, ascending."""
    while cards:
        row[field] = lowest_card(cards)
        cards, field = cards & (cards - 1), field + 1


@Kernel
def _deal_hands(i: int, view: Row, seat: int, hands: Hands, key: int, states: Rows, ways: Weights) -> None:
    state, key, ruled_out = states[i], mix(key, i), 4 * view[at.GO_ROOM + seat]
    copy_row(view, state)
    cards, ways[i] = with_suits(hands[i], unseen_cards(view) >> ruled_out << ruled_out, key)
    if ways[i]:
        give_cards(state, hand_at(seat), cards)
        ways[i] *= deal_unseen(state, key)
