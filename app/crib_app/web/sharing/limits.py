"""How much the guests' listener bears: connections, the size of a request, and their rate."""

import asyncio
import time

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

MAX_CONNECTIONS = 600
MAX_BYTES = 2048  # of a request's body
REQUEST_SECONDS = 10.0  # to send the whole of one
RATE = 20.0  # requests a second, for each link, and for each address without one
BURST = 200.0  # The page has some forty files.
HINT_COST = 20.0  # in requests
_MAX_CALLERS = 10_000


class Allowances:
    """A token bucket for each caller."""

    def __init__(self) -> None:
        self._left: dict[str, tuple[float, float]] = {}  # how much, and when; the least recent first

    def spend(self, caller: str, cost: float) -> bool:
        now = time.monotonic()
        left, then = self._left.pop(caller, (BURST, now))
        left = min(BURST, left + RATE * (now - then))
        self._left[caller] = (left - cost * (left >= cost), now)
        if len(self._left) > _MAX_CALLERS:
            del self._left[next(iter(self._left))]
        return left >= cost


class Connection(H11Protocol):
    """Uvicorn by itself accepts any number of connections, and waits for ever for a request to arrive."""

    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_request()
        if len(self.connections) > MAX_CONNECTIONS:
            transport.abort()

    def on_response_complete(self) -> None:
        self._await_request()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._deadline:
            self._deadline.cancel()
        super().connection_lost(exc)

    def _await_request(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = self.loop.call_later(REQUEST_SECONDS, self._drop_if_stalled)

    def _drop_if_stalled(self) -> None:
        if self.conn.their_state in (h11.IDLE, h11.SEND_BODY):
            self.transport.abort()
