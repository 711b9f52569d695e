"""The routes for games and their records."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, StrictInt

from crib_agents.analysis import analyze
from crib_app.table.host import Host, own_view
from crib_app.table.opponents import level_name
from crib_app.table.store import StaleMove
from crib_app.web.position_form import PositionForm
from crib_app.web.reviews import Reviews
from crib_app.web.snapshots import Json, ranking, snapshot
from crib_env.formats.files import decode_text
from crib_env.formats.record import MAX_NAME, MAX_SPEC, Cards, parse_record

PAGE_SIZE = 20


class NewGame(BaseModel, extra="forbid"):
    players: StrictInt = 2
    target: StrictInt = 121
    opponent: str | None = Field(default=None, max_length=MAX_SPEC)
    name: str = Field(default="", max_length=MAX_NAME)


class Step(BaseModel, extra="forbid"):
    """`step` is that of the snapshot which the page acted on."""

    step: StrictInt


class Move(Step):
    cards: Cards


def game_routes(host: Host, reviews: Reviews) -> APIRouter:
    router, store = APIRouter(prefix="/api"), host.store

    @router.post("/games", status_code=201)
    def start(asked: NewGame) -> Json:
        return {
            "id": host.start(
                asked.players, asked.target, asked.opponent or host.opponents.default, asked.name
            )
        }

    @router.get("/games/{game_id}")
    def look(game_id: str) -> Json:
        return snapshot(game_id, store.load(game_id))

    @router.delete("/games/{game_id}")
    def delete(game_id: str) -> Json:
        store.delete(game_id)
        return {}

    @router.post("/games/{game_id}/move")
    def move(game_id: str, asked: Move) -> Json:
        return snapshot(game_id, host.move(game_id, asked.step, asked.cards))

    @router.post("/games/{game_id}/advance")
    def advance(game_id: str, asked: Step) -> Json:
        return snapshot(game_id, host.advance(game_id, asked.step))

    @router.post("/games/{game_id}/hint")
    def hint(game_id: str, asked: Step) -> Json:
        if (played := store.load(game_id)).step != asked.step:
            raise StaleMove
        view = own_view(played)
        return {"moves": ranking(analyze(view)), "form": PositionForm.from_view(view)}

    @router.post("/games/{game_id}/review")
    def review(game_id: str) -> Json:
        return reviews.ask(game_id)

    @router.post("/games/{game_id}/rematch", status_code=201)
    def rematch(game_id: str) -> Json:
        return {"id": host.rematch(game_id)}

    @router.get("/games/{game_id}/record")
    def export(game_id: str) -> Response:
        text = host.finished(game_id).record.as_text()
        saved_as = {"Content-Disposition": f'attachment; filename="cribbage-{game_id}.json"'}
        return Response(text, media_type="application/json", headers=saved_as)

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
