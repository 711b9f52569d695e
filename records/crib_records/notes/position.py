"""A position as a person notes it: perhaps by ranks alone, with the throw forgotten or the seats left out."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from crib_env import layout as at
from crib_env.deck.cards import JACK, Written, card_text, read_cards
from crib_env.deck.suits import SUITS_CHOSEN, deal_with_suits
from crib_env.engine import reading, rules
from crib_env.errors import BadInput
from crib_env.formats.files import plain_keys, validated
from crib_env.formats.position import Number, Position, parse_position
from crib_env.layout import Row
from crib_records.notes.pegging import Laid

THROW_UNKNOWN = "The throw to the crib is not known, so every likely one is allowed for."
STARTER_UNKNOWN = "The starter is not known, so the figures are averages over every starter."


class WrittenPosition(NamedTuple):
    view: Row  # An unknown throw or starter is NONE here, so this is for the coach and not for agents.
    notes: tuple[str, ...]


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
        return lead_before_the_cut(plain_keys(value), loose.hand, loose.discards)
    return completed(plain_keys(value), loose.hand, loose.discards, loose.starter, loose.plays or [])


def noted_starter(view: Row) -> int | None:
    """The starter, unless it is still to be cut or was not noted."""
    starter = reading.starter(view)
    return None if starter == at.NONE else starter


def lead_before_the_cut(given: dict[str, Any], hand: list[Written], thrown: list[Written]) -> WrittenPosition:
    """Pone's lead, with NONE for the starter."""
    ranks = {card.rank for card in (*hand, *thrown)}
    # Any starter will do to check the rest, but for a jack, which would peg.
    starter = Written(min(set(range(JACK)) - ranks), 0)
    with about("hand"):
        view, notes = completed(given, hand, thrown, starter, [])
    view[at.STARTER] = at.NONE
    return WrittenPosition(view, (*notes, STARTER_UNKNOWN))


def completed(
    given: dict[str, Any],
    hand: list[Written],
    thrown: list[Written],
    starter: Written | None,
    laid: list[Laid],
) -> WrittenPosition:
    """The position with suits chosen for ranks alone. `given` has the rest of its keys."""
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
