"""A position as the analysis page's form holds it, and so as its URL does. The person is always seat 0."""

import re
from typing import Annotated

from pydantic import BaseModel, Field

from crib_env import layout as at
from crib_env import reading, rules
from crib_env.cards import card_text, cards_text, parse_cards
from crib_env.errors import BadInput
from crib_env.layout import Row
from crib_env.position import parse_position

Text = Annotated[str, Field(max_length=400)]


class PositionForm(BaseModel, extra="forbid"):
    players: int = Field(default=2, ge=2, le=4)
    target: int = 121
    dealer: int = 0
    scores: Text = ""  # one for each side, the person's first
    hand: Text = ""  # with any of the person's cards that have been laid
    discards: Text = ""
    starter: Text = ""
    plays: Text = ""  # in order; `2:` before a card says that seat 2 laid it

    @classmethod
    def from_view(cls, view: Row) -> "PositionForm":
        seat, players, starter = int(view[at.VIEWER]), int(view[at.PLAYERS]), reading.starter(view)
        scores, plays = reading.scores(view), reading.plays(view)
        return cls(
            players=players,
            target=int(view[at.TARGET]),
            dealer=(int(view[at.DEALER]) - seat) % players,
            scores="-".join(map(str, (scores[seat:] + scores[:seat])[: rules.side_count(players)])),
            hand=cards_text(sorted(reading.hand(view, seat) + [card for who, card in plays if who == seat])),
            discards=cards_text(reading.discards(view, seat)),
            starter="" if starter is None else card_text(starter),
            plays=" ".join(
                f"{(who - seat) % players}:" * (players > 2) + card_text(card) for who, card in plays
            ),
        )

    def to_view(self) -> Row:
        hand = parse_cards(self.hand)
        plays = self._plays(hand)
        gone = {card for seat, card in plays if seat == 0} | set(parse_cards(self.discards))
        position = {
            "players": self.players,
            "target": self.target,
            "seat": 0,
            "dealer": self.dealer,
            "scores": self._scores(),
            "hand": [card_text(card) for card in hand if card not in gone],
            "discards": self.discards,
            "starter": self.starter.strip() or None,
            "plays": [(seat, card_text(card)) for seat, card in plays],
        }
        return parse_position(position).to_view()

    def _scores(self) -> list[int]:
        sides = rules.side_count(self.players)
        scores = (
            [int(score) for score in re.findall("[0-9]+", self.scores)]
            if self.scores.strip()
            else [0] * sides
        )
        if len(scores) != sides:
            example = "-".join(["45", "38", "51"][:sides])
            raise BadInput(f"give {sides} scores, yours first, like {example}")
        return scores * (self.players // sides)

    def _plays(self, hand: list[int]) -> list[tuple[int, int]]:
        """A card with no seat is the person's if it is in their hand, or else the next other seat's."""
        plays: list[tuple[int, int]] = []
        parts = ["", *re.split(r"([0-3])\s*:", self.plays)]
        for named, cards in zip(parts[::2], parts[1::2], strict=True):
            for index, card in enumerate(parse_cards(cards)):
                following = ((plays[-1][0] if plays else self.dealer) + 1) % self.players or 1
                plays.append((int(named) if named and not index else 0 if card in hand else following, card))
        return plays
