"""The routes of one seat in one game. The owner and the guests have the same ones, on different listeners."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse
from pydantic import BaseModel, StrictInt

from crib_agents.analysis import analyze
from crib_app.table.host import Host, view_for_hint
from crib_app.table.live import MAX_WINDOWS, Live, Watcher
from crib_app.table.sitting import Sitting
from crib_app.web.position_form import PositionForm
from crib_app.web.refusals import refusal
from crib_app.web.reviews import Reviews
from crib_app.web.snapshots import Json, last_deal, ranking, snapshot
from crib_env.errors import BadInput
from crib_records.record import Cards

# Seconds between looks at a quiet game, which another program on the same folder may have changed.
_LOOK_AGAIN = 5


class Step(BaseModel, extra="forbid"):
    """`step` is that of the snapshot which the page acted on."""

    step: StrictInt


class Move(Step):
    cards: Cards


class Claim(Step):
    points: StrictInt


class Visit(NamedTuple):
    sitting: Sitting
    seat: int


@dataclass(frozen=True)
class Table:
    """What the two listeners share."""

    host: Host
    live: Live
    reviews: Reviews
    share_url: str | None

    def shown(self, sitting: Sitting, seat: int) -> Json:
        found, fault = snapshot(sitting, seat), self.live.fault(sitting)
        if seat != sitting.owner:  # A cause may name the owner's files.
            fault = fault and "the host has been told why"
        return found | self.host.what_next(sitting) | {"present": self.live.present(sitting), "fault": fault}


def seat_routes(table: Table, seat_of: Callable[[Request, Sitting], int]) -> APIRouter:
    """`seat_of` says whose request it is, or refuses it."""
    router, host = APIRouter(prefix="/api/games/{game_id}"), table.host

    def visit(game_id: str, request: Request) -> Visit:
        sitting = host.store.sitting(game_id)
        return Visit(sitting, seat_of(request, sitting))

    Seated = Annotated[Visit, Depends(visit)]

    async def watch(at: Seated) -> AsyncIterator[tuple[Watcher, asyncio.Event]]:
        changed, loop = asyncio.Event(), asyncio.get_running_loop()
        watcher = Watcher(at.sitting.id, at.seat, lambda: loop.call_soon_threadsafe(changed.set))
        with table.live.watching(at.sitting.table_id, watcher):
            yield watcher, changed

    @router.get("")
    def look(at: Seated) -> Json:
        return table.shown(*at)

    @router.get("/events", response_class=EventSourceResponse)
    async def events(
        request: Request, watched: Annotated[tuple[Watcher, asyncio.Event], Depends(watch)]
    ) -> AsyncIterator[Json]:
        """The seat's whole snapshot, now and after each change, so that a missed one does not matter."""
        (watcher, changed), sent = watched, None
        while not table.live.closed:
            changed.clear()
            try:
                if watcher.pushed_out:
                    raise BadInput(f"this seat is open in {MAX_WINDOWS} newer windows")
                now = await run_in_threadpool(lambda: table.shown(*visit(watcher.game_id, request)))
            except BadInput as error:
                status, cause = refusal(request, error)
                yield {"error": cause, "status": status}
                return
            if now != sent:
                yield (sent := now)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_AGAIN):
                    await changed.wait()

    @router.post("/move")
    def move(at: Seated, asked: Move) -> Json:
        return table.shown(host.move(at.sitting.id, at.seat, asked.step, asked.cards), at.seat)

    @router.post("/claim")
    def claim(at: Seated, asked: Claim) -> Json:
        return table.shown(host.claim(at.sitting.id, at.seat, asked.step, asked.points), at.seat)

    @router.post("/next")
    def move_on(at: Seated, asked: Step) -> Json:
        return table.shown(host.move_on(at.sitting.id, at.seat, asked.step), at.seat)

    @router.post("/resign")
    def resign(at: Seated) -> Json:
        return table.shown(host.resign(at.sitting.id, at.seat), at.seat)

    @router.post("/hint")
    def hint(at: Seated, asked: Step) -> Json:
        view = view_for_hint(*at, asked.step)
        return {"moves": ranking(analyze(view)), "form": PositionForm.from_view(view)}

    @router.get("/last-deal")
    def look_back(at: Seated) -> Json:
        return last_deal(*at)

    @router.post("/review")
    def review(at: Seated) -> Json:
        return table.reviews.ask(at.sitting.id, at.seat)

    @router.get("/record")
    def export(at: Seated) -> Response:
        record = host.finished(at.sitting.id).played.record.model_copy(update={"seat": at.seat})
        saved_as = {"Content-Disposition": f'attachment; filename="cribbage-{at.sitting.id}.json"'}
        return Response(record.as_text(), media_type="application/json", headers=saved_as)

    return router
