"""The coach's figures as the page is sent them: counts, ranked moves, hints and reviews."""

from collections.abc import Callable
from typing import Any

from crib_agents.analysis import Analysis, analyze
from crib_agents.review import behind_text, chance_text, cost_of, grade_of, margin_text, review
from crib_app.table.board import outcome, rank_label
from crib_app.web.position_form import PositionForm
from crib_app.web.replies import Reply
from crib_app.web.scenes import scene, texts
from crib_env.deck.counting import Count
from crib_env.engine.reading import Row
from crib_records.replay import RecordedGame

Review = dict[str, Any]


class Combination(Reply):
    kind: str
    cards: list[str]
    points: int
    phrase: str


class Move(Reply, extra="allow"):
    cards: list[str]


class Hint(Reply):
    moves: list[Move]
    form: PositionForm


def counted(count: Count) -> list[Combination]:
    return [
        Combination(kind=found.kind, cards=texts(found.cards), points=found.points, phrase=phrase)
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
            }
        )
        for move in analysis.moves
    ]


def hint_for(view: Row) -> Hint:
    return Hint(moves=ranking(analyze(view)), form=PositionForm.from_view(view))


def review_body(
    played: RecordedGame, seats: list[int], progress: Callable[[int, int], None]
) -> dict[str, Any]:
    """A review as it is stored, in plain JSON types. The decisions of `seats` can be tried again."""
    reviewed = review(played, progress=progress)
    shown = reviewed.as_json()
    for decision, entry in zip(reviewed.decisions, shown["decisions"], strict=True):
        if decision.turn.seat in seats:
            view = decision.turn.view
            entry["form"] = PositionForm.from_view(view).model_dump()
            entry["scene"] = scene(view).model_dump()
            entry["moves"] = [move.model_dump() for move in ranking(decision.analysis)]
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
    return kept | options | {"seat": seat, "outcome": outcome(played, seat)}
