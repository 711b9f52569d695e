"""What the solver takes as given: how its network keeps, throws and lays each seat's first card."""

import copy
import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.keeps import Cards, Keeps, ask_keeps, discard_view, ways_to_deal
from crib_agents.core.public_pegging import (
    DEALER,
    PONE,
    Play,
    at_card,
    before_the_lead,
    lay,
    needs_of,
    say_go,
)
from crib_agents.core.rank_sets import (
    MOST_HANDS,
    Hands,
    Weights,
    copies_in_sets,
    give_cards,
    hand_numbers,
    packed,
    rank_sets,
    with_suits,
)
from crib_agents.core.show_table import CRIB_SCORES, ShowTable, show_table
from crib_agents.network.lookahead import check_game
from crib_agents.network.net import NetAgent
from crib_agents.network.values import SoftAgent, ValueAgent
from crib_agents.solving import cfr, tree
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.dealing import DECK, lowest_card
from crib_env.engine.scoring import RankPoints, hand_points, rank_pips, rank_points
from crib_env.kernels.compiled import row_function
from crib_env.kernels.rng import mix, seed_key
from crib_env.layout import Rows

# The first cards are laid by a softmax of this many points. Ranges allow for anything at all, now and then.
TEMPERATURE = 0.12
WHIM = 0.03
# Discards change as the end nears. Needs up to each of these are taken to be the one beside it.
_LIKE_NEEDS = ((4, 3), (10, 7), (20, 15), (121, 80))
_HANDS_ASKED, _HANDS_ASKED_NEAR_THE_END = 20_000, 4000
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
        self._rates = functools.cache(self._keep_rates)
        far = _LIKE_NEEDS[-1][1]
        self._usual = [self._ask(seat, far, far, _HANDS_ASKED) for seat in (PONE, DEALER)]
        self._throws = [_usual_throws(keeps) for keeps in self._usual]
        cribs = np.zeros((13, CRIB_SCORES))
        _count_cribs(self._usual[PONE].cards, self._usual[DEALER].cards, rank_points(), cribs)
        self.cribs = cribs / cribs.sum(axis=1, keepdims=True)
        self._tables: list[ShowTable] = [show_table(net.table.values, scores) for scores in self.cribs]

    def opening_with(self, opener: ValueAgent) -> "Model":
        model = copy.copy(self)
        model._open_with(SoftAgent(opener, self.opener.temperature))
        return model

    def _open_with(self, opener: SoftAgent) -> None:
        self.opener, self._laying = opener, functools.lru_cache(_RANGES_KEPT)(self._ask_opener)

    def game(self, opening: Opening, ranges: list[cfr.Vector] | None = None) -> cfr.Game:
        """The rest of the play. Payoffs are pone's chance of winning, less a constant."""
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
        laying = with_whims(
            self._laying(opening if seat == DEALER else opening._replace(reply=0), seat), copies
        )
        weights = self.keep_rates(seat, opening)[hands] * laying / orders_alike()[hands]
        return np.asarray(weights / weights.sum(), np.float32)

    def keep_rates(self, seat: int, opening: Opening) -> Weights:
        needs = (next(like for most, like in _LIKE_NEEDS if need <= most) for need in opening[:2])
        return self._rates(seat, *needs)

    def first_odds(self, opening: Opening, seat: int) -> Weights:
        """(keeps, 13): the chance of laying each rank first, after one of a keep's usual throws."""
        ranks, odds = rank_sets(at.KEPT), np.zeros((MOST_HANDS, 13))
        views, possible = first_views(
            opening, seat, packed(ranks), self._throws[seat][:, _THROWS // 2].copy()
        )
        places = np.flatnonzero(possible)[:, None], ranks[possible]
        np.add.at(odds, places, self.opener.odds(views[possible])[:, : at.KEPT])
        return odds

    def _ask_opener(self, opening: Opening, seat: int) -> Weights:
        """For each keep that holds the seat's first card, the chance of laying it."""
        first = opening.reply if seat == DEALER else opening.lead
        hands = holding(first)
        ranks = rank_sets(at.KEPT)[hands]
        kept, thrown = np.repeat(packed(ranks), _THROWS), self._throws[seat][hands].ravel()
        views, possible = first_views(opening, seat, kept, thrown)
        odds, option = np.zeros((len(views), at.KEPT)), np.repeat((ranks < first).sum(axis=1), _THROWS)
        odds[possible] = self.opener.odds(views[possible])[:, : at.KEPT]
        laying: Weights = odds[np.arange(len(odds)), option].reshape(-1, _THROWS).mean(axis=1)
        return laying

    def _keep_rates(self, seat: int, pone_need: int, dealer_need: int) -> Weights:
        """How readily any four cards of each set of ranks are kept."""
        usual = np.bincount(self._usual[seat].numbers, minlength=MOST_HANDS) / _HANDS_ASKED
        if min(pone_need, dealer_need) < _LIKE_NEEDS[-1][1]:
            numbers = self._ask(seat, pone_need, dealer_need, _HANDS_ASKED_NEAR_THE_END).numbers
            usual = 0.2 * usual + 0.8 * np.bincount(numbers, minlength=MOST_HANDS) / len(numbers)
        rates: Weights = usual * math.comb(52, at.KEPT) / ways_to_deal(at.KEPT) + WHIM
        return rates

    def _ask(self, seat: int, pone_need: int, dealer_need: int, count: int) -> Keeps:
        view = discard_view((121 - pone_need, 121 - dealer_need), DEALER, seat)
        return ask_keeps(self.net.choose, view, count, mix(_KEY, seat))


@functools.lru_cache(maxsize=4)
def model_of(net: NetAgent, temperature: float = TEMPERATURE) -> Model:
    return Model(net, temperature)


@row_function
def write_openings(views: Rows, openings: NDArray[np.int64]) -> None:
    """The fields of an `Opening`, for views in which each seat has laid a card."""
    for i in range(len(views)):
        view, opening = views[i], openings[i]
        opening[0] = view[at.TARGET] - view[at.SCORES + 1 - view[at.DEALER]]
        opening[1] = view[at.TARGET] - view[at.SCORES + view[at.DEALER]]
        opening[2], opening[3], opening[4] = (
            view[at.STARTER] >> 2,
            view[at.PLAYS] >> 2,
            view[at.PLAYS + 1] >> 2,
        )
        # A view has no ledger, so what has been pegged since the lead is worked out again.
        play = before_the_lead(121, 121)
        for number in range(view[at.LAID]):
            play = lay(at_card(play, view, number), view[at.PLAYS + number] >> 2)
        while play.seat != (view[at.TURN] == view[at.DEALER]) or play.total != view[at.COUNT]:
            play = say_go(play)
        pone, dealer = needs_of(play)
        # A position that someone typed may have a score below what the seat has pegged.
        opening[0], opening[1] = min(opening[0] + 121 - pone, 121), min(opening[1] + 121 - dealer, 121)


def first_views(opening: Opening, seat: int, kept: Hands, thrown: Hands) -> tuple[Rows, NDArray[np.bool_]]:
    """A seat's view at its first card, for packed ranks, and whether each could be held."""
    start = discard_view((121 - opening.pone_need, 121 - opening.dealer_need), DEALER, seat)
    views, possible = np.repeat(start[None], len(kept), axis=0), np.zeros(len(kept), np.bool_)
    _write_views(views, kept, thrown, opening.starter, opening.lead, possible)
    return views, possible


def with_whims(odds: Weights, copies: Hands) -> Weights:
    """The odds of a rank of which a keep has so many, if a seat now and then lays any card at all."""
    return (1 - WHIM) * odds + WHIM * copies / at.KEPT


def holding(rank: int) -> Hands:
    """The number of each keep that has the rank, in the order of its other three."""
    return hand_numbers()[rank + rank_sets(3) @ 13 ** np.arange(1, at.KEPT)]


@functools.cache
def orders_alike() -> NDArray[np.int64]:
    """For each keep, the orders of its cards that differ only in suits."""
    copies = copies_in_sets(at.KEPT)
    orders: NDArray[np.int64] = np.array([1, 1, 2, 6, 24])[copies].prod(axis=1)
    return orders


def _usual_throws(keeps: Keeps) -> Hands:
    """(keeps, _THROWS): an even spread of the ranks thrown from each, packed. If none, a nine and a king."""
    thrown = packed(keeps.cards[:, at.KEPT :].astype(np.int64) // 4)
    counts = np.bincount(keeps.numbers, minlength=MOST_HANDS)[:, None]
    places = counts.cumsum()[:, None] - counts + counts * (2 * np.arange(_THROWS) + 1) // (2 * _THROWS)
    found = thrown[np.lexsort((thrown, keeps.numbers))].take(places, mode="clip")
    return np.where(counts > 0, found, packed(np.array([8, 12])))


@row_function
def _count_cribs(pones: Cards, dealers: Cards, points: RankPoints, cribs: Weights) -> None:
    """By the starter's rank, how often the crib scores each number."""
    for i in range(len(pones)):
        dealer = dealers[mix(_KEY, i) % len(dealers)]
        a, b, c, d = pones[i, at.KEPT], pones[i, at.KEPT + 1], dealer[at.KEPT], dealer[at.KEPT + 1]
        if a != c and a != d and b != c and b != d:
            for starter in range(i % 4, 52, 4):
                if starter != a and starter != b and starter != c and starter != d:
                    cribs[starter >> 2, hand_points(points, a, b, c, d, starter, True)] += 1


@row_function
def _write_views(
    views: Rows, kept: Hands, thrown: Hands, starter: int, lead: int, possible: NDArray[np.bool_]
) -> None:
    for i in range(len(views)):
        view, seat = views[i], views[i, at.VIEWER]
        view[at.PHASE], view[at.STARTER] = at.PLAYING, 4 * starter
        view[at.HELD] = view[at.HELD + 1] = at.KEPT
        unseen = DECK & ~(1 << 4 * starter)
        if seat == DEALER:
            view[at.TURN], view[at.PLAYS], view[at.PLAYED_BY] = DEALER, 4 * lead + 1, PONE
            view[at.LAID], view[at.COUNT], view[at.HELD + PONE] = 1, rank_pips(lead), at.KEPT - 1
            view[rules.hand_at(PONE) + at.KEPT - 1] = view[at.PLAYS]
            unseen &= ~(1 << view[at.PLAYS])
        hand, ways = with_suits(kept[i], unseen, mix(_KEY, i))
        throw, fits = with_suits(thrown[i], unseen & ~hand, mix(_KEY, i))
        if not fits:  # Any two cards will do.
            rest = unseen & ~hand
            throw = 1 << lowest_card(rest) | 1 << lowest_card(rest & (rest - 1))
        give_cards(view, rules.hand_at(seat), hand)
        give_cards(view, rules.hand_at(seat) + at.KEPT, throw)
        possible[i] = ways > 0
