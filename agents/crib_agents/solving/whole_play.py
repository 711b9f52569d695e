"""The two-handed pegging from its first card, at one score and starter.

The 169 games that follow a lead and a reply are solved side by side, in 4 GB, while those two cards are
learnt by magnetic mirror descent (Sokota and others, 2023) on the values under them.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import TypeVar

import numpy as np

from crib_agents.core.keeps import discard_view
from crib_agents.core.public_pegging import DEALER, PONE
from crib_agents.core.rank_sets import MOST_HANDS, Hands, Weights, copies_in_sets, rank_sets
from crib_agents.core.win_table import point_scale
from crib_agents.features.sparse import CLOSED
from crib_agents.network.lookahead import LEADING
from crib_agents.network.values import softmax
from crib_agents.solving import cfr
from crib_agents.solving.model import Model, Opening, holding, orders_alike, with_floor
from crib_agents.solving.tree import FULL_DECK, copies_left, without_one
from crib_env import layout as at
from crib_env.kernels.compiled import row_function

_ROWS = {DEALER: slice(LEADING), PONE: slice(LEADING, None)}
_SETS = 455  # of three ranks
_WARM_UP = 2  # iterations before the later cards are played well enough to judge the first by
_STEP = 3.0  # what a point of value adds to a first card's log odds, in each iteration
_TEMPERATURE = 0.035  # in points. A little mixing makes the solution unique, and so easier to learn.
_Found = TypeVar("_Found")


class WholePlay:
    """Its arrays go by the lead (or LEADING, for the lead itself), the keep and the rank to lay."""

    def __init__(self, model: Model, start: Opening, pool: Executor) -> None:
        """The lead and the reply of `start` are not read."""
        self._model = model
        self._start = start
        self._pool = pool
        view = discard_view((121 - start.pone_need, 121 - start.dealer_need), DEALER, PONE)
        self._worth, _ = point_scale(model.net.table.values, view, PONE)
        self._rates = [model.keep_rates(seat, start) / orders_alike() for seat in (PONE, DEALER)]
        self._copies = copies_in_sets(at.KEPT)
        self._holding = np.array([holding(rank) for rank in range(13)])
        self._ways = np.empty((MOST_HANDS, MOST_HANDS), np.float32)
        _count_ways(rank_sets(at.KEPT), start.starter, self._ways)

    def solve(self, iterations: int) -> tuple[Weights, Weights]:
        """The first cards' probabilities, and their values in points. It starts from the opener's policy."""
        asked = [*((self._start._replace(lead=lead), DEALER) for lead in range(13)), (self._start, PONE)]
        probs = np.array(self._each(self._model.first_probs, asked))
        openings = [self._start._replace(lead=lead, reply=reply) for lead, reply in np.ndindex(13, 13)]
        games = zip(openings, map(list, self._ranges(probs)), strict=True)
        solves = self._each(lambda *given: cfr.Solve(self._model.game(*given)), games)
        logits = np.where(self._copies > 0, np.log(with_floor(probs, self._copies).clip(min=1e-9)), CLOSED)
        values = np.zeros_like(probs)
        sums = np.zeros((2, *probs.shape))
        total = 0.0
        for iteration in range(1, iterations + 1):
            for seat in (DEALER, PONE):
                calls = [(solve, seat, iteration) for solve in solves]
                found = np.array(self._each(cfr.Solve.regret, calls))
                rows = _ROWS[seat]
                if iteration > _WARM_UP:
                    values[rows] = self._values(found, probs, seat)
                    logits[rows] += _STEP * (values[rows] - _TEMPERATURE * logits[rows] * (self._copies > 0))
                    probs[rows] = softmax(logits[rows].reshape(-1, 13), 1).reshape(-1, MOST_HANDS, 13)
                    for solve, ranges in zip(solves, self._ranges(probs), strict=True):
                        solve.ranges[:] = ranges.ravel()
                self._each(cfr.Solve.follow, calls)
            weight = iteration**cfr.GAMMA
            sums += weight * np.array([probs, values])
            total += weight
        return sums[0] / total, sums[1] / total

    def _ranges(self, probs: Weights) -> cfr.Vector:
        """(games, seats, _SETS)"""
        probs = with_floor(probs, self._copies)
        places = (self._holding, np.arange(13)[:, None])
        ranges = np.empty((13, 13, 2, _SETS), np.float32)
        ranges[:, :, PONE] = (self._rates[PONE][:, None] * probs[LEADING])[places][:, None]
        ranges[:, :, DEALER] = (self._rates[DEALER][:, None] * probs[:LEADING])[:, *places]
        return ranges.reshape(-1, 2, _SETS)

    def _values(self, found: cfr.Vector, probs: Weights, seat: int) -> Weights:
        """A seat's rows, from the values of each game's first sequences: sums over the other's range."""
        left = 4 - (np.arange(13) == self._start.starter)
        ways = left[:, None] * (left - np.eye(13))  # of the lead and the reply
        sums = found.reshape(13, 13, 2, _SETS)[:, :, seat] * ways[:, :, None]
        if seat == PONE:
            sums = sums.sum(axis=1)[None]
            others = self._rates[DEALER][None]
        else:
            others = self._rates[PONE] * with_floor(probs[LEADING], self._copies).T
        values = np.zeros((len(sums), MOST_HANDS, 13))
        values[:, self._holding, np.arange(13)[:, None]] = sums
        weights = others.astype(np.float32) @ self._ways
        means: Weights = values / np.where(weights > 0, weights, np.inf)[:, :, None] / self._worth
        return means

    def _each(self, work: Callable[..., _Found], calls: Iterable[tuple[object, ...]]) -> list[_Found]:
        return list(self._pool.map(lambda call: work(*call), calls))


@row_function
def _count_ways(keeps: Hands, starter: int, ways: cfr.Vector) -> None:
    """To deal the eight cards of each two keeps in order."""
    for first in range(len(keeps)):
        own, left = _take(keeps[first], without_one(FULL_DECK, starter))
        for second in range(len(keeps)):
            ways[first, second] = own * _take(keeps[second], left)[0]


@row_function
def _take(keep: Hands, left: int) -> tuple[int, int]:
    """The ways to deal it in order, and what is then left."""
    ways = 1
    for slot in range(at.KEPT):
        ways *= copies_left(left, keep[slot])
        left = without_one(left, keep[slot])
    return ways, left
