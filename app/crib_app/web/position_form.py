"""A position as the analysis page's form holds it, and so as its URL does. The person is always seat 0."""

from typing import Annotated

from pydantic import BaseModel, Field

from crib_env.deck.cards import card_text, cards_text, read_cards
from crib_env.engine import rules
from crib_env.engine.checks import check_table
from crib_env.engine.reading import Row, View
from crib_env.errors import BadInput
from crib_records.notes.plays import read_play
from crib_records.notes.position import BadField, WrittenPosition, about, noted_starter
from crib_records.notes.scores import Scores, read_scores
from crib_records.notes.seen import Seen

Text = Annotated[str, Field(max_length=400)]

SEATS = {2: ("You", "Opponent"), 3: ("You", "West", "East"), 4: ("You", "West", "Partner", "East")}
_ALSO_CALLED = {
    "You": ("me", "i", "south"),
    "Opponent": ("opp", "they", "them", "he", "she", "north"),
    "West": ("w", "left"),
    "Partner": ("n", "north", "p"),
    "East": ("e", "right"),
}


class PositionForm(BaseModel, extra="forbid"):
    players: int = Field(default=2, ge=2, le=4)
    target: int = 121
    dealer: int = 0
    scores: Text = ""  # one for each side, the person's first; a star marks the dealer's
    hand: Text = ""  # with or without the person's cards that have been thrown or laid
    discards: Text = ""
    starter: Text = ""
    plays: Text = ""  # in order, with any gos; a seat's name, or `2:` for seat 2, may go before either

    @classmethod
    def from_view(cls, view: Row) -> "PositionForm":
        seen = View(view)
        seat = seen.seat
        players = seen.players
        starter = noted_starter(view)
        scores = seen.scores
        plays = seen.plays
        return cls(
            players=players,
            target=seen.target,
            dealer=(seen.dealer - seat) % players,
            scores="-".join(map(str, (scores[seat:] + scores[:seat])[: rules.side_count(players)])),
            hand=cards_text(sorted(seen.hand + [card for who, card in plays if who == seat])),
            discards=cards_text(seen.discards),
            starter="" if starter is None else card_text(starter),
            plays=", ".join(
                f"{SEATS[players][(who - seat) % players]} {card_text(card)}" for who, card in plays
            ),
        )

    def to_view(self) -> Row:
        return self.read().view

    def read(self) -> WrittenPosition:
        """Raises a `BadField`, which may be a question."""
        seen = self.seen()
        scores = self.by_seat()
        if max(scores) >= self.target:
            raise BadField("scores", f"a game to {self.target} is over once a score is {max(scores)}")
        view, notes = seen.position(scores, self.target)
        if "dealer" in self.model_fields_set and seen.dealer != self.dealer:
            starred = seen.names[seen.dealer]
            notes = (f"The star in the scores contradicts Dealer, which is now {starred}.", *notes)
        return WrittenPosition(view, notes)

    def by_seat(self) -> list[int]:
        return self._scores().by_seat

    def seen(self) -> Seen:
        with about("target"):
            check_table(self.players, self.target)
        names = SEATS[self.players]
        dealer = self._dealer()
        called = {
            word: seat
            for seat, name in enumerate(names)
            for word in (name.lower(), str(seat), *_ALSO_CALLED[name])
        }
        with about("hand"):
            hand = read_cards(self.hand)
            if len(hand) > (dealt := rules.cards_dealt(self.players)):
                raise BadInput(f"you are dealt {dealt} cards, and this is {len(hand)}")
        with about("discards"):
            discards = read_cards(self.discards)
        with about("starter"):
            starter = read_cards(self.starter, 1)[0] if self.starter.strip() else None
        with about("plays"):
            return Seen(
                names, dealer, hand, discards, starter, read_play(self.plays, called | {"dealer": dealer})
            )

    def _scores(self) -> Scores:
        with about("scores"):
            return read_scores(self.scores, self.players, SEATS[self.players])

    def _dealer(self) -> int:
        names = SEATS[self.players]
        starred = self._scores().dealing
        seats = [seat for seat in range(self.players) if starred in (None, rules.side_of(self.players, seat))]
        if self.dealer in seats or len(seats) == 1:
            return self.dealer if self.dealer in seats else seats[0]
        choices = {names[seat]: str(seat) for seat in seats}
        raise BadField("dealer", f"who dealt: {' or '.join(choices)}?", choices)
