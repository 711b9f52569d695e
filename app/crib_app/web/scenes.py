"""One seat's view of a position, as the page draws it."""

from collections.abc import Iterable

from crib_app.web.replies import Reply
from crib_env.deck.cards import card_text
from crib_env.engine import reading, rules
from crib_env.engine.reading import Row, View


class Scene(Reply):
    """Lists of numbers go by seat. A card is written as in "5H"."""

    players: int
    target: int
    seat: int
    dealer: int
    own_crib: bool
    turn: int | None
    discarding: bool
    scores: list[int]
    hand: list[str]
    discards: list[str]
    held: list[int]
    starter: str | None
    plays: list[tuple[int, str]]
    count: int
    count_start: int
    legal: list[str]
    cards_wanted: int


def texts(cards: Iterable[int]) -> list[str]:
    return list(map(card_text, cards))


def scene(view: Row) -> Scene:
    seen = View(view)
    legal = seen.legal_cards
    return Scene(
        players=seen.players,
        target=seen.target,
        seat=seen.seat,
        dealer=seen.dealer,
        own_crib=rules.side_of(seen.players, seen.seat) == rules.side_of(seen.players, seen.dealer),
        turn=seen.turn,
        discarding=seen.discarding,
        scores=seen.scores,
        hand=texts(seen.hand),
        discards=texts(seen.discards),
        held=seen.held,
        starter=None if seen.starter is None else card_text(seen.starter),
        plays=[(seat, card_text(card)) for seat, card in seen.plays],
        count=seen.count,
        count_start=seen.count_start,
        legal=texts(legal),
        cards_wanted=reading.cards_in_move(view) if legal else 0,
    )
