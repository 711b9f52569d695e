"""The routes for learning from a player's own past games."""

import secrets
from typing import Any

from fastapi import APIRouter

from crib_agents.review import GRADES
from crib_app.table.board import outcome
from crib_app.table.history import History
from crib_app.table.opponents import level_name
from crib_app.table.stored_game import StoredGame
from crib_app.web.asking import Asker, AtTable
from crib_env.errors import BadInput
from crib_records.scoresheet import scoresheet

_GAMES_FOR_PUZZLES = 30

router = APIRouter(prefix="/api")


@router.get("/games/{game_id}/comparison")
def compare(game_id: str, table: AtTable, player: Asker) -> dict[str, Any]:
    """A replay of the same deals, after the game that they were first played in."""
    again = table.host.finished(game_id, player.id)
    if (first := History(table.host.store, player.id).first_played(game_id)) is None:
        raise BadInput("this game is not a replay of one that is kept here")
    return {"games": [_sheet_of(table.host.finished(first, player.id)), _sheet_of(again)]}


def _sheet_of(stored: StoredGame) -> dict[str, Any]:
    played = stored.played
    return played.record.model_dump(mode="json", include={"names", "seat", "started"}) | {
        "id": stored.id,
        "scores": played.game.scores,
        "outcome": outcome(played, played.record.seat),
        "deals": [line.as_json() for line in scoresheet(played)],
    }


@router.post("/practice/mistake")
def own_mistake(table: AtTable, player: Asker, after: str = "") -> dict[str, Any]:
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
    return {"mistake": secrets.choice(others) if others else None, "count": len(errors)}
