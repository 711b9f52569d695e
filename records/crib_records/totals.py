"""The totals that a hand or a crib could have had, where some of its cards or suits were not noted."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crib_env.deck.counting import score_hand
from crib_env.engine.bits import rank_of
from crib_env.engine.scoring import RankPoints, hand_points, rank_points
from crib_env.kernels.compiled import row_function
from crib_records.club import MAX_CLAIM
from crib_records.record import Deal


def possible_totals(deal: Deal, cards: Sequence[int], crib: bool) -> dict[int, int]:
    """Each total that four of the deal's cards could have with its starter, and in how many ways."""
    unseen, unsuited = set(deal.unseen or ()), set(deal.unsuited or ())
    five = [*sorted(cards, key=lambda card: (card in unseen, card)), deal.starter]
    if not (unseen | unsuited) & set(five):
        return {score_hand(cards, deal.starter, crib).total: 1}
    dealt = {deal.starter, *deal.crib_cards, *(card for hand in deal.hands for card in hand)}
    seen = dealt - unseen
    free = [card for card in range(52) if card not in seen - unsuited]
    could_be = np.zeros((len(five), 52), np.bool_)
    for slot, card in enumerate(five):
        same_rank = [other for other in free if rank_of(other) == rank_of(card)]
        could_be[slot, free if card in unseen else same_rank if card in unsuited else card] = True
    ranks_elsewhere = [rank_of(card) for card in seen - set(five)]
    copies_left = 4 - np.bincount(np.array(ranks_elsewhere, np.int64), minlength=13)
    first_unseen = sum(card not in unseen for card in cards)
    ways = np.zeros(MAX_CLAIM + 1, np.int64)
    _tally(could_be, first_unseen, copies_left, crib, rank_points(), ways)
    return {total: count for total, count in enumerate(ways.tolist()) if count}


@row_function
def _tally(
    could_be: NDArray[np.bool_],
    first_unseen: int,
    copies_left: NDArray[np.int64],
    crib: bool,
    table: RankPoints,
    ways: NDArray[np.int64],
) -> None:
    """Count every way to fill the five slots. Unseen cards go in rising order, so each set comes once."""
    for a in range(52):
        for b in range(a + 1 if first_unseen < 1 else 0, 52 * could_be[0, a]):
            for c in range(b + 1 if first_unseen < 2 else 0, 52 * could_be[1, b]):
                for d in range(c + 1 if first_unseen < 3 else 0, 52 * could_be[2, c]):
                    for starter in range(52 * could_be[3, d]):
                        if could_be[4, starter] and _in_one_deck((a, b, c, d, starter), copies_left):
                            ways[hand_points(table, a, b, c, d, starter, crib)] += 1


@row_function
def _in_one_deck(five: tuple[int, int, int, int, int], copies_left: NDArray[np.int64]) -> bool:
    for card in five:
        same, alike = 0, 0
        for other in five:
            same += card == other
            alike += rank_of(card) == rank_of(other)
        if same > 1 or alike > copies_left[rank_of(card)]:
            return False
    return True
