"""Points for a card in the pegging and for a hand in the show, compiled."""

import functools
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_env.deck.cards import JACK
from crib_env.engine.bits import nibble, rank_at, rank_of, suit_of
from crib_env.kernels.compiled import row_function

# Fifteens, pairs and runs of five ranks, indexed by the ranks as digits in base 13.
RankPoints: TypeAlias = NDArray[np.int8]


@row_function
def rank_pips(rank: int) -> int:
    """What a card of this rank adds to the count."""
    return min(rank + 1, 10)


@row_function
def push_rank(history: int, rank: int) -> int:
    """Add a card to a history, which is the packed ranks of one count with the latest in slot 0."""
    return (history << 4) | (rank + 1)


@row_function
def peg_points(history: int, count: int, rank: int) -> int:
    """What laying `rank` scores at once, a go aside."""
    count += rank_pips(rank)
    points = 2 * ((count == 15) | (count == 31))
    alike = 0
    while rank_at(history, alike) == rank:
        alike += 1
    if alike:
        return points + alike * (alike + 1)
    # Go back through the count until a rank repeats. The cards so far are a run if their bits have no gap.
    ranks = 1 << rank
    length = 1
    run = 0
    while history and not ranks & (1 << rank_at(history, 0)):
        ranks |= 1 << rank_at(history, 0)
        history >>= 4
        length += 1
        lowest = ranks & -ranks
        unbroken = ranks == lowest * ((1 << length) - 1)
        run = length if unbroken & (length >= 3) else run
    return points + run


@row_function
def hand_index(a: int, b: int, c: int, d: int) -> int:
    """Where four cards start in the table of rank points; add the starter's rank."""
    return (((rank_of(a) * 13 + rank_of(b)) * 13 + rank_of(c)) * 13 + rank_of(d)) * 13


@row_function
def suit_points(a: int, b: int, c: int, d: int, suit: int, crib: bool) -> int:
    """Flush and nobs, with a starter of `suit`."""
    jack = 4 * JACK + suit
    points = int((a == jack) | (b == jack) | (c == jack) | (d == jack))
    differences = (a ^ b) | (a ^ c) | (a ^ d)
    if suit_of(differences) == 0:
        if suit_of(a) == suit:
            points += 5
        elif not crib:
            points += 4
    return points


@row_function
def hand_points(points_table: RankPoints, a: int, b: int, c: int, d: int, starter: int, crib: bool) -> int:
    """What four cards and the starter score in the full game's show."""
    points: int = points_table[hand_index(a, b, c, d) + rank_of(starter)]
    return points + suit_points(a, b, c, d, suit_of(starter), crib)


@functools.cache
def rank_points() -> RankPoints:
    """The table that `hand_index` points into."""
    points_table = np.empty(13**5, np.int8)
    _fill_rank_points(points_table)
    return points_table


@row_function
def _fill_rank_points(points_table: RankPoints) -> None:
    for index in range(len(points_table)):
        subsets = 1  # Nibble n is how many subsets of the cards so far add up to n.
        copies = 0  # Nibble r is how many of them have rank r.
        points = 0
        digits = index
        for _ in range(5):
            rank = digits % 13
            digits //= 13
            subsets += subsets << (4 * rank_pips(rank))
            points += 2 * nibble(copies, rank)  # The card pairs with each earlier one of its rank.
            copies += 1 << (4 * rank)
        points_table[index] = points + 2 * nibble(subsets, 15) + _run_points(copies)


@row_function
def _run_points(copies: int) -> int:
    """The runs of five cards, given as a nibble of copies for each rank. Only one stretch can be a run."""
    length = 0
    runs = 1
    for rank in range(14):
        if nibble(copies, rank):
            length += 1
            runs *= nibble(copies, rank)
        elif length >= 3:
            return length * runs
        else:
            length = 0
            runs = 1
    return 0
