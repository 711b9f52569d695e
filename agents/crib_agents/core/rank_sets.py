"""Hands as sets of ranks, in one numbering. A range is a weight for each set of a size.

The sets of a size are numbered in the order of their ranks, lowest first: AAAA, AAA2, ... KKKK.
"""

import functools
import math
from itertools import combinations_with_replacement
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_env import layout as at
from crib_env.engine.bits import of_rank, rank_at, rank_of, suit_of
from crib_env.engine.dealing import deal_unseen, lowest_card, set_size, unseen_cards
from crib_env.engine.rules import cards_dealt, hand_at
from crib_env.kernels.compiled import row_function
from crib_env.kernels.rng import below, mix
from crib_env.layout import Row, Rows

# Ranks packed four bits each, the lowest first, as rank + 1. No cards is 0.
Hands: TypeAlias = NDArray[np.int64]
Weights: TypeAlias = NDArray[np.float64]

MOST_HANDS = 1820


@functools.cache
def rank_sets(size: int) -> NDArray[np.int64]:
    """(sets, size): each set's ranks. From five cards up, some have more of a rank than a deck does."""
    sets = list(combinations_with_replacement(range(13), size))
    return np.array(sets, np.int64).reshape(len(sets), size)


@functools.cache
def copies_in_sets(size: int) -> NDArray[np.int64]:
    """(sets, 13): how many of each rank a set has."""
    copies: NDArray[np.int64] = (rank_sets(size)[:, :, None] == np.arange(13)).sum(axis=1)
    return copies


@functools.cache
def ways_to_deal(size: int) -> NDArray[np.int64]:
    """For each set of ranks, from a whole deck."""
    by_copies = np.array([math.comb(4, copies) for copies in range(size + 1)])
    ways: NDArray[np.int64] = by_copies[copies_in_sets(size)].prod(axis=1)
    return ways


def ways_to_throw(available: NDArray[np.int64]) -> Weights:
    """(keeps, throws): the ways to deal two cards beside a keep, with so many of each rank to deal from."""
    left = (available - copies_in_sets(at.KEPT)).clip(min=0)
    low, high = rank_sets(2).T
    is_pair = low == high
    ways: Weights = left[:, low] * (left[:, high] - is_pair) / (1 + is_pair)
    return ways


def packed(ranks: NDArray[np.int64]) -> Hands:
    hands: Hands = ((ranks + 1) << (4 * np.arange(ranks.shape[-1]))).sum(axis=-1)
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


def set_numbers(cards: NDArray[np.integer]) -> Hands:
    """The number of each set of ranks, for cards on the last axis."""
    size = cards.shape[-1]
    digits = sum(rank_of(cards[..., slot]).astype(np.int32) * 13**slot for slot in range(size))
    numbers: Hands = hand_numbers(size)[digits]
    return numbers


def is_flush(kept: NDArray[np.integer]) -> NDArray[np.int64]:
    """1 or 0, for four cards on the last axis."""
    first = kept[..., 0]
    differences = (first ^ kept[..., 1]) | (first ^ kept[..., 2]) | (first ^ kept[..., 3])
    flush: NDArray[np.int64] = (suit_of(differences) == 0).astype(np.int64)
    return flush


def cards_at(rows: Rows, seat: int) -> Rows:
    """A slice: a seat's four cards for the show and then its throw or, before it has thrown, its hand."""
    first = hand_at(seat)
    return rows[:, first : first + cards_dealt(int(rows[0, at.PLAYERS]))]


def deal_ranks(views: Rows, seat: int, held: Hands, thrown: Hands, key: int) -> NDArray[np.bool_]:
    """Turn views into states in which a seat holds and threw these ranks, or any for 0. Says which fit.

    Where the throw alone does not fit, it is any two cards.
    """
    fits = np.empty(len(views), np.bool_)
    _deal_ranks(views, seat, held, thrown, key, fits)
    return fits


@row_function
def with_suits(hand: int, unseen: int, key: int) -> tuple[int, float]:
    """A set of `unseen` cards of these ranks, drawn uniformly, and how many such there are: 0 if none."""
    cards = 0
    ways = 1.0
    slot = 0
    while rank_at(hand, slot) != at.NONE:
        rank = rank_at(hand, slot)
        suits = of_rank(unseen & ~cards, rank)
        if suits == 0:
            return 0, 0.0
        ways *= set_size(suits) / (1 + set_size(of_rank(cards, rank)))
        for _ in range(below(mix(key, -2 - slot), set_size(suits))):
            suits &= suits - 1
        cards |= 1 << lowest_card(suits)
        slot += 1
    return cards, ways


@row_function
def give_cards(row: Row, field: int, cards: int) -> None:
    """Write a set of cards from `field` on, ascending."""
    while cards:
        row[field] = lowest_card(cards)
        cards &= cards - 1
        field += 1


@row_function
def _deal_ranks(
    views: Rows, seat: int, held: Hands, thrown: Hands, key: int, fits: NDArray[np.bool_]
) -> None:
    for i in range(len(views)):
        view = views[i]
        cards, ways = with_suits(held[i], unseen_cards(view), mix(key, 2 * i))
        give_cards(view, hand_at(seat), cards)
        cards, _ = with_suits(thrown[i], unseen_cards(view), mix(key, 2 * i + 1))
        give_cards(view, hand_at(seat) + at.KEPT, cards)
        fits[i] = ways > 0 and deal_unseen(view, mix(key, 2 * i))
