"""A scoresheet as the page is sent it. `crib_records.scoresheet` says what each field means."""

from crib_app.web.replies import Reply
from crib_records.replay import RecordedGame
from crib_records.scoresheet import scoresheet


class ShownCards(Reply):
    cards: list[str | None]
    points: int | None
    claimed: int | None = None


class PointsByKind(Reply):
    play: int
    hand: int
    crib: int
    muggins: int
    miscount: int
    unnoted: int


class DealSheet(Reply):
    dealer: int
    starter: str | None
    hands: list[ShownCards]
    crib: ShownCards
    pegged: list[PointsByKind]
    miscount: list[int]
    before: list[int]
    scores: list[int]


def deal_sheets(played: RecordedGame) -> list[DealSheet]:
    return [DealSheet.model_validate(line.as_json()) for line in scoresheet(played)]
