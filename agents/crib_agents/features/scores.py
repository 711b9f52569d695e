"""Features of the scores, shared by the discard and the play. They are the first ids after the figures."""

from crib_agents.core.win_table import WinProbs, look_up, needs_of, order_of, pick, slopes
from crib_agents.features.sparse import FIGURES, Floats, Ids, Vocabulary, put
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.kernels.compiled import row_function
from crib_env.layout import Row

NEED_BUCKETS = 36
USUAL_HAND = 8

_ids = Vocabulary(FIGURES)
_NEED = _ids.block(3, 3, NEED_BUCKETS)  # my place in the show, a side counted from mine, its need
_CHANCE = _ids.block()
_STANCE = _ids.block()
_NEXT_SHARE = _ids.block()
_WORTH = _ids.block(8)
END = _ids.size


@row_function
def need_bucket(need: int) -> int:
    """Exact near the end of the game, and coarse far from it."""
    if need <= 12:
        return max(need, 0)
    return 12 + (need - 11) // 2 if need <= 36 else min(25 + (need - 37) // 6, NEED_BUCKETS - 1)


@row_function
def put_standing(view: Row, table: WinProbs, own_hand: int, ids: Ids, weights: Floats) -> tuple[int, float]:
    """Start a context. Returns its size and the stance: -1 if only their points matter, 1 if only mine."""
    players, seat = view[at.PLAYERS], view[at.TURN]
    sides, order, size = rules.side_count(players), order_of(players, view[at.DEALER], seat), 0
    for places in range(sides):
        need = view[at.TARGET] - view[at.SCORES + rules.seat_after(players, seat, places)]
        size = put(ids, weights, size, _NEED + (3 * order + places) * NEED_BUCKETS + need_bucket(need), 1.0)

    # The table knows only the start of a deal: give back the usual pegging so far, and allow for my hand.
    a, b, c = needs_of(view)
    pegged, surplus = view[at.LAID] // 3, own_hand - USUAL_HAND
    a += pegged - surplus * (order == 0)
    b += pegged - surplus * (order == 1)
    c += pegged - surplus * (order == 2)
    effects = slopes(table, a, b, c, order)
    worth = abs(effects[0]) + abs(effects[1]) + abs(effects[2]) + 0.001
    stance = (2 * abs(pick(effects, order)) + 0.001) / worth - 1
    size = put(ids, weights, size, _CHANCE, 2 * pick(look_up(table, a, b, c), order) - 1)
    size = put(ids, weights, size, _STANCE, 3 * stance)
    if sides == 3:
        size = put(ids, weights, size, _NEXT_SHARE, -3 * pick(effects, (order + 1) % 3) / worth)
    return put(ids, weights, size, _WORTH + min(int((worth * 500) ** 0.5), 7), 1.0), stance
