"""`guide`: a club player's rules of thumb. It averages nothing and looks no card ahead.

Every rule is worth some quarters of a point, and the move with the most wins.
"""

from crib_agents.agent import Agent, Moves, no_moves
from crib_agents.core import options
from crib_env import layout as at
from crib_env.deck.cards import RANKS
from crib_env.engine import rules
from crib_env.engine.bits import rank_of, suit_of
from crib_env.engine.scoring import RankPoints, hand_index, peg_points, push_rank, rank_pips, rank_points
from crib_env.kernels.compiled import Kernel, row_function
from crib_env.layout import Row, Rows

FIVE = RANKS.index("5")
POINT = 4
# How much the rules of safety count, in halves.
BOLD = 1
STEADY = 2
WARY = 3
LATE = 30  # points from the end
CLEAR_LEAD = 8
_WORST = -(1 << 30)


class GuideAgent(Agent):
    name = "guide"

    def choose(self, views: Rows) -> Moves:
        moves = no_moves(len(views))
        _choose_by_thumb(len(views), views, rank_points(), moves)
        return moves


@Kernel
def _choose_by_thumb(i: int, views: Rows, points_table: RankPoints, moves: Moves) -> None:
    view = views[i]
    caution = _caution(view)
    option = (
        _best_card(view, caution)
        if view[at.PHASE] == at.PLAYING
        else _best_throw(view, points_table, caution)
    )
    options.write_move(view, option, moves[i])


@row_function
def _caution(view: Row) -> int:
    """Late in the game, or when a skunk threatens, take more risk when behind and less when ahead."""
    players = view[at.PLAYERS]
    seat = view[at.TURN]
    mine = view[at.SCORES + seat]
    theirs = 0
    for other in range(players):
        if rules.side_of(players, other) != rules.side_of(players, seat):
            theirs = max(theirs, view[at.SCORES + other])
    late = max(mine, theirs) >= view[at.TARGET] - LATE
    if abs(mine - theirs) < (CLEAR_LEAD if late else rules.SKUNK_GAP):
        return STEADY
    return WARY if mine > theirs else BOLD


@row_function
def _best_throw(view: Row, points_table: RankPoints, caution: int) -> int:
    players = view[at.PLAYERS]
    dealt = options.dealt_cards(view)
    own_crib = rules.side_of(players, view[at.TURN]) == rules.side_of(players, view[at.DEALER])
    best = 0
    best_value = _WORST
    for option in range(options.option_count(view)):
        first, second = options.thrown_cards(view, dealt, option)
        if options.can_throw(view, first, second):
            a, b, c, d = options.kept_cards(dealt, first, second)
            value = STEADY * _hand_value(points_table, a, b, c, d)
            value += (STEADY if own_crib else -caution) * _crib_value(first, second)
            if value > best_value:
                best = option
                best_value = value
    return best


@row_function
def _hand_value(points_table: RankPoints, a: int, b: int, c: int, d: int) -> int:
    """The points that a hand is sure of, and a little more for fives and for connected cards."""
    points = 29
    for starter in range(13):
        points = min(points, points_table[hand_index(a, b, c, d) + starter])
    points += 4 * (suit_of(a) == suit_of(b) == suit_of(c) == suit_of(d))
    fives = (rank_of(a) == FIVE) + (rank_of(b) == FIVE) + (rank_of(c) == FIVE) + (rank_of(d) == FIVE)
    touching = _touching(a, b) + _touching(b, c) + _touching(c, d)
    return POINT * points + 2 * fives + 2 * touching


@row_function
def _crib_value(first: int, second: int) -> int:
    """Fives, pairs, fifteens and touching cards make a crib. Wide cards spoil it, and most of all a king."""
    if second == at.NONE:
        return _card_value(first)
    gap = rank_of(second) - rank_of(first)
    value = _card_value(first) + _card_value(second) + POINT * (gap == 1) + 2 * (gap == 2)
    return value + POINT * 2 * ((gap == 0) | (rank_pips(rank_of(first)) + rank_pips(rank_of(second)) == 15))


@row_function
def _card_value(card: int) -> int:
    return 6 * (rank_of(card) == FIVE) - (rank_of(card) == len(RANKS) - 1)


@row_function
def _touching(low: int, high: int) -> int:
    return int(rank_of(high) - rank_of(low) == 1)


@row_function
def _best_card(view: Row, caution: int) -> int:
    seat = view[at.TURN]
    count = view[at.COUNT]
    history = rules.history_of(view)
    hand = rules.hand_at(seat)
    left = rules.seat_after(view[at.PLAYERS], seat, 1)
    answerable = view[at.HELD + left] > 0 and not view[at.SAID_GO + left]
    best = 0
    best_value = _WORST
    for option in range(view[at.HELD + seat]):
        if options.can_lay(view, option):
            rank = rank_of(view[hand + option])
            paired = option + 1 < view[at.HELD + seat] and rank_of(view[hand + option + 1]) == rank
            # Points on offer outweigh all else.
            value = 32 * POINT * peg_points(history, count, rank)
            if answerable:
                value -= caution * _danger(history, count, rank)
                value += STEADY * POINT * (paired and count + 3 * rank_pips(rank) <= at.MAX_COUNT)
            # On a tie the higher card goes, which saves the low ones for a go.
            if value >= best_value:
                best = option
                best_value = value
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
