"""Plain Python values from a state or a view."""

from crib_env import layout as at
from crib_env.layout import Row


def scores(row: Row) -> list[int]:
    return _cards(row, at.SCORES, row[at.PLAYERS])


def hand(row: Row, seat: int) -> list[int]:
    """The cards that a seat still holds, as far as the row shows them."""
    return _cards(row, at.HANDS + at.MAX_DEALT * seat, row[at.HELD + seat])


def discards(row: Row, seat: int) -> list[int]:
    first = max(int(row[at.HELD + seat]), at.KEPT)
    return _cards(row, at.HANDS + at.MAX_DEALT * seat + first, at.MAX_DEALT - first)


def starter(row: Row) -> int | None:
    """The starter, once it has been cut."""
    return None if row[at.PHASE] == at.DISCARDING else int(row[at.STARTER])


def plays(row: Row) -> list[tuple[int, int]]:
    """Each (seat, card) laid in this deal."""
    return list(
        zip(_cards(row, at.PLAYED_BY, row[at.LAID]), _cards(row, at.PLAYS, row[at.LAID]), strict=True)
    )


def cards_in_count(row: Row) -> list[int]:
    return [card for _, card in plays(row)[row[at.COUNT_START] :]]


def cards_in_move(row: Row) -> int:
    """How many cards the seat to move has to choose."""
    return int(row[at.HELD + row[at.TURN]]) - at.KEPT if row[at.PHASE] == at.DISCARDING else 1


def winners(row: Row) -> list[int]:
    return [seat for seat, score in enumerate(scores(row)) if score == row[at.TARGET]]


def _cards(row: Row, field: int, count: int) -> list[int]:
    return [card for card in row[field : field + int(count)].tolist() if card != at.NONE]
