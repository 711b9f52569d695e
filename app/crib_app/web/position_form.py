"""A position as the analysis page's form holds it, and so as its URL does. The person is always seat 0."""

import re
from typing import Annotated

from pydantic import BaseModel, Field

from crib_env.deck.cards import card_text, cards_text, parse_cards
from crib_env.engine import rules
from crib_env.engine.reading import Row, View
from crib_env.formats.position import parse_position
from crib_env.formats.scores import parse_scores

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
        seen = View(view)
        seat, players, starter, scores, plays = seen.seat, seen.players, seen.starter, seen.scores, seen.plays
        return cls(
            players=players,
            target=seen.target,
            dealer=(seen.dealer - seat) % players,
            scores="-".join(map(str, (scores[seat:] + scores[:seat])[: rules.side_count(players)])),
            hand=cards_text(sorted(seen.hand + [card for who, card in plays if who == seat])),
            discards=cards_text(seen.discards),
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
            "scores": parse_scores(self.scores, self.players),
            "hand": [card_text(card) for card in hand if card not in gone],
            "discards": self.discards,
            "starter": self.starter.strip() or None,
            "plays": [(seat, card_text(card)) for seat, card in plays],
        }
        return parse_position(position).to_view()

    def _plays(self, hand: list[int]) -> list[tuple[int, int]]:
        """A card with no seat is the person's if it is in their hand, or else the next other seat's."""
        plays: list[tuple[int, int]] = []
        parts = ["", *re.split(r"([0-3])\s*:", self.plays)]
        for named, cards in zip(parts[::2], parts[1::2], strict=True):
            for index, card in enumerate(parse_cards(cards)):
                following = ((plays[-1][0] if plays else self.dealer) + 1) % self.players or 1
                plays.append((int(named) if named and not index else 0 if card in hand else following, card))
        return plays
