"""Sockets, and the server that runs the application on them."""

import asyncio
import contextlib
import errno
import gc
import os
import socket
import threading
import time
from collections.abc import Iterator
from typing import Any

import h11
import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.h11_impl import H11Protocol

from crib_app.web import limits
from crib_env.errors import BadInput

DEFAULT_PORT = 8121
_PORTS_TO_TRY = 20


def bound(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=limits.MAX_CONNECTIONS)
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


class Connection(H11Protocol):
    """Closes a connection on which no request has arrived in time.

    Uvicorn waits for ever, and counts each such connection against `limit_concurrency`. Phones that drop off
    the network would slowly use that up, and the table would then refuse everyone until it was restarted.
    """

    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_request()

    def on_response_complete(self) -> None:
        self._await_request()
        super().on_response_complete()

    def _await_request(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = self.loop.call_later(limits.REQUEST_SECONDS, self._drop_if_stalled)

    def _drop_if_stalled(self) -> None:
        if self.conn.their_state in (h11.IDLE, h11.SEND_BODY):
            self.transport.abort()


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.config.app.state.table.live.close()  # type: ignore[union-attr]  # Streams never end by themselves.
        await super().shutdown(sockets)


@contextlib.contextmanager
def serving(app: FastAPI, listeners: list[socket.socket], **options: Any) -> Iterator[threading.Thread]:
    """Run the server in a thread, so that a signal reaches the command as it would any other.

    The thread is a daemon, as are the workers that it starts, so nothing waits for a thinking agent.
    """
    settings: dict[str, Any] = {
        "http": Connection,
        "ws": "none",
        "limit_concurrency": limits.MAX_CONNECTIONS,
        "timeout_graceful_shutdown": 1,
        "log_level": "warning",
        "access_log": False,
        "server_header": False,
    }
    server = _Server(uvicorn.Config(app, **settings | options))
    thread = threading.Thread(target=server.run, args=(listeners,), daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        server.should_exit = True
        thread.join()


def serve(app: FastAPI, listeners: list[socket.socket]) -> None:
    """Serve until Ctrl-C."""
    gc.freeze()  # Otherwise each full collection walks all that was imported, while every move waits.
    with contextlib.suppress(KeyboardInterrupt), serving(app, listeners) as thread:
        while thread.is_alive():
            time.sleep(0.5)  # On Windows, Ctrl-C does not interrupt a join.
