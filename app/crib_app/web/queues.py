"""Bounded queues for the server's work, and an allowance of requests for each caller."""

import asyncio
import collections
import contextlib
import threading
import time
from collections.abc import AsyncIterator, Callable, Hashable
from typing import TypeVar

from fastapi.concurrency import run_in_threadpool

from crib_env.errors import BadInput

Result = TypeVar("Result")

_PLACES_EACH = 16  # A page may ask for several things at once.
_MAX_CALLERS = 10_000


class Busy(BadInput):
    def __init__(self, cause: str = "the table is busy") -> None:
        super().__init__(f"{cause}: try again in a moment")


class Queue:
    """Runs a few jobs at once, and refuses any beyond its places. Use it from the event loop.

    A caller's jobs line up behind each other first, so that one caller's flood is only ever one job ahead.
    """

    def __init__(self, workers: int, places: int) -> None:
        self._workers = asyncio.Semaphore(workers)
        self._places = places
        self._jobs = collections.Counter[Hashable]()
        self._lines: dict[Hashable, asyncio.Lock] = {}

    @contextlib.asynccontextmanager
    async def turn(self, caller: Hashable) -> AsyncIterator[None]:
        if self._jobs[caller] >= _PLACES_EACH or (
            caller not in self._lines and len(self._lines) >= self._places
        ):
            raise Busy
        self._jobs[caller] += 1
        try:
            async with self._lines.setdefault(caller, asyncio.Lock()), self._workers:
                yield
        finally:
            self._jobs[caller] -= 1
            if not self._jobs[caller]:
                del self._jobs[caller], self._lines[caller]

    async def run(self, caller: Hashable, job: Callable[[], Result]) -> Result:
        """Run the job in a thread, when its turn comes."""
        async with self.turn(caller):
            return await run_in_threadpool(job)


class Allowances:
    """A token bucket for each caller: it holds `burst` tokens, and gains `rate` a second."""

    def __init__(self, rate: float, burst: float) -> None:
        self.rate = rate
        self.burst = burst
        self._left: dict[Hashable, tuple[float, float]] = {}  # how many, and when; the least recent first
        self._lock = threading.Lock()

    def spend(self, caller: Hashable, cost: float = 1) -> None:
        with self._lock:
            now = time.monotonic()
            left, then = self._left.pop(caller, (self.burst, now))
            left = min(self.burst, left + self.rate * (now - then))
            affordable = left >= cost
            self._left[caller] = (left - cost if affordable else left, now)
            if len(self._left) > _MAX_CALLERS:
                del self._left[next(iter(self._left))]
        if not affordable:
            raise Busy("that is too many requests")
