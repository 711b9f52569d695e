"""The moves open to the seat to move, numbered from 0.

In the pegging, option k is the k-th card held; a second card of one rank is no new option. In the discard,
the options are the ways to throw from the whole hand as it was dealt, lowest cards first. After one card of
two has gone, only the throws that include it stay open, so both steps belong to one choice.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_env import layout as at
from crib_env.engine.bits import nibble, rank_of
from crib_env.engine.dealing import lowest_card
from crib_env.engine.rules import cards_dealt, hand_at, history_of, legal_count
from crib_env.engine.scoring import peg_points, rank_pips
from crib_env.kernels.compiled import row_function
from crib_env.layout import Row

# (n, 2) cards. The second is NONE unless two cards are still to be discarded.
Moves: TypeAlias = NDArray[np.int8]

MAX_OPTIONS = 15
PLAY_OPTIONS = at.KEPT

_FIRST = (0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 3, 3, 4)
_SECOND = (1, 2, 3, 4, 5, 2, 3, 4, 5, 3, 4, 5, 4, 5, 5)
# Four bits an option: unpacking these is faster than indexing a tuple in compiled code.
_FIRST_SLOTS = sum(slot << (4 * option) for option, slot in enumerate(_FIRST))
_SECOND_SLOTS = sum(slot << (4 * option) for option, slot in enumerate(_SECOND))


@row_function
def option_count(row: Row) -> int:
    if row[at.PHASE] == at.PLAYING:
        return int(row[at.HELD + row[at.TURN]])
    return MAX_OPTIONS if row[at.PLAYERS] == 2 else cards_dealt(row[at.PLAYERS])


@row_function
def is_open(row: Row, option: int) -> bool:
    """Whether an option, below `option_count`, may be chosen."""
    if row[at.PHASE] == at.PLAYING:
        return can_lay(row, option)
    if row[at.HELD + row[at.TURN]] == cards_dealt(row[at.PLAYERS]):
        return True
    first, second = thrown_cards(row, dealt_cards(row), option)
    return can_throw(row, first, second)


@row_function
def rank_held(row: Row, option: int) -> int:
    rank: int = rank_of(row[hand_at(row[at.TURN]) + option])
    return rank


@row_function
def pegging_out(row: Row) -> int:
    """A pegging option that wins the game at once, or NONE."""
    if row[at.PHASE] == at.PLAYING:
        need = row[at.TARGET] - row[at.SCORES + row[at.TURN]]
        history = history_of(row)
        for option in range(legal_count(row)):
            if peg_points(history, row[at.COUNT], rank_held(row, option)) >= need:
                return option
    return at.NONE


@row_function
def can_lay(row: Row, option: int) -> bool:
    """Whether a pegging option, below `option_count`, is open."""
    slot = hand_at(row[at.TURN]) + option
    rank = rank_of(row[slot])
    fits = rank_pips(rank) + row[at.COUNT] <= at.MAX_COUNT
    return bool(fits and (option == 0 or rank_of(row[slot - 1]) != rank))


@row_function
def dealt_cards(row: Row) -> int:
    """The set of cards dealt to the seat to move."""
    cards = 0
    for slot in range(cards_dealt(row[at.PLAYERS])):
        cards |= 1 << row[hand_at(row[at.TURN]) + slot]
    return cards


@row_function
def thrown_cards(row: Row, dealt: int, option: int) -> tuple[int, int]:
    """The cards that a discard option throws; the second is NONE with three or four players."""
    if row[at.PLAYERS] != 2:
        return _nth_card(dealt, option), at.NONE
    return _nth_card(dealt, nibble(_FIRST_SLOTS, option)), _nth_card(dealt, nibble(_SECOND_SLOTS, option))


@row_function
def can_throw(row: Row, first: int, second: int) -> bool:
    if row[at.PLAYERS] != 2 or row[at.HELD + row[at.TURN]] == at.MAX_DEALT:
        return True
    gone = row[hand_at(row[at.TURN]) + at.MAX_DEALT - 1]
    return bool(gone == first or gone == second)


@row_function
def kept_cards(dealt: int, first: int, second: int) -> tuple[int, int, int, int]:
    """Either card thrown may be NONE. It is masked, since a negative shift is undefined in compiled code."""
    a = dealt & ~(1 << (first & 63)) & ~(1 << (second & 63))
    b = a & (a - 1)  # This clears the lowest bit.
    c = b & (b - 1)
    return lowest_card(a), lowest_card(b), lowest_card(c), lowest_card(c & (c - 1))


@row_function
def write_move(row: Row, option: int, move: NDArray[np.int8]) -> None:
    """The cards of an option that are still to be played."""
    hand = hand_at(row[at.TURN])
    if row[at.PHASE] == at.PLAYING:
        move[0], move[1] = row[hand + option], at.NONE
        return
    first, second = thrown_cards(row, dealt_cards(row), option)
    if second != at.NONE and row[at.HELD + row[at.TURN]] < at.MAX_DEALT:
        gone = row[hand + at.MAX_DEALT - 1]
        first = first + second - gone
        second = at.NONE
    move[0], move[1] = first, second


@row_function
def option_of(row: Row, first: int, second: int) -> int:
    """The option that a legal move is."""
    if row[at.PHASE] == at.PLAYING:
        for option in range(option_count(row)):
            if rank_held(row, option) == rank_of(first):
                return option
        return 0
    if row[at.PLAYERS] == 2 and second == at.NONE:
        second = row[hand_at(row[at.TURN]) + at.MAX_DEALT - 1]
    dealt = dealt_cards(row)
    for option in range(option_count(row)):
        low, high = thrown_cards(row, dealt, option)
        if (low == first and high == second) or (low == second and high == first):
            return option
    return 0


@row_function
def _nth_card(cards: int, position: int) -> int:
    for _ in range(position):
        cards &= cards - 1
    return lowest_card(cards)
