"""Names for the bit tricks. Each works in compiled code, on Python numbers and on NumPy arrays.

A card is 4 * rank + suit. A set of cards is a mask with one bit for each card.
Packed ranks are four bits each, as rank + 1, with slot 0 lowest, so that no cards is 0.
"""

from typing import Any, TypeVar

from numba.extending import register_jitable

_Ints = TypeVar("_Ints", bound=Any)


def _also_compiled(function: _Ints) -> _Ints:
    register_jitable(function)
    return function


@_also_compiled
def rank_of(card: _Ints) -> _Ints:
    """From 0 for an ace to 12 for a king."""
    rank: _Ints = card >> 2
    return rank


@_also_compiled
def suit_of(card: _Ints) -> _Ints:
    suit: _Ints = card & 3
    return suit


@_also_compiled
def nibble(packed: _Ints, slot: int) -> _Ints:
    """The four bits at `slot`. In a set of cards, those are the suits present of the rank `slot`."""
    bits: _Ints = (packed >> (4 * slot)) & 15
    return bits


@_also_compiled
def rank_at(packed_ranks: _Ints, slot: int) -> _Ints:
    """The rank at `slot`, or -1 if the slot is empty."""
    rank: _Ints = ((packed_ranks >> (4 * slot)) & 15) - 1
    return rank


@_also_compiled
def remove_slot(packed_ranks: int, slot: int) -> int:
    """Drop the 4-bit rank at `slot`, and close the gap."""
    shift = 4 * slot
    below = packed_ranks & ((1 << shift) - 1)
    above = packed_ranks >> (shift + 4)
    return (above << shift) | below


@_also_compiled
def of_rank(cards: int, rank: int) -> int:
    """The cards of a set that have this rank."""
    return cards & (15 << (4 * rank))


@_also_compiled
def from_rank(cards: int, rank: int) -> int:
    """The cards of a set that have this rank or a higher one."""
    return (cards >> (4 * rank)) << (4 * rank)


@_also_compiled
def unsigned(field: int) -> int:
    """A number from 0 to 255, unchanged. The compiler then drops its test for an index from the end."""
    return field & 255
