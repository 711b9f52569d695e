"""Suits for cards that were typed as ranks alone."""

from collections.abc import Sequence

from crib_env.deck.cards import JACK, Written, check_distinct

SUITS_CHOSEN = "Suits were chosen so as to make no flush or nobs."


def with_suits(hand: list[Written], starter: Written | None = None) -> list[int]:
    """The hand, then any starter, with each missing suit chosen to make no nobs or flush, if one can."""
    cut, (cards,) = deal_with_suits([hand], starter)
    return cards if cut is None else [*cards, cut]


def deal_with_suits(
    hands: Sequence[Sequence[Written]], starter: Written | None
) -> tuple[int | None, list[list[int]]]:
    """The starter and each hand, as `with_suits` has them."""
    written = [card for hand in ([starter] if starter else [], *hands) for card in hand]
    check_distinct(written)
    taken = {4 * rank + suit for rank, suit in written if suit is not None}

    def chosen(card: Written, beside: list[int | None], nobs: list[int | None]) -> int:
        """The card in a free suit: not one in `nobs` if that can be helped, and the rarest in `beside`."""
        if card.suit is not None:
            return 4 * card.rank + card.suit
        free = [suit for suit in range(4) if 4 * card.rank + suit not in taken]
        found = 4 * card.rank + min(free, key=lambda suit: (suit in nobs, beside.count(suit)))
        taken.add(found)
        return found

    cut = None
    dealt = []
    if starter:
        jacks = [suit for rank, suit in written if rank == JACK]
        cut = chosen(starter, [suit for _, suit in written], jacks)
    for hand in hands:
        cards: list[int] = []
        for place, card in enumerate(hand):
            beside = [*(each % 4 for each in cards), *(suit for _, suit in hand[place:])]
            cards.append(chosen(card, beside, [cut % 4] if cut is not None and card.rank == JACK else []))
        dealt.append(cards)
    return cut, dealt
