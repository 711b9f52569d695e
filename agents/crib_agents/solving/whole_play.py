"""The two-handed pegging from its first card or its second, at one score and starter.

The games that follow each lead and reply are solved side by side, while those two cards are learnt by
magnetic mirror descent (Sokota and others, 2023) on the values under them.
"""

import functools
import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.keeps import discard_view
from crib_agents.core.public_pegging import DEALER, PONE
from crib_agents.core.rank_sets import MOST_HANDS, copies_in_sets
from crib_agents.core.win_table import point_scale
from crib_agents.features.sparse import CLOSED, Floats
from crib_agents.network.lookahead import LEADING
from crib_agents.solving import cfr
from crib_agents.solving.model import Model, Opening, any_card, game_after, holding, with_floor
from crib_agents.solving.priors import Start, ways_in_order
from crib_agents.solving.tree import SETS
from crib_env import layout as at


class Effort(NamedTuple):
    iterations: int
    draws: int  # of the other's hands, at each leaf
    depth_limited: bool


FROM_THE_LEAD = Effort(11, 16, True)  # The 169 whole games would take a minute.
FROM_THE_REPLY = Effort(10, 6, False)
OFFLINE = Effort(13, 16, False)

_SETS_OF = slice(SETS), slice(SETS, None)  # by seat
_TASKS = 32  # among which the games are shared
_WARM_UP = 2  # iterations before the later cards are played well enough to judge the first by
_STEP = 2.5  # what a point of value adds to a first card's log odds, in each iteration
_TEMPERATURE = 0.04  # in points. A little mixing makes the solution unique, and so easier to learn.


class WholePlay:
    """Its probabilities go by the lead (or LEADING, for the lead itself), keep, option and bucket."""

    def __init__(
        self, model: Model, start: Start, pool: Executor, is_due: Callable[[int], bool] = lambda _: False
    ) -> None:
        """A solve ends early once `is_due` says so of its lead, or of LEADING."""
        self._is_due = is_due
        self._model = model
        self._start = start
        self._pool = pool
        view = discard_view((121 - start.pone_need, 121 - start.dealer_need), DEALER, PONE)
        self._worth, _ = point_scale(model.net.table.values, view, PONE)
        self._prior = model.prior(start)
        self._keeps, self._options = np.array([holding(rank) for rank in range(13)]).transpose(1, 0, 2)

    def openers_probs(self) -> Floats:
        by_lead = self._pool.map(
            lambda lead: self._model.first_probs(self._start, lead, 1), [*range(13), None]
        )
        return np.array(list(by_lead))[..., None].repeat(cfr.BUCKETS, axis=-1)

    def solve(self, probs: Floats, effort: Effort, leads: Sequence[int] = range(13)) -> Floats:
        """Starting from `probs`, the replies to these leads. If those are all, the lead is solved too."""
        probs = probs.copy()
        rows = {DEALER: list(leads), PONE: [LEADING] if len(leads) == 13 else []}
        ranges = self._ranges(probs, rows[DEALER])
        stakes = self._prior.stakes()
        openings = [Opening(self._start, *cards) for cards in product(leads, range(13))]

        def game_of(opening: Opening, ranges: Floats) -> cfr.Game:
            return game_after(opening, stakes, ranges, effort.draws, effort.depth_limited)

        def take_turn(numbers: NDArray[np.int64]) -> None:
            """A seat's, in some of the games."""
            for number in numbers:
                game = games[number]._replace(ranges=ranges[number])
                values = cfr.take_turn(game, seat, regrets[number], iteration, scratch(threading.get_ident()))
                found[number] = values[_SETS_OF[seat]]

        games = list(self._pool.map(game_of, openings, ranges))
        regrets = cfr.blank_regrets(games)
        scratch = functools.cache(lambda _thread: cfr.blank_strategy(max(map(len, regrets))))
        found = np.empty((len(games), SETS, cfr.BUCKETS), np.float32)
        logits = np.log(with_floor(probs).clip(min=1e-9))
        closed = np.where(any_card() > 0, 0, CLOSED).astype(np.float32)[:, :, None]
        average = np.zeros_like(probs)
        total_weight = 0.0
        for iteration, seat in product(range(1, effort.iterations + 1), (DEALER, PONE)):
            if self._is_due(LEADING if rows[PONE] else leads[0]):
                break
            list(self._pool.map(take_turn, np.array_split(np.arange(len(games)), _TASKS)))
            if iteration > _WARM_UP and (own := rows[seat]):
                values = self._values(found, ranges, rows[DEALER], seat)
                logits[own] += _STEP * (values - _TEMPERATURE * logits[own])
                probs[own] = _softmax(logits[own] + closed)
                ranges = self._ranges(probs, rows[DEALER])
            if seat == PONE:
                average += iteration**cfr.GAMMA * probs
                total_weight += iteration**cfr.GAMMA
        return average / total_weight if total_weight else probs

    def _ranges(self, probs: Floats, leads: list[int]) -> Floats:
        """(games, 2 * SETS, BUCKETS)"""
        laying = with_floor(probs[[*leads, LEADING]])[:, self._keeps, self._options]
        ranges = np.empty((len(leads), 13, 2, SETS, cfr.BUCKETS), np.float32)
        ranges[:, :, PONE] = (self._prior.weights[PONE, self._keeps] * laying[-1])[leads, None]
        ranges[:, :, DEALER] = self._prior.weights[DEALER, self._keeps] * laying[:-1]
        return ranges.reshape(-1, 2 * SETS, cfr.BUCKETS)

    def _values(self, found: Floats, ranges: Floats, leads: list[int], seat: int) -> Floats:
        """A seat's rows in points, from each game's counterfactual values: sums over the other's range."""
        left = 4 - (np.arange(13) == self._start.starter)
        ways = (left[:, None] * (left - np.eye(13)))[leads].astype(np.float32)  # of the lead and the reply
        sums = found.reshape(-1, 13, SETS, cfr.BUCKETS) * ways[:, :, None, None]
        # The other's whole range, less what the seat's own cards take from it on average.
        hands = ways_in_order(self._start.starter)
        if seat == PONE:
            sums = sums.sum(axis=1)[None]
            others = (self._prior.weights[DEALER].sum(axis=1) * hands).sum() * _left_free(at.KEPT)
        else:
            leading = (ranges[::13, :SETS].sum(axis=2) * hands[self._keeps[leads]]).sum(axis=1)
            others = (leading * (1 - copies_in_sets(at.KEPT) / left)[:, leads]).T * _left_free(at.KEPT - 1)
        weights = np.atleast_2d(others * hands * self._worth)
        values = np.zeros((len(sums), MOST_HANDS, at.KEPT, cfr.BUCKETS), np.float32)
        values[:, self._keeps, self._options] = sums
        values /= np.where(weights > 0, weights, np.inf).astype(np.float32)[:, :, None, None]
        return values


def _softmax(logits: Floats) -> Floats:
    """Over the options. NumPy is slow to reduce so short an axis."""
    options = np.moveaxis(logits, -2, 0)
    odds = np.exp((logits - np.maximum.reduce(list(options))[..., None, :]).clip(min=-40))
    probs: Floats = odds / np.add.reduce(list(np.moveaxis(odds, -2, 0)))[..., None, :]
    return probs


def _left_free(cards: int) -> float:
    """The probability that so many of the other's cards are none of a seat's own four."""
    unseen = 51 - (at.KEPT - cards)
    return math.comb(unseen - at.KEPT, cards) / math.comb(unseen, cards)
