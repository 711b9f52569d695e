"""Habits: a quick way to peg, from lookup tables, that uses only what the seat to move knows.

A card's worth, in points, is a sum of cells: one for what it scores, one for the count and the card that it
follows, one for the run that it shapes, and two for each card that stays in hand. The expert's search has
every seat play by habit. Ranks in a hand are packed as in a history, the lowest last.

This is the search's inner loop. Loops of a fixed length and unsigned indices spare it branches.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.scoring import peg_points, push_rank, rank_pips
from crib_env.kernels.compiled import row_function
from crib_env.kernels.rng import mix
from crib_env.layout import Row

Habits: TypeAlias = NDArray[np.float32]  # (CELLS,)

_STAGES = 9
_LAYING = 16
_SHAPING = _LAYING + _STAGES * 31 * 14 * 13
_HOLDING = _SHAPING + 4 * 14 * 14 * 13
_FOLLOWING = _HOLDING + _STAGES * 31 * 13 * 14
CELLS = _FOLLOWING + 4 * 14 * 13 * 14

# The most, in points, that a whim adds to a card's worth. Nobody plays by habit alone.
WHIM = 0.3
# When reading a card that was laid: the loss that makes it e times less likely, and the share of blind picks.
DOUBT = 0.25
BLIND = 0.1


@row_function
def stage_of(held: int, held_on_left: int, laid_last: bool) -> int:
    """Two to four cards held, by whether the next seat is out of this count, holds fewer, or neither."""
    return 3 * (held - 2) + (0 if laid_last or not held_on_left else 1 + (held_on_left >= held))


@row_function
def stage_in(row: Row) -> int:
    seat = row[at.TURN]
    laid_last = row[at.COUNT] > 0 and row[at.PLAYED_BY + row[at.LAID] - 1] == seat
    left = rules.seat_after(row[at.PLAYERS], seat, 1)
    return stage_of(row[at.HELD + seat], row[at.HELD + left], laid_last)


@row_function
def ranks_in_hand(row: Row) -> int:
    first, hand = rules.hand_at(row[at.TURN]), 0
    for slot in range(at.KEPT):
        hand |= (row[np.uint64(first + slot)] >> 2) + 1 << 4 * slot
    return hand & (1 << 4 * int(row[at.HELD + row[at.TURN]])) - 1


@row_function
def without(hand: int, slot: int) -> int:
    return hand >> 4 * slot + 4 << 4 * slot | hand & (1 << 4 * slot) - 1


@row_function
def cells_of(stage: int, history: int, count: int, rank: int) -> tuple[int, int, int, int, int]:
    """A card's three own cells, then two rows with a cell for each rank kept back, after a 0 for none."""
    last, before, moment = history & 15, history >> 4 & 15, stage * 31 + count
    after = count + rank_pips(rank)
    height = (after > 14) + (after > 21) + (after > 26)
    return (
        peg_points(history, count, rank),
        _LAYING + (moment * 14 + last) * 13 + rank,
        _SHAPING + ((height * 14 + before) * 14 + last) * 13 + rank,
        _HOLDING + (moment * 13 + rank) * 14,
        _FOLLOWING + ((height * 14 + last) * 13 + rank) * 14,
    )


@row_function
def card_worth(habits: Habits, stage: int, history: int, count: int, rank: int, rest: int) -> float:
    points, laying, shaping, holding, following = cells_of(stage, history, count, rank)
    worth: float = habits[np.uint64(points)] + habits[np.uint64(laying)] + habits[np.uint64(shaping)]
    for slot in range(at.KEPT - 1):
        kept = rest >> 4 * slot & 15
        worth += habits[np.uint64(holding + kept)] + habits[np.uint64(following + kept)]
    return worth


@row_function
def card_by_habit(state: Row, habits: Habits, whims: int) -> int:
    """`whims` is random bits, four for each rank."""
    first, count = rules.hand_at(state[at.TURN]), state[at.COUNT]
    if state[at.HELD + state[at.TURN]] == 1 or count + rank_pips(state[first + 1] >> 2) > at.MAX_COUNT:
        return int(state[first])
    stage, history, hand = stage_in(state), rules.history_of(state), ranks_in_hand(state)
    best, best_worth = 0, -math.inf
    for slot in range(state[at.HELD + state[at.TURN]]):
        rank = state[first + slot] >> 2
        if count + rank_pips(rank) > at.MAX_COUNT:
            break
        worth = card_worth(habits, stage, history, count, rank, without(hand, slot))
        worth += WHIM / 15 * (whims >> 4 * rank & 15)
        best = slot if worth > best_worth else best
        best_worth = max(worth, best_worth)
    return int(state[first + best])


@row_function
def finish_by_habit(state: Row, card: int, habits: Habits, key: int) -> None:
    """Lay a card, then finish the play by habit."""
    while True:
        rules.move(state, card)
        if state[at.PHASE] != at.PLAYING:
            return
        card = card_by_habit(state, habits, mix(key, state[at.LAID]))


@row_function
def chance_of_laying(habits: Habits, stage: int, history: int, count: int, rank: int, rest: int) -> float:
    """How likely a seat was to lay `rank`, if that left it holding `rest` (in any order)."""
    worth = card_worth(habits, stage, history, count, rank, rest)
    odds, choices, tried, slot = 1.0, 1, 1 << rank, 0
    while rest >> 4 * slot:
        other = (rest >> 4 * slot & 15) - 1
        if not tried >> other & 1 and count + rank_pips(other) <= at.MAX_COUNT:
            rival = card_worth(habits, stage, history, count, other, push_rank(without(rest, slot), rank))
            odds += math.exp((rival - worth) / DOUBT)
            choices += 1
        tried |= 1 << other
        slot += 1
    return (1 - BLIND) / odds + BLIND / choices
