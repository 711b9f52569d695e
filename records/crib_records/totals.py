"""The totals that a hand or a crib could have had, where some of its cards or suits were not noted."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_env.deck.cards import RANKS
from crib_env.deck.counting import score_hand
from crib_env.engine.bits import rank_of
from crib_env.engine.scoring import RankPoints, hand_points, rank_points
from crib_env.kernels.compiled import inlined, row_function
from crib_records.club import MAX_CLAIM
from crib_records.record import Deal

_Ints: TypeAlias = NDArray[np.int64]
_ALL_TOTALS = sorted(set(range(MAX_CLAIM + 1)) - {19, 25, 26, 27})


def possible_totals(deal: Deal, cards: Sequence[int], crib: bool) -> dict[int, int]:
    """Each total that four of the deal's cards could have with its starter, and in how many ways.

    If none of the five was seen, the ways are not counted, and each total has 1.
    """
    unseen, unsuited = set(deal.unseen or ()), set(deal.unsuited or ())
    five = [*sorted(cards, key=lambda card: (card in unseen, card)), deal.starter]
    if not (unseen | unsuited) & set(five):
        return {score_hand(cards, deal.starter, crib).total: 1}
    if unseen >= set(five):
        return dict.fromkeys(_ALL_TOTALS, 1)
    dealt = {deal.starter, *deal.crib_cards, *(card for hand in deal.hands for card in hand)}
    seen = dealt - unseen
    free = sorted(set(range(52)) - (seen - unsuited))
    candidates = []
    for card in five:
        same_rank = [other for other in free if rank_of(other) == rank_of(card)]
        candidates.append(np.array(free if card in unseen else same_rank if card in unsuited else [card]))
    ranks_elsewhere = [rank_of(card) for card in seen - set(five)]
    copies_left = 4 - np.bincount(np.array(ranks_elsewhere, np.int64), minlength=len(RANKS))
    first_unseen = sum(card not in unseen for card in cards)
    ways = np.zeros(MAX_CLAIM + 1, np.int64)
    firsts, seconds, thirds, fourths, starters = candidates
    _tally(firsts, seconds, thirds, fourths, starters, first_unseen, copies_left, crib, rank_points(), ways)
    return {total: count for total, count in enumerate(ways.tolist()) if count}


@row_function
def _tally(
    firsts: _Ints,
    seconds: _Ints,
    thirds: _Ints,
    fourths: _Ints,
    starters: _Ints,
    first_unseen: int,
    copies_left: _Ints,
    crib: bool,
    table: RankPoints,
    ways: _Ints,
) -> None:
    """Count every way to fill the five slots from one deck. Unseen cards rise, so each set comes once."""
    for a in firsts:
        for b in seconds:
            if first_unseen < 1 and b <= a:
                continue
            for c in thirds:
                if first_unseen < 2 and c <= b:
                    continue
                for d in fourths:
                    if first_unseen < 3 and d <= c:
                        continue
                    for starter in starters:
                        if _in_one_deck((a, b, c, d, starter), copies_left):
                            ways[hand_points(table, a, b, c, d, starter, crib)] += 1


@inlined
@row_function
def _in_one_deck(five: tuple[int, int, int, int, int], copies_left: _Ints) -> bool:
    for card in five:
        same = 0
        of_its_rank = 0
        for other in five:
            same += card == other
            of_its_rank += rank_of(card) == rank_of(other)
        if same > 1 or of_its_rank > copies_left[rank_of(card)]:
            return False
    return True
