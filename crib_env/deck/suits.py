"""Suits for cards that were typed as ranks alone."""

import itertools
from collections import Counter

from crib_env.deck.cards import JACK, Written, check_distinct


def with_suits(hand: list[Written], starter: Written | None = None) -> list[int]:
    """The hand, then any starter, with each missing suit chosen to make no nobs or flush, if one can."""
    written = hand if starter is None else [*hand, starter]
    check_distinct(written)
    ways = itertools.product(
        *([4 * rank + way for way in range(4) if suit in (None, way)] for rank, suit in written)
    )

    def suitedness(cards: tuple[int, ...]) -> tuple[bool, int, int]:
        held = cards[: len(hand)]
        nobs = starter is not None and 4 * JACK + cards[-1] % 4 in held
        return nobs, _longest_suit(held), _longest_suit(cards)

    return list(min((cards for cards in ways if len(set(cards)) == len(cards)), key=suitedness))


def _longest_suit(cards: tuple[int, ...]) -> int:
    return max(Counter(card % 4 for card in cards).values())
