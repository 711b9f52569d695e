"""The guests' listener: the page, and the routes of one seat for the holder of its link. Nothing else."""

import contextlib
import socket
import threading
from collections.abc import Iterator

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Scope

from crib_app.table import seating
from crib_app.table.sitting import Sitting
from crib_app.table.store import NoSuchGame, Store, StoreFailed
from crib_app.web.guard import Guard, common_refusal
from crib_app.web.listening import Server, add_page
from crib_app.web.refusals import NoLink
from crib_app.web.seat import Table, seat_routes
from crib_app.web.sharing import limits
from crib_app.web.snapshots import Json


class _Door(Guard):
    """Nothing under /api is reached without a link. No cookie carries one, so other sites cannot use it."""

    def __init__(self, app: ASGIApp, store: Store) -> None:
        super().__init__(app)
        self._store, self._allowances = store, limits.Allowances()

    async def refusal(self, scope: Scope) -> tuple[int, str] | None:
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        link = seating.hash_of_token(token)
        try:
            place = await run_in_threadpool(self._store.seat_of, link) if scheme == "Bearer" else None
        except StoreFailed:
            return 503, "the table cannot read its games just now"
        caller = link if place else (scope.get("client") or ("",))[0]
        if not self._allowances.spend(caller, limits.HINT_COST if scope["path"].endswith("/hint") else 1):
            return 429, "that is too many requests: wait a moment"
        if place is None and scope["path"].startswith("/api"):
            return 401, str(NoLink())
        scope["link"], scope["place"] = link, place
        return common_refusal(scope, limits.MAX_BYTES)


def create_guest_app(table: Table) -> FastAPI:
    app, store = FastAPI(openapi_url=None), table.host.store
    app.state.table = table

    def latest(request: Request) -> tuple[str, int]:
        match, seat = request.scope["place"]
        return store.latest_in(match) or "", seat

    @app.get("/api/seat")
    def own_seat(request: Request) -> Json:
        """Where a link leads."""
        sitting = store.sitting(latest(request)[0])
        seat, record = _guests_seat(request, sitting), sitting.played.record
        return {
            "game": sitting.id,
            "host": record.names[sitting.owner],
            "joined": sitting.people[seat].joined,
        }

    @app.post("/api/seat")
    def join(request: Request, guest: seating.Introduction) -> Json:
        seating.join(table.host, *latest(request), guest.name)
        return own_seat(request)

    app.include_router(seat_routes(table, _guests_seat))
    add_page(app, private=False)
    app.add_middleware(_Door, store=store)
    return app


@contextlib.contextmanager
def serving_guests(table: Table, listener: socket.socket) -> Iterator[None]:
    """In a thread of its own, so that no crowd there holds up the owner's requests."""
    server = Server(create_guest_app(table), http=limits.Connection, lifespan="off")
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()


def _guests_seat(request: Request, sitting: Sitting) -> int:
    """Asked again before each event is sent, so a link that is withdrawn stops at once."""
    match, seat = request.scope["place"]
    if sitting.table_id != match:
        raise NoSuchGame
    if seat not in sitting.people or sitting.people[seat].link != request.scope["link"]:
        raise NoLink
    return int(seat)
