"""What an agent keeps and throws two-handed, found by asking it about an even spread of hands."""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.rank_sets import (
    Hands,
    copies_in_sets,
    give_cards,
    hand_numbers,
    packed,
    rank_sets,
    with_suits,
)
from crib_agents.core.rollouts import Choose, make_moves
from crib_env import layout as at
from crib_env.engine.dealing import DECK, clear_table
from crib_env.engine.rules import hand_at
from crib_env.kernels.compiled import row_function
from crib_env.kernels.rng import fraction, mix
from crib_env.layout import Row, Rows

Cards = NDArray[np.int8]


class Keeps(NamedTuple):
    """Equally likely hands, after the discard."""

    cards: Cards  # (n, MAX_DEALT): the four kept and the two thrown, each ascending
    numbers: Hands  # of the ranks kept


def ask_keeps(choose: Choose, view: Row, count: int, key: int) -> Keeps:
    """`view` is from `discard_view`. Each set of ranks comes up about as often as it is dealt."""
    marks = (np.arange(count) + fraction(key)) / count
    views = np.repeat(view[None], count, axis=0)
    _deal_sixes(views, packed(rank_sets(at.MAX_DEALT))[np.searchsorted(_dealt_so_far(), marks)], key)
    make_moves(count, views, np.ascontiguousarray(choose(views.copy()), np.int8))
    cards = views[:, hand_at(int(view[at.VIEWER])) :][:, : at.MAX_DEALT].copy()
    return Keeps(cards, hand_numbers()[cards[:, : at.KEPT] // 4 @ 13 ** np.arange(at.KEPT)])


def discard_view(scores: tuple[int, int], dealer: int, seat: int, target: int = 121) -> Row:
    """The view of a seat that is to discard, with its own cards left out."""
    view = np.zeros(at.SIZE, np.int8)
    view[at.PLAYERS], view[at.TARGET], view[at.SCORES : at.SCORES + 2] = 2, target, scores
    clear_table(view, dealer)
    view[at.VIEWER] = view[at.TURN] = seat
    if seat == dealer:
        view[at.HELD + 1 - seat] = at.KEPT
    return view


@functools.cache
def ways_to_deal(size: int) -> NDArray[np.int64]:
    """For each set of ranks, from a whole deck."""
    copies = copies_in_sets(size)
    ways: NDArray[np.int64] = np.array([math.comb(4, held) for held in range(size + 1)])[copies].prod(axis=1)
    return ways


@functools.cache
def _dealt_so_far() -> NDArray[np.float64]:
    shares: NDArray[np.float64] = ways_to_deal(at.MAX_DEALT).cumsum() / math.comb(52, at.MAX_DEALT)
    return shares


@row_function
def _deal_sixes(views: Rows, hands: Hands, key: int) -> None:
    for i in range(len(views)):
        give_cards(views[i], hand_at(views[i, at.VIEWER]), with_suits(hands[i], DECK, mix(key, i))[0])
