"""Plain Python values from a state or a view."""

from dataclasses import dataclass

from crib_env import layout as at
from crib_env.deck.cards import card_text, cards_text, ranks_text
from crib_env.engine.rules import legal_count
from crib_env.engine.short_deck import short_ranks
from crib_env.errors import BadInput
from crib_env.layout import KEPT as KEPT
from crib_env.layout import Row as Row


def scores(row: Row) -> list[int]:
    return _known(row, at.SCORES, row[at.PLAYERS])


def hand(row: Row, seat: int) -> list[int]:
    """The cards that a seat still holds, as far as the row shows them."""
    return _known(row, at.HANDS + at.MAX_DEALT * seat, row[at.HELD + seat])


def discards(row: Row, seat: int) -> list[int]:
    first = max(int(row[at.HELD + seat]), at.KEPT)
    return _known(row, at.HANDS + at.MAX_DEALT * seat + first, at.MAX_DEALT - first)


def starter(row: Row) -> int | None:
    """The starter, once it has been cut."""
    return None if row[at.PHASE] == at.DISCARDING else int(row[at.STARTER])


def plays(row: Row) -> list[tuple[int, int]]:
    """Each (seat, card) laid in this deal."""
    seats = _known(row, at.PLAYED_BY, row[at.LAID])
    cards = _known(row, at.PLAYS, row[at.LAID])
    return list(zip(seats, cards, strict=True))


def cards_in_count(row: Row) -> list[int]:
    return [card for _, card in plays(row)[row[at.COUNT_START] :]]


def cards_in_move(row: Row) -> int:
    """How many cards the seat to move has to choose."""
    return int(row[at.HELD + row[at.TURN]]) - at.KEPT if row[at.PHASE] == at.DISCARDING else 1


def winners(row: Row) -> list[int]:
    return [seat for seat, score in enumerate(scores(row)) if score == row[at.TARGET]]


def cards_of(move: Row) -> list[int]:
    """The one or two cards of a move that an agent chose."""
    return _known(move, 0, len(move))


@dataclass(frozen=True, init=False, repr=False)
class View:
    """One seat's view, with its fields by name. Lists go by seat, and a card is 4 * rank + suit."""

    seat: int
    players: int
    target: int
    dealer: int
    turn: int | None  # None once the deal is over
    discarding: bool
    scores: list[int]
    held: list[int]  # how many cards
    said_go: list[bool]  # in this count
    hand: list[int]
    legal_cards: list[int]  # none unless it is this seat's turn
    discards: list[int]
    starter: int | None
    plays: list[tuple[int, int]]  # each (seat, card) laid
    count: int
    count_start: int  # how many of the plays came before this count
    ranks: str | None  # a short deck's, such as "5678"; None in the full game

    def __init__(self, row: Row) -> None:
        fields = row.tolist()
        seat = fields[at.VIEWER]
        players = fields[at.PLAYERS]
        if seat == at.NONE:
            raise BadInput("this is a whole state, not a seat's view of one: use game.view(seat)")
        turn = fields[at.TURN] if fields[at.PHASE] <= at.PLAYING else None
        vars(self).update(
            seat=seat,
            players=players,
            target=fields[at.TARGET],
            dealer=fields[at.DEALER],
            turn=turn,
            discarding=fields[at.PHASE] == at.DISCARDING,
            scores=scores(row),
            held=fields[at.HELD : at.HELD + players],
            said_go=list(map(bool, fields[at.SAID_GO : at.SAID_GO + players])),
            hand=hand(row, seat),
            legal_cards=hand(row, seat)[: legal_count(row)] if turn == seat else [],
            discards=discards(row, seat),
            starter=starter(row),
            plays=plays(row),
            count=fields[at.COUNT],
            count_start=fields[at.COUNT_START],
            ranks=ranks_text(short_ranks(row)) or None,
        )

    def __repr__(self) -> str:
        laid = cards_text(card for _, card in self.plays) or "none"
        play = "" if self.starter is None else f", starter {card_text(self.starter)}, laid {laid}"
        return (
            f"<View of seat {self.seat}: scores {self.scores}, dealer {self.dealer}, "
            f"holding {cards_text(self.hand) or 'none'}{play}>"
        )


def _known(row: Row, field: int, count: int) -> list[int]:
    """The values of `count` fields from `field` on, less those that are NONE."""
    return [value for value in row[field : field + int(count)].tolist() if value != at.NONE]
