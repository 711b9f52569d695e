"""The two-handed play as both seats see it: ranks, with go as a move. A test holds it equal to the rules."""

from typing import NamedTuple

from crib_env import layout as at
from crib_env.engine.rules import history_of
from crib_env.engine.scoring import peg_points, push_rank, rank_pips
from crib_env.kernels.compiled import inlined, row_function
from crib_env.layout import Row

PONE, DEALER = range(2)


class Play(NamedTuple):
    """From the side of the seat that must lay a card or say go. The play is over when that holds none."""

    seat: int  # PONE or DEALER
    total: int  # the count
    history: int
    laid_last: int  # 1 if this seat laid the latest card
    other_passed: int  # 1 if the other has said go in this count
    held: int
    lowest: int  # the lowest rank that its gos leave possible
    need: int  # the points to win, which stop changing once either seat has them
    other_held: int
    other_lowest: int
    other_need: int


@inlined
@row_function
def play_of(row: Row) -> Play:
    """Of a state or a view in the play."""
    seat, laid = int(row[at.TURN]), int(row[at.LAID])
    other = 1 - seat
    return Play(
        (seat == row[at.DEALER]) + 0,
        row[at.COUNT] + 0,
        history_of(row),
        (laid > 0 and row[at.PLAYED_BY + laid - 1] == seat) + 0,
        row[at.SAID_GO + other] + 0,
        row[at.HELD + seat] + 0,
        row[at.GO_ROOM + seat] + 0,
        row[at.TARGET] - row[at.SCORES + seat],
        row[at.HELD + other] + 0,
        row[at.GO_ROOM + other] + 0,
        row[at.TARGET] - row[at.SCORES + other],
    )


@inlined
@row_function
def ranks_that_fit(play: Play) -> int:
    """Those below this one do."""
    room = at.MAX_COUNT - play.total
    return room if room < 10 else 13


@inlined
@row_function
def lay(play: Play, rank: int) -> Play:
    seat, total, history, _, passed, held, lowest, need, other_held, other_lowest, other_need = play
    points, total = peg_points(history, total, rank), total + rank_pips(rank)
    waiting = (other_held > 0) & (passed == 0)
    ends = (total == at.MAX_COUNT) | ((held == 1) & (not waiting))
    points += ends & (total < at.MAX_COUNT)
    need -= points * (min(need, other_need) > 0)
    total, history, passed = (0, 0, 0) if ends else (total, push_rank(history, rank), passed)
    if waiting | (ends & (other_held > 0)):
        return Play(
            1 - seat, total, history, 0, 0, other_held, other_lowest, other_need, held - 1, lowest, need
        )
    return Play(seat, total, history, 1, passed, held - 1, lowest, need, other_held, other_lowest, other_need)


@inlined
@row_function
def say_go(play: Play) -> Play:
    seat, total, history, laid_last, passed, held, lowest, need, other_held, other_lowest, other_need = play
    lowest, other = max(lowest, at.MAX_COUNT - total), 1 - seat
    if other_held > 0 and not passed:
        return Play(
            other, total, history, 1 - laid_last, 1, other_held, other_lowest, other_need, held, lowest, need
        )
    if min(need, other_need) > 0:
        need, other_need = need - laid_last, other_need - (1 - laid_last)
    if laid_last and other_held:
        return Play(other, 0, 0, 0, 0, other_held, other_lowest, other_need, held, lowest, need)
    return Play(seat, 0, 0, laid_last, 0, held, lowest, need, other_held, other_lowest, other_need)


@row_function
def before_the_lead(pone_need: int, dealer_need: int) -> Play:
    return Play(PONE, 0, 0, 0, 0, at.KEPT, 0, pone_need, at.KEPT, 0, dealer_need)


@row_function
def at_card(play: Play, row: Row, number: int) -> Play:
    """In going over a row's play again: after the gos that came before its card of that number."""
    seat, rank = row[at.PLAYED_BY + number] == row[at.DEALER], row[at.PLAYS + number] >> 2
    while play.seat != seat or rank >= ranks_that_fit(play):
        play = say_go(play)
    return play


@inlined
@row_function
def lay_alone(play: Play, rank: int) -> Play:
    """A card of a seat whose opponent has none left. It may have to start a new count."""
    return lay(play if rank < ranks_that_fit(play) else say_go(play), rank)


@row_function
def finish(play: Play, seat: int, own: int, theirs: int) -> Play:
    """The end of a play in which `seat` has at most the rank `own` left, and the other `theirs`."""
    while play.held:
        rank = own if play.seat == seat else theirs
        play = lay(play, rank) if rank < ranks_that_fit(play) else say_go(play)
    return play


@inlined
@row_function
def needs_of(play: Play) -> tuple[int, int]:
    """Pone's and the dealer's."""
    return (play.other_need, play.need) if play.seat == DEALER else (play.need, play.other_need)
