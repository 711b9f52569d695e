"""The expert's discard: the throw that is likeliest to win the game, averaged over the starters."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Moves
from crib_agents.core import options
from crib_agents.core.win_table import Ledger, needs_of, order_of
from crib_agents.expert.cribs import CribProbs, crib_row
from crib_agents.expert.show import (
    CRIB_SIZES,
    NEAR_END,
    TIE_BREAK,
    WinsAfterDeal,
    add_show,
    in_byte,
    mean_over_cribs,
    packed_needs,
)
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.scoring import RankPoints, hand_index, hand_points
from crib_env.kernels.compiled import row_function
from crib_env.kernels.rng import below, mix
from crib_env.layout import Row, Rows

# (13 ** 4, sides): what each side pegs, over its average, when these ranks are kept.
Pegging: TypeAlias = NDArray[np.float32]
# GRID_SHAPE: win probabilities by the hand's count and the crib's. Layer 0 is for the usual pegging, and
# layer 1 + side for when that side pegs a point more.
Grid: TypeAlias = NDArray[np.float64]

GRID_SHAPE = (4, 30, CRIB_SIZES)
_SAMPLE_DEALS = 8
_SAMPLE_DEALS_NEAR_END = 64
_USUAL_CRIB = 4


@row_function
def choose_throws(
    views: Rows,
    points_table: RankPoints,
    cribs: CribProbs,
    pegging: Pegging,
    ledgers: Ledger,
    wins: WinsAfterDeal,
    grid: Grid,
    moves: Moves,
) -> None:
    """`cribs` and `pegging` have a first axis for the place from the dealer. `grid` is scratch."""
    for i in range(len(views)):
        view = views[i]
        place = rules.places_left(view[at.PLAYERS], view[at.DEALER], view[at.TURN])
        option = _best_throw(view, points_table, cribs[place], pegging[place], ledgers, wins, grid)
        options.write_move(view, option, moves[i])


@row_function
def _best_throw(
    view: Row,
    points_table: RankPoints,
    cribs: CribProbs,
    pegging: Pegging,
    ledgers: Ledger,
    wins: WinsAfterDeal,
    grid: Grid,
) -> int:
    dealt = options.dealt_cards(view)
    counts_in_grid = 0  # a bit for each count of the hand. The grid is filled only as it is needed.
    best = 0
    best_total = -math.inf
    for option in range(options.option_count(view)):
        first, second = options.thrown_cards(view, dealt, option)
        if not options.can_throw(view, first, second):
            continue
        a, b, c, d = options.kept_cards(dealt, first, second)
        keep_index = hand_index(a, b, c, d) // 13
        total = 0.0
        value = 0.0
        for rank in range(13):
            points_valued = at.NONE  # Starters of one rank mostly give the same count, and so the same value.
            for starter in range(4 * rank, 4 * rank + 4):
                if dealt & (1 << starter):
                    continue
                points = hand_points(points_table, a, b, c, d, starter, False)
                if not counts_in_grid & (1 << points):
                    _fill_grid(view, points, ledgers, wins, grid)
                    counts_in_grid |= 1 << points
                if points != points_valued:
                    win_prob = mean_over_cribs(grid[0, points], cribs[crib_row(first, second, rank)])
                    value = _with_pegging(win_prob, grid, points, pegging[keep_index]) + TIE_BREAK * points
                    points_valued = points
                total += value
        if total > best_total:
            best = option
            best_total = total
    return best


@row_function
def _with_pegging(win_prob: float, grid: Grid, points: int, pegging: Pegging) -> float:
    """The win probability, corrected to first order for how well the kept cards peg."""
    change = 0.0
    for side in range(len(pegging)):
        change += pegging[side] * (grid[1 + side, points, _USUAL_CRIB] - grid[0, points, _USUAL_CRIB])
    # Unclipped, this would let a hand that pegs well outdo one that is sure to win.
    return win_prob + min(max(change, -0.75 * win_prob), 0.75 * (1 - win_prob))


@row_function
def _fill_grid(view: Row, points: int, ledgers: Ledger, wins: WinsAfterDeal, grid: Grid) -> None:
    """Fill in the grid for a hand of `points`. The pegging and the other hands go as in some sample deals."""
    players = view[at.PLAYERS]
    sides = len(wins)
    needs = needs_of(view)
    side = order_of(players, view[at.DEALER], view[at.TURN])
    pone = rules.seat_after(players, view[at.DEALER], 1)
    own_turn = rules.places_left(players, pone, view[at.TURN])
    last_card = at.KEPT * players  # its step in a ledger
    deals = _SAMPLE_DEALS_NEAR_END if min(needs) <= NEAR_END else _SAMPLE_DEALS
    # The sample depends on the cards as dealt, so both steps of a discard see the same one.
    start = below(mix(options.dealt_cards(view), 0), len(ledgers))
    for layer in range(1 + sides):
        for crib in range(CRIB_SIZES):
            grid[layer, points, crib] = 0
    for deal in range(start, start + deals):
        ledger = ledgers[deal % len(ledgers)]
        counts = 0
        for turn in range(players):
            shown_by = rules.side_of(players, turn)
            count = ledger[last_card + turn + 1, shown_by] - ledger[last_card + turn, shown_by]
            counts |= in_byte(points if turn == own_turn else count, turn)
        for layer in range(1 + sides):
            first = needs[0] - (layer == 1)
            second = needs[1] - (layer == 2)
            third = needs[2] - (layer == 3) if sides == 3 else 1
            needs_left = _needs_after(ledger, last_card, first, second, third)
            add_show(grid[layer, points], wins, players, side, needs_left, counts)
    for layer in range(1 + sides):
        for crib in range(CRIB_SIZES):
            grid[layer, points, crib] /= deals


@row_function
def _needs_after(ledger: Ledger, step: int, first: int, second: int, third: int) -> int:
    """The three sides' needs, packed, after that step of the ledger, or when a side first goes out."""
    if ledger[step, 0] >= first or ledger[step, 1] >= second or ledger[step, 2] >= third:
        step = 0
        while ledger[step, 0] < first and ledger[step, 1] < second and ledger[step, 2] < third:
            step += 1
    return packed_needs(
        max(first - ledger[step, 0], 0), max(second - ledger[step, 1], 0), max(third - ledger[step, 2], 0)
    )
