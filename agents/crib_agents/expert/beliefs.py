"""What another seat is likely to hold, judged from a view alone.

A hand's weight is the ways to make it from the unseen cards, times how often such hands are kept, times the
chance that its holder would have laid what it has laid.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.rank_sets import Hands, Weights
from crib_agents.expert.habits import Habits, chance_of_laying, stage_of
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.dealing import set_size, unseen_cards
from crib_env.engine.scoring import push_rank, rank_pips
from crib_env.kernels.compiled import row_function
from crib_env.layout import Row

# (13 ** 4,): how readily any four cards of these ranks are kept, by the ranks as digits in base 13.
Keeps: TypeAlias = NDArray[np.float32]


@row_function
def weigh_hands(view: Row, seat: int, hands: Hands, keeps: Keeps, habits: Habits, weights: Weights) -> None:
    """Weigh each of `hands`, the possible hands of the size that `seat` holds."""
    unseen, copies, laid = unseen_cards(view), 0, 0
    for rank in range(view[at.GO_ROOM + seat], 13):
        copies |= set_size(unseen >> 4 * rank & 15) << 4 * rank
    for slot in range(view[at.HELD + seat], at.KEPT):
        laid = 13 * laid + (view[rules.hand_at(seat) + slot] >> 2)
    n = 0
    while hands[n]:
        hand, digits, ways, repeats, previous, alike = hands[n], laid, 1, 1, -1, 0
        while hand:
            rank = (hand & 15) - 1
            alike = (alike + 1) * (rank == previous)
            ways *= (copies >> 4 * rank & 15) - alike
            repeats *= alike + 1
            hand, digits, previous = hand >> 4, 13 * digits + rank, rank
        weights[n] = keeps[digits] * ways / repeats
        n += 1
    _weigh_plays(view, seat, hands, habits, weights)


@row_function
def _weigh_plays(view: Row, seat: int, hands: Hands, habits: Habits, weights: Weights) -> None:
    left = rules.seat_after(view[at.PLAYERS], seat, 1)
    count, history, held, held_on_left = 0, 0, at.KEPT, at.KEPT
    for play in range(view[at.LAID]):
        rank, by = view[at.PLAYS + play] >> 2, view[at.PLAYED_BY + play]
        # A count restarts only when no card fits, so a card that does not fit began a new one.
        if count + rank_pips(rank) > at.MAX_COUNT:
            count, history = 0, 0
        if by == seat:
            stage = stage_of(held, held_on_left, count > 0 and view[at.PLAYED_BY + play - 1] == seat)
            held -= 1
            n = 0
            while hands[n]:
                if weights[n]:
                    rest = hands[n]
                    for slot in range(view[at.HELD + seat], held):
                        rest = push_rank(rest, view[rules.hand_at(seat) + slot] >> 2)
                    weights[n] *= chance_of_laying(habits, stage, history, count, rank, rest)
                n += 1
        held_on_left -= by == left
        count, history = count + rank_pips(rank), push_rank(history, rank)


@row_function
def spread_hands(hands: Hands, weights: Weights, offset: float, picks: Hands) -> None:
    """Fill `picks` at even steps through the weights, which is steadier than drawing. `offset` is 0 to 1."""
    total, size = 0.0, 0
    while hands[size]:
        total += weights[size]
        size += 1
    n, passed = 0, weights[0]
    for pick in range(len(picks)):
        while passed < (pick + offset) * total / len(picks) and n + 1 < size:
            n += 1
            passed += weights[n]
        picks[pick] = hands[n]
