"""Going back to a noted game: its notes again, and whether another game is a draft of it."""

from collections.abc import Iterable
from typing import Any

from crib_env import layout as at
from crib_env.engine.bits import rank_of
from crib_env.engine.rules import side_count
from crib_env.errors import BadInput
from crib_records.record import Deal, Record
from crib_records.replay import RecordedGame
from crib_records.scoresheet import Line, scoresheet

# Two hands of six have the same ranks about once in 10,000, which a long history would often meet.
# Two of them in one game, or a hand and a play, are no chance.
_CARDS_BEYOND_CHANCE = 12


def notes_of(played: RecordedGame) -> dict[str, Any]:
    """What was noted of a game, with no stand-ins, as `read_game` reads it. The writer has seat 0 in it."""
    record = played.record
    if record.seed or record.muggins or record.resigned is not None:
        raise BadInput("only a game that was noted at a real board can be changed")
    seats = [(record.seat + places) % record.players for places in range(record.players)]
    keys = record.model_dump(mode="json", include={"players", "target", "opponent", "started", "remark"})
    return keys | {
        "names": [record.names[seat] for seat in seats],
        "start": _scores_text(record.start, seats),
        "deals": [_deal_notes(played, number, line, seats) for number, line in enumerate(scoresheet(played))],
    }


def _deal_notes(played: RecordedGame, number: int, line: Line, seats: list[int]) -> dict[str, Any]:
    deal = played.record.deals[number]
    unknown = {*(deal.unseen or ()), *(deal.unplaced or ())}
    laid = {card for _, card in deal.plays}
    # Another seat's hand is left out if the play tells all that is known of it.
    told = [seat for seat in seats[1:] if set(deal.kept[seat]) <= laid | unknown]
    # Unless a whole hand is known, only the cards kept can be told from the throw.
    hands = [kept if unknown & set(hand) else hand for hand, kept in zip(deal.hands, deal.kept, strict=True)]
    crib = deal.crib_cards if deal.unplaced else [] if deal.crib in (None, *unknown) else [deal.crib]
    # Where there are scores, the crib's points may have been worked out from them.
    crib_unseen = None in line.crib.cards
    points_noted = deal.counts and (
        not deal.as_pegged or (crib_unseen and line.miscount[deal.dealer % len(line.pegged)])
    )
    return {
        "dealer": seats.index(deal.dealer),
        "hands": ["" if seat in told else _text(deal, set(hands[seat]) - unknown) for seat in seats],
        "discards": [_text(deal, set(deal.discards[seat]) - unknown) for seat in seats],
        "crib": _text(deal, crib),
        "starter": deal.as_noted(deal.starter) or "",
        "plays": [(seats.index(seat), text) for seat, text in _plays(played, number)],
        "crib_points": str(line.crib.points) if points_noted and line.crib.points is not None else "",
        "scores": _scores_text(deal.scores if deal.as_pegged else None, seats),
        "remark": deal.remark or "",
    }


def _plays(played: RecordedGame, number: int) -> list[tuple[int, str]]:
    """The cards laid in a deal, and each go."""
    deal = played.record.deals[number]
    events = [event for turn in played.turns if turn.deal == number for event in turn.events]
    plays = [
        (event.seat, _text(deal, event.cards) or "go") for event in events if event.kind in ("lay", "go")
    ]
    # Whoever pegged for the last go could not play either, which the cards may not show.
    last = [event for event in events if event.kind != "win"][-1:]
    return plays + [(event.seat, "go") for event in last if event.kind == "last card" and deal.unseen]


def _text(deal: Deal, cards: Iterable[int | None]) -> str:
    return " ".join(deal.as_noted(card) or "?" for card in sorted(card for card in cards if card is not None))


def _scores_text(scores: list[int] | None, seats: list[int]) -> str:
    return "-".join(str(scores[seat]) for seat in seats[: side_count(len(seats))]) if scores else ""


def is_draft_of(earlier: Record, later: Record) -> bool:
    """Whether two noted games are one, mended or carried on: most of their cards agree, beyond chance."""
    if earlier.players != later.players:
        return False
    compared = alike = 0
    for one, other in zip(_parts(earlier), _parts(later), strict=False):
        if min(len(one), len(other)) >= at.KEPT:
            compared += len(one)
            alike += len(one) * (one == other)
    if not alike or 2 * alike < compared:
        return False
    days = [record.started and record.started.date() for record in (earlier, later)]
    same_occasion = earlier.names == later.names and days[0] is not None and days[0] == days[1]
    return alike >= _CARDS_BEYOND_CHANCE or same_occasion


def _parts(record: Record) -> list[list[int]]:
    """The ranks of each hand and of each play, as far as they were noted."""
    parts = []
    for deal in record.deals:
        unknown = {*(deal.unseen or ()), *(deal.unplaced or ())}
        parts += [sorted(rank_of(card) for card in hand if card not in unknown) for hand in deal.hands]
        parts.append([rank_of(card) for _, card in deal.plays])
    return parts
