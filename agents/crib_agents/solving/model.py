"""What the solver takes as given: how its network keeps, throws and lays each seat's first card."""

import copy
import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.keeps import deal_behind, discard_view
from crib_agents.core.leaves import SHOW_SCORES, ShowTable, show_points, show_table
from crib_agents.core.public_pegging import DEALER, PONE, Play, before_the_lead, lay
from crib_agents.core.rank_sets import (
    MOST_HANDS,
    Hands,
    Weights,
    cards_at,
    copies_in_sets,
    deal_ranks,
    hand_numbers,
    packed,
    rank_sets,
    ways_to_throw,
)
from crib_agents.core.rollouts import make_moves
from crib_agents.core.sampling import sample_categorical
from crib_agents.network.lookahead import check_game
from crib_agents.network.net import NetAgent
from crib_agents.network.values import SoftAgent, ValueAgent
from crib_agents.search.fallible import noisy_network
from crib_agents.solving import cfr, tree
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.bits import rank_of
from crib_env.engine.history import go_back
from crib_env.engine.scoring import rank_pips, rank_points
from crib_env.engine.views import mover_views
from crib_env.kernels.rng import seed_key
from crib_env.layout import Rows

TEMPERATURE = 0.12  # of the softmax by which the first cards are laid, in points
_FLOOR = 0.03  # A range allows for any first card, with this probability.
_FAR = 40, 40  # scores at which the end is too far off to change a throw
_CRIBS_DEALT = 20_000
_RANGES_KEPT = 400
_THROWS = 3  # A first card depends on the throw, so a range is the mean over so many for each keep.
_KEY = seed_key(0, "solver")


class Opening(NamedTuple):
    """What both seats know once each has laid a card. Cards are ranks, and needs are before the lead."""

    pone_need: int
    dealer_need: int
    starter: int
    lead: int
    reply: int

    def play(self) -> Play:
        start = before_the_lead(self.pone_need, self.dealer_need)
        return lay(lay(start, self.lead), self.reply)


class Model:
    def __init__(self, net: NetAgent, temperature: float = TEMPERATURE) -> None:
        check_game(net.checkpoint, "the solver")
        self.net = net
        self._open_with(SoftAgent(net.opener or net, temperature))
        self._opponent = noisy_network(net.trunk)
        self._rates = functools.lru_cache(_RANGES_KEPT)(self._keep_rates)
        self._throws = [self._usual_throws(seat) for seat in (PONE, DEALER)]
        self.cribs = _crib_probs(net)
        self._tables: list[ShowTable] = [show_table(net.table.values, probs) for probs in self.cribs]

    def opening_with(self, opener: ValueAgent) -> "Model":
        model = copy.copy(self)
        model._open_with(SoftAgent(opener, self.opener.temperature))
        return model

    def _open_with(self, opener: SoftAgent) -> None:
        self.opener = opener
        self._laying = functools.lru_cache(_RANGES_KEPT)(self._ask_opener)

    def game(self, opening: Opening, ranges: list[cfr.Vector] | None = None) -> cfr.Game:
        """The rest of the pegging. Payoffs are pone's probability of winning, less a constant."""
        table = self._tables[opening.starter]
        level = float(table[max(opening.pone_need - 10, 0), max(opening.dealer_need - 11, 0)])
        stakes = tree.Stakes(rank_points()[opening.starter :: 13].copy(), table, level)
        ranges = ranges or [self.range_of(opening, seat) for seat in (PONE, DEALER)]
        return tree.build(opening.play(), [[opening.lead], [opening.reply]], opening.starter, ranges, stakes)

    def range_of(self, opening: Opening, seat: int) -> cfr.Vector:
        """Over the three ranks that the seat still holds."""
        first = opening.reply if seat == DEALER else opening.lead
        hands = holding(first)
        copies = (rank_sets(at.KEPT)[hands] == first).sum(axis=1)
        asked = opening if seat == DEALER else opening._replace(reply=0)  # The lead comes before the reply.
        laying = with_floor(self._laying(asked, seat), copies)
        weights = self.keep_rates(seat, opening)[hands] * laying / orders_alike()[hands]
        return np.asarray(weights / weights.sum(), np.float32)

    def keep_rates(self, seat: int, opening: Opening) -> Weights:
        """How readily any four cards of each set of ranks are kept, up to a constant."""
        return self._rates(seat, (121 - opening.pone_need, 121 - opening.dealer_need))

    def first_probs(self, opening: Opening, seat: int) -> Weights:
        """(keeps, 13): the probability of laying each rank first, after one of a keep's usual throws."""
        ranks = rank_sets(at.KEPT)
        views, possible = first_views(
            opening, seat, packed(ranks), self._throws[seat][:, _THROWS // 2].copy()
        )
        probs = np.zeros((MOST_HANDS, 13))
        places = np.flatnonzero(possible)[:, None], ranks[possible]
        np.add.at(probs, places, self.opener.odds(views[possible])[:, : at.KEPT])
        return probs

    def _ask_opener(self, opening: Opening, seat: int) -> Weights:
        """For each keep that holds the seat's first card, the probability of laying it."""
        first = opening.reply if seat == DEALER else opening.lead
        hands = holding(first)
        ranks = rank_sets(at.KEPT)[hands]
        kept = np.repeat(packed(ranks), _THROWS)
        views, possible = first_views(opening, seat, kept, self._throws[seat][hands].ravel())
        probs = np.zeros((len(views), at.KEPT))
        probs[possible] = self.opener.odds(views[possible])[:, : at.KEPT]
        option = np.repeat((ranks < first).sum(axis=1), _THROWS)
        laying: Weights = probs[np.arange(len(probs)), option].reshape(-1, _THROWS).mean(axis=1)
        return laying

    def _splits(self, seat: int, scores: tuple[int, int]) -> Weights:
        """(keeps, throws): the ways to deal the throw, times the probability of that split."""
        unsuited, suited = self._opponent.throw_table(discard_view(scores, DEALER, seat), seat)
        flush_probs = (copies_in_sets(at.KEPT).max(axis=1, keepdims=True) == 1) / 4**3
        splits: Weights = (unsuited + flush_probs * (suited - unsuited)) * ways_to_throw(np.full(13, 4))
        return splits

    def _keep_rates(self, seat: int, scores: tuple[int, int]) -> Weights:
        rates: Weights = self._splits(seat, scores).sum(axis=1)
        return rates / float(rates.mean())

    def _usual_throws(self, seat: int) -> Hands:
        """(keeps, _THROWS): an even spread of the ranks thrown beside each, packed."""
        splits = self._splits(seat, _FAR)
        marks = (np.arange(_THROWS) + 0.5) / _THROWS
        drawn = np.transpose([sample_categorical(splits, np.full(MOST_HANDS, mark)) for mark in marks])
        throws: Hands = packed(rank_sets(2))[drawn]
        return throws


@functools.lru_cache(maxsize=4)
def model_of(net: NetAgent, temperature: float = TEMPERATURE) -> Model:
    return Model(net, temperature)


def openings_of(views: Rows) -> NDArray[np.int64]:
    """(n, 5): the fields of an `Opening`, for views in which each seat has laid a card."""
    states = views.copy()
    any_ranks = np.zeros(len(views), np.int64)
    deal_ranks(states, PONE, any_ranks, any_ranks, _KEY)
    leads, _ = go_back(states, 2)
    dealers = leads[:, at.DEALER, None]
    scores = np.take_along_axis(leads, at.SCORES + np.hstack([1 - dealers, dealers]), axis=1)
    ranks = rank_of(views[:, [at.STARTER, at.PLAYS, at.PLAYS + 1]])
    return np.hstack([leads[:, at.TARGET, None] - scores, ranks], dtype=np.int64)


def first_views(opening: Opening, seat: int, kept: Hands, thrown: Hands) -> tuple[Rows, NDArray[np.bool_]]:
    """A seat's view at its first card, for packed ranks, and whether each could be held."""
    view = discard_view((121 - opening.pone_need, 121 - opening.dealer_need), DEALER, seat)
    view[at.PHASE] = at.PLAYING
    view[at.STARTER] = 4 * opening.starter
    view[at.HELD : at.HELD + 2] = at.KEPT
    if seat == DEALER:
        view[at.HELD + PONE] -= 1
        view[at.PLAYS] = view[rules.hand_at(PONE) + at.KEPT - 1] = 4 * opening.lead + 1
        view[at.PLAYED_BY] = PONE
        view[at.LAID] = 1
        view[at.COUNT] = rank_pips(opening.lead)
    states = np.repeat(view[None], len(kept), axis=0)
    possible = deal_ranks(states, seat, kept, thrown, _KEY)
    return mover_views(states), possible


def with_floor(probs: Weights, copies: Hands) -> Weights:
    """The probability of a rank of which a keep has so many, if a seat now and then lays any card at all."""
    return (1 - _FLOOR) * probs + _FLOOR * copies / at.KEPT


def holding(rank: int) -> Hands:
    """The number of each keep that has the rank, in the order of its other three."""
    return hand_numbers()[rank + rank_sets(3) @ 13 ** np.arange(1, at.KEPT)]


@functools.cache
def orders_alike() -> NDArray[np.int64]:
    """For each keep, the orders of its cards that differ only in suits."""
    copies = copies_in_sets(at.KEPT)
    orders: NDArray[np.int64] = np.array([1, 1, 2, 6, 24])[copies].prod(axis=1)
    return orders


def _crib_probs(net: NetAgent) -> Weights:
    """(13, SHOW_SCORES): by the starter's rank, the probability of each count of the crib."""
    states = deal_behind(discard_view(_FAR, DEALER, PONE), _CRIBS_DEALT, _KEY)
    for _ in (PONE, DEALER):
        make_moves(len(states), states, net.choose(mover_views(states)))
    cribs = np.hstack([cards_at(states, seat)[:, at.KEPT :] for seat in (PONE, DEALER)])
    counts = np.zeros((13, SHOW_SCORES))
    for starter in range(52):
        points = show_points(cribs[(cribs != starter).all(axis=1)], starter, crib=True)
        counts[rank_of(starter)] += np.bincount(points, minlength=SHOW_SCORES)
    probs: Weights = counts / counts.sum(axis=1, keepdims=True)
    return probs
