"""A deal's solved pegging, in which a view's probabilities are looked up."""

import functools
import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.core import options
from crib_agents.core.probs import Probs
from crib_agents.core.public_pegging import DEALER, PONE
from crib_agents.core.rank_sets import set_numbers
from crib_agents.features.sparse import Floats
from crib_agents.network.lookahead import LEADING
from crib_agents.solving import cfr, tree, whole_play
from crib_agents.solving.lanes import Vectors
from crib_agents.solving.model import Model, Opening, game_after
from crib_agents.solving.priors import Start, buckets_of, cards_of_mover
from crib_agents.solving.whole_play import WholePlay
from crib_env import layout as at
from crib_env.kernels.compiled import row_function
from crib_env.kernels.devices import usable_cores
from crib_env.layout import Rows

FIRST_SOLVED = 2  # cards laid before the exact solve
_LEAST_PROB = 0.02  # A move that is rarer than this is left over from the early iterations.
# Needs, and the opener's share of the lead at each. It errs in other ways than a depth-limited solve does.
_OPENERS_SHARE = (15, 45), (0, 0.4)
# By the cards laid: the share of a move's time by which the lead's solve must end, and the reply's.
_DUE_BY = (1.0, math.inf), (0.55, 1.0), (0.4, 0.75)
_ONE_WHOLE_PLAY = threading.Lock()  # It takes every core.


class Solution(NamedTuple):
    nodes: NDArray[np.int32]
    probs: NDArray[np.uint8]  # by sequence and bucket, in 255ths

    @classmethod
    def of(cls, game: cfr.Game, strategy: cfr.Strategy, buckets: int = cfr.BUCKETS) -> "Solution":
        probs = strategy.probs[:, :buckets]
        return cls(game.tree.nodes, np.asarray(probs * (probs > _LEAST_PROB) * 255 + 0.5, np.uint8))

    def look_up(self, views: Rows, buckets: NDArray[np.int64]) -> Probs:
        """(n, KEPT). A row is all 0 past the end of the tree."""
        probs = np.zeros((len(views), at.KEPT))
        _look_up(self, tree.numbering(), views, buckets, probs)
        return probs


class Solutions:
    """Of one score and starter. Each depends only on what both seats have seen, so it is found once."""

    def __init__(self, model: Model, start: Start, iterations: int) -> None:
        self._model = model
        self._start = start
        self._iterations = iterations
        self._buckets = functools.cache(lambda: model.prior(start).buckets)  # Making this must be quick.
        self._found: dict[tuple[int, int], Solution] = {}
        self._first_cards: Floats | None = None  # as `WholePlay` has them from the lead
        self._by_lead: dict[int, Floats] = {}
        self._deadlines: dict[int, float] = {}  # by the lead, or LEADING

    def limit_time(self, lead: int, reply: int, seconds: float) -> None:
        """Cut short the solves that the move after these cards waits for, those under way included."""
        shares = _DUE_BY[(lead != at.NONE) + (reply != at.NONE)]
        for solved, share in zip((LEADING, lead), shares, strict=True):
            self._deadlines[solved] = time.monotonic() + share * seconds

    def probs(self, lead: int, reply: int, views: Rows) -> Probs:
        """(n, KEPT), after cards that are NONE if not yet laid. A row is all 0 where nothing is solved."""
        buckets = buckets_of(self._buckets(), views)
        if reply != at.NONE:
            if (lead, reply) not in self._found:
                self._found[lead, reply] = self.solve(lead, reply)
            return self._found[lead, reply].look_up(views, buckets)
        if not self._model.endgame.solves_first_cards(self._start):
            return np.zeros((len(views), at.KEPT))
        keeps = set_numbers(cards_of_mover(views)[:, : at.KEPT])
        return self.solve_first(LEADING if lead == at.NONE else lead)[keeps, :, buckets].astype(np.float64)

    def solve_first(self, lead: int) -> Floats:
        """(keeps, KEPT, BUCKETS): the lead if given LEADING, and else the reply.

        Only a depth-limited game is quick enough from the lead, so the reply is solved again in full.
        """
        if lead not in self._by_lead:
            with _ONE_WHOLE_PLAY:
                if lead not in self._by_lead:  # Pondering may have found it meanwhile.
                    probs = self._whole_play(lead)[lead]
                    self._by_lead[lead] = probs * (probs > _LEAST_PROB)
        return self._by_lead[lead]

    def solve(self, lead: int, reply: int) -> Solution:
        opening = Opening(self._start, lead, reply)
        game = game_after(opening, self._model.prior(self._start).stakes(), self._ranges(opening))
        return Solution.of(game, cfr.solve(game, self._iterations), self._buckets().max() + 1)

    def _whole_play(self, lead: int) -> Floats:
        with ThreadPoolExecutor(usable_cores()) as pool:
            play = WholePlay(self._model, self._start, pool, self._is_due)
            if self._first_cards is None:
                self._first_cards = self._from_the_lead(play)
            if lead == LEADING:
                return self._first_cards
            return play.solve(self._first_cards, whole_play.FROM_THE_REPLY, [lead])

    def _is_due(self, lead: int) -> bool:
        return time.monotonic() >= self._deadlines.get(lead, math.inf)

    def _from_the_lead(self, play: WholePlay) -> Floats:
        learnt = play.openers_probs()
        share = float(np.interp(self._start.least_need, *_OPENERS_SHARE))
        return share * learnt + (1 - share) * play.solve(learnt, whole_play.FROM_THE_LEAD)

    def _ranges(self, opening: Opening) -> Vectors:
        solved = self._model.endgame.solves_first_cards(self._start)
        laid = [self.solve_first(lead) if solved else None for lead in (LEADING, opening.lead)]
        return np.concatenate([self._model.range_of(opening, seat, laid[seat]) for seat in (PONE, DEALER)])


@row_function
def _look_up(
    solution: Solution, sets: tree.Numbering, views: Rows, buckets: NDArray[np.int64], probs: Probs
) -> None:
    for i in range(len(views)):
        view = views[i]
        node = tree.node_of(solution.nodes, view, FIRST_SOLVED)
        for option in range(options.option_count(view) if node != at.NONE else 0):
            if options.can_lay(view, option):
                kept = size = 0
                for other in range(options.option_count(view)):
                    if other != option:
                        kept = sets.adding[size, options.rank_held(view, other), kept]
                        size += 1
                sequence = tree.sequence_of(
                    solution.nodes[node], options.rank_held(view, option), kept, sets.tails
                )
                probs[i, option] = solution.probs[sequence, buckets[i]] / 255
