"""Sockets, and the server that runs an application on one."""

import contextlib
import errno
import mimetypes
import os
import socket
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from crib_app.web.refusals import refuse
from crib_env.errors import BadInput

DEFAULT_PORT = 8121
_PORTS_TO_TRY = 20


def add_page(app: FastAPI, private: bool) -> None:
    """The page's files, and errors as it reads them. Only a `private` page hears of local faults."""
    app.state.private = private
    # Windows takes these from its registry, where they are often wrong, and browsers then refuse the files.
    for suffix, kind in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
        mimetypes.add_type(kind, suffix)
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "page", html=True))
    for refusal in (BadInput, RequestValidationError, HTTPException):
        app.add_exception_handler(refusal, refuse)


def bound(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=256)
    except (OSError, TypeError) as error:  # The second is for a name that cannot be encoded.
        number = getattr(error, "errno", None) or -1
        causes = {errno.EADDRINUSE: "it is in use", errno.EADDRNOTAVAIL: f"{host} is not this computer"}
        cause = causes.get(number) or (
            os.strerror(number) if number > 0 else f"there is no host {host!r:.80}"
        )
        raise BadInput(f"cannot open port {port}: {cause}") from None
    # Connections inherit this. Without it, each reply waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def listen(port: int | None) -> socket.socket:
    """The owner's socket, on loopback: at `port`, or else at the first free one from the default."""
    # A steady port keeps the page's settings, which the browser stores by address.
    for candidate in range(DEFAULT_PORT, DEFAULT_PORT + _PORTS_TO_TRY) if port is None else ():
        with contextlib.suppress(BadInput):
            return bound("127.0.0.1", candidate)
    try:
        return bound("127.0.0.1", port or 0)
    except BadInput as error:
        raise BadInput(f"{error}. Choose another, or leave --port out") from None


class Server(uvicorn.Server):
    def __init__(self, app: FastAPI, **options: Any) -> None:
        quiet: dict[str, Any] = {"log_level": "warning", "access_log": False, "server_header": False}
        super().__init__(uvicorn.Config(app, ws="none", timeout_graceful_shutdown=2, **quiet | options))
        self._live = app.state.table.live

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await run_in_threadpool(self._live.close)  # Streams of events would never end by themselves.
        await super().shutdown(sockets)


def serve(app: FastAPI, listener: socket.socket) -> None:
    """Until Ctrl-C."""
    with contextlib.suppress(KeyboardInterrupt):
        Server(app).run([listener])
