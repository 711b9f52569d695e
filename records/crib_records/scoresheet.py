"""A game's scoresheet: for each deal, its cards and where each side's points came from."""

from dataclasses import dataclass
from typing import Any

from crib_env import layout as at
from crib_env.deck.cards import card_text
from crib_env.deck.counting import score_hand
from crib_env.engine import rules
from crib_env.engine.events import Event
from crib_records.record import Deal
from crib_records.replay import RecordedGame

KINDS = ("play", "hand", "crib")


@dataclass(frozen=True)
class Shown:
    """A hand or a crib."""

    cards: list[int | None]  # None for a card that the record's writer never saw
    points: int | None  # its full count, whether or not the game lasted until then; None if not known

    def as_json(self) -> dict[str, Any]:
        return {
            "cards": [None if card is None else card_text(card) for card in self.cards],
            "points": self.points,
        }


@dataclass(frozen=True)
class Line:
    dealer: int
    starter: int | None
    hands: list[Shown]  # by seat
    crib: Shown
    pegged: list[dict[str, int]]  # by side, the points of each of KINDS. His heels is in the play.
    before: list[int]  # the scores, by seat
    scores: list[int]
    played_out: bool  # Every card was laid.

    @property
    def miscount(self) -> list[int]:
        """By side, how far the board moved beyond what the cards come to."""
        return [
            self.scores[side] - self.before[side] - sum(kinds.values())
            for side, kinds in enumerate(self.pegged)
        ]

    def as_json(self) -> dict[str, Any]:
        known = all(shown.points is not None for shown in (*self.hands, self.crib))
        return {
            "dealer": self.dealer,
            "starter": None if self.starter is None else card_text(self.starter),
            "hands": [hand.as_json() for hand in self.hands],
            "crib": self.crib.as_json(),
            "pegged": self.pegged,
            "miscount": self.miscount if known and self.played_out else [0] * len(self.pegged),
            "scores": self.scores,
        }


def scoresheet(played: RecordedGame) -> list[Line]:
    record, lines = played.record, []
    before = record.start or [0] * record.players
    for number, deal in enumerate(record.deals):
        events = [event for turn in played.turns if turn.deal == number for event in turn.events]
        lines.append(_line(deal, events, before))
        before = lines[-1].scores
    return lines


def _line(deal: Deal, events: list[Event], before: list[int]) -> Line:
    players, unseen = len(deal.hands), set(deal.unseen or ())
    cut = all(deal.discards) and deal.starter not in unseen

    def shown(cards: list[int], crib: bool) -> Shown:
        seen = sorted(set(cards) - unseen)
        points = (
            score_hand(seen, deal.starter, crib).total if cut and len(seen) == at.KEPT == len(cards) else None
        )
        return Shown([*seen, *[None] * (len(cards) - len(seen))], points)

    hands = [
        shown(list(set(hand) - set(thrown)), False)
        for hand, thrown in zip(deal.hands, deal.discards, strict=True)
    ]
    crib = [card for thrown in deal.discards for card in thrown] + ([] if deal.crib is None else [deal.crib])
    pegged, standing = [dict.fromkeys(KINDS, 0) for _ in range(rules.side_count(players))], tuple(before)
    for event in (event for event in events if event.kind != "win"):
        for side, kinds in enumerate(pegged):
            kinds[event.kind if event.kind in KINDS else "play"] += event.scores[side] - standing[side]
        standing = event.scores
    played_out = len(deal.plays) == players * at.KEPT
    if (
        played_out and deal.as_pegged and deal.scores and unseen & set(crib)
    ):  # The board says what it came to.
        side = rules.side_of(players, deal.dealer)
        pegged[side]["crib"] = max(
            deal.scores[side] - before[side] - pegged[side]["play"] - pegged[side]["hand"], 0
        )
    starter = deal.starter if cut else None
    return Line(
        deal.dealer, starter, hands, shown(crib, True), pegged, before, deal.scores or before, played_out
    )
