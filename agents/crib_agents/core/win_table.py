"""Each side's probability of winning at the start of a deal, by backward induction over sample deals.

Sides are in the order of the show: from the dealer's left, so the dealer's is last. The table is indexed by
the points that each still needs, so it serves games to 61 too. With `skunks` a value is not a probability but
game points, on the same scale: 1 for a plain win and 0 for a plain loss.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_env import layout as at
from crib_env.engine import rules
from crib_env.kernels.compiled import Kernel, row_function
from crib_env.kernels.devices import CPU, Cpu, Device
from crib_env.layout import Row, Rows

# Two sides: (121, 121, 1, 3), a cell for each need. Three: (37, 37, 37, 3), interpolated between knots.
WinProbs: TypeAlias = NDArray[np.float32]
# (LEDGER_STEPS, 3): each side's points so far, after his heels, each card and each count.
Ledger: TypeAlias = NDArray[np.int8]
Sums: TypeAlias = NDArray[np.float64]
Triple: TypeAlias = tuple[float, float, float]

MAX_NEED = 121
LEDGER_STEPS = 1 + at.MAX_PLAYS + at.MAX_SEATS + 1
_KNOTS = (*range(1, 6), *range(6, 22, 2), *range(22, 46, 3), *range(46, MAX_NEED + 1, 5))
_LEAST_WORTH = 0.008
_DEALS_A_GPU_THREAD = 128
_MOST_THREE_SIDED_DEALS = 2000  # That table has more cells, and each look-up reads eight.


def table_shape(players: int) -> tuple[int, ...]:
    return (*[len(_KNOTS)] * 3, 3) if players == 3 else (MAX_NEED, MAX_NEED, 1, 3)


@dataclass(frozen=True)
class WinTable:
    values: WinProbs
    skunks: bool = False

    @classmethod
    def even(cls, players: int, skunks: bool = False) -> Self:
        """A table that knows nothing yet."""
        return cls(np.full(table_shape(players), 1 / rules.side_count(players), np.float32), skunks)

    @classmethod
    def fit(cls, finished: Rows, skunks: bool = False, device: Device = CPU) -> Self:
        """Solve the table from deals that were played and shown in full, far from the end of a game."""
        players = int(finished[0, at.PLAYERS])
        finished = finished[:_MOST_THREE_SIDED_DEALS] if players == 3 else finished
        ledgers = device.zeros((len(finished), LEDGER_STEPS, 3), np.int8)
        device.run(write_ledgers, len(finished), finished, ledgers)
        values = device.put(cls.even(players).values)
        cells = np.indices(values.shape[:3]).reshape(3, -1).T.copy()
        needs = np.array(_KNOTS)[cells] if players == 3 else cells + 1
        # Every deal scores, so a cell depends on those with fewer points needed in all.
        totals = needs.sum(axis=1)
        order = totals.argsort(kind="stable")
        cells = device.put(cells[order])
        needs = device.put(needs[order])
        sizes = np.unique(totals, return_counts=True)[1]
        # A layer has too few cells to keep a GPU busy, so there the deals are shared out as well.
        parts = 1 if isinstance(device, Cpu) else -(-len(finished) // _DEALS_A_GPU_THREAD)
        sums = device.zeros((int(sizes.max()) * parts, 3), np.float64)
        for start, stop in pairwise([0, *sizes.cumsum().tolist()]):
            device.run(
                _add_up, (stop - start) * parts, values, int(skunks), ledgers, needs[start:stop], parts, sums
            )
            device.run(_store_means, stop - start, sums, parts, len(finished), cells[start:stop], values)
        return cls(device.get(values), skunks)

    def chances(self, scores: list[int], dealer: int, target: int) -> list[float]:
        """By seat, at the start of a deal in an unfinished game."""
        players = len(scores)
        needs = [target - scores[(dealer + 1 + order) % players] for order in range(3)]
        by_order = np.array(look_up(self.values, *needs))
        if not self.skunks:  # The third side's is what the others leave, which rounding can take below 0.
            by_order = by_order.clip(0, 1)
        return [float(by_order[order_of(players, dealer, seat)]) for seat in range(players)]


@row_function
def order_of(players: int, dealer: int, seat: int) -> int:
    """The place of a seat's side in the show."""
    return rules.side_of(players, rules.places_left(players, rules.seat_after(players, dealer, 1), seat))


@row_function
def needs_of(row: Row) -> tuple[int, int, int]:
    """The points that each side needs, in the order of the show. With two sides, ignore the third."""
    players = row[at.PLAYERS]
    target = row[at.TARGET]
    first = rules.seat_after(players, row[at.DEALER], 1)
    second = rules.seat_after(players, first, 1)
    third = rules.seat_after(players, first, 2)
    return target - row[at.SCORES + first], target - row[at.SCORES + second], target - row[at.SCORES + third]


@row_function
def pick(values: Triple, order: int) -> float:
    return values[0] if order == 0 else values[1] if order == 1 else values[2]


@row_function
def look_up(table: WinProbs, a: int, b: int, c: int) -> Triple:
    """Each side's value at the start of a deal. Needs are clamped to the table."""
    a, b, c = min(max(a, 1), MAX_NEED), min(max(b, 1), MAX_NEED), min(max(c, 1), MAX_NEED)
    if table.shape[2] == 1:
        return table[a - 1, b - 1, 0, 0] + 0.0, table[a - 1, b - 1, 0, 1] + 0.0, 0.0
    (i, past_i), (j, past_j), (k, past_k) = _knot(a), _knot(b), _knot(c)
    first = second = 0.0
    for corner in range(8):  # trilinear interpolation
        di, dj, dk = corner >> 2, corner >> 1 & 1, corner & 1
        share = (
            (past_i if di else 1 - past_i) * (past_j if dj else 1 - past_j) * (past_k if dk else 1 - past_k)
        )
        first += share * table[i + di, j + dj, k + dk, 0]
        second += share * table[i + di, j + dj, k + dk, 1]
    return first, second, 1 - first - second


@row_function
def slopes(table: WinProbs, a: int, b: int, c: int, order: int) -> Triple:
    """What one more point for each side does to the value of the side at `order`."""
    first = pick(look_up(table, a - 2, b, c), order) - pick(look_up(table, a + 2, b, c), order)
    second = pick(look_up(table, a, b - 2, c), order) - pick(look_up(table, a, b + 2, c), order)
    third = pick(look_up(table, a, b, c - 2), order) - pick(look_up(table, a, b, c + 2), order)
    return first / 4, second / 4, third / 4


@row_function
def point_scale(table: WinProbs, row: Row, seat: int) -> tuple[float, float]:
    """What one point is worth to a seat at these scores, and a weight for its lead in points.

    Move values are (value + weight * lead) / worth. The weight is 0 unless the game is all but decided;
    then the worth has a floor and points count a little, so that an agent still plays sensibly.
    """
    a, b, c = needs_of(row)
    first, second, third = slopes(table, a, b, c, order_of(row[at.PLAYERS], row[at.DEALER], seat))
    worth = (abs(first) + abs(second) + abs(third)) / 2
    return max(worth, _LEAST_WORTH), max(_LEAST_WORTH - worth, 0) / 4


@row_function
def value_at_end(table: WinProbs, skunks: int, row: Row, seat: int) -> float:
    """A seat's value once a deal, or the game, is over."""
    a, b, c = needs_of(row)
    return pick(_after_deal(table, skunks, a, b, c), order_of(row[at.PLAYERS], row[at.DEALER], seat))


@row_function
def value_after_ledger(table: WinProbs, skunks: int, ledger: Ledger, a: int, b: int, c: int) -> Triple:
    """Each side's value if a deal that starts with these needs scores as the ledger says."""
    if table.shape[2] == 1:
        c = MAX_NEED
    step = LEDGER_STEPS - 1
    if ledger[step, 0] >= a or ledger[step, 1] >= b or ledger[step, 2] >= c:
        step = 0
        while ledger[step, 0] < a and ledger[step, 1] < b and ledger[step, 2] < c:
            step += 1
    return _after_deal(table, skunks, a - ledger[step, 0], b - ledger[step, 1], c - ledger[step, 2])


@Kernel
def write_ledgers(i: int, finished: Rows, ledgers: Ledger) -> None:
    """Fill `ledgers` (n, LEDGER_STEPS, 3) from deals that were shown in full."""
    row = finished[i]
    ledger = ledgers[i]
    players = row[at.PLAYERS]
    for step in range(LEDGER_STEPS):
        seat, points = rules.ledger_entry(row, step)
        for order in range(3):
            ledger[step, order] = ledger[step - 1, order] if step else 0
        ledger[step, order_of(players, row[at.DEALER], seat)] += points


@Kernel
def _add_up(
    i: int, table: WinProbs, skunks: int, ledgers: Ledger, needs: NDArray[np.int64], parts: int, sums: Sums
) -> None:
    """One cell's values, over one part of the deals."""
    cell = i // parts
    first = second = third = 0.0
    for deal in range(i % parts, len(ledgers), parts):
        values = value_after_ledger(
            table, skunks, ledgers[deal], needs[cell, 0], needs[cell, 1], needs[cell, 2]
        )
        first += values[0]
        second += values[1]
        third += values[2]
    sums[i, 0], sums[i, 1], sums[i, 2] = first, second, third


@Kernel
def _store_means(
    i: int, sums: Sums, parts: int, deals: int, cells: NDArray[np.int64], table: WinProbs
) -> None:
    for order in range(3):
        total = 0.0
        for part in range(i * parts, (i + 1) * parts):
            total += sums[part, order]
        table[cells[i, 0], cells[i, 1], cells[i, 2], order] = total / deals


@row_function
def _after_deal(table: WinProbs, skunks: int, a: int, b: int, c: int) -> Triple:
    """By the order of the deal just played. The next deal's order is one place on."""
    if table.shape[2] == 1:
        if a > 0 and b > 0:
            second, first, _ = look_up(table, b, a, 1)
            return first, second, 0.0
        loss = -_extra_games(skunks, max(a, b)) / 2
        return (1 - loss, loss, 0.0) if a <= 0 else (loss, 1 - loss, 0.0)
    if a > 0 and b > 0 and c > 0:
        second, third, first = look_up(table, b, c, a)
        return first, second, third
    first, second, third = (
        -_extra_games(skunks, a) / 3,
        -_extra_games(skunks, b) / 3,
        -_extra_games(skunks, c) / 3,
    )
    win = 1 - first - second - third
    return win if a <= 0 else first, win if b <= 0 else second, win if c <= 0 else third


@row_function
def _extra_games(skunks: int, need: int) -> int:
    return rules.games_lost(MAX_NEED - need, MAX_NEED) - 1 if skunks else 0


@row_function
def _knot(need: int) -> tuple[int, float]:
    """The index into _KNOTS at or below a need, and how far the need is towards the next."""
    if need <= 22:
        place = need - 1.0 if need <= 6 else 5 + (need - 6) / 2
    else:
        place = 13 + (need - 22) / 3 if need <= 46 else 21 + (need - 46) / 5
    index = min(int(place), len(_KNOTS) - 2)
    return index, place - index
