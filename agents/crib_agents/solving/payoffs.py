"""What the leaves of the pegging's tree pay: the last pegs, both shows and the deals to come."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.public_pegging import DEALER, PONE
from crib_agents.core.rank_sets import rank_sets
from crib_agents.features.sparse import Floats
from crib_agents.solving import cfr, tree
from crib_agents.solving.lanes import Vectors, aligned, as_rows, column_sums, four, sixteen, store, zeros
from crib_agents.solving.last_cards import HANDS, MOST_PEGGED, POINTS, REST, SCORER, last_cards
from crib_env.kernels.compiled import inlined, row_function
from crib_env.kernels.rng import fraction, mix

# A *cell* is the points that pone makes in the pegging and with its ranks, times _WIDTH, plus the dealer's.
# The cells from _PEGGED_OUT on are for a dealer that wins in the pegging.
_WIDTH = 64
_PEGGED_OUT = _WIDTH * _WIDTH
_CELLS = _PEGGED_OUT + _WIDTH * _WIDTH // 2
_NO_CARD = 13  # a rank of which one is always left
# A hand's columns: where its two ranks are among the ranks left; 1 for a pair; what it takes from those.
_LOW, _HIGH, _PAIR, _TAKES = range(4)
# The columns for one of the other seat's hands at a leaf.
_LEFT, _PLACE, _SHOW = range(3)


class Stakes(NamedTuple):
    """What a deal is played for."""

    needs: tuple[int, int]  # pone's and the dealer's, before the lead
    cells: NDArray[np.uint16]  # [pone's pegs so far, the dealer's, the outcome of the last cards]
    payoffs: tuple[Vectors, Vectors]  # by seat: [cell, the other's bucket * BUCKETS + its own]


def stakes_of(needs: tuple[int, int], shows: Floats) -> Stakes:
    """`shows` are by pone's bucket and the dealer's: a `ShowTable` that counts all but the hands' ranks.

    A payoff is a seat's probability of winning less a constant, which keeps the precision for differences.
    """
    pone_needs, dealer_needs = (np.array(needs)[:, None] - np.arange(_WIDTH)).clip(min=0)
    wins = np.zeros((_CELLS, cfr.BUCKETS, cfr.BUCKETS), np.float32)
    wins[:_PEGGED_OUT] = shows.transpose(2, 3, 0, 1)[pone_needs[:, None], dealer_needs].reshape(
        -1, *wins.shape[1:]
    )
    wins -= wins[10 * _WIDTH + 11, 0, 0]
    payoffs = aligned(_CELLS, 16), aligned(_CELLS, 16)
    payoffs[PONE][:] = wins.transpose(0, 2, 1).reshape(_CELLS, 16)
    payoffs[DEALER][:] = -wins.reshape(_CELLS, 16)
    return Stakes(needs, _cells(*(min(need, MOST_PEGGED + 1) for need in needs)), payoffs)


class _Tables(NamedTuple):
    leaves: NDArray[np.int64]
    origins: NDArray[np.uint16]
    outcomes: NDArray[np.uint16]
    hands: NDArray[np.int64]  # [size, hand, column]
    shows: NDArray[np.uint32]  # by first sequence: what its ranks add to a cell


class _Others(NamedTuple):
    """Scratch for the other seat's hands at a leaf."""

    numbers: NDArray[np.uint64]
    masses: NDArray[np.float32]
    rows: NDArray[np.uint64]
    weights: Vectors


class Payoffs:
    """The `pay` of a `cfr.Game`. Its ranges weigh each order of dealing a hand, and this counts the cards."""

    def __init__(
        self, pegging: tree.Pegging, stakes: Stakes, points: NDArray[np.int8], draws: int = 0
    ) -> None:
        """`points` is (2, SETS): what the ranks of each first sequence count in the show.

        With `draws`, a leaf is paid against a sample of that many of the other's hands, afresh each time.
        """
        shows = (points * np.array([[_WIDTH], [1]])).astype(np.uint32).ravel()
        self._tables = _Tables(pegging.leaves, pegging.origins, last_cards().tables, _hands(), shows)
        self._stakes = stakes
        room = max(HANDS) + 1
        self._others = _Others(
            np.empty(room, np.uint64),
            np.empty(room, np.float32),
            np.empty((room, 3), np.uint64),
            aligned(room, 16),
        )
        self._draws = draws
        self._calls = 0

    def __call__(self, seat: int, now: cfr.Strategy) -> None:
        self._calls += 1
        _pay(self._tables, self._stakes, seat, now, self._others, self._draws, self._calls)


@functools.cache
def _hands() -> NDArray[np.int64]:
    hands = np.zeros((len(HANDS), max(HANDS), 4), np.int64)
    for size, count in enumerate(HANDS):
        ranks = np.full((count, 2), _NO_CARD)
        ranks[:, :size] = rank_sets(size)
        hands[size, :count, [_LOW, _HIGH]] = 4 * ranks.T
        hands[size, :count, _PAIR] = (ranks[:, 0] == ranks[:, 1]) * (size == 2)
        hands[size, :count, _TAKES] = (1 << 4 * rank_sets(size)).sum(axis=1)
    return hands


@functools.lru_cache(maxsize=4)
def _cells(pone_need: int, dealer_need: int) -> NDArray[np.uint16]:
    outcomes = last_cards().outcomes
    cells = np.empty((MOST_PEGGED + 1, MOST_PEGGED + 1, len(outcomes)), np.uint16)
    _write_cells(pone_need, dealer_need, outcomes, cells)
    return cells


@row_function
def _write_cells(
    pone_need: int, dealer_need: int, outcomes: NDArray[np.int64], cells: NDArray[np.uint16]
) -> None:
    for pone in range(MOST_PEGGED, -1, -1):
        for dealer in range(MOST_PEGGED, -1, -1):
            row = cells[pone, dealer]
            row[:] = _PEGGED_OUT if dealer >= dealer_need else pone * _WIDTH + dealer
            for number in range(1, len(outcomes) if pone < pone_need and dealer < dealer_need else 0):
                outcome = outcomes[number]
                pones = min(pone + outcome[POINTS] * (outcome[SCORER] == PONE), MOST_PEGGED)
                dealers = min(dealer + outcome[POINTS] * (outcome[SCORER] == DEALER), MOST_PEGGED)
                row[number] = cells[pones, dealers, outcome[REST]]


@row_function
def _pay(
    tables: _Tables, stakes: Stakes, seat: int, now: cfr.Strategy, others: _Others, draws: int, key: int
) -> None:
    payoffs = stakes.payoffs[seat]
    for leaf in tables.leaves:
        count = _note_others(tables, leaf, 1 - seat, now.reach, others, draws, key)
        if not count:
            continue
        pones = min(stakes.needs[PONE] - leaf[tree.NEED + PONE], MOST_PEGGED)
        dealers = min(stakes.needs[DEALER] - leaf[tree.NEED + DEALER], MOST_PEGGED)
        cells = stakes.cells[pones, dealers]
        hands = tables.hands[leaf[tree.SIZE + seat]]
        step = _step(leaf, seat)
        for hand in range(np.uint64(leaf[tree.FIRST + seat]), np.uint64(HANDS[leaf[tree.SIZE + seat]])):
            sequence = np.uint64(leaf[tree.BEFORE + seat]) + hand
            line = np.uint64(leaf[tree.TABLE]) + hand * step
            show = tables.shows[tables.origins[sequence]]
            low, high, pair = hands[hand, _LOW], hands[hand, _HIGH], hands[hand, _PAIR]
            total = as_rows(zeros())
            for i in range(np.uint64(count)):
                other = others.rows[i]
                cell = cells[tables.outcomes[line + other[_PLACE]]] + other[_SHOW] + show
                ways = _ways(np.int64(other[_LEFT]), low, high, pair)
                total = total + sixteen(others.weights, i) * ways * sixteen(payoffs, cell)
            store(now.values, sequence, four(now.values, sequence) + column_sums(total))


@inlined
@row_function
def _note_others(
    tables: _Tables, leaf: NDArray[np.int64], seat: int, reach: Vectors, others: _Others, draws: int, key: int
) -> int:
    """Note the hands with which a seat gets to a leaf, or a systematic sample of them. Returns how many."""
    hands = tables.hands[leaf[tree.SIZE + seat]]
    before = np.uint64(leaf[tree.BEFORE + seat])
    left = leaf[tree.LEFT] | 1 << 4 * _NO_CARD
    count = np.uint64(0)
    for hand in range(np.uint64(leaf[tree.FIRST + seat]), np.uint64(HANDS[leaf[tree.SIZE + seat]])):
        mass = _sum(reach, before + hand) * _ways(
            left, hands[hand, _LOW], hands[hand, _HIGH], hands[hand, _PAIR]
        )
        others.numbers[count] = hand
        others.masses[count] = mass
        count += np.uint64(mass > 0)  # A branch here would be mispredicted.
    if 0 < draws < count:  # Leaves that differ only in the paid seat's last card share their luck.
        count = _sample(others, count, draws, fraction(mix(key, leaf[tree.BEFORE + seat])))
    step = _step(leaf, seat)
    for i in range(count):
        hand = others.numbers[i]
        others.rows[i, _LEFT] = left - hands[hand, _TAKES]
        others.rows[i, _PLACE] = hand * step
        others.rows[i, _SHOW] = tables.shows[tables.origins[before + hand]]
        scale = np.float32(leaf[tree.WAYS]) * others.masses[i] / _sum(reach, before + hand)
        store(others.weights, i, as_rows(four(reach, before + hand) * scale))
    return int(count)


@inlined
@row_function
def _sample(others: _Others, count: np.uint64, draws: int, drawn: float) -> np.uint64:
    """Systematic sampling in place, from a uniform `drawn`. Returns how many different hands were drawn."""
    a_draw = others.masses[:count].sum() / draws
    kept = np.uint64(0)
    for i in range(count):
        passed = int(drawn)
        drawn += others.masses[i] * (1 / a_draw)
        others.numbers[kept] = others.numbers[i]
        others.masses[kept] = (int(drawn) - passed) * a_draw
        kept += np.uint64(int(drawn) > passed)
    return kept


@inlined
@row_function
def _step(leaf: NDArray[np.int64], seat: int) -> np.uint64:
    """From one of a seat's hands to the next, in the leaf's table."""
    return np.uint64(HANDS[leaf[tree.SIZE + DEALER]] if seat == PONE else 1)


@inlined
@row_function
def _sum(reach: Vectors, sequence: np.uint64) -> np.float32:
    by_bucket = reach[sequence]
    total: np.float32 = (by_bucket[0] + by_bucket[1]) + (by_bucket[2] + by_bucket[3])
    return total


@inlined
@row_function
def _ways(left: np.int64, low: int, high: int, pair: int) -> np.float32:
    """To deal a hand in order, from the ranks left."""
    return np.float32(np.int32((left >> low & 15) * ((left >> high & 15) - pair)))
