"""Who laid each card of a noted play, worked out from the rules and from what each seat is known to hold."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import takewhile

import numpy as np

from crib_env import layout as at
from crib_env.deck.cards import JACK, RANKS, Written
from crib_env.engine import dealing, reading, rules
from crib_env.engine.bits import rank_of
from crib_env.engine.events import Event, events_between
from crib_env.engine.scoring import rank_pips
from crib_env.errors import BadInput
from crib_env.formats.position import STAND_IN
from crib_env.layout import Row
from crib_records.notes.plays import Noted, written_text

Laid = tuple[int, Written]  # a seat and its card

# Up to this count any card fits, so a card out of turn cannot be a missed go.
_ANY_CARD_FITS = 21


class Impossible(BadInput):
    """No play could have gone so."""

    def __init__(self, cause: str, place: int) -> None:
        super().__init__(cause)
        self.place = place  # of the card at fault, from 0


class _Slip(IntEnum):
    """Why a seat cannot have laid a card. If no seat can, the highest is likeliest to be the true slip."""

    NOT_HELD = 0
    OUT_OF_TURN = 1
    FALSE_GO = 2
    HAD_TO_PLAY = 3
    OVER_31 = 4


class _Fault(BadInput):
    def __init__(self, cause: str, slip: _Slip) -> None:
        super().__init__(cause)
        self.slip = slip


def possessive(name: str) -> str:
    return "your" if name.casefold() in ("you", "me", "i") else f"{name}'s"


def gathered(hand: Sequence[Written], mentions: Sequence[Written]) -> tuple[list[Written], list[int]]:
    """The hand, with any suits and cards that only the mentions have, and each mention's place in it."""
    cards = list(hand)
    places: dict[int, int] = {}
    # Mentions with suits go first, since they have fewer places to choose from.
    for number, card in sorted(enumerate(mentions), key=lambda mention: mention[1].suit is None):
        free = [
            place
            for place, held in enumerate(cards)
            if held.rank == card.rank and place not in places.values()
        ]
        same = [place for place in free if cards[place] == card]
        fitting = same or [place for place in free if None in (card.suit, cards[place].suit)]
        if not fitting:
            fitting = [len(cards)]
            cards.append(card)
        places[number] = fitting[0]
        if card.suit is not None:
            cards[fitting[0]] = card
    return cards, [places[number] for number in range(len(mentions))]


def without(cards: Sequence[Written], places: Collection[int]) -> list[Written]:
    return [card for place, card in enumerate(cards) if place not in places]


def last_gos(noted: Sequence[Noted]) -> list[int | None]:
    """Who said each go since the last card, where that was written."""
    return [entry.seat for entry in takewhile(lambda entry: not entry.card, reversed(noted))][::-1]


@dataclass(frozen=True)
class Pegging:
    """What is known of a deal before its play is read. It runs the rules by ranks, with scores from 0."""

    names: Sequence[str]
    dealer: int
    # From a seat and the cards that it laid, those that it is known to hold still. It raises `BadInput`
    # if the seat cannot have laid them.
    still_held: Callable[[int, list[Written]], list[Written]]

    def readings(self, noted: Sequence[Noted]) -> list[list[Laid]]:
        """Every way that the seats could have laid these cards. Raises `Impossible` if there is none.

        Where running counts or points were written, only the ways that fit them best are given.
        """
        found: list[list[Laid]] = [[]]
        gos: list[int | None] = []
        for entry in noted:
            if entry.card is None:
                gos.append(entry.seat)
            else:
                found = self._one_card_on(found, gos, entry.seat, entry.card)
                gos = []
        if len(found) == 1:
            return found
        misfits = [len(self.miscalls(noted, laid)) for laid in found]
        return [laid for laid, count in zip(found, misfits, strict=True) if count == min(misfits)]

    def miscalls(self, noted: Sequence[Noted], laid: Sequence[Laid]) -> list[str]:
        """A clause for each running count, or figure for points, that the cards do not bear out."""
        entries = [entry for entry in noted if entry.card]
        if not any(entry.running_count is not None or entry.points for entry in entries):
            return []
        found = []
        drift = 0  # A wrong count is carried on to the next card, which is no second slip.
        for entry, (_, card), events in zip(entries, laid, self._follow(laid)[1], strict=True):
            count = events[0].count
            if count == rank_pips(card.rank):
                drift = 0
            # The point for a go may be written with the card, or apart from it.
            pegs = (events[0].points, sum(event.points for event in events))
            # One figure in brackets is the count to some, and the points to others.
            as_points = not entry.points and entry.running_count in pegs
            if entry.running_count not in (None, count, count + drift) and not as_points:
                found.append(
                    f"the {written_text(card)} makes the count {count}, but {entry.running_count} is written"
                )
                drift = (entry.running_count or 0) - count
            elif entry.points and not {sum(entry.points), entry.points[-1]} & set(pegs):
                written = sum(entry.points)
                found.append(f"the {written_text(card)} for {count} pegs {pegs[1]}, but {written} is written")
        return found

    def state_after(self, laid: Sequence[Laid], passing: Collection[int] | None = None) -> Row:
        """The state that the rules reach.

        After the last card, each seat with hidden cards says go if it could. Given `passing`, only those do.
        """
        return self._follow(laid, passing)[0]

    def events(self, laid: Sequence[Laid], passing: Collection[int]) -> list[Event]:
        return [event for events in self._follow(laid, passing)[1] for event in events]

    def passing(self, laid: Sequence[Laid], gos: Sequence[int | None]) -> list[int]:
        """The seats that said the `gos` after the last card."""
        seats: list[int] = []
        for seat in gos:
            state = self.state_after(laid, seats)
            if state[at.COUNT]:  # Otherwise the word was for the point, and nobody passed.
                seats.append(int(state[at.TURN]) if seat is None else seat)
        return seats

    def heels(self) -> list[int]:
        """By seat, what a jack cut for the starter pegs."""
        state = self._dealt([])
        state[at.PHASE] = at.DISCARDING
        state[at.TURN] = self.dealer
        state[at.STARTER] = 4 * JACK
        state[at.HELD + self.dealer] += 1
        rules.move(state, STAND_IN)
        return reading.scores(state)

    def check_gos(self, laid: list[Laid], gos: list[int | None], following: Laid | None = None) -> None:
        """Raise `BadInput` unless each go could be said, and the `following` card laid after them."""
        state = self._dealt([*laid, following] if following else laid)
        for seat, card in laid:
            self._lay(state, seat, card)
        said = state[at.SAID_GO : at.SAID_GO + len(self.names)]
        for who in gos:
            # A go is also what people call the point for the last card of a count.
            if not laid or (state[at.COUNT] and not (said.any() if who is None else said[who])):
                cannot = "nobody can" if who is None else f"{self.names[who]} cannot"
                raise _Fault(f"{cannot} have said go on {state[at.COUNT]}", _Slip.FALSE_GO)
        if following:
            self._lay(state, *following)

    def _one_card_on(
        self, readings: list[list[Laid]], gos: list[int | None], seat: int | None, card: Written
    ) -> list[list[Laid]]:
        players = len(self.names)
        longer, faults = [], []
        for laid in readings:
            last = laid[-1][0] if laid else self.dealer
            in_turn = [(last + places) % players for places in range(1, players + 1)]
            for who in in_turn if seat is None else [seat]:
                try:
                    self.check_gos(laid, gos, (who, card))
                    longer.append([*laid, (who, card)])
                except _Fault as fault:
                    faults.append(fault)
        if not longer:
            raise Impossible(str(max(faults, key=lambda fault: fault.slip)), len(readings[0]))
        return longer

    def _follow(
        self, laid: Sequence[Laid], passing: Collection[int] | None = None
    ) -> tuple[Row, list[list[Event]]]:
        """The last state, and each card's events."""
        state = self._dealt(laid)
        events = []
        for number, (seat, card) in enumerate(laid, 1):
            if passing is not None and number == len(laid):
                self._lower_hidden_cards(state, passing)
            before = state.copy()
            self._lay(state, seat, card)
            events.append(events_between(before, state))
        return state, events

    def _dealt(self, laid: Sequence[Laid]) -> Row:
        """The start of the play. A hidden card is a king, which is the one that no go rules out."""
        state = np.zeros(at.SIZE, np.int8)
        state[at.PLAYERS] = len(self.names)
        state[at.TARGET] = 121
        dealing.clear_table(state, self.dealer)
        state[at.PHASE] = at.PLAYING
        for seat, name in enumerate(self.names):
            own = [card for who, card in laid if who == seat]
            try:
                cards = [4 * card.rank for card in own + self.still_held(seat, own)]
            except BadInput as error:
                raise _Fault(str(error), _Slip.NOT_HELD) from None
            if len(cards) > at.KEPT:
                raise _Fault(f"{written_text(own[-1])} is one card too many for {name}", _Slip.NOT_HELD)
            hand = rules.hand_at(seat)
            state[hand : hand + at.KEPT] = sorted(cards) + [STAND_IN] * (at.KEPT - len(cards))
            state[at.HELD + seat] = at.KEPT
        return state

    def _lay(self, state: Row, seat: int, card: Written) -> None:
        count = int(state[at.COUNT])
        turn = int(state[at.TURN])
        name, text = self.names[seat], written_text(card)
        if turn != seat:
            lowest = rank_of(int(state[rules.hand_at(turn)]))
            if count > _ANY_CARD_FITS and lowest < rank_of(STAND_IN):
                cause = f"{self.names[turn]} had to lay the {RANKS[lowest]} on {count}, before {text}"
                raise _Fault(cause, _Slip.HAD_TO_PLAY)
            cause = f"{name} laid {text}, but it was {possessive(self.names[turn])} turn"
            raise _Fault(f"{cause}, on a count of {count}", _Slip.OUT_OF_TURN)
        if not rules.is_legal(state, 4 * card.rank):
            cause = f"{name} cannot have laid {text}, for a count of {count + rank_pips(card.rank)}"
            raise _Fault(cause, _Slip.OVER_31)
        rules.move(state, 4 * card.rank)

    def _lower_hidden_cards(self, state: Row, passing: Collection[int]) -> None:
        """Make the hidden cards of seats that are not `passing` as low as their earlier gos allow."""
        for seat in set(range(len(self.names))) - set(passing):
            hand = state[rules.hand_at(seat) :][: state[at.HELD + seat]]
            # Known cards are clubs here, so a diamond is never taken for one of them.
            hand[hand == STAND_IN] = 4 * state[at.GO_ROOM + seat] + 1
            hand.sort()
