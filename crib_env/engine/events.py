"""What a move brought about: who scored what, and why. Every event is public."""

from dataclasses import dataclass
from typing import Literal

from crib_env import layout as at
from crib_env.deck.counting import Combination, Count, pips, score_hand, score_play
from crib_env.engine import reading, rules
from crib_env.layout import Row

Kind = Literal["discard", "cut", "lay", "go", "last card", "hand", "crib", "win"]
_NOTHING = Count(())


@dataclass(frozen=True)
class Event:
    """One thing that the table sees.

    | kind | seat | cards | scored |
    |---|---|---|---|
    | discard | threw a card | none: it is hidden | |
    | cut | the dealer | the starter | his heels |
    | lay | laid it | the card | fifteen, thirty-one, pair, run |
    | go | cannot play; told once in a count | | |
    | last card | laid last, short of 31 | | a go, or the deal's last card |
    | hand, crib | counts it | its four cards | the show |
    | win | pegged out | | |
    """

    kind: Kind
    seat: int
    cards: tuple[int, ...]
    scored: Count
    scores: tuple[int, ...]  # by seat, after the event
    count: int  # the count of the play, after the card and before any restart

    @property
    def points(self) -> int:
        return self.scored.total


class _Teller:
    def __init__(self, before: Row) -> None:
        self.events: list[Event] = []
        self.scores = reading.scores(before)
        self.target = int(before[at.TARGET])
        self.count = 0

    def tell(self, kind: Kind, seat: int, cards: tuple[int, ...] = (), scored: Count = _NOTHING) -> None:
        players = len(self.scores)
        for other in range(players):
            if rules.side_of(players, other) == rules.side_of(players, seat):
                self.scores[other] = min(self.scores[other] + scored.total, self.target)
        self.events.append(Event(kind, seat, cards, scored, tuple(self.scores), self.count))


def events_between(before: Row, after: Row) -> list[Event]:
    """The events of the one move that led from the state `before` to the state `after`."""
    teller, seat, starter = _Teller(before), int(before[at.TURN]), int(after[at.STARTER])
    if before[at.PHASE] == at.PLAYING:
        _tell_lay(teller, before, after)
    else:
        teller.tell("discard", seat)
        if after[at.PHASE] != at.DISCARDING:
            heels = (Combination("heels", (starter,), int(after[at.HEELS])),) if after[at.HEELS] else ()
            teller.tell("cut", seat, (starter,), Count(heels))
    teller.count = 0
    for turn in range(after[at.SHOWN]):
        cards, crib = tuple(sorted(rules.shown_cards(after, turn))), turn == int(after[at.PLAYERS])
        teller.tell(
            "crib" if crib else "hand", rules.shown_by(after, turn), cards, score_hand(cards, starter, crib)
        )
    if after[at.PHASE] == at.GAME_OVER:
        teller.tell("win", teller.events[-1].seat)
    return teller.events


def _tell_lay(teller: _Teller, before: Row, after: Row) -> None:
    players, (seat, card) = int(after[at.PLAYERS]), reading.plays(after)[-1]
    in_count = [*reading.cards_in_count(before), card]
    scored, teller.count = score_play(in_count), pips(in_count)
    teller.tell("lay", seat, (card,), scored)
    for_go = int(after[at.PEGGED + before[at.LAID]]) - scored.total
    for places in range(1, players):
        other = (seat + places) % players
        skipped = after[at.HELD + other] if for_go else after[at.SAID_GO + other]
        if skipped and not before[at.SAID_GO + other]:
            teller.tell("go", other)
    if for_go:
        kind = "last card" if after[at.LAID] == players * at.KEPT else "go"
        teller.tell("last card", seat, (), Count((Combination(kind, (card,), for_go),)))
