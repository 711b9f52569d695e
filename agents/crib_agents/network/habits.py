"""A network's pegging habits: a linear model of the log odds that it lays a card, quick enough for playouts.

A card's worth is a sum of cells: one for what it scores, one for the count and the card that it follows, one
for the run that it shapes, and two for each card that stays in hand. Checkpoints store the cells, so this
layout is part of features version 2. `expert` has habits of its own, which may change without altering those.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.public_pegging import Play
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.bits import rank_at, rank_of
from crib_env.engine.scoring import peg_points, rank_pips
from crib_env.kernels.compiled import inlined, row_function
from crib_env.layout import Row

Habits: TypeAlias = NDArray[np.float32]  # (CELLS,)

# Where each table starts. An axis of 14 is a rank + 1, with 0 for no card.
_STAGES, _COUNTS, _HEIGHTS = 9, 31, 4
_LAYING = 16
_SHAPING = _LAYING + _STAGES * _COUNTS * 14 * 13
_HOLDING = _SHAPING + _HEIGHTS * 14 * 14 * 13
_FOLLOWING = _HOLDING + _STAGES * _COUNTS * 13 * 14
CELLS = _FOLLOWING + _HEIGHTS * 14 * 13 * 14


@row_function
def habit_stage(play: Play) -> int:
    """Two to four cards held, by whether the other seat is out of this count, holds fewer, or neither."""
    alone = play.other_held == 0 or (play.laid_last == 1 and play.total > 0)
    return 3 * (play.held - 2) + (0 if alone else 1 + (play.other_held >= play.held))


@row_function
def ranks_in_hand(row: Row) -> int:
    """The mover's, packed."""
    first = rules.hand_at(row[at.TURN])
    hand = 0
    for slot in range(row[at.HELD + row[at.TURN]]):
        hand |= (rank_of(row[first + slot]) + 1) << (4 * slot)
    return hand


@row_function
def cells_of(stage: int, history: int, count: int, rank: int) -> tuple[int, int, int, int, int]:
    """A card's three own cells, then two rows with a cell for each rank kept back."""
    last = rank_at(history, 0) + 1
    before_last = rank_at(history, 1) + 1
    moment = stage * _COUNTS + count
    after = count + rank_pips(rank)
    height = (after > 14) + (after > 21) + (after > 26)
    return (
        peg_points(history, count, rank),
        _LAYING + (moment * 14 + last) * 13 + rank,
        _SHAPING + ((height * 14 + before_last) * 14 + last) * 13 + rank,
        _HOLDING + (moment * 13 + rank) * 14,
        _FOLLOWING + ((height * 14 + last) * 13 + rank) * 14,
    )


@inlined
@row_function
def card_worth(habits: Habits, stage: int, history: int, count: int, rank: int, rest: int) -> float:
    """`rest` is the packed ranks that stay in hand. An unsigned index needs no test for wrap-around."""
    points, laying, shaping, holding, following = cells_of(stage, history, count, rank)
    worth: float = habits[np.uint64(points)] + habits[np.uint64(laying)] + habits[np.uint64(shaping)]
    for slot in range(at.KEPT - 1):
        kept = rank_at(rest, slot) + 1
        worth += habits[np.uint64(holding + kept)] + habits[np.uint64(following + kept)]
    return worth
