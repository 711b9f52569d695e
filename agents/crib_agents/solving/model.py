"""What the solver takes as given: how its network keeps, throws and lays each seat's first card."""

import copy
import functools
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.keeps import discard_view
from crib_agents.core.public_pegging import DEALER, PONE, before_the_lead, lay
from crib_agents.core.rank_sets import (
    MOST_HANDS,
    Hands,
    copies_in_sets,
    deal_ranks,
    hand_numbers,
    packed,
    rank_sets,
    ways_to_throw,
)
from crib_agents.core.sampling import sample_categorical
from crib_agents.features.sparse import Floats
from crib_agents.network.lookahead import check_game
from crib_agents.network.net import NetAgent
from crib_agents.network.values import SoftAgent, ValueAgent
from crib_agents.search.fallible import noisy_network
from crib_agents.solving import cfr, tree
from crib_agents.solving.lanes import Vectors
from crib_agents.solving.payoffs import Payoffs, Stakes
from crib_agents.solving.priors import Prior, Start, points_of_ranks, prior_of
from crib_env import layout as at
from crib_env.deck.cards import JACK
from crib_env.engine import rules
from crib_env.engine.bits import rank_of
from crib_env.engine.history import go_back
from crib_env.engine.scoring import rank_pips
from crib_env.engine.views import mover_views
from crib_env.kernels.rng import seed_key
from crib_env.layout import Rows

TEMPERATURE = 0.12  # of the softmax by which the opener lays the first cards, in points
_FLOOR = 0.03  # A range allows for any first card, with this probability.
_FAR = 40, 40  # scores at which the end is too far off to change a throw
_PRIORS_KEPT, _RANGES_KEPT = 32, 400
_THROWS = 3  # A first card depends on the throw, so a range is the mean over so many for each keep.
_KEY = seed_key(0, "solver")


class Opening(NamedTuple):
    """What both seats know once each has laid a card. Cards are ranks."""

    start: Start
    lead: int
    reply: int


class Endgame(NamedTuple):
    """Each is how few points a seat must need, before the lead, for the solver to take more care."""

    buckets: int = 60  # to know a seat's flush, nobs and throw
    real_ranges: int = 60  # to ask for the throws at this very score
    first_cards: int = 60  # to solve from the lead

    def solves_first_cards(self, start: Start) -> bool:
        return start.least_need <= self.first_cards


class Model:
    def __init__(
        self, net: NetAgent, temperature: float = TEMPERATURE, endgame: Endgame | None = None
    ) -> None:
        check_game(net.checkpoint, "the solver")
        self.net = net
        self.endgame = endgame or Endgame()
        self._open_with(SoftAgent(net.opener or net, temperature))
        self._opponent = replace(noisy_network(net.trunk), real_within=self.endgame.real_ranges, _tables={})
        self.prior = functools.lru_cache(_PRIORS_KEPT)(self._prior)
        self._throws = [self._usual_throws(seat) for seat in (PONE, DEALER)]

    def opening_with(self, opener: ValueAgent) -> "Model":
        model = copy.copy(self)
        model._open_with(SoftAgent(opener, self.opener.temperature))
        return model

    def _open_with(self, opener: SoftAgent) -> None:
        self.opener = opener
        self.first_probs = functools.lru_cache(_RANGES_KEPT)(self._first_probs)

    def range_of(self, opening: Opening, seat: int, probs: Floats | None = None) -> Vectors:
        """(SETS, BUCKETS): over the three ranks that a seat still holds.

        `probs` are those of its first card, as `first_probs` has them or by bucket too. They are the opener's
        unless given.
        """
        first = opening.reply if seat == DEALER else opening.lead
        if probs is None:
            probs = self.first_probs(opening.start, opening.lead if seat == DEALER else None)[:, :, None]
        keeps, options = holding(first)
        weights = self.prior(opening.start).weights[seat, keeps] * with_floor(probs)[keeps, options]
        return np.asarray(weights, np.float32)

    def _first_probs(self, start: Start, lead: int | None, throws: int = _THROWS) -> Floats:
        """(keeps, KEPT): the opener's, by option. With a `lead` they are the dealer's."""
        seat = PONE if lead is None else DEALER
        kept = np.repeat(packed(rank_sets(at.KEPT)), throws)
        views, possible = first_views(start, lead, kept, self._throws[seat][:, :throws].ravel())
        probs = np.zeros((len(views), at.KEPT), np.float32)
        probs[possible] = self.opener.odds(views[possible])[:, : at.KEPT]
        means: Floats = probs.reshape(-1, throws, at.KEPT).mean(axis=1)
        return means

    def throw_tables(self, scores: tuple[int, int]) -> list[Floats]:
        """Pone's and the dealer's, from their scores as the deal began. The latest are kept."""
        return [
            self._opponent.throw_table(discard_view(scores, DEALER, seat), seat) for seat in (PONE, DEALER)
        ]

    def _prior(self, start: Start) -> Prior:
        heels = rules.HIS_HEELS * (start.starter == JACK)
        scores = 121 - start.pone_need, max(121 - start.dealer_need - heels, 0)
        tables = self.throw_tables(scores)
        return prior_of(start, tables, self.net.table.values, start.least_need <= self.endgame.buckets)

    def _usual_throws(self, seat: int) -> Hands:
        """(keeps, _THROWS): an even spread of the ranks thrown beside each, packed, the median first."""
        splits = self.throw_tables(_FAR)[seat][0] * ways_to_throw(np.full(13, 4))
        marks = np.roll(np.arange(_THROWS) + 0.5, -(_THROWS // 2)) / _THROWS
        drawn = np.transpose([sample_categorical(splits, np.full(MOST_HANDS, mark)) for mark in marks])
        throws: Hands = packed(rank_sets(2))[drawn]
        return throws


@functools.lru_cache(maxsize=4)
def model_of(net: NetAgent, temperature: float, endgame: Endgame) -> Model:
    return Model(net, temperature, endgame)


def game_after(
    opening: Opening, stakes: Stakes, ranges: Vectors, draws: int = 0, depth_limited: bool = False
) -> cfr.Game:
    """The rest of the pegging. `ranges` are pone's and then the dealer's.

    `draws` and `depth_limited` make it a quick approximation, as `Payoffs` and `tree.build` say.
    """
    start, lead, reply = opening
    play = lay(lay(before_the_lead(start.pone_need, start.dealer_need), lead), reply)
    pegging = tree.build(play, (start.starter, lead, reply), depth_limited)
    keeps = rank_sets(at.KEPT)[[holding(lead)[0], holding(reply)[0]]]
    payoffs = Payoffs(pegging, stakes, points_of_ranks(keeps, start.starter), draws)
    return cfr.Game(cfr.Tree(pegging.nodes, pegging.hands), payoffs, ranges)


def openings_of(views: Rows) -> NDArray[np.int64]:
    """(n, 5): a `Start`'s fields, the lead and the reply, for views in the pegging. One not laid is NONE."""
    states = views.copy()
    any_ranks = np.zeros(len(views), np.int64)
    deal_ranks(states, PONE, any_ranks, any_ranks, _KEY)
    leads, _ = go_back(states, 2)
    dealers = leads[:, at.DEALER, None]
    scores = np.take_along_axis(leads, at.SCORES + np.hstack([1 - dealers, dealers]), axis=1)
    ranks = rank_of(views[:, [at.STARTER, at.PLAYS, at.PLAYS + 1]])
    return np.hstack([leads[:, at.TARGET, None] - scores, ranks], dtype=np.int64)


def first_views(start: Start, lead: int | None, kept: Hands, thrown: Hands) -> tuple[Rows, NDArray[np.bool_]]:
    """Pone's view at the lead or the dealer's after it, for packed ranks, and whether each could be held."""
    seat = PONE if lead is None else DEALER
    view = discard_view((121 - start.pone_need, 121 - start.dealer_need), DEALER, seat)
    view[at.PHASE] = at.PLAYING
    view[at.STARTER] = 4 * start.starter
    view[at.HELD : at.HELD + 2] = at.KEPT
    if lead is not None:
        view[at.HELD + PONE] -= 1
        view[at.PLAYS] = view[rules.hand_at(PONE) + at.KEPT - 1] = 4 * lead + 1
        view[at.PLAYED_BY] = PONE
        view[at.LAID] = 1
        view[at.COUNT] = rank_pips(lead)
    states = np.repeat(view[None], len(kept), axis=0)
    possible = deal_ranks(states, seat, kept, thrown, _KEY)
    return mover_views(states), possible


def with_floor(probs: Floats) -> Floats:
    """Probabilities (..., keeps, KEPT, buckets), if a seat now and then lays any card at all."""
    return np.float32(1 - _FLOOR) * probs + np.float32(_FLOOR) * any_card()[:, :, None]


@functools.cache
def any_card() -> Floats:
    """(keeps, KEPT): each option's probability, for a card at random. A second of a rank is no option."""
    ranks = rank_sets(at.KEPT)
    copies = np.take_along_axis(copies_in_sets(at.KEPT), ranks, axis=1)
    return np.asarray(copies * (np.diff(ranks, prepend=at.NONE) > 0) / at.KEPT, np.float32)


@functools.cache
def holding(rank: int) -> tuple[Hands, Hands]:
    """Each keep that has the rank, in the order of its other three, and the option that lays it."""
    others = rank_sets(3)
    return hand_numbers()[rank + others @ 13 ** np.arange(1, at.KEPT)], (others < rank).sum(axis=1)
