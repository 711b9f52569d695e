"""Keeps other sites away from the table, and oversized requests out of it."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crib_env.formats.record import MAX_BYTES

# Any port, since a tunnel may bring the table to another one.
_OWN_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] == "http" and (refusal := _refusal(Headers(scope=scope), scope["path"])):
            app = JSONResponse({"error": refusal[1]}, refusal[0])
        await app(scope, receive, send_with_headers)


def _refusal(headers: Headers, path: str) -> tuple[int, str] | None:
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host):
        return 403, "the table answers only at localhost or 127.0.0.1"
    from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site") and path.startswith("/api/")
    if from_elsewhere or headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "the table does not take requests from other sites"
    if "transfer-encoding" in headers:
        return 411, "a request must give its Content-Length"
    if int(headers.get("content-length", "0")) > MAX_BYTES:
        return 413, f"that is over the limit of {MAX_BYTES:,} bytes, which is far more than any game needs"
    return None
