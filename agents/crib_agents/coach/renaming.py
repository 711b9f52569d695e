"""One naming of the suits for all the views that differ only in those names."""

from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from crib_env import layout as at
from crib_env.engine.bits import rank_of, suit_of
from crib_env.engine.rules import hand_at
from crib_env.layout import Row

# (24, 53): each card under each renaming. The last column keeps NONE as it is.
_RENAMED = np.array(
    [
        [*(4 * rank_of(card) + suits[suit_of(card)] for card in range(52)), at.NONE]
        for suits in permutations(range(4))
    ],
    np.int8,
)


def standard_suits(view: Row) -> tuple[Row, NDArray[np.int8]]:
    """The view with its suits renamed, and each renaming that leads there: several, if suits are alike."""
    views = np.repeat(view[None], len(_RENAMED), axis=0)
    views[:, at.CARDS : at.PLAYED_BY] = _RENAMED[:, view[at.CARDS : at.PLAYED_BY]]
    seat = int(view[at.VIEWER])
    hand = hand_at(seat)
    held = int(view[at.HELD + seat])
    views[:, hand : hand + held].sort(axis=1)
    if view[at.PLAYERS] == 2 and held <= at.KEPT:
        views[:, hand + at.KEPT : hand + at.MAX_DEALT].sort(axis=1)
    least = min(views, key=lambda row: row.tobytes())
    return least, _RENAMED[(views == least).all(axis=1)]
