"""The owner's routes for the games of the past: bringing them in, adding them up and learning from them."""

import secrets
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from crib_agents.review import GRADES
from crib_app.table import history
from crib_app.table.board import outcome
from crib_app.table.opponents import level_name
from crib_app.web.seat import Table
from crib_app.web.snapshots import Json
from crib_env.errors import BadInput
from crib_env.formats.files import decode_text
from crib_records.notes.game import read_game
from crib_records.scoresheet import scoresheet

PAGE_SIZE = 20
_GAMES_FOR_PUZZLES = 30


def past_routes(table: Table) -> APIRouter:
    router, host, store = APIRouter(prefix="/api"), table.host, table.host.store

    @router.post("/records")
    async def add_record(request: Request) -> Json:
        def add(body: bytes) -> Json:
            record = read_game(decode_text(body)).record
            game_id, new = host.add_record(record)
            like = history.earlier_draft(store, game_id, record) if new else None
            return {
                "id": game_id,
                "new": new,
                "notes": record.notes or [],
                "like": like and _with_level(like),
            }

        return await run_in_threadpool(add, await request.body())

    @router.post("/records/check")
    async def check_record(request: Request) -> Json:
        """How a game that is being entered stands. Nothing is kept."""
        played = await run_in_threadpool(read_game, decode_text(await request.body()))
        return {"deals": [line.as_json() for line in scoresheet(played)], "over": played.game.over}

    @router.get("/unfinished")
    def unfinished() -> Json:
        return {"games": list(map(_with_level, store.latest(3, unfinished=True)))}

    @router.get("/history")
    def past_games(page: Annotated[int, Query(ge=1, le=10**9)] = 1, opponent: str | None = None) -> Json:
        total, games = (
            store.count(opponent),
            store.latest(PAGE_SIZE, (page - 1) * PAGE_SIZE, opponent=opponent),
        )
        return {
            "total": total,
            "pages": max(1, -(-total // PAGE_SIZE)),
            "games": [
                _with_level(game) | {"first_played": history.first_played(store, game["id"])}
                for game in games
            ],
            "opponents": list(map(_with_level, history.opponents(store))),
            "tallies": [
                _with_level(row) for row in history.tallies(store) if opponent in (None, row["opponent"])
            ],
            "averages": history.averages(store, opponent),
            "costs": history.costs(store, opponent),
            "level": history.level(store, opponent),
        }

    @router.get("/history/export")
    def export_everything() -> Response:
        saved_as = {"Content-Disposition": 'attachment; filename="cribbage-games.zip"'}
        return Response(history.everything(store), media_type="application/zip", headers=saved_as)

    @router.get("/games/{game_id}/comparison")
    def compare(game_id: str) -> Json:
        """A replay of the same deals, after the game that they were first played in."""
        again = sheet_of(game_id)
        if (first := history.first_played(store, game_id)) is None:
            raise BadInput("this game is not a replay of one that is kept here")
        return {"games": [sheet_of(first), again]}

    def sheet_of(game_id: str) -> Json:
        played = host.finished(game_id).played
        return played.record.model_dump(mode="json", include={"names", "seat", "started"}) | {
            "id": game_id,
            "scores": played.game.scores,
            "outcome": outcome(played, played.record.seat),
            "deals": [line.as_json() for line in scoresheet(played)],
        }

    @router.post("/practice/mistake")
    def own_mistake(after: str = "") -> Json:
        """An error from a recent review, and if possible not the one whose `key` is `after`."""
        query = """
            SELECT id, seat, players, started, opponent FROM games
            WHERE judge IS NOT NULL ORDER BY started DESC LIMIT ?
        """
        errors = [
            decision | {"key": f"{game['id']}-{number}", "game": _with_level(game)}
            for game in store.rows(query, _GAMES_FOR_PUZZLES)
            for number, decision in enumerate(
                (table.reviews.kept(game["id"], game["players"]) or {}).get("decisions", ())
            )
            if decision["seat"] == game["seat"] and decision["grade"] in GRADES
        ]
        others = [error for error in errors if error["key"] != after] or errors
        return {"mistake": secrets.choice(others) if others else None, "count": len(errors)}

    return router


def _with_level(row: Json) -> Json:
    return row | {"level": level_name(row["opponent"])}
