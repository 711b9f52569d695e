"""The distribution of the crib's points, given one's own throw and what the other seats really throw."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.expert.show import CRIB_SIZES
from crib_env import layout as at
from crib_env.deck.cards import JACK
from crib_env.engine.bits import rank_of, suit_of
from crib_env.engine.scoring import rank_points
from crib_env.kernels.compiled import row_function

# (rows, CRIB_SIZES), by `crib_row`.
CribProbs: TypeAlias = NDArray[np.float64]

_FLUSH_PROB = math.perm(11, 3) / math.perm(50, 3)  # that three more cards match a throw of one suit
_FLUSH_POINTS = 5


@row_function
def crib_row(first: int, second: int, starter_rank: int) -> int:
    """A throw's row in `CribProbs`: by its ranks, whether they share a suit, and the starter's rank."""
    throw = rank_of(first)
    if second != at.NONE:
        suited = suit_of(first) == suit_of(second)
        throw = (throw * 13 + rank_of(second)) * 2 + suited
    return throw * 13 + starter_rank


def crib_probs(throws: NDArray[np.float32], place: int) -> CribProbs:
    """`throws` is, by place, how readily two cards are thrown (13, 13), or one (13,), by rank."""
    two_handed = len(throws) == 2
    others = [*np.delete(throws, place, axis=0).astype(np.float64)]
    # Every crib by its ranks. The seat's own throw is a and b, or with more players a alone.
    a, b, c, d, starter = np.ogrid[:13, :13, :13, :13, :13]
    same = np.eye(13, dtype=np.int8)
    ways_c = 4 - same[c, a] - same[c, b] - same[c, starter]
    ways_d = 4 - same[d, a] - same[d, b] - same[d, c] - same[d, starter]
    if two_handed:
        own_throw = 13 * a + b
        weights = ways_c * ways_d * others[0][c, d]
    else:
        own_throw = a
        others.append(np.ones(13))  # With three players, the deck gives the fourth card.
        ways_b = 4 - same[b, a] - same[b, starter]
        weights = ways_c * ways_d * ways_b * others[0][b] * others[1][c] * others[2][d]
    nobs_prob = sum(rank == JACK for rank in (a, b, c, d)) * (starter != JACK) / 4
    points = rank_points().reshape((13,) * 5)
    probs = np.zeros((own_throw.max() + 1) * 13 * CRIB_SIZES)
    for nobs, share in enumerate((1 - nobs_prob, nobs_prob)):
        cells = (own_throw * 13 + starter) * CRIB_SIZES + np.minimum(points + nobs, CRIB_SIZES - 1)
        probs += np.bincount(cells.ravel(), (weights * share).ravel(), len(probs))
    probs = probs.reshape(-1, 13, CRIB_SIZES)
    probs /= probs.sum(axis=-1, keepdims=True)
    if two_handed:
        add_flush = np.eye(CRIB_SIZES)[np.minimum(np.arange(CRIB_SIZES) + _FLUSH_POINTS, CRIB_SIZES - 1)]
        suited = (1 - _FLUSH_PROB) * probs + _FLUSH_PROB * probs @ add_flush
        probs = np.stack([probs, suited], axis=1)
    return probs.reshape(-1, CRIB_SIZES)
