"""What a render shows, as plain values. A card that is face down is None."""

from collections.abc import Sequence
from dataclasses import dataclass

from crib_env import layout as at
from crib_env.deck.cards import card_text, rank_text
from crib_env.engine import reading
from crib_env.engine.events import Event
from crib_env.engine.rules import cards_dealt
from crib_env.engine.short_deck import short_ranks
from crib_env.layout import Row
from crib_env.render.telling import Teller


@dataclass(frozen=True)
class Seat:
    name: str
    score: int
    notes: str
    hand: Sequence[int | None]
    laid: Sequence[int]
    discards: Sequence[int | None]


@dataclass(frozen=True)
class Scene:
    seats: list[Seat]
    target: int
    starter: int | None
    count: int
    pile: list[int]  # the cards of this count
    news: list[str]
    has_suits: bool  # A short deck's cards show their ranks alone.


def scene_of(row: Row, events: Sequence[Event], over: bool) -> Scene:
    has_suits = not short_ranks(row)
    names = [f"player_{seat}" for seat in range(row[at.PLAYERS])]
    teller = Teller(names, int(row[at.TARGET]), label=card_text if has_suits else rank_text)
    news = list(map(teller.event, events))
    if over and row[at.PHASE] <= at.PLAYING:
        news.append(f"{teller.name(int(row[at.TURN]))} forfeits with an illegal card")
    seats = [_seat(row, seat, teller.name(seat), over) for seat in range(row[at.PLAYERS])]
    return Scene(
        seats,
        int(row[at.TARGET]),
        reading.starter(row),
        int(row[at.COUNT]),
        reading.cards_in_count(row),
        news,
        has_suits,
    )


def _seat(row: Row, seat: int, name: str, over: bool) -> Seat:
    held = int(row[at.HELD + seat])
    thrown = cards_dealt(int(row[at.PLAYERS])) - max(held, at.KEPT)
    notes = {
        "dealer": seat == row[at.DEALER],
        "go": row[at.SAID_GO + seat],
        "to move": seat == row[at.TURN] and not over,
        "wins": seat in reading.winners(row),
    }
    return Seat(
        name,
        int(row[at.SCORES + seat]),
        ", ".join(note for note, applies in notes.items() if applies),
        reading.hand(row, seat) or [None] * held,
        [card for by, card in reading.plays(row) if by == seat],
        reading.discards(row, seat) or [None] * thrown,
    )
