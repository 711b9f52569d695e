"""What a render shows, as plain values. A card that is face down is None."""

from collections.abc import Sequence
from dataclasses import dataclass

from crib_env import layout as at
from crib_env.deck.cards import cards_text
from crib_env.engine import reading
from crib_env.engine.events import Event
from crib_env.engine.rules import cards_dealt
from crib_env.layout import Row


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


def scene_of(row: Row, events: Sequence[Event], over: bool) -> Scene:
    news = [_told(event) for event in events]
    if over and row[at.PHASE] <= at.PLAYING:
        news.append(f"player_{row[at.TURN]} forfeits with an illegal card")
    seats = [_seat(row, seat, over) for seat in range(row[at.PLAYERS])]
    return Scene(
        seats,
        int(row[at.TARGET]),
        reading.starter(row),
        int(row[at.COUNT]),
        reading.cards_in_count(row),
        news,
    )


def _seat(row: Row, seat: int, over: bool) -> Seat:
    held = int(row[at.HELD + seat])
    thrown = cards_dealt(int(row[at.PLAYERS])) - max(held, at.KEPT)
    notes = {
        "dealer": seat == row[at.DEALER],
        "go": row[at.SAID_GO + seat],
        "to move": seat == row[at.TURN] and not over,
        "wins": seat in reading.winners(row),
    }
    return Seat(
        f"player_{seat}",
        int(row[at.SCORES + seat]),
        ", ".join(note for note, applies in notes.items() if applies),
        reading.hand(row, seat) or [None] * held,
        [card for by, card in reading.plays(row) if by == seat],
        reading.discards(row, seat) or [None] * thrown,
    )


def _told(event: Event) -> str:
    cards = cards_text(event.cards)
    deed = {
        "discard": "discards",
        "cut": f"turns up {cards}",
        "lay": f"lays {cards}, count {event.count}",
        "go": "says go",
        "last card": "laid last",
        "hand": f"shows {cards} for {event.points}",
        "crib": f"shows the crib {cards} for {event.points}",
        "win": "wins",
    }[event.kind]
    if event.points and event.kind not in ("hand", "crib"):
        deed += ": " + " and ".join(f"{part.name} for {part.points}" for part in event.scored.combinations)
    return f"player_{event.seat} {deed}"
