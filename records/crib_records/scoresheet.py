"""A game's scoresheet: for each deal, its cards and where each side's points came from."""

from dataclasses import dataclass
from typing import Any

from crib_env import layout as at
from crib_env.deck.counting import score_hand
from crib_env.engine import rules
from crib_env.engine.events import Event
from crib_records.club import MAX_CLAIM, Claim
from crib_records.record import Deal, Record
from crib_records.replay import RecordedGame

# Where points come from. Together these make up every change of a score.
KINDS = (
    "play",  # with his heels
    "hand",
    "crib",
    "muggins",  # pegged for an opponent's wrong claim
    "miscount",  # how far a real board moved beyond what the cards come to; negative if it fell short
    "unnoted",  # points that a real board had, from cards that nobody noted
)


@dataclass(frozen=True)
class Shown:
    """A hand or a crib."""

    cards: list[str | None]  # as text: a rank alone if its suit was not noted, and None if it was not seen
    points: int | None  # its full count, whether or not the game lasted until then; None if not known
    claimed: int | None = None  # under muggins, a claim that was wrong

    def as_json(self) -> dict[str, Any]:
        claim = {} if self.claimed is None else {"claimed": self.claimed}
        return {"cards": self.cards, "points": self.points} | claim


@dataclass(frozen=True)
class Line:
    """One deal."""

    dealer: int
    starter: str | None
    hands: list[Shown]  # by seat
    crib: Shown
    pegged: list[dict[str, int]]  # by side, the points of each of KINDS
    before: list[int]  # the scores, by seat
    scores: list[int]
    played_out: bool  # Every card was laid.

    @property
    def miscount(self) -> list[int]:
        return [kinds["miscount"] for kinds in self.pegged]

    def as_json(self) -> dict[str, Any]:
        return {
            "dealer": self.dealer,
            "starter": self.starter,
            "hands": [hand.as_json() for hand in self.hands],
            "crib": self.crib.as_json(),
            "pegged": self.pegged,
            "miscount": self.miscount,
            "before": self.before,
            "scores": self.scores,
        }


def scoresheet(played: RecordedGame) -> list[Line]:
    record = played.record
    events: list[list[Event]] = [[] for _ in record.deals]
    for turn in played.turns:
        events[turn.deal] += turn.events
    lines: list[Line] = []
    before = record.start or [0] * record.players
    for deal, its_events in zip(record.deals, events, strict=True):
        lines.append(_line(deal, its_events, before, record))
        before = lines[-1].scores
    return lines


def _line(deal: Deal, events: list[Event], before: list[int], record: Record) -> Line:
    players = len(deal.hands)
    claims = {(event.seat, event.kind == "crib"): event for event in events if isinstance(event, Claim)}
    shown = {
        (seat, is_crib): _shown(deal, turn, claims.get((seat, is_crib)))
        for turn, (seat, _, is_crib) in enumerate(deal.show)
    }
    line = Line(
        dealer=deal.dealer,
        starter=deal.as_noted(deal.starter) if all(deal.discards) else None,
        hands=[shown[seat, False] for seat in range(players)],
        crib=shown[deal.dealer, True],
        pegged=[dict.fromkeys(KINDS, 0) for _ in range(rules.side_count(players))],
        before=before,
        scores=deal.scores or before,
        played_out=len(deal.plays) == players * at.KEPT,
    )
    if deal.as_pegged and max(line.scores) < record.target:
        _book_in_full(line, events)
        won_by_the_cards = False
    else:
        won_by_the_cards = _book_events(line, events)
    # From version 3, a crib that fits the board has its count noted, unless it won with points to spare.
    crib_by_the_board = record.version < 3 or line.scores[deal.dealer] == record.target
    _book_the_rest(line, bool(deal.as_pegged) and crib_by_the_board, won_by_the_cards)
    return line


def _shown(deal: Deal, turn: int, claim: Claim | None) -> Shown:
    _, cards, is_crib = deal.show[turn]
    points = deal.noted_count(turn)
    texts = [deal.as_noted(card) for card in cards]
    if points is None and all(deal.discards) and all(texts) and deal.as_noted(deal.starter):
        points = score_hand(cards, deal.starter, is_crib).total
    claimed = claim.claimed if claim and claim.claimed != claim.points else None
    return Shown(sorted(texts, key=lambda text: text is None), points, claimed)


def _book_in_full(line: Line, events: list[Event]) -> None:
    """The board says that the deal went to its end, so everything that is known was there to be pegged."""
    sides = len(line.pegged)
    for event in events:
        if event.kind not in ("hand", "crib"):
            line.pegged[event.seat % sides]["play"] += event.points
    for seat, hand in enumerate(line.hands):
        line.pegged[seat % sides]["hand"] += hand.points or 0
    line.pegged[line.dealer % sides]["crib"] += line.crib.points or 0


def _book_events(line: Line, events: list[Event]) -> bool:
    """Book what each event moved the pegs by, and say whether one of them won the game."""
    scores = tuple(line.before)
    for event in events:
        # Before version 3, a record counted its stand-ins.
        if (event.kind == "crib" and line.crib.points is None) or event.kind == "win":
            return event.kind == "win"
        for side, kinds in enumerate(line.pegged):
            kind = event.kind if event.kind in KINDS else "play"
            is_own = side == event.seat % len(line.pegged)
            kinds[kind if is_own else "muggins"] += event.scores[side] - scores[side]
        scores = event.scores
    return False


def _book_the_rest(line: Line, crib_by_the_board: bool, won_by_the_cards: bool) -> None:
    """Account for any part of each side's gain that the known cards do not explain."""
    for side, kinds in enumerate(line.pegged):
        rest = line.scores[side] - line.before[side] - sum(kinds.values())
        crib_unknown = line.crib.points is None and side == line.dealer % len(line.pegged)
        if rest < 0 or won_by_the_cards or (line.played_out and not crib_unknown):
            kinds["miscount"] += rest
        elif line.played_out and crib_by_the_board and rest <= MAX_CLAIM:
            kinds["crib"] += rest
        else:
            kinds["unnoted"] += rest
