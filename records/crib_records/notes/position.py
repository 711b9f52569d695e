"""A position as a person notes it: perhaps by ranks alone, with the throw forgotten or the seats left out."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from crib_env import layout as at
from crib_env.deck.cards import JACK, RANKS, Written, card_text, check_distinct, read_cards
from crib_env.deck.suits import SUITS_CHOSEN, deal_with_suits
from crib_env.engine import reading, rules
from crib_env.engine.scoring import rank_pips
from crib_env.errors import BadInput
from crib_env.formats.files import plain_keys, validated
from crib_env.formats.position import Number, Position, parse_position
from crib_env.layout import Row
from crib_records.notes.pegging import Laid, Pegging, gathered, last_gos, without
from crib_records.notes.plays import Noted, play_text, written_text

THROW_UNKNOWN = "The throw to the crib is not known, so every likely one is allowed for."
STARTER_UNKNOWN = "The starter is not known, so the figures are averages over every starter."


class WrittenPosition(NamedTuple):
    view: Row  # An unknown throw or starter is NONE here, so this is for the coach and not for agents.
    notes: tuple[str, ...]


@dataclass(frozen=True)
class PlaySoFar:
    """A play that is being entered, as it stands after its last card or go."""

    laid: list[Laid]
    held: list[Written]  # by seat 0
    over: bool
    turn: int
    ranks: list[int]  # those that the seat could lay
    may_go: bool
    passing: list[int]  # the seats that have said go since the last card
    count: int
    count_start: int
    pegged: list[int]  # by seat, with his heels


class BadField(BadInput):
    """One part of what was written is wrong or, if there are `choices`, could be read in several ways."""

    def __init__(self, field: str, cause: str, choices: Mapping[str, str] | None = None) -> None:
        super().__init__(cause)
        self.field = field
        self.choices = dict(choices or {})  # each answer, and what the field then holds


@contextlib.contextmanager
def about(field: str) -> Iterator[None]:
    """Any `BadInput` from inside is the fault of this field."""
    try:
        yield
    except BadField:
        raise
    except BadInput as error:
        raise BadField(field, str(error)) from None


@dataclass(frozen=True)
class Seen:
    """What seat 0 noted of a deal. Its hand may have the cards that it threw, and those that it laid."""

    names: Sequence[str]
    dealer: int
    hand: list[Written]
    discards: list[Written] = field(default_factory=list)
    starter: Written | None = None
    plays: list[Noted] = field(default_factory=list)

    @property
    def to_throw(self) -> int:
        return rules.cards_dealt(len(self.names)) - at.KEPT

    @property
    def kept(self) -> list[Written]:
        """The hand, less any discards that are in it."""
        if len(self.hand) <= at.KEPT:
            return [card for card in self.hand if card.suit is None or card not in self.discards]
        makes_the_deal = len(self.hand) + len(self.discards) == at.KEPT + self.to_throw
        if makes_the_deal and not set(self.hand) & set(self.discards):
            return self.hand
        cards, places = gathered(self.hand, self.discards)
        if len(cards) > len(self.hand) == at.KEPT + self.to_throw:
            raise BadField("discards", f"{written_text(cards[-1])} is not among your cards")
        return without(cards, places)

    @property
    def is_a_lead_before_the_cut(self) -> bool:
        """Whether pone has given the four cards kept, and no starter."""
        is_pone = self.dealer == len(self.names) - 1
        has_thrown = len(self.kept) == at.KEPT and len(self.discards) in (0, self.to_throw)
        return is_pone and has_thrown and self.starter is None and not self.plays

    @property
    def pegging(self) -> Pegging:
        return Pegging(self.names, self.dealer, self.still_held)

    def still_held(self, seat: int, laid: list[Written]) -> list[Written]:
        kept = self.kept
        if seat:
            if mine := [card for card in laid if card.suit is not None and card in kept]:
                raise BadInput(f"{written_text(mine[0])} is one of your cards")
            return []
        if len(kept) < at.KEPT:
            return [card for card in kept if card.suit is None or card not in laid]
        cards, places = gathered(kept, laid)
        if len(cards) > at.KEPT:
            raise BadInput(f"{written_text(cards[-1])} is not among the cards that you kept")
        return without(cards, places)

    def readings(self) -> list[list[Laid]]:
        """Each way that the cards could have been laid, whoever is to play next."""
        kept = self.kept
        if len(self.discards) not in (0, self.to_throw):
            raise BadField("discards", f"you threw {_cards(self.to_throw)}, not {len(self.discards)}")
        if len(kept) > at.KEPT:
            raise BadField(
                "discards", f"say which of your {len(kept)} cards you threw, or give only those you kept"
            )
        if self.starter is None:
            raise BadField("starter", "the starter is cut before the play, so it must be given")
        laid = [entry.card for entry in self.plays if entry.card]
        with about("starter"):
            check_distinct([*kept, *self.discards, self.starter])
        with about("plays"):
            check_distinct([*self.discards, self.starter, *laid])
            found = self.pegging.readings(self.plays)
        sizes = [len(_own(each)) + len(self.still_held(0, _own(each))) for each in found]
        if at.KEPT not in sizes:
            cause = f"you keep four cards, and with those that you laid this makes {max(sizes)}"
            raise BadField("hand", cause)
        return [each for each, size in zip(found, sizes, strict=True) if size == at.KEPT]

    def only(self, readings: list[list[Laid]]) -> list[Laid]:
        """The one reading, or else a question about the first card on which they differ."""
        if len(readings) == 1:
            return readings[0]
        place, seats = next(
            (place, seats)
            for place, laid in enumerate(zip(*readings, strict=True))
            if len(seats := sorted({seat for seat, _ in laid})) > 1
        )
        spot, card = [(spot, entry.card) for spot, entry in enumerate(self.plays) if entry.card][place]
        choices = {
            self.names[seat]: play_text(
                [*self.plays[:spot], Noted(seat, card), *self.plays[spot + 1 :]], self.names
            )
            for seat in seats
        }
        raise BadField(
            "plays", f"who laid {written_text(card)}, card {place + 1}: {' or '.join(choices)}?", choices
        )

    def position(self, scores: Sequence[int], target: int) -> WrittenPosition:
        """With seat 0 to move. Raises a `BadField`."""
        given: dict[str, Any] = {"players": len(self.names), "target": target, "scores": scores}
        given |= {"seat": 0, "dealer": self.dealer}
        hand = self.kept
        laid: list[Laid] = []
        if self.is_a_lead_before_the_cut:
            return _before_the_cut(given, hand, self._thrown())
        if self.starter is None and not self.plays and len(self.discards) < self.to_throw:
            if (count := len(hand) + len(self.discards)) != at.KEPT + self.to_throw:
                hint = "; once you have thrown, give the starter too" * (count <= at.KEPT)
                raise BadField(
                    "hand", f"you are dealt {at.KEPT + self.to_throw} cards, and this is {count}{hint}"
                )
        else:
            laid = self.only(self._to_move(self.readings()))
            hand = self.still_held(0, _own(laid))
            if len(self.kept) == at.KEPT:  # The hand may have the suits that the play lacks.
                cards, places = gathered(self.kept, _own(laid))
                own = iter(cards[place] for place in places)
                laid = [(seat, card if seat else next(own)) for seat, card in laid]
        with about("plays" if laid else "hand"):
            view, notes = _completed(given, hand, self._thrown(), self.starter, laid)
        slips = [f"In the play, {slip}." for slip in self.pegging.miscalls(self.plays, laid)]
        return WrittenPosition(view, (*notes, *slips))

    def play_so_far(self) -> PlaySoFar:
        """For a play that is being entered: since its last card, only the gos that are noted were said."""
        laid = self.only(self.readings())
        passing = self.pegging.passing(laid, last_gos(self.plays))
        state = self.pegging.state_after(laid, passing)
        turn = int(state[at.TURN])
        count = int(state[at.COUNT])
        pegged = reading.scores(state)
        if self.starter and self.starter.rank == JACK:
            pegged = [points + more for points, more in zip(pegged, self.pegging.heels(), strict=True)]
        not_ruled_out = range(state[at.GO_ROOM + turn], len(RANKS))
        ranks = [rank for rank in not_ruled_out if count + rank_pips(rank) <= at.MAX_COUNT]
        return PlaySoFar(
            laid=laid,
            held=self.still_held(0, _own(laid)),
            over=bool(state[at.PHASE] > at.PLAYING),
            turn=turn,
            ranks=ranks,
            may_go=turn != 0 and len(ranks) < len(not_ruled_out),
            passing=passing,
            count=count,
            count_start=int(state[at.COUNT_START]),
            pegged=pegged,
        )

    def _thrown(self) -> list[Written]:
        """The discards, with any suits that only the hand has."""
        if len(self.hand) == len(self.kept):
            return self.discards
        cards, places = gathered(self.hand, self.discards)
        return [cards[place] for place in places]

    def _to_move(self, readings: list[list[Laid]]) -> list[list[Laid]]:
        states = [self.pegging.state_after(laid) for laid in readings]
        ours = [
            laid
            for laid, state in zip(readings, states, strict=True)
            if state[at.TURN] == 0 and state[at.HELD]
        ]
        if not ours and not states[0][at.HELD]:
            raise BadField("plays", "you have laid all your cards, so you have no move")
        if not ours:
            name = self.names[states[0][at.TURN]]
            count = states[0][at.COUNT]
            raise BadField(
                "plays", f"it is {name}'s turn, on a count of {count}: add the card that {name} laid"
            )
        fitting = []
        fault = None
        for laid in ours:
            try:
                self.pegging.check_gos(laid, last_gos(self.plays))
                fitting.append(laid)
            except BadInput as error:
                fault = str(error)
        if not fitting:
            raise BadField("plays", str(fault))
        return fitting


def _loose_cards(value: Any) -> Any:
    cards = [value] if isinstance(value, str) else value or []
    return (
        [card for text in cards for card in read_cards(str(text) if type(text) is int else text)]
        if isinstance(cards, list | tuple)
        else value
    )


def _loose_card(value: Any) -> Any:
    return read_cards(str(value) if type(value) is int else value, 1)[0]


LooseCard = Annotated[Written, BeforeValidator(_loose_card)]
LooseCards = Annotated[list[Written], Field(max_length=at.MAX_DEALT), BeforeValidator(_loose_cards)]


class _Loose(Position):
    hand: LooseCards  # type: ignore[assignment]
    discards: LooseCards = []  # type: ignore[assignment]  # noqa: RUF012
    starter: LooseCard | None = None  # type: ignore[assignment]
    plays: Annotated[list[tuple[Number, LooseCard]] | None, Field(max_length=at.MAX_PLAYS)] = None  # type: ignore[assignment]


def read_position(value: Any) -> WrittenPosition:
    """From parsed JSON, as `parse_position` takes it, but suits and the throw may be left out."""
    loose = validated(_Loose, value)
    is_pone = loose.seat == (loose.dealer + 1) % max(loose.players, 1)
    if is_pone and len(loose.hand) == at.KEPT and loose.starter is None and not loose.plays:
        return _before_the_cut(plain_keys(value), loose.hand, loose.discards)
    return _completed(plain_keys(value), loose.hand, loose.discards, loose.starter, loose.plays or [])


def noted_starter(view: Row) -> int | None:
    """The starter, unless it is still to be cut or was not noted."""
    starter = reading.starter(view)
    return None if starter == at.NONE else starter


def _before_the_cut(given: dict[str, Any], hand: list[Written], thrown: list[Written]) -> WrittenPosition:
    """Pone's lead, with NONE for the starter."""
    ranks = {card.rank for card in (*hand, *thrown)}
    # Any starter will do to check the rest, but for a jack, which would peg.
    starter = Written(min(set(range(JACK)) - ranks), 0)
    with about("hand"):
        view, notes = _completed(given, hand, thrown, starter, [])
    view[at.STARTER] = at.NONE
    return WrittenPosition(view, (*notes, STARTER_UNKNOWN))


def _completed(
    given: dict[str, Any],
    hand: list[Written],
    thrown: list[Written],
    starter: Written | None,
    laid: list[Laid],
) -> WrittenPosition:
    """`given` has the rest of a position's keys."""
    table = validated(Position, given | {"hand": [], "discards": [], "starter": None, "plays": []})
    seats = sorted({table.seat, *(seat for seat, _ in laid)}, key=lambda seat: seat != table.seat)
    hands = [[card for who, card in laid if who == seat] for seat in seats]
    hands[0] += hand + thrown
    cut, dealt = deal_with_suits(hands, starter)
    texts = {seat: map(card_text, cards) for seat, cards in zip(seats, dealt, strict=True)}
    plays = [(seat, next(texts[seat])) for seat, _ in laid]
    own = list(texts[table.seat])
    discards = own[len(hand) :]
    forgotten = cut is not None and not thrown
    if forgotten:  # Any will do to check the rest, and low cards are the ones that no go needs.
        free = sorted(set(range(52)) - {cut, *(card for cards in dealt for card in cards)})
        discards = list(map(card_text, free[: rules.cards_dealt(table.players) - at.KEPT]))
    cards = {"hand": own[: len(hand)], "discards": discards, "plays": plays}
    view = parse_position(given | cards | {"starter": None if cut is None else card_text(cut)}).to_view()
    if forgotten:
        view[rules.hand_at(table.seat) :][at.KEPT : at.MAX_DEALT] = at.NONE
    chosen = any(card.suit is None for cards in (*hands, [starter] if starter else []) for card in cards)
    return WrittenPosition(view, (SUITS_CHOSEN,) * chosen + (THROW_UNKNOWN,) * forgotten)


def _own(laid: list[Laid]) -> list[Written]:
    return [card for seat, card in laid if seat == 0]


def _cards(count: int) -> str:
    return "one card" if count == 1 else "two cards"
