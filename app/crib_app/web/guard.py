"""Finds whose request each is. It turns away strangers, other sites, floods and oversized bodies."""

import asyncio
import re

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crib_app.table.players import TOKEN_FILE, Player
from crib_app.web import limits
from crib_app.web.asking import Table
from crib_app.web.refusals import refuse
from crib_env.errors import BadInput
from crib_records.record import MAX_BYTES

# Every other route needs a token, so a new one is closed until it is listed here.
OPEN_ROUTES = {("GET", "/api/me"), ("POST", "/api/players"), ("POST", "/api/link"), ("POST", "/api/link/use")}
# Any port, since a tunnel may bring the table to another one.
_OWN_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, table: Table) -> None:
        self._app = app
        self._table = table

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        answering = False

        async def send_with_headers(message: Message) -> None:
            nonlocal answering
            if message["type"] == "http.response.start":
                answering = True
                keeping = "no-store" if _is_api(scope) else "no-cache"
                MutableHeaders(scope=message).update(_HEADERS | {"Cache-Control": keeping})
            await send(message)

        async def turn_away(error: Exception) -> None:
            await (await refuse(Request(scope), error))(scope, receive, send_with_headers)

        scope["state"] = {**scope.get("state", {}), "player": None}
        try:
            await self._admit(scope)
        except (HTTPException, BadInput) as error:
            await turn_away(error)
            return
        try:
            await self._app(scope, receive, send_with_headers)
        except asyncio.CancelledError:
            if not self._table.live.closed:
                raise
            if not answering:
                await turn_away(HTTPException(503, "the table has closed"))

    async def _admit(self, scope: Scope) -> None:
        headers = Headers(scope=scope)
        if not self._table.shared:
            _check_host(headers)
        player = None
        if _is_api(scope):
            if headers.get("sec-fetch-site") in ("cross-site", "same-site"):
                raise _other_site()
            player = scope["state"]["player"] = await self._player(headers)
            if player:
                self._table.charge(player, 1)
            elif (scope["method"], scope["path"]) not in OPEN_ROUTES:
                cause = f"this needs a player's token: open your link, or send the one in {TOKEN_FILE}"
                raise HTTPException(401, cause)
        _check_size(headers, _most_bytes(scope, player))

    async def _player(self, headers: Headers) -> Player | None:
        """No cookie carries a token, so another site cannot make a browser send one."""
        scheme, _, token = headers.get("authorization", "").strip().partition(" ")
        if scheme.lower() != "bearer":
            return None
        players = self._table.players
        return players.remembered(token.strip()) or await run_in_threadpool(players.holding, token.strip())


def _is_api(scope: Scope) -> bool:
    return str(scope["path"]).startswith("/api")


def _other_site() -> HTTPException:
    return HTTPException(403, "the table does not take requests from other sites")


def _check_host(headers: Headers) -> None:
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host):
        cause = "the table answers only at localhost or 127.0.0.1; for friends, use crib play --share"
        raise HTTPException(403, cause)
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        raise _other_site()


def _most_bytes(scope: Scope, player: Player | None) -> int:
    if not (player and player.owner):
        return limits.MAX_BYTES
    return limits.MAX_IMPORT_BYTES if scope["path"].startswith("/api/records") else MAX_BYTES


def _check_size(headers: Headers, most: int) -> None:
    if "transfer-encoding" in headers:
        raise HTTPException(411, "a request must give its Content-Length")
    if int(headers.get("content-length", "0")) > most:
        raise HTTPException(413, f"that is over the limit of {most:,} bytes")
