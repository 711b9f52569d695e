"""The play as people note it: cards in order, perhaps without suits, with a name or a go here and there."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crib_env import layout as at
from crib_env.deck.cards import JACK, RANKS, SUITS, Written, read_cards
from crib_env.engine import dealing, reading, rules
from crib_env.engine.scoring import rank_pips
from crib_env.errors import BadInput
from crib_env.formats.position import STAND_IN
from crib_env.layout import Row


class Noted(NamedTuple):
    """A card laid or, with no card, a go."""

    seat: int | None
    card: Written | None


Laid = tuple[int, Written]


class Impossible(BadInput):
    """No play could have gone so."""

    def __init__(self, cause: str, place: int) -> None:
        super().__init__(cause)
        self.place = place  # of the card at fault, from 0


def written_text(card: Written) -> str:
    return RANKS[card.rank] + ("" if card.suit is None else SUITS[card.suit])


def read_play(text: str, seats: Mapping[str, int]) -> list[Noted]:
    """`seats` has every name in lower case. A name goes before its card; one like a card needs a colon."""
    names = [re.escape(name) + (r"(?=\s*:)" if _is_card(name) else "") for name in seats]
    marks = rf"(?<![\w])({'|'.join(sorted(names, key=len, reverse=True))}|go|pass)(?![\w])\s*(?:says\b|:)?"
    noted, name = list[Noted](), None
    for place, part in enumerate(re.split(marks, text, flags=re.IGNORECASE)):
        if place % 2 and part.lower() in seats:
            if name is not None:
                break
            name = part
            continue
        for card in [None] if place % 2 else read_cards(re.sub(r"[.!|/]", " ", part)):
            noted.append(Noted(None if name is None else seats[name.lower()], card))
            name = None
    if name is not None:
        raise BadInput(f"no card follows {name}: write the name first, as in {name}: 5H")
    if sum(card is not None for _, card in noted) > at.MAX_PLAYS:
        raise BadInput(f"no deal has more than {at.MAX_PLAYS} cards laid")
    return noted


def play_text(noted: Sequence[Noted], names: Sequence[str]) -> str:
    return ", ".join(
        ("" if seat is None else f"{names[seat]} ") + ("go" if card is None else written_text(card))
        for seat, card in noted
    )


def gathered(hand: Sequence[Written], mentions: Sequence[Written]) -> tuple[list[Written], list[int]]:
    """The hand, with any suits and cards that only the mentions have, and each mention's place in it."""
    cards, places = list(hand), dict[int, int]()
    for number, card in sorted(enumerate(mentions), key=lambda each: each[1].suit is None):
        free = [
            place
            for place, held in enumerate(cards)
            if held.rank == card.rank and place not in places.values()
        ]
        fitting = [place for place in free if cards[place] == card] or [
            place for place in free if None in (card.suit, cards[place].suit)
        ]
        if not fitting:
            cards.append(card)
        places[number] = place = fitting[0] if fitting else len(cards) - 1
        cards[place] = cards[place] if card.suit is None else card
    return cards, [places[number] for number in range(len(mentions))]


@dataclass(frozen=True)
class Table:
    """What is known of a deal before its play is read."""

    names: Sequence[str]
    dealer: int
    # From a seat and the cards that it laid, those that it is known to hold still. It raises `BadInput`
    # if the seat cannot have laid them.
    still_held: Callable[[int, list[Written]], list[Written]]

    def readings(self, noted: Sequence[Noted]) -> list[list[Laid]]:
        """Every way that the seats could have laid these cards. Raises `Impossible` if there is none."""
        found, gos = [list[Laid]()], list[int | None]()
        for seat, card in noted:
            if card is None:
                gos.append(seat)
                continue
            longer, faults = [], []
            for laid in found:
                last = laid[-1][0] if laid else self.dealer
                turns = [(last + places) % len(self.names) for places in range(1, len(self.names) + 1)]
                for who in turns if seat is None else [seat]:
                    try:
                        self.check_gos(laid, gos, (who, card))
                        longer.append([*laid, (who, card)])
                    except _Fault as fault:
                        faults.append(fault)
            if not longer:
                raise Impossible(str(max(faults, key=lambda fault: fault.weight)), len(found[0]))
            found, gos = longer, []
        return found

    def state_after(self, laid: Sequence[Laid], passing: Collection[int] | None = None) -> Row:
        """The state that the rules reach, by ranks and with scores from 0.

        After the last card, each seat with hidden cards says go if it could. Given `passing`, only those do.
        """
        state = self._dealt(laid)
        for number, (seat, card) in enumerate(laid):
            if passing is not None and number == len(laid) - 1:
                self._unhide(state, passing)
            self._lay(state, seat, card)
        return state

    def heels(self) -> list[int]:
        """By seat, what a jack cut for the starter pegs."""
        state = self._dealt([])
        state[at.PHASE], state[at.TURN], state[at.STARTER] = at.DISCARDING, self.dealer, 4 * JACK
        state[at.HELD + self.dealer] += 1
        rules.move(state, STAND_IN)
        return reading.scores(state)

    def check_gos(self, laid: list[Laid], gos: list[int | None], following: Laid | None = None) -> None:
        """That the `following` card could be laid, and each go said before it."""
        whole = [*laid, following] if following else laid
        state = self._dealt(whole)
        for seat, card in laid:
            self._lay(state, seat, card)
        for who in gos:
            # A go is also what people call the point for the last card of a count.
            said = state[at.SAID_GO : at.SAID_GO + len(self.names)]
            if not laid or (state[at.COUNT] and not (said.any() if who is None else said[who])):
                cannot = "nobody can" if who is None else f"{self.names[who]} cannot"
                raise _Fault(f"{cannot} have said go on {state[at.COUNT]}", 2)
        if following:
            self._lay(state, *following)

    def _dealt(self, laid: Sequence[Laid]) -> Row:
        state = np.zeros(at.SIZE, np.int8)
        state[at.PLAYERS], state[at.TARGET] = len(self.names), 121
        dealing.clear_table(state, self.dealer)
        state[at.PHASE] = at.PLAYING
        for seat, name in enumerate(self.names):
            own = [card for who, card in laid if who == seat]
            try:
                cards = [4 * card.rank for card in own + self.still_held(seat, own)]
            except BadInput as error:
                raise _Fault(str(error), 0) from None
            if len(cards) > at.KEPT:
                raise _Fault(f"{written_text(own[-1])} is one card too many for {name}", 0)
            hand = rules.hand_at(seat)
            state[hand : hand + at.KEPT] = sorted(cards) + [STAND_IN] * (at.KEPT - len(cards))
            state[at.HELD + seat] = at.KEPT
        return state

    def _lay(self, state: Row, seat: int, card: Written) -> None:
        count, turn, text = int(state[at.COUNT]), int(state[at.TURN]), written_text(card)
        if turn != seat:
            lowest = int(state[rules.hand_at(turn)]) // 4
            if count > 21 and lowest < STAND_IN // 4:
                raise _Fault(
                    f"{self.names[turn]} had to lay the {RANKS[lowest]} on {count}, before {text}", 3
                )
            whose = "your" if self.names[turn] == "You" else f"{self.names[turn]}'s"
            raise _Fault(f"{self.names[seat]} laid {text}, but it was {whose} turn, on a count of {count}", 1)
        if not rules.is_legal(state, 4 * card.rank):
            raise _Fault(
                f"{self.names[seat]} cannot have laid {text}, for a count of {count + rank_pips(card.rank)}",
                4,
            )
        rules.move(state, 4 * card.rank)

    def _unhide(self, state: Row, passing: Collection[int]) -> None:
        for seat in set(range(len(self.names))) - set(passing):
            hand = state[rules.hand_at(seat) :][: state[at.HELD + seat]]
            hand[hand == STAND_IN] = 4 * state[at.GO_ROOM + seat] + 1
            hand.sort()


class _Fault(BadInput):
    """Of several, the weightiest is the likeliest to be the writer's slip."""

    def __init__(self, cause: str, weight: int) -> None:
        super().__init__(cause)
        self.weight = weight


def _is_card(name: str) -> bool:
    try:
        return bool(read_cards(name))
    except BadInput:
        return name.isdigit()
