"""The odds of each size of crib, given one's own throw and what the other seats really throw."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.expert.outlook import CRIBS
from crib_env import layout as at
from crib_env.deck.cards import JACK
from crib_env.engine.scoring import rank_points
from crib_env.kernels.compiled import row_function

# (rows, CRIBS), by `crib_row`.
CribOdds: TypeAlias = NDArray[np.float64]

_FLUSH = math.perm(11, 3) / math.perm(50, 3)


@row_function
def crib_row(first: int, second: int, starter_rank: int) -> int:
    """Where a throw's odds are: by its ranks, whether they share a suit, and the starter's rank."""
    if second == at.NONE:
        return (first >> 2) * 13 + starter_rank
    return (((first >> 2) * 13 + (second >> 2)) * 2 + ((first ^ second) & 3 == 0)) * 13 + starter_rank


def crib_odds(throws: NDArray[np.float32], place: int) -> CribOdds:
    """`throws` is, by place, how readily two cards are thrown (13, 13), or one (13,), by rank."""
    same = np.eye(13, dtype=np.int8)
    a, b, c, d, starter = np.ogrid[:13, :13, :13, :13, :13]
    others = [*np.delete(throws, place, axis=0).astype(np.float64)]
    ways_c = 4 - same[c, a] - same[c, b] - same[c, starter]
    weights = ways_c * (4 - same[d, a] - same[d, b] - same[d, c] - same[d, starter])
    if len(throws) == 2:
        weights, own = weights * others[0][c, d], 13 * a + b
    else:
        others.append(np.ones(13))  # With three players, the deck gives the fourth card.
        weights = weights * (4 - same[b, a] - same[b, starter]) * others[0][b] * others[1][c] * others[2][d]
        own = a
    nobs = sum(rank == JACK for rank in (a, b, c, d)) * (starter != JACK) / 4
    points = rank_points().reshape((13,) * 5)
    odds = np.zeros((own.max() + 1) * 13 * CRIBS)
    for extra, share in enumerate((1 - nobs, nobs)):
        cells = (own * 13 + starter) * CRIBS + np.minimum(points + extra, CRIBS - 1)
        odds += np.bincount(cells.ravel(), (weights * share).ravel(), len(odds))
    odds = odds.reshape(-1, 13, CRIBS)
    odds /= odds.sum(axis=-1, keepdims=True)
    if len(throws) == 2:
        five_more = np.eye(CRIBS)[np.minimum(np.arange(CRIBS) + 5, CRIBS - 1)]
        odds = np.stack([odds, (1 - _FLUSH) * odds + _FLUSH * odds @ five_more], axis=1)
    return odds.reshape(-1, CRIBS)
