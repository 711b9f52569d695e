"""Threads for running a user's code under a time limit.

A thread cannot be stopped, but a daemon can be left behind, which `ThreadPoolExecutor` would wait for at
exit. The threads are reused, since torch sets itself up afresh in each new one.
"""

import contextlib
import queue
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

Value = TypeVar("Value")


class _Worker(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
        self.start()

    def run(self) -> None:
        while True:
            self._do(*self.jobs.get())

    def _do(self, work: Callable[[], Value], outcome: Future[Value]) -> None:
        """It is idle before the caller hears, so that the caller's next job finds it."""
        try:
            if torch := sys.modules.get("torch"):
                torch.get_num_threads()  # Until it is asked, a new thread ignores `torch.set_num_threads`.
            value = work()
        except BaseException as error:
            _idle.append(self)
            outcome.set_exception(error)
        else:
            _idle.append(self)
            outcome.set_result(value)


_idle: list[_Worker] = []


def submit(work: Callable[[], Value]) -> Future[Value]:
    """Start `work` at once, on an idle thread or a new one."""
    outcome: Future[Value] = Future()
    _idle_worker().jobs.put((work, outcome))
    return outcome


def _idle_worker() -> _Worker:
    with contextlib.suppress(IndexError):
        while True:
            if (worker := _idle.pop()).is_alive():  # A forked child has none of its parent's threads.
                return worker
    return _Worker()
