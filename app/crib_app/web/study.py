"""The routes for learning from a player's own past games."""

import secrets

from fastapi import APIRouter

from crib_agents.explanations.grades import GRADES
from crib_app.table.board import outcome
from crib_app.table.history import History
from crib_app.table.opponents import level_name
from crib_app.table.stored_game import StoredGame
from crib_app.web.asking import Asker, AtTable
from crib_app.web.judged import Decision
from crib_app.web.replies import Reply
from crib_app.web.sheets import DealSheet, deal_sheets
from crib_env.errors import BadInput

_GAMES_FOR_PUZZLES = 30

router = APIRouter(prefix="/api")


class ComparedGame(Reply):
    id: str
    names: list[str]
    seat: int
    started: str | None
    scores: list[int]
    outcome: int | None
    deals: list[DealSheet]


class Comparison(Reply):
    games: list[ComparedGame]


class MistakesGame(Reply):
    id: str
    started: str
    level: str  # the opponent's name


class Mistake(Decision):
    key: str
    game: MistakesGame


class MistakeToTry(Reply):
    mistake: Mistake | None
    count: int  # of all that there are to try


@router.get("/games/{game_id}/comparison")
def compare(game_id: str, table: AtTable, player: Asker) -> Comparison:
    """A replay of the same deals, after the game that they were first played in."""
    again = table.host.finished(game_id, player.id)
    if (first := History(table.host.store, player.id).first_played(game_id)) is None:
        raise BadInput("this game is not a replay of one that is kept here")
    return Comparison(games=[_compared(table.host.finished(first, player.id)), _compared(again)])


def _compared(stored: StoredGame) -> ComparedGame:
    played = stored.played
    return ComparedGame(
        id=stored.id,
        scores=played.game.scores,
        outcome=outcome(played, played.record.seat),
        deals=deal_sheets(played),
        **played.record.model_dump(mode="json", include={"names", "seat", "started"}),
    )


@router.post("/practice/mistake")
def own_mistake(table: AtTable, player: Asker, after: str = "") -> MistakeToTry:
    """An error from a recent review, and if possible not the one whose `key` is `after`."""
    query = """
        SELECT id, seat, players, started, opponent FROM own_games
        WHERE player = ? AND judge IS NOT NULL ORDER BY started DESC LIMIT ?
    """
    errors = [
        decision | {"key": f"{game['id']}-{number}", "game": game | {"level": level_name(game["opponent"])}}
        for game in table.host.store.rows(query, player.id, _GAMES_FOR_PUZZLES)
        for number, decision in enumerate(
            (table.reviews.kept(game["id"], game["players"]) or {}).get("decisions", ())
        )
        if decision["seat"] == game["seat"] and decision["grade"] in GRADES
    ]
    others = [error for error in errors if error["key"] != after] or errors
    mistake = Mistake.model_validate(secrets.choice(others)) if others else None
    return MistakeToTry(mistake=mistake, count=len(errors))
