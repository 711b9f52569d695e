"""What each seat may hold before the lead, and what the deal is played for.

Besides its four ranks, a seat knows its flush or nobs, and its throw. Near the end those decide whether it
must peg or defend, so there they put it in one of four buckets: the dealer by the sum of its flush, nobs and
likely crib; pone by whether it has a flush, nobs, or neither and a poor throw or a rich one.
"""

import functools
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.leaves import SHOW_SCORES, show_points, show_table
from crib_agents.core.public_pegging import DEALER
from crib_agents.core.rank_sets import (
    MOST_HANDS,
    Weights,
    copies_in_sets,
    rank_sets,
    set_numbers,
    ways_to_throw,
)
from crib_agents.core.win_table import MAX_NEED, WinProbs
from crib_agents.features.sparse import Floats
from crib_agents.solving.cfr import BUCKETS
from crib_agents.solving.payoffs import Stakes, stakes_of
from crib_env import layout as at
from crib_env.deck.cards import JACK
from crib_env.engine.bits import rank_of
from crib_env.engine.scoring import rank_points
from crib_env.layout import Rows

_SUIT_POINTS = 7  # A flush and nobs count from 0 to 6.
_FLUSH = 4
_POOR_SHARE = 0.6  # of pone's throws
_NOBS_BUCKET, _FLUSH_BUCKET = 2, 3
_DEALERS_SHARES = 0.35, 0.7, 0.92  # of its hands, in the first bucket, the first two and the first three


class Start(NamedTuple):
    """What both seats know before the lead. The starter is a rank."""

    pone_need: int
    dealer_need: int
    starter: int

    @property
    def least_need(self) -> int:
        return min(self.pone_need, self.dealer_need)


class Prior(NamedTuple):
    weights: Floats  # (2, keeps, BUCKETS): of each order in which a seat's keep could be dealt
    buckets: NDArray[np.int64]  # (2, suit points, throws + 1): the last is for a throw that is not given
    needs: tuple[int, int]
    shows: Floats  # a `ShowTable` for each of pone's buckets and each of the dealer's

    def stakes(self) -> Stakes:
        return stakes_of(self.needs, self.shows)


def prior_of(start: Start, throw_tables: list[Floats], wins: WinProbs, bucketed: bool) -> Prior:
    """From each seat's `OpponentModel.throw_table`."""
    left = 4 - (np.arange(13) == start.starter)
    hands = _hands_by_suit_points(start.starter)
    flushes = (np.arange(_SUIT_POINTS) >= _FLUSH).astype(np.int64)
    # [seat, suit points, keep, throw]
    splits = (np.array(throw_tables) * ways_to_throw(left))[:, flushes] * hands[:, :, None]
    splits /= splits.sum(axis=(1, 2, 3), keepdims=True)
    by_throw = splits.sum(axis=2)
    buckets = _buckets(start.starter, by_throw) * bucketed
    in_bucket = np.eye(BUCKETS)[buckets[:, :, :-1]]
    pones, dealers = np.moveaxis(by_throw[..., None] * in_bucket, -1, 1)
    shows = np.array([_shows(start.starter, own, dealers, wins) for own in pones], np.float32)
    weights = (splits @ in_bucket).sum(axis=1) / ways_in_order(start.starter).clip(min=1)[:, None]
    weights /= weights.sum(axis=2).mean()
    return Prior(weights.astype(np.float32), buckets, start[:2], shows)


def _buckets(starter: int, by_throw: Weights) -> NDArray[np.int64]:
    """As `Prior` has them, from each seat's probabilities by suit points and throw."""
    pones, dealers = by_throw.sum(axis=1)
    suit_points = np.arange(_SUIT_POINTS)[:, None]

    def mean_cribs(own: Weights, others: Weights) -> Weights:
        means = _crib_probs(starter, others) @ np.arange(SHOW_SCORES)
        return np.append(means, own @ means)

    def split(sizes: Weights, probs: Weights, shares: tuple[float, ...]) -> NDArray[np.int64]:
        ends = np.quantile(sizes[..., :-1], shares, weights=probs, method="inverted_cdf")
        return np.searchsorted(ends, sizes)

    rich = split(mean_cribs(pones, dealers), pones, (_POOR_SHARE,))
    by_suits = np.where(suit_points >= _FLUSH, _FLUSH_BUCKET, _NOBS_BUCKET)
    expected = suit_points + mean_cribs(dealers, pones)
    return np.array(
        [np.where(suit_points, by_suits, rich), split(expected, by_throw[DEALER], _DEALERS_SHARES)]
    )


def _shows(starter: int, pones: Weights, dealers: Weights, wins: WinProbs) -> Floats:
    """A `ShowTable` for each of the dealer's buckets, against one of pone's.

    The probabilities are by suit points and throw. An empty bucket's table is never paid.
    """
    shows = np.zeros((BUCKETS, MAX_NEED + 1, MAX_NEED + 1), np.float32)
    if not pones.any():
        return shows
    cribs = _crib_probs(starter, pones.sum(axis=0))
    for show, probs in zip(shows, dealers, strict=True):
        extras = np.zeros(_SUIT_POINTS + SHOW_SCORES)
        for points in range(_SUIT_POINTS):
            extras[points : points + SHOW_SCORES] += probs[points] @ cribs
        table = show_table(wins, extras / max(extras.sum(), 1e-30))
        for points, prob in enumerate(pones.sum(axis=1) / pones.sum()):
            show += prob * table[(np.arange(len(table)) - points).clip(min=0)]
    return shows


def buckets_of(buckets: NDArray[np.int64], views: Rows) -> NDArray[np.int64]:
    """The mover's, for views in the pegging."""
    kept, thrown = np.hsplit(cards_of_mover(views), [at.KEPT])
    throws = np.where((thrown == at.NONE).any(axis=1), -1, set_numbers(thrown.clip(min=0)))
    seats = (views[:, at.TURN] == views[:, at.DEALER]).astype(np.int64)
    found: NDArray[np.int64] = buckets[seats, _suit_points(kept, views[:, at.STARTER]), throws]
    return found


def cards_of_mover(views: Rows) -> Rows:
    """(n, MAX_DEALT): the four kept and the two thrown."""
    return np.take_along_axis(
        views, at.HANDS + at.MAX_DEALT * views[:, at.TURN, None] + np.arange(at.MAX_DEALT), 1
    )


@functools.cache
def ways_in_order(starter: int) -> NDArray[np.int64]:
    """To deal each keep in one order of its ranks."""
    orders_alike = np.array([1, 1, 2, 6, 24])[copies_in_sets(at.KEPT)].prod(axis=1)
    ways: NDArray[np.int64] = _hands_by_suit_points(starter).sum(axis=0) * orders_alike
    return ways


def points_of_ranks(ranks: NDArray[np.integer], starters: NDArray[np.integer] | int) -> NDArray[np.int8]:
    """Fifteens, pairs and runs, for four ranks on the last axis."""
    points: NDArray[np.int8] = rank_points()[ranks @ 13 ** np.arange(at.KEPT, 0, -1) + starters]
    return points


def _suit_points(kept: Rows, starters: Rows | int) -> NDArray[np.int64]:
    points: NDArray[np.int64] = show_points(kept, starters) - points_of_ranks(
        rank_of(kept), rank_of(starters)
    )
    return points


@functools.cache
def _hands_by_suit_points(starter: int) -> NDArray[np.int64]:
    """(suit points, keeps): how many hands of four cards there are."""
    kept = _every_hand()
    kept = kept[(kept != 4 * starter).all(axis=1)]
    cells = MOST_HANDS * _suit_points(kept, 4 * starter) + set_numbers(kept)
    return np.bincount(cells, minlength=_SUIT_POINTS * MOST_HANDS).reshape(_SUIT_POINTS, MOST_HANDS)


@functools.cache
def _every_hand() -> Rows:
    return np.array(list(combinations(range(52), at.KEPT)), np.int8)


def _crib_probs(starter: int, others: Weights) -> Weights:
    """(a seat's throws, SHOW_SCORES), from the probability of each of the other's. A flush is left out."""
    throws = rank_sets(2)
    own, theirs = np.indices((len(throws), len(throws))).reshape(2, -1)
    cribs = np.hstack([throws[own], throws[theirs]])
    left = 4 - (np.arange(13) == starter)

    def ways(left: NDArray[np.int64]) -> NDArray[np.int64]:
        found: NDArray[np.int64] = left[:, throws[:, 0]] * (
            left[:, throws[:, 1]] - (throws[:, 0] == throws[:, 1])
        )
        return found

    weights = (others * ways(left - copies_in_sets(2)) / ways(left[None])).ravel()
    nobs = (cribs == JACK).sum(axis=1) / 4 * (starter != JACK)
    cells = SHOW_SCORES * own + points_of_ranks(cribs, starter).clip(max=SHOW_SCORES - 2)
    size = SHOW_SCORES * len(throws)
    counts = np.bincount(cells, weights * (1 - nobs), size) + np.bincount(cells + 1, weights * nobs, size)
    by_throw = counts.reshape(-1, SHOW_SCORES)
    probs: Weights = by_throw / by_throw.sum(axis=1, keepdims=True)
    return probs
