"""Sharing a measurement among threads."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from typing import TypeVar

from crib_agents.agent import Agent
from crib_agents.external.guarded import GuardedAgent

Item = TypeVar("Item")
Value = TypeVar("Value")


class Threads:
    """A `map` on threads that all give up soon after one fails, or after Ctrl-C."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._stopping = threading.Event()

    def map(self, function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
        if self._count == 1:
            return list(map(function, items))
        pool = ThreadPoolExecutor(self._count)
        try:
            futures = [pool.submit(function, item) for item in items]
            for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                future.result()
            return [future.result() for future in futures]
        except BaseException:
            self._stopping.set()
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def seat(self, agent: Agent) -> Agent:
        """A user's agent, which may take a minute over a reply, is not waited for once the threads stop."""
        return agent.until(self._stopping) if isinstance(agent, GuardedAgent) else agent

    def stop_if_asked(self) -> None:
        if self._stopping.is_set():
            raise CancelledError
