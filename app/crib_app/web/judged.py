"""The coach's figures as the page is sent them: counts, ranked moves, hints and reviews."""

from collections.abc import Callable
from typing import Any, Literal

from crib_agents.analysis import Analysis, analyze
from crib_agents.explanations.explain import explain
from crib_agents.explanations.grades import behind_text, chance_text, cost_of, grade_of, margin_text
from crib_agents.review import review
from crib_app.table.board import outcome, rank_label
from crib_app.web.position_form import PositionForm
from crib_app.web.replies import Reply
from crib_app.web.scenes import Scene, scene, texts
from crib_app.web.sheets import DealSheet, PointsByKind
from crib_env.deck.counting import Count
from crib_env.engine.reading import Row
from crib_records.replay import RecordedGame

Grade = Literal["best", "close", "slip", "mistake", "blunder"]


class Combination(Reply):
    kind: str
    name: str
    cards: list[str]
    points: int
    phrase: str  # as it is said, with the running total


class Move(Reply):
    """A `MoveAnalysis`, with its grade and its words."""

    cards: list[str]
    win_probability: float
    noise: float
    margin: float
    hand_average: float | None
    hand_least: int | None
    hand_most: int | None
    crib_average: float | None
    points_now: int | None
    reply_points: float | None
    likely_reply: str | None
    likely_reply_chance: float | None
    pegging: float
    total: float | None
    points_behind: float | None
    points_noise: float | None
    gap: float
    cost: float
    grade: Grade
    decided: bool
    chance_text: str
    margin_text: str
    behind_text: str
    why: list[str]  # sentences, in which a card is written as in "5H"


class Hint(Reply):
    moves: list[Move]
    form: PositionForm


class Decision(Reply):
    """The last three fields are there only for the reader's own decisions."""

    deal: int  # from 1
    seat: int
    phase: Literal["discard", "play"]
    hand: list[str]
    dealer: int
    scores: list[int]
    count: int
    laid: list[str]
    played: list[str]
    best: list[str]
    win_probability: float
    best_win_probability: float
    noise: float
    cost: float
    decided: bool
    points_cost: float
    loss: str
    grade: Grade
    why: list[str]
    form: PositionForm | None = None
    scene: Scene | None = None
    moves: list[Move] | None = None


class WrongClaim(Reply):
    deal: int
    seat: int
    kind: str
    cards: list[str]
    starter: str
    claimed: int
    points: int
    cost: float
    combinations: list[Combination]


class Errors(Reply):
    decisions: int
    errors: int
    cost: float
    claims_cost: float


class SideReview(Errors):
    seats: list[int]
    start: float
    luck: float
    skill: float
    result: float
    luck_by_deal: list[float]
    points: PointsByKind


class ReviewedDeal(DealSheet):
    win_probability: list[float]  # by seat, as it began


class Review(Reply):
    """What `crib review --json` prints, from one seat, with what can be done with the game next."""

    judge: str
    names: list[str]
    seat: int
    target: int
    started: str | None
    finished: bool
    notes: list[str]
    scores: list[int]
    sides: list[SideReview]
    seats: list[Errors]
    deals: list[ReviewedDeal]
    decisions: list[Decision]
    wrong_claims: list[WrongClaim]
    outcome: int | None
    written: bool
    can_play_again: bool
    can_replay: bool
    can_compare: bool
    can_rematch: bool


def counted(count: Count) -> list[Combination]:
    return [
        Combination(
            kind=found.kind, name=found.name, cards=texts(found.cards), points=found.points, phrase=phrase
        )
        for found, phrase in zip(count.combinations, count.phrases(), strict=True)
    ]


def ranking(analysis: Analysis) -> list[Move]:
    best = analysis.moves[0].win_probability
    return [
        Move.model_validate(
            vars(move)
            | {
                "cards": texts(move.cards),
                "likely_reply": None if move.likely_reply is None else rank_label(move.likely_reply),
                "gap": best - move.win_probability,
                "cost": cost_of(move, analysis),
                "grade": grade_of(move, analysis),
                "decided": analysis.decided,
                "chance_text": chance_text(move),
                "margin_text": margin_text(move),
                "behind_text": behind_text(move, analysis),
                "why": explain(analysis, move),
            }
        )
        for move in analysis.moves
    ]


def hint_for(view: Row) -> Hint:
    return Hint(moves=ranking(analyze(view)), form=PositionForm.from_view(view))


def review_body(
    played: RecordedGame, seats: list[int], progress: Callable[[int, int], None], threads: bool = True
) -> dict[str, Any]:
    """A review as it is stored, in plain JSON types. The decisions of `seats` can be tried again."""
    reviewed = review(played, progress=progress, threads=threads)
    shown = reviewed.as_json()
    for decision, entry in zip(reviewed.decisions, shown["decisions"], strict=True):
        if decision.turn.seat in seats:
            view = decision.turn.view
            entry["form"] = PositionForm.from_view(view).model_dump()
            entry["scene"] = scene(view).model_dump()
            entry["moves"] = [move.model_dump() for move in ranking(decision.analysis)]
    for wrong, entry in zip(reviewed.wrong_claims, shown["wrong_claims"], strict=True):
        entry["starter"] = shown["deals"][wrong.deal]["starter"]
        entry["combinations"] = [found.model_dump() for found in counted(wrong.claim.scored)]
    return shown


def review_from_seat(
    kept: dict[str, Any], played: RecordedGame, seat: int, options: dict[str, bool]
) -> Review:
    """One review is kept for all the people at a game. Each can try only their own decisions again.

    `options` are the fields of `snapshots.Options`.
    """
    for decision in kept["decisions"]:
        for key in ("form", "scene", "moves") if decision["seat"] != seat else ():
            decision.pop(key, None)
    return Review.model_validate(kept | options | {"seat": seat, "outcome": outcome(played, seat)})
