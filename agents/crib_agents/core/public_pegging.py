"""The two-handed pegging as both seats see it: ranks, with go as a move. A test holds it to the rules."""

from typing import NamedTuple

from crib_env import layout as at
from crib_env.engine.bits import rank_of
from crib_env.engine.rules import history_of
from crib_env.engine.scoring import peg_points, push_rank, rank_pips
from crib_env.kernels.compiled import inlined, row_function
from crib_env.layout import Row

PONE, DEALER = range(2)


class Play(NamedTuple):
    """From the side of the seat that must lay a card or say go. The pegging is over when that holds none."""

    seat: int  # PONE or DEALER
    total: int  # the count
    history: int  # the ranks of this count, packed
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
    """Of a state or a view in the pegging."""
    seat = int(row[at.TURN])
    other = 1 - seat
    laid = int(row[at.LAID])
    # Adding 0 widens each field to int64, so that every Play has one compiled type.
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
    """The lowest rank that would take the count past 31, or 13 if none would."""
    room = at.MAX_COUNT - play.total
    return room if room < 10 else 13


@inlined
@row_function
def lay(play: Play, rank: int) -> Play:
    seat, total, history, _, passed, held, lowest, need, other_held, other_lowest, other_need = play
    points = peg_points(history, total, rank)
    total += rank_pips(rank)
    waiting = (other_held > 0) & (passed == 0)  # The other seat has yet to answer in this count.
    ends = (total == at.MAX_COUNT) | ((held == 1) & (not waiting))
    points += ends & (total < at.MAX_COUNT)  # One for the go, or for the last card.
    need -= points * (min(need, other_need) > 0)
    history = push_rank(history, rank)
    if ends:
        total = history = passed = 0
    if waiting | (ends & (other_held > 0)):
        return Play(
            1 - seat, total, history, 0, 0, other_held, other_lowest, other_need, held - 1, lowest, need
        )
    return Play(seat, total, history, 1, passed, held - 1, lowest, need, other_held, other_lowest, other_need)


@inlined
@row_function
def say_go(play: Play) -> Play:
    seat, total, history, laid_last, passed, held, lowest, need, other_held, other_lowest, other_need = play
    lowest = max(lowest, at.MAX_COUNT - total)
    other = 1 - seat
    if other_held > 0 and not passed:
        return Play(
            other, total, history, 1 - laid_last, 1, other_held, other_lowest, other_need, held, lowest, need
        )
    if min(need, other_need) > 0:
        need -= laid_last  # The go is pegged by whoever laid the latest card.
        other_need -= 1 - laid_last
    if laid_last and other_held:
        return Play(other, 0, 0, 0, 0, other_held, other_lowest, other_need, held, lowest, need)
    return Play(seat, 0, 0, laid_last, 0, held, lowest, need, other_held, other_lowest, other_need)


@row_function
def before_the_lead(pone_need: int, dealer_need: int) -> Play:
    return Play(PONE, 0, 0, 0, 0, at.KEPT, 0, pone_need, at.KEPT, 0, dealer_need)


@row_function
def at_card(play: Play, row: Row, number: int) -> Play:
    """In stepping through a row's cards: `play`, after the gos that came before the card of that number."""
    seat = row[at.PLAYED_BY + number] == row[at.DEALER]
    rank = rank_of(row[at.PLAYS + number])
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
    """The end of the pegging, where `seat` has at most the rank `own` left, and the other `theirs`."""
    while play.held:
        rank = own if play.seat == seat else theirs
        play = lay(play, rank) if rank < ranks_that_fit(play) else say_go(play)
    return play


@inlined
@row_function
def needs_of(play: Play) -> tuple[int, int]:
    """The points that pone and the dealer need."""
    return (play.other_need, play.need) if play.seat == DEALER else (play.need, play.other_need)
