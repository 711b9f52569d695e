"""Points for a card in the play and for a hand in the show, compiled."""

import functools
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_env.deck.cards import JACK
from crib_env.kernels.compiled import row_function

# Fifteens, pairs and runs of five ranks, indexed by the ranks as digits in base 13.
RankPoints: TypeAlias = NDArray[np.int8]


@row_function
def rank_pips(rank: int) -> int:
    return min(rank + 1, 10)


@row_function
def push_rank(history: int, rank: int) -> int:
    """A history holds the ranks of one count, four bits each, the latest lowest. Empty is 0."""
    return history << 4 | (rank + 1)


@row_function
def peg_points(history: int, count: int, rank: int) -> int:
    """What laying `rank` scores at once, a go aside."""
    count += rank_pips(rank)
    points = 2 * ((count == 15) | (count == 31))
    alike = 0
    while history & 15 == rank + 1:
        alike += 1
        history >>= 4
    if alike:
        return points + alike * (alike + 1)
    ranks, length, run = 2 << rank, 1, 0
    while history and not ranks & (1 << (history & 15)):
        ranks |= 1 << (history & 15)
        history >>= 4
        length += 1
        unbroken = ranks == (ranks & -ranks) * ((1 << length) - 1)
        run = length if unbroken & (length >= 3) else run
    return points + run


@row_function
def hand_index(a: int, b: int, c: int, d: int) -> int:
    """Where four cards start in the table of rank points; add the starter's rank."""
    return ((((a >> 2) * 13 + (b >> 2)) * 13 + (c >> 2)) * 13 + (d >> 2)) * 13


@row_function
def suit_points(a: int, b: int, c: int, d: int, suit: int, crib: bool) -> int:
    """Flush and nobs, with a starter of `suit`."""
    jack = 4 * JACK + suit
    points = int((a == jack) | (b == jack) | (c == jack) | (d == jack))
    if ((a ^ b) | (a ^ c) | (a ^ d)) & 3 == 0:
        points += 5 if a & 3 == suit else 0 if crib else 4
    return points


@row_function
def hand_points(table: RankPoints, a: int, b: int, c: int, d: int, starter: int, crib: bool) -> int:
    points: int = table[hand_index(a, b, c, d) + (starter >> 2)]
    return points + suit_points(a, b, c, d, starter & 3, crib)


@functools.cache
def rank_points() -> RankPoints:
    table = np.empty(13**5, np.int8)
    _fill_rank_points(table)
    return table


@row_function
def _fill_rank_points(table: RankPoints) -> None:
    for index in range(len(table)):
        # `ways` packs, four bits each, how many subsets add up to 0, 1, ... 15; `copies` likewise by rank.
        ways, copies, points, digits = 1, 0, 0, index
        for _ in range(5):
            rank = digits % 13
            digits //= 13
            ways += ways << 4 * rank_pips(rank)
            points += 2 * (copies >> 4 * rank & 15)
            copies += 1 << 4 * rank
        length, runs = 0, 1
        for rank in range(14):
            held = copies >> 4 * rank & 15
            if held:
                length, runs = length + 1, runs * held
            else:
                points += length * runs if length >= 3 else 0
                length, runs = 0, 1
        table[index] = points + 2 * (ways >> 60 & 15)
