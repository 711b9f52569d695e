"""The expert's discard: the throw with the best chance of winning the game."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Moves
from crib_agents.core import options
from crib_agents.core.win_table import Ledger, needs_of, order_of
from crib_agents.expert.cribs import CribOdds, crib_row
from crib_agents.expert.outlook import CRIBS, NEAR_END, Outlook, add_show, over_cribs
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.dealing import DECK
from crib_env.engine.scoring import RankPoints, hand_index, hand_points
from crib_env.kernels.compiled import row_function
from crib_env.kernels.rng import below, mix
from crib_env.layout import Row, Rows

# (13 ** 4, sides): what each side pegs, over its average, when these ranks are kept.
Pegging: TypeAlias = NDArray[np.float32]
# GRID_SHAPE: chances by the hand's count and the crib's; then again with a point more pegged by each side.
Grid: TypeAlias = NDArray[np.float64]

GRID_SHAPE = (4, 30, CRIBS)
_DEALS, _DEALS_NEAR_END = 8, 64
_USUAL_CRIB = 4
# The worth of a point in hand for its own sake, which decides when the game is as good as won or lost.
_PRIDE = 1e-6


@row_function
def choose_throws(
    views: Rows,
    table: RankPoints,
    cribs: CribOdds,
    pegging: Pegging,
    ledgers: Ledger,
    outlook: Outlook,
    grid: Grid,
    moves: Moves,
) -> None:
    """`cribs` and `pegging` have a first axis for the place from the dealer. `grid` is scratch."""
    for i in range(len(views)):
        view = views[i]
        place = rules.places_left(view[at.PLAYERS], view[at.DEALER], view[at.TURN])
        option = _best_throw(view, table, cribs[place], pegging[place], ledgers, outlook, grid)
        options.write_move(view, option, moves[i])


@row_function
def _best_throw(
    view: Row,
    table: RankPoints,
    cribs: CribOdds,
    pegging: Pegging,
    ledgers: Ledger,
    outlook: Outlook,
    grid: Grid,
) -> int:
    dealt = options.dealt_cards(view)
    filled, best, best_value = 0, 0, -math.inf
    for option in range(options.option_count(view)):
        first, second = options.thrown_cards(view, dealt, option)
        if not options.can_throw(view, first, second):
            continue
        a, b, c, d = options.kept_cards(dealt, first, second)
        value, worth, hand = 0.0, 0.0, hand_index(a, b, c, d) // 13
        for rank in range(13):
            priced = -1
            for starter in range(4 * rank, 4 * rank + 4):
                if not (DECK & ~dealt) >> starter & 1:
                    continue
                points = hand_points(table, a, b, c, d, starter, False)
                if not filled >> points & 1:
                    _fill_grid(view, points, ledgers, outlook, grid)
                    filled |= 1 << points
                if points != priced:
                    chance = over_cribs(grid[0, points], cribs[crib_row(first, second, rank)])
                    worth = _with_pegging(chance, grid, points, pegging[hand]) + _PRIDE * points
                    priced = points
                value += worth
        if value > best_value:
            best, best_value = option, value
    return best


@row_function
def _with_pegging(chance: float, grid: Grid, points: int, pegging: Pegging) -> float:
    change = 0.0
    for side in range(len(pegging)):
        change += pegging[side] * (grid[1 + side, points, _USUAL_CRIB] - grid[0, points, _USUAL_CRIB])
    # A straight line would let a hand that pegs well outdo one that is sure to win.
    return chance + min(max(change, -0.75 * chance), 0.75 * (1 - chance))


@row_function
def _fill_grid(view: Row, points: int, ledgers: Ledger, outlook: Outlook, grid: Grid) -> None:
    """The chances with a hand of `points`, when the play and the other hands go as in some sample deals."""
    players, sides, needs = view[at.PLAYERS], len(outlook), needs_of(view)
    side = order_of(players, view[at.DEALER], view[at.TURN])
    own_turn = rules.places_left(players, rules.seat_after(players, view[at.DEALER], 1), view[at.TURN])
    deals = _DEALS_NEAR_END if min(needs) <= NEAR_END else _DEALS
    # The sample depends on the cards as dealt, so both steps of a discard see the same one.
    start, played = below(mix(options.dealt_cards(view), 0), len(ledgers)), at.KEPT * players
    for favoured in range(1 + sides):
        for crib in range(CRIBS):
            grid[favoured, points, crib] = 0
    for deal in range(start, start + deals):
        ledger, counts = ledgers[deal % len(ledgers)], 0
        for turn in range(players):
            other = rules.side_of(players, turn)
            count = ledger[played + turn + 1, other] - ledger[played + turn, other]
            counts |= (points if turn == own_turn else count) << 8 * turn
        for favoured in range(1 + sides):
            first, second = needs[0] - (favoured == 1), needs[1] - (favoured == 2)
            third = needs[2] - (favoured == 3) if sides == 3 else 1
            left = _needs_after(ledger, played, first, second, third)
            add_show(grid[favoured, points], outlook, players, side, left, counts)
    for favoured in range(1 + sides):
        for crib in range(CRIBS):
            grid[favoured, points, crib] /= deals


@row_function
def _needs_after(ledger: Ledger, step: int, a: int, b: int, c: int) -> int:
    """The needs, packed, after that step of the ledger, or when a side first goes out."""
    if ledger[step, 0] >= a or ledger[step, 1] >= b or ledger[step, 2] >= c:
        step = 0
        while ledger[step, 0] < a and ledger[step, 1] < b and ledger[step, 2] < c:
            step += 1
    needs: int = max(a - ledger[step, 0], 0) | max(b - ledger[step, 1], 0) << 8
    return needs | int(max(c - ledger[step, 2], 0)) << 16
