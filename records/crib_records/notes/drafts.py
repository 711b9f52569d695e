"""Going back to a noted game: its notes again, and whether another game is a draft of it."""

from typing import Any

from crib_env import layout as at
from crib_env.engine.bits import rank_of
from crib_records.record import Deal, Record
from crib_records.replay import RecordedGame
from crib_records.scoresheet import scoresheet

# Two hands of six have the same ranks about once in 10,000, which a long history would often meet.
# Two of them in one game, or a hand and a play, are no chance.
_CARDS_BEYOND_CHANCE = 12


def notes_of(played: RecordedGame) -> dict[str, Any]:
    """What was noted of a game, with no stand-ins, as `read_game` reads it."""
    record = played.record
    keys = {"players", "target", "names", "seat", "opponent", "started", "start", "remark"}
    deals = []
    for number, (deal, line) in enumerate(zip(record.deals, scoresheet(played), strict=True)):
        unknown = {*(deal.unseen or ()), *(deal.unplaced or ())}
        crib_unseen = bool(set(deal.crib_cards) & set(deal.unseen or ()))
        # Where there are scores, the crib's points may have been worked out from them.
        points_noted = deal.counts and (not deal.as_pegged or (crib_unseen and any(line.miscount)))
        crib = [deal.crib] if deal.crib is not None and not deal.unplaced else deal.crib_cards
        deals.append(
            {
                "dealer": deal.dealer,
                "hands": [_texts(deal, set(hand) - unknown) for hand in deal.hands],
                "discards": [_texts(deal, set(thrown) - unknown) for thrown in deal.discards],
                "crib": _texts(deal, set(crib)) if deal.unplaced or len(crib) == 1 else [],
                "starter": deal.as_noted(deal.starter),
                "plays": _plays(played, number),
                "crib_points": line.crib.points if points_noted else None,
                "scores": deal.scores if deal.as_pegged else None,
                "remark": deal.remark,
            }
        )
    return record.model_dump(mode="json", include=keys) | {"deals": deals}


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


def _plays(played: RecordedGame, number: int) -> list[tuple[int, str | None]]:
    """The cards laid in a deal, and each go."""
    deal = played.record.deals[number]
    events = [event for turn in played.turns if turn.deal == number for event in turn.events]
    return [
        (event.seat, deal.as_noted(event.cards[0]) if event.cards else "go")
        for event in events
        if event.kind in ("lay", "go")
    ]


def _texts(deal: Deal, cards: set[int]) -> list[str]:
    return [deal.as_noted(card) or "?" for card in sorted(cards)]
