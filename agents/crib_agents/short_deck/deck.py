"""Every way to deal a short deck, by ranks, and what the show pays for each."""

import functools
from itertools import combinations_with_replacement
from math import comb

import numpy as np
from numpy.typing import NDArray

from crib_env import layout as at
from crib_env.deck.cards import JACK, RANKS, parse_ranks, ranks_text
from crib_env.engine.rules import HIS_HEELS
from crib_env.engine.scoring import rank_points
from crib_env.errors import BadInput

MAX_RANKS = 6  # Each further rank takes five times the memory or more.
THROWN = at.MAX_DEALT - at.KEPT
_SUITS = 4


class Deck:
    """Keeps, throws and hands are multisets of ranks, each numbered in ascending order."""

    def __init__(self, ranks: str) -> None:
        self.rank_set = parse_ranks(ranks)
        self.name = ranks_text(self.rank_set)
        if len(self.name) > MAX_RANKS:
            raise BadInput(
                f"a deck of {len(self.name)} ranks is too large to solve or to measure exactly: "
                f"the limit is {MAX_RANKS} ranks, as in 456789"
            )
        self.ranks = np.array([RANKS.index(letter) for letter in self.name])
        self.keeps = _multisets(self.ranks, at.KEPT)
        self.throws = _multisets(self.ranks, THROWN)
        hands = np.sort(_side_by_side(self.keeps, self.throws))
        self.hands = _multisets(self.ranks, at.MAX_DEALT)
        self.hand_of = index_in(self.hands, hands)  # (keeps, throws)
        self.dealable = np.flatnonzero((self.copies(self.hands) <= _SUITS).all(axis=1))  # of the hands

    def copies(self, multisets: NDArray[np.int64]) -> NDArray[np.int64]:
        """(multisets, ranks): how many of each rank a multiset has."""
        copies: NDArray[np.int64] = (multisets[:, :, None] == self.ranks).sum(axis=1)
        return copies

    def can_coexist(self, multisets: NDArray[np.int64]) -> NDArray[np.bool_]:
        """(multisets, multisets): whether the deck has the cards for both at once."""
        copies = self.copies(multisets)
        return np.asarray((copies[:, None] + copies).max(axis=2) <= _SUITS)

    def show_payoffs(self) -> NDArray[np.float64]:
        """The dealer's margin in the show and his heels, times the probability of the deal.

        A row is pone's (keep, throw), and a column is the dealer's.
        """
        points = rank_points().reshape((13,) * 5)
        cribs = _side_by_side(self.throws, self.throws)
        payoffs = np.zeros(self.hand_of.shape * 2)
        for index, starter in enumerate(self.ranks):
            hand = points[(*self.keeps.T, starter)].astype(np.float64)
            crib = points[(*np.moveaxis(cribs, -1, 0), starter)]
            heels = HIS_HEELS if starter == JACK else 0
            margins = hand[:, None] - hand[:, None, None, None] + crib[:, None, :] + heels
            payoffs += margins * self.deal_probs[self.hand_of[:, :, None, None], self.hand_of, index]
        return payoffs.reshape(self.hand_of.size, self.hand_of.size)

    @functools.cached_property
    def deal_probs(self) -> NDArray[np.float64]:
        """(hands, hands, starters): the probability of each deal."""
        ways_to_choose = np.array([[comb(n, k) for k in range(at.MAX_DEALT + 1)] for n in range(_SUITS + 1)])
        copies = self.copies(self.hands)
        after_first = (_SUITS - copies).clip(0)
        first = ways_to_choose[_SUITS, copies].prod(axis=1)
        second = ways_to_choose[after_first[:, None], copies].prod(axis=2)
        starters = (after_first[:, None] - copies).clip(0)
        ways = first[:, None, None] * second[:, :, None] * starters
        probs: NDArray[np.float64] = ways / ways.sum()
        return probs


def index_in(multisets: NDArray[np.int64], ranks: NDArray[np.integer]) -> NDArray[np.int64]:
    """The number of each set of ranks (..., size) among the keeps, throws or hands. Ranks are ascending."""
    place_values = 13 ** np.arange(multisets.shape[1])[::-1]
    return np.searchsorted(multisets @ place_values, ranks @ place_values)


def _multisets(ranks: NDArray[np.int64], size: int) -> NDArray[np.int64]:
    return np.array(list(combinations_with_replacement(ranks, size)))


def _side_by_side(first: NDArray[np.int64], second: NDArray[np.int64]) -> NDArray[np.int64]:
    """(first, second, cards): each row of the first, followed by each row of the second."""
    rows, columns = np.indices((len(first), len(second)))
    return np.concatenate([first[rows], second[columns]], axis=2)
