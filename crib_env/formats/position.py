"""A position: the view of the seat to move, as JSON for people and bots."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from crib_env import layout as at
from crib_env.deck.cards import card_text, cards_text, parse_card, parse_cards, ranks_text
from crib_env.deck.counting import pips
from crib_env.engine import dealing, reading, rules
from crib_env.engine.checks import check_table, checked_ranks, checked_scores, whole_number
from crib_env.engine.short_deck import set_short_ranks, short_ranks
from crib_env.engine.views import view_of
from crib_env.errors import BadInput
from crib_env.formats.files import plain_keys, validated
from crib_env.layout import Row

VERSION = 1  # A position without a version is of this first one.

# A king says go whenever any card could, so it can stand in for every card that a seat still hides.
STAND_IN = 51

_CARDS = {card_text(card): card for card in range(52)}
_IMPOSSIBLE_GOS = "the gos are impossible: too few high cards are left for the hands that said go"


def _card(text: Any) -> str:
    return text if isinstance(text, str) and text in _CARDS else card_text(parse_card(text))


def _listed(cards: Any) -> Any:
    return list(map(card_text, parse_cards(cards))) if isinstance(cards, str) else _or_empty(cards)


def _or_empty(items: Any) -> Any:
    return () if items is None else items


def _not_bool(number: Any) -> Any:
    if isinstance(number, bool):
        raise BadInput(f"expected a whole number, not {str(number).lower()}")
    return number


def _readable(version: int) -> int:
    if version != VERSION:
        raise BadInput(f"this release reads {VERSION}, and a position of {version} needs a newer cribbage-rl")
    return version


Number = Annotated[int, BeforeValidator(_not_bool), Field(ge=0, le=1000)]
CardText = Annotated[str, BeforeValidator(_card)]
CardTexts = Annotated[tuple[CardText, ...], Field(max_length=at.MAX_PLAYS), BeforeValidator(_listed)]
Plays = Annotated[
    tuple[tuple[Number, CardText], ...], Field(max_length=at.MAX_PLAYS), BeforeValidator(_or_empty)
]


class Position(BaseModel):
    """Cards are text, such as `5H`. `count` and `legal` follow from the rest, and are checked if given."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    version: Annotated[Number, AfterValidator(_readable), Field(exclude=True)] = VERSION
    players: Number = 2
    target: Number = 121
    seat: Number
    dealer: Number
    scores: Annotated[tuple[Number, ...], Field(max_length=at.MAX_SEATS)]
    hand: CardTexts
    discards: CardTexts = ()
    starter: CardText | None = None
    plays: Plays = ()
    count: Number | None = None
    legal: CardTexts | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_plain_keys(cls, value: Any) -> Any:
        return plain_keys(value)

    @classmethod
    def from_view(cls, view: Row) -> Self:
        seat = int(view[at.TURN])
        starter = reading.starter(view)
        if view[at.VIEWER] != seat or view[at.PHASE] > at.PLAYING:
            raise BadInput("a position is the view of the seat to move, in a deal that is not over")
        hand = tuple(map(card_text, reading.hand(view, seat)))
        return cls.model_construct(
            players=int(view[at.PLAYERS]),
            target=int(view[at.TARGET]),
            seat=seat,
            dealer=int(view[at.DEALER]),
            scores=tuple(reading.scores(view)),
            hand=hand,
            discards=tuple(map(card_text, reading.discards(view, seat))),
            starter=None if starter is None else card_text(starter),
            plays=tuple((who, card_text(card)) for who, card in reading.plays(view)),
            count=int(view[at.COUNT]),
            legal=hand[: rules.legal_count(view)],
        )

    def to_view(self) -> Row:
        """The view, or a `BadInput` that says why no deal leads here."""
        _check_numbers(self)
        _check_cards(self)
        view = view_of(_replayed(self), self.seat)
        if not dealing.deal_unseen(view.copy(), 0):
            raise BadInput(_IMPOSSIBLE_GOS)
        view[at.TARGET] = self.target
        view[at.SCORES : at.SCORES + self.players] = self.scores
        _check_derived(self, view)
        return view

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


class ShortDeckPosition(Position):
    """A position in the short deck of these `ranks`. It names seats and cards as that game's views do."""

    ranks: str

    @classmethod
    def from_view(cls, view: Row) -> Self:
        return super().from_view(view).model_copy(update={"ranks": ranks_text(short_ranks(view))})

    def to_view(self) -> Row:
        ranks = checked_ranks(self.ranks, self.players, self.target)
        view = super().to_view()
        seen = dealing.DECK & ~dealing.unseen_cards(view)
        set_short_ranks(view, ranks)
        if outside := seen & ~dealing.deck_of(view):
            raise BadInput(f"{card_text(dealing.lowest_card(outside))} is not in the deck {self.ranks}")
        if not np.array_equal(view_of(view, self.seat), view):
            raise BadInput("in a short deck the dealer is seat 1, and suits go in a fixed order, from clubs")
        if not dealing.deal_unseen(view.copy(), 0):
            raise BadInput(_IMPOSSIBLE_GOS)
        return view


def position_of(view: Row) -> Position:
    """The position of a view, which has `ranks` if it is of a short deck."""
    return (ShortDeckPosition if short_ranks(view) else Position).from_view(view)


def parse_position(value: Any, short_decks: bool = False) -> Position:
    """A position from parsed JSON. One that is malformed or impossible raises `BadInput`."""
    is_short = short_decks and isinstance(value, dict) and "ranks" in value
    position = validated(ShortDeckPosition if is_short else Position, value)
    position.to_view()
    return position


def _check_numbers(position: Position) -> None:
    check_table(position.players, position.target)
    checked_scores(list(position.scores), position.players, position.target)
    seats = [("seat", position.seat), ("dealer", position.dealer)]
    for name, seat in seats + [("a seat in plays", seat) for seat, _ in position.plays]:
        whole_number(name, seat, 0, position.players - 1)


def _check_cards(position: Position) -> None:
    seen = [*position.hand, *position.discards, position.starter, *(card for _, card in position.plays)]
    for card in seen:
        if seen.count(card) > 1:
            raise BadInput(f"{card} appears twice")
    dealt = rules.cards_dealt(position.players)
    thrown = len(position.discards)
    if position.starter is None and position.plays:
        raise BadInput("cards have been laid, so the starter must be given")
    if position.starter is None and thrown >= dealt - at.KEPT:
        raise BadInput("nothing is left to discard, so the starter must be given")
    if position.starter is not None and thrown != dealt - at.KEPT:
        raise BadInput(f"the starter has been cut, so discards must hold {dealt - at.KEPT}, not {thrown}")
    for seat in range(position.players):
        laid = sum(who == seat for who, _ in position.plays)
        if laid > at.KEPT:
            raise BadInput(f"seat {seat} has laid {laid} cards, and a hand has {at.KEPT}")
        if seat == position.seat and len(position.hand) != dealt - thrown - laid:
            raise BadInput(
                f"with {dealt} cards dealt, {thrown} discarded and {laid} laid, "
                f"hand must hold {dealt - thrown - laid}, not {len(position.hand)}"
            )


def _replayed(position: Position) -> Row:
    """The state that the rules reach from the deal, with stand-ins for hidden cards and scores from 0."""
    players = position.players
    dealt = rules.cards_dealt(players)
    state = np.zeros(at.SIZE, np.int8)
    state[at.PLAYERS] = players
    state[at.TARGET] = 121
    dealing.clear_table(state, position.dealer)
    for seat in range(players):
        known = [card for who, card in position.plays if who == seat]
        known += [*position.hand, *position.discards] if seat == position.seat else []
        cards = sorted(_CARDS[card] for card in known) + [STAND_IN] * (dealt - len(known))
        state[rules.hand_at(seat) : rules.hand_at(seat) + dealt] = cards
    if position.starter is not None:
        state[at.STARTER] = _CARDS[position.starter]

    discards = [_CARDS[card] for card in position.discards]
    while state[at.PHASE] == at.DISCARDING and (discards or state[at.TURN] != position.seat):
        rules.move(state, discards.pop() if state[at.TURN] == position.seat else STAND_IN)
    for number, (seat, card) in enumerate(position.plays):
        if state[at.TURN] != seat:
            raise BadInput(f"plays[{number}]: seat {seat} lays {card}, but {_whose_turn(state)}")
        if not rules.is_legal(state, _CARDS[card]):
            count = int(state[at.COUNT]) + pips([_CARDS[card]])
            raise BadInput(f"plays[{number}]: {card} takes the count to {count}, past 31")
        rules.move(state, _CARDS[card])
    if not position.hand:
        raise BadInput(f"seat {position.seat} has no cards left, so it has no move")
    if state[at.TURN] != position.seat:
        raise BadInput(f"seat {position.seat} is not to move: {_whose_turn(state)}")
    return state


def _whose_turn(state: Row) -> str:
    return f"it is the turn of seat {state[at.TURN]}, on a count of {state[at.COUNT]}"


def _check_derived(position: Position, view: Row) -> None:
    if position.count not in (None, int(view[at.COUNT])):
        raise BadInput(f"count is {position.count}, but the plays make it {view[at.COUNT]}")
    if position.legal is not None:
        legal = reading.hand(view, position.seat)[: rules.legal_count(view)]
        if sorted(_CARDS[card] for card in position.legal) != legal:
            raise BadInput(f"legal does not match the position, where it is {cards_text(legal)}")
