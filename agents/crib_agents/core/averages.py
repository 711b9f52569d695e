"""Exact averages of a hand over its starters and of a discard over its cribs, kept as whole numbers."""

import functools
import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_env.deck.cards import JACK
from crib_env.engine.bits import nibble
from crib_env.engine.dealing import set_size
from crib_env.engine.scoring import RankPoints, hand_index, rank_points, suit_points
from crib_env.kernels.compiled import row_function

# (52, 53): CRIB_SCALE times the average crib for a throw of two cards, or of one (the last column, NONE).
CribTotals: TypeAlias = NDArray[np.int64]
CRIB_SCALE = math.perm(51, 4)
CLUBS = 0x1111111111111


@row_function
def hand_total(table: RankPoints, a: int, b: int, c: int, d: int, starters: int) -> int:
    """A hand's points, summed over a set of starters."""
    total = 0
    index = hand_index(a, b, c, d)
    for rank in range(13):
        total += table[index + rank] * set_size(nibble(starters, rank))
    for suit in range(4):
        total += suit_points(a, b, c, d, suit, False) * set_size(starters & (CLUBS << suit))
    return total


@functools.cache
def crib_totals() -> CribTotals:
    """With the rest of the crib and the starter uniform over all the other cards."""
    by_rank = _pair_totals_by_rank()
    card = np.arange(52)
    first, second = card[:, None], card[None, :]
    flushes = 5 * math.perm(11, 3) * (first % 4 == second % 4)
    totals = by_rank[first // 4, second // 4] + flushes
    for suit in range(4):  # Nobs, with the jack of this suit thrown or among the other two cards.
        jack = 4 * JACK + suit
        starters = 12 - sum((thrown % 4 == suit) & (thrown != jack) for thrown in (first, second))
        totals += starters * np.where((first == jack) | (second == jack), 49 * 48, 2 * 48)
    np.fill_diagonal(totals, 0)
    return np.column_stack([51 * totals, totals.sum(axis=1)])


def _pair_totals_by_rank() -> NDArray[np.int64]:
    """Fifteens, pairs and runs for each two ranks, summed over every ordered draw of three more cards."""
    same = np.eye(13, dtype=np.int8)
    a, b, c, d, e = np.ogrid[:13, :13, :13, :13, :13]
    ways_c = 4 - same[c, a] - same[c, b]
    ways_d = 4 - same[d, a] - same[d, b] - same[d, c]
    ways_e = 4 - same[e, a] - same[e, b] - same[e, c] - same[e, d]
    points = rank_points().reshape((13,) * 5).astype(np.int64)
    totals: NDArray[np.int64] = (points * (ways_c * ways_d * ways_e)).sum(axis=(2, 3, 4))
    return totals
