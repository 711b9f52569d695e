"""`guide`: a club player's rules of thumb. It averages nothing and looks no card ahead.

Every rule is worth some quarters of a point, and the move with the most wins.
"""

from crib_agents.agent import Agent, Moves, no_moves
from crib_agents.core import options
from crib_env import layout as at
from crib_env.deck.cards import RANKS
from crib_env.engine import rules
from crib_env.engine.scoring import RankPoints, hand_index, peg_points, push_rank, rank_pips, rank_points
from crib_env.kernels.compiled import Kernel, row_function
from crib_env.layout import Row, Rows

FIVE = RANKS.index("5")
POINT = 4
# How much the rules of safety count, in halves.
BOLD, STEADY, WARY = 1, 2, 3
LATE = 30  # points from the end
CLEAR_LEAD = 8


class GuideAgent(Agent):
    name = "guide"

    def choose(self, views: Rows) -> Moves:
        moves = no_moves(len(views))
        _choose_by_thumb(len(views), views, rank_points(), moves)
        return moves


@Kernel
def _choose_by_thumb(i: int, views: Rows, table: RankPoints, moves: Moves) -> None:
    view = views[i]
    caution = _caution(view)
    option = _best_card(view, caution) if view[at.PHASE] == at.PLAYING else _best_throw(view, table, caution)
    options.write_move(view, option, moves[i])


@row_function
def _caution(view: Row) -> int:
    """Late in the game, or when a skunk threatens, take more risk when behind and less when ahead."""
    players, seat = view[at.PLAYERS], view[at.TURN]
    mine, theirs = view[at.SCORES + seat], 0
    for other in range(players):
        if rules.side_of(players, other) != rules.side_of(players, seat):
            theirs = max(theirs, view[at.SCORES + other])
    late = max(mine, theirs) >= view[at.TARGET] - LATE
    if abs(mine - theirs) < (CLEAR_LEAD if late else rules.SKUNK_GAP):
        return STEADY
    return WARY if mine > theirs else BOLD


@row_function
def _best_throw(view: Row, table: RankPoints, caution: int) -> int:
    players, dealt = view[at.PLAYERS], options.dealt_cards(view)
    own_crib = rules.side_of(players, view[at.TURN]) == rules.side_of(players, view[at.DEALER])
    best, best_value = 0, -(1 << 30)
    for option in range(options.option_count(view)):
        first, second = options.thrown_cards(view, dealt, option)
        if options.can_throw(view, first, second):
            a, b, c, d = options.kept_cards(dealt, first, second)
            value = STEADY * _hand_worth(table, a, b, c, d)
            value += (STEADY if own_crib else -caution) * _crib_worth(first, second)
            if value > best_value:
                best, best_value = option, value
    return best


@row_function
def _hand_worth(table: RankPoints, a: int, b: int, c: int, d: int) -> int:
    """The points that it is sure of, and a little more for fives and for connected cards."""
    points = 29
    for starter in range(13):
        points = min(points, table[hand_index(a, b, c, d) + starter])
    points += 4 * (((a ^ b) | (a ^ c) | (a ^ d)) & 3 == 0)
    fives = (a >> 2 == FIVE) + (b >> 2 == FIVE) + (c >> 2 == FIVE) + (d >> 2 == FIVE)
    touching = _touching(a, b) + _touching(b, c) + _touching(c, d)
    return POINT * points + 2 * fives + 2 * touching


@row_function
def _crib_worth(first: int, second: int) -> int:
    """Fives, pairs, fifteens and touching cards make a crib. Wide cards spoil it, and most of all a king."""
    if second == at.NONE:
        return _card_worth(first)
    gap = (second >> 2) - (first >> 2)
    worth = _card_worth(first) + _card_worth(second) + POINT * (gap == 1) + 2 * (gap == 2)
    return worth + POINT * 2 * ((gap == 0) | (rank_pips(first >> 2) + rank_pips(second >> 2) == 15))


@row_function
def _card_worth(card: int) -> int:
    return 6 * (card >> 2 == FIVE) - (card >> 2 == len(RANKS) - 1)


@row_function
def _touching(low: int, high: int) -> int:
    return int((high >> 2) - (low >> 2) == 1)


@row_function
def _best_card(view: Row, caution: int) -> int:
    seat, count, history = view[at.TURN], view[at.COUNT], rules.history_of(view)
    hand, left = rules.hand_at(seat), rules.seat_after(view[at.PLAYERS], seat, 1)
    answerable = view[at.HELD + left] > 0 and not view[at.SAID_GO + left]
    best, best_value = 0, -(1 << 30)
    for option in range(view[at.HELD + seat]):
        if options.can_lay(view, option):
            rank = view[hand + option] >> 2
            paired = option + 1 < view[at.HELD + seat] and view[hand + option + 1] >> 2 == rank
            # Points on offer outweigh all else.
            value = 32 * POINT * peg_points(history, count, rank)
            if answerable:
                value -= caution * _danger(history, count, rank)
                value += STEADY * POINT * (paired and count + 3 * rank_pips(rank) <= at.MAX_COUNT)
            # On a tie the higher card goes, which saves the low ones for a go.
            if value >= best_value:
                best, best_value = option, value
    return best


@row_function
def _danger(history: int, count: int, rank: int) -> int:
    """What a card lays open: a ten-card's fifteen or 31, any other fifteen from a lead, and a run."""
    count += rank_pips(rank)
    danger = 3 * POINT * ((count == 5) | (count == 21))
    if not history:
        return danger + 3 * (rank >= FIVE)
    history = push_rank(history, rank)
    for reply in range(13):
        fits = count + rank_pips(reply) <= at.MAX_COUNT
        # With no count there is no fifteen, so another rank can score only by a run.
        if fits and reply != rank and peg_points(history, 0, reply):
            return danger + POINT
    return danger
