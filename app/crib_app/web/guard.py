"""Keeps other sites away from the table, and oversized requests out of it."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crib_records.record import MAX_BYTES

# Any port, since a tunnel may bring the table to another one.
_OWN_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_OTHER_SITES = (403, "the table does not take requests from other sites")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


class Guard:
    """The owner's."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                keeping = "no-store" if scope["path"].startswith("/api/") else "no-cache"
                MutableHeaders(scope=message).update(_HEADERS | {"Cache-Control": keeping})
            await send(message)

        app = self._app
        if scope["type"] == "http" and (refusal := await self.refusal(scope)):
            app = JSONResponse({"error": refusal[1]}, refusal[0])
        await app(scope, receive, send_with_headers)

    async def refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not _OWN_HOST.fullmatch(host):
            return 403, "the table answers only at localhost or 127.0.0.1; for friends, use crib play --share"
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return _OTHER_SITES
        return common_refusal(scope, MAX_BYTES)


def common_refusal(scope: Scope, max_bytes: int) -> tuple[int, str] | None:
    headers = Headers(scope=scope)
    if headers.get("sec-fetch-site") in ("cross-site", "same-site") and scope["path"].startswith("/api/"):
        return _OTHER_SITES
    if "transfer-encoding" in headers:
        return 411, "a request must give its Content-Length"
    if int(headers.get("content-length", "0")) > max_bytes:
        return 413, f"that is over the limit of {max_bytes:,} bytes, which is far more than any game needs"
    return None
