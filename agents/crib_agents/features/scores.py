"""Features of the scores, shared by the discard and the pegging. Their ids come next after the figures."""

import math

from crib_agents.core.win_table import WinProbs, look_up, needs_of, order_of, pick, slopes
from crib_agents.features.sparse import FIGURES, Floats, Ids, Vocabulary, put
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.kernels.compiled import inlined, row_function
from crib_env.layout import Row

NEED_BUCKETS = 36
USUAL_HAND = 8

_ids = Vocabulary(FIGURES)
_NEED = _ids.block(3, 3, NEED_BUCKETS)  # my place in the show, a side counted from mine, its need
_WIN_PROB = _ids.block()
_OFFENCE = _ids.block()
_NEXT_SHARE = _ids.block()  # with three sides, how much it is the next side's points that hurt me
_POINT_WORTH = _ids.block(8)  # how far a point moves my win probability
END = _ids.size


@row_function
def need_bucket(need: int) -> int:
    """A bucket for the points that a side needs: exact near the end of the game, and coarse far from it."""
    if need <= 12:
        return max(need, 0)
    if need <= 36:
        return 12 + (need - 11) // 2
    return min(25 + (need - 37) // 6, NEED_BUCKETS - 1)


@inlined
@row_function
def put_scores(view: Row, win_probs: WinProbs, own_hand: int, ids: Ids, weights: Floats) -> tuple[int, float]:
    """Start a context, for a mover whose hand will score `own_hand`.

    Returns the list's size, and the offence: 1 if only my points matter, and -1 if only the opponents' do.
    """
    players = view[at.PLAYERS]
    seat = view[at.TURN]
    sides = rules.side_count(players)
    order = order_of(players, view[at.DEALER], seat)
    size = 0
    for places in range(sides):
        need = view[at.TARGET] - view[at.SCORES + rules.seat_after(players, seat, places)]
        size = put(ids, weights, size, _NEED + (3 * order + places) * NEED_BUCKETS + need_bucket(need), 1.0)

    # The win table knows only the start of a deal: give back the usual pegging so far, and allow for my hand.
    a, b, c = needs_of(view)
    pegged = view[at.LAID] // 3
    surplus = own_hand - USUAL_HAND
    a += pegged - surplus * (order == 0)
    b += pegged - surplus * (order == 1)
    c += pegged - surplus * (order == 2)
    effects = slopes(win_probs, a, b, c, order)
    worth = abs(effects[0]) + abs(effects[1]) + abs(effects[2]) + 0.001
    offence = (2 * abs(pick(effects, order)) + 0.001) / worth - 1
    size = put(ids, weights, size, _WIN_PROB, 2 * pick(look_up(win_probs, a, b, c), order) - 1)
    size = put(ids, weights, size, _OFFENCE, 3 * offence)
    if sides == 3:
        size = put(ids, weights, size, _NEXT_SHARE, -3 * pick(effects, (order + 1) % 3) / worth)
    size = put(ids, weights, size, _POINT_WORTH + min(int(math.sqrt(worth * 500)), 7), 1.0)
    return size, offence
