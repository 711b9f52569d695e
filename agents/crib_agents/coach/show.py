"""The two-handed show, summed over every suit that the other hand could have and every throw to the crib."""

import functools
from itertools import chain, combinations

import numpy as np
from numpy.typing import NDArray

from crib_agents.coach.hidden import at_the_lead, cards_at, throw_is_known
from crib_agents.coach.ordinary import is_flush, numbers_of, rates_of, throw_rates
from crib_agents.coach.worth import Worths, counts, final_worths
from crib_agents.core.rank_sets import MOST_HANDS, Hands, Weights, rank_sets
from crib_agents.search.beliefs import sample_worlds
from crib_env import layout as at
from crib_env.engine import reading
from crib_env.engine.dealing import unseen_cards
from crib_env.kernels.compiled import row_function
from crib_env.layout import Row, Rows

_SCORES = 30


class Show:
    """Arrays go by the number of the other seat's keep."""

    def __init__(self, view: Row) -> None:
        self._seat, self._dealer, self._target = (
            int(view[at.VIEWER]),
            int(view[at.DEALER]),
            int(view[at.TARGET]),
        )
        other, starter = 1 - self._seat, int(view[at.STARTER])
        start = at_the_lead(view, sample_worlds(view, 1, 0)[0])[0]
        unseen = np.flatnonzero(unseen_cards(view) >> np.arange(52) & 1).astype(np.int8)
        laid = np.array([card for seat, card in reading.plays(view) if seat == other], np.int8)
        held = _every(unseen[unseen >> 2 >= view[at.GO_ROOM + other]], at.KEPT - len(laid))
        kept = np.column_stack([held, np.broadcast_to(laid, (len(held), len(laid)))])
        numbers, flushes = numbers_of(kept), is_flush(kept)

        # By flush, keep and throw: the ways that the throw could have been dealt, and then been chosen.
        left = np.bincount(unseen >> 2, minlength=13) + np.bincount(laid >> 2, minlength=13) - _copies()
        low, high = rank_sets(2).T
        ways = np.where(low == high, left[:, low] * (left[:, low] - 1) / 2, left[:, low] * left[:, high])
        throws = throw_rates(start, other) * ways.clip(min=0)
        readily = throws.sum(axis=2)[flushes, numbers]
        by_flush = np.bincount(2 * numbers + flushes, minlength=2 * MOST_HANDS).reshape(-1, 2).T
        hands = np.bincount(_SCORES * numbers + counts(kept, starter, False), readily, _SCORES * MOST_HANDS)
        hands = hands.reshape(-1, _SCORES)

        self.keep_rates: Weights = hands.sum(axis=1) / by_flush.sum(axis=0).clip(min=1)
        self._hands = _shares(hands)
        self._cribs = _shares((throws * by_flush[..., None]).sum(axis=0)) @ _cribs(view, start, unseen)
        self._own = int(counts(cards_at(view[None], self._seat)[:, : at.KEPT], starter, False)[0])

    def worths(self, ends: Rows, keeps: Hands) -> Worths:
        """(n, 2): WIN and STAKE, where the play is over and the other seat had these keeps."""
        worths, pone = np.zeros((len(ends), 2)), 1 - self._dealer
        scores = np.ascontiguousarray(ends[:, [at.SCORES + pone, at.SCORES + self._dealer]])
        table = _by_final_scores(self._seat == self._dealer, self._target)
        _count_out(scores, keeps, self._seat == pone, self._own, self._hands, self._cribs, table, worths)
        return worths


def _cribs(view: Row, start: Row, unseen: Rows) -> Weights:
    """(throws, scores): the chance of each count of the crib, by the ranks that the other seat threw."""
    seat, theirs = int(view[at.VIEWER]), _every(unseen, 2)
    own = cards_at(view[None], seat)
    ours, weights = own[:, at.KEPT :], np.ones(1)
    if not throw_is_known(view):
        ours, weights = theirs, rates_of(throw_rates(start, seat), own[:, : at.KEPT], theirs).astype(float)
    first, second = np.indices((len(ours), len(theirs))).reshape(2, -1)
    masks = [(1 << cards.astype(np.int64)).sum(axis=1) for cards in (ours, theirs)]
    apart = masks[0][first] & masks[1][second] == 0
    points = counts(np.hstack([ours[first], theirs[second]]), int(view[at.STARTER]), True)
    cells = _SCORES * numbers_of(theirs)[second] + points
    return _shares(
        np.bincount(cells, weights[first] * apart, _SCORES * len(rank_sets(2))).reshape(-1, _SCORES)
    )


def _shares(weights: NDArray[np.number]) -> Weights:
    shares: Weights = weights / weights.sum(axis=1, keepdims=True).clip(min=1e-300)
    return shares


def _every(cards: Rows, size: int) -> Rows:
    chosen: Rows = cards[_choices(len(cards), size)]
    return chosen


@functools.lru_cache(maxsize=32)
def _choices(count: int, size: int) -> Rows:
    if not size:
        return np.zeros((1, 0), np.int8)
    return np.fromiter(chain.from_iterable(combinations(range(count), size)), np.int8).reshape(-1, size)


@functools.cache
def _copies() -> Hands:
    copies: Hands = (rank_sets(at.KEPT)[:, :, None] == np.arange(13)).sum(axis=1)
    return copies


@functools.cache
def _by_final_scores(dealing: bool, target: int) -> Worths:
    """(pone's score, the dealer's, 2)."""
    states = np.zeros(((target + 1) ** 2, at.SIZE), np.int8)
    states[:, at.PLAYERS], states[:, at.TARGET], states[:, at.DEALER] = 2, target, 1
    states[:, at.SCORES : at.SCORES + 2] = np.indices((target + 1, target + 1)).reshape(2, -1).T
    return final_worths(states, int(dealing)).reshape(target + 1, target + 1, 2)


@row_function
def _count_out(
    scores: Rows,
    keeps: Hands,
    is_pone: bool,
    own: int,
    hands: Weights,
    cribs: Weights,
    table: Worths,
    out: Worths,
) -> None:
    target = len(table) - 1
    for i in range(len(scores)):
        for theirs in range(_SCORES):
            if hands[keeps[i], theirs]:
                pone, dealer = scores[i, 0] + 0, scores[i, 1] + 0
                if dealer < target:
                    pone = min(pone + (own if is_pone else theirs), target)
                for crib in range(_SCORES):
                    chance = hands[keeps[i], theirs] * cribs[keeps[i], crib]
                    last = min(dealer + (pone < target) * (crib + (theirs if is_pone else own)), target)
                    out[i, 0] += chance * table[pone, last, 0]
                    out[i, 1] += chance * table[pone, last, 1]
