"""The owner's routes for starting games, and for those of the past."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool

from crib_app.table.host import Terms
from crib_app.table.opponents import level_name
from crib_app.web.seat import Step, Table
from crib_app.web.snapshots import Json
from crib_env.errors import BadInput
from crib_env.formats.files import decode_text
from crib_env.formats.record import parse_record

PAGE_SIZE = 20


def game_routes(table: Table) -> APIRouter:
    router, host, store = APIRouter(prefix="/api"), table.host, table.host.store

    @router.post("/games", status_code=201)
    def start(terms: Terms) -> Json:
        if terms.friends and not table.share_url:
            raise BadInput("friends cannot reach this table: start it with crib play --share")
        return {"id": host.start(terms)}

    @router.delete("/games/{game_id}")
    def delete(game_id: str) -> Json:
        host.delete(game_id)
        return {}

    @router.post("/games/{game_id}/advance")
    def advance(game_id: str, asked: Step) -> Json:
        """For a client that follows no events, and so takes the agents' moves one at a time."""
        sitting = host.advance(game_id, asked.step)
        return table.shown(sitting, sitting.owner)

    @router.post("/games/{game_id}/rematch", status_code=201)
    def rematch(game_id: str) -> Json:
        return {"id": host.rematch(game_id)}

    @router.post("/records")
    async def add_record(request: Request) -> Json:
        body = await request.body()
        game_id, new = await run_in_threadpool(lambda: host.add_record(parse_record(decode_text(body))))
        return {"id": game_id, "new": new}

    @router.get("/unfinished")
    def unfinished() -> Json:
        return {"games": _with_levels(store.latest(3, unfinished=True))}

    @router.get("/history")
    def history(page: Annotated[int, Query(ge=1, le=10**9)] = 1) -> Json:
        total = store.count()
        return {
            "total": total,
            "pages": max(1, -(-total // PAGE_SIZE)),
            "games": _with_levels(store.latest(PAGE_SIZE, (page - 1) * PAGE_SIZE)),
            "tallies": _with_levels(store.tallies()),
            "costs": store.costs(),
        }

    return router


def _with_levels(rows: list[dict[str, Any]]) -> list[Json]:
    return [row | {"level": level_name(row["opponent"])} for row in rows]
