"""What a move brought about: who scored what, and why. Every event is public."""

from dataclasses import dataclass, replace
from typing import Literal

from crib_env import layout as at
from crib_env.deck.counting import Combination, Count, pips, score_hand, score_play
from crib_env.engine import reading, rules
from crib_env.engine.bits import rank_of
from crib_env.engine.short_deck import short_ranks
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

    A short deck has no suits, so its events give every card as a club.
    """

    kind: Kind
    seat: int
    cards: tuple[int, ...]
    scored: Count
    scores: tuple[int, ...]  # by seat, after the event
    count: int  # the count of the pegging, after the card and before any restart

    @property
    def points(self) -> int:
        return self.scored.total


class _EventLog:
    """The events so far, with the scores and the count after the last."""

    def __init__(self, before: Row) -> None:
        self.events: list[Event] = []
        self.scores = reading.scores(before)
        self.target = int(before[at.TARGET])
        self.count = 0
        self._suitless = bool(short_ranks(before))

    def add(self, kind: Kind, seat: int, cards: tuple[int, ...] = (), scored: Count = _NOTHING) -> None:
        if self._suitless:
            cards = _as_clubs(cards)
            by_rank = [found for found in scored.combinations if found.kind not in ("flush", "nobs")]
            scored = Count(tuple(replace(found, cards=_as_clubs(found.cards)) for found in by_rank))
        players = len(self.scores)
        for other in range(players):
            if rules.side_of(players, other) == rules.side_of(players, seat):
                self.scores[other] = min(self.scores[other] + scored.total, self.target)
        self.events.append(Event(kind, seat, cards, scored, tuple(self.scores), self.count))


def _as_clubs(cards: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(4 * rank_of(card) for card in cards)


def events_between(before: Row, after: Row) -> list[Event]:
    """The events of the one move that led from the state `before` to the state `after`."""
    log = _EventLog(before)
    seat = int(before[at.TURN])
    starter = int(after[at.STARTER])
    if before[at.PHASE] == at.PLAYING:
        _add_lay(log, before, after)
    else:
        log.add("discard", seat)
        if after[at.PHASE] != at.DISCARDING:
            heels = (Combination("heels", (starter,), int(after[at.HEELS])),) if after[at.HEELS] else ()
            log.add("cut", seat, (starter,), Count(heels))
    log.count = 0
    for turn in range(after[at.SHOWN]):
        cards = tuple(sorted(rules.shown_cards(after, turn)))
        is_crib = turn == int(after[at.PLAYERS])
        scored = score_hand(cards, starter, is_crib)
        log.add("crib" if is_crib else "hand", rules.shown_by(after, turn), cards, scored)
    if after[at.PHASE] == at.GAME_OVER:
        log.add("win", log.events[-1].seat)
    return log.events


def _add_lay(log: _EventLog, before: Row, after: Row) -> None:
    """The card laid, each go that it forces, and the point for the last card of a count."""
    players = int(after[at.PLAYERS])
    seat, card = reading.plays(after)[-1]
    in_count = [*reading.cards_in_count(before), card]
    scored = score_play(in_count)
    log.count = pips(in_count)
    log.add("lay", seat, (card,), scored)
    for_go = int(after[at.PEGGED + before[at.LAID]]) - scored.total
    for places in range(1, players):
        other = (seat + places) % players
        # A restart of the count has cleared SAID_GO, but then whoever still holds a card was skipped.
        skipped = after[at.HELD + other] if for_go else after[at.SAID_GO + other]
        if skipped and not before[at.SAID_GO + other]:
            log.add("go", other)
    if for_go:
        kind = "last card" if after[at.LAID] == players * at.KEPT else "go"
        log.add("last card", seat, (), Count((Combination(kind, (card,), for_go),)))
