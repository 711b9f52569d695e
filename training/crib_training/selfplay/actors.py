"""Who plays an iteration's deals: this machine's cores, or its GPU."""

import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, pairwise
from typing import Protocol

import torch

from crib_agents.agent import Agent
from crib_agents.core.win_table import WinTable
from crib_agents.network.net import NetAgent
from crib_agents.network.values import ValueAgent
from crib_training.selfplay.experience import Experience, Task, act

# The agent for a task's `opponent`, or None for self-play.
Opponents = Callable[[str], Agent | None]


class Actors(Protocol):
    @property
    def task_sizes(self) -> list[int]:
        """How to split an iteration: each task's size, relative to the others."""

    def play(
        self, agent: ValueAgent, table: WinTable, tasks: list[Task], meanwhile: Callable[[], None]
    ) -> list[Experience]:
        """Do the tasks with the weights as they are now, and call `meanwhile`, which may change those."""

    def close(self) -> None: ...


def spans(count: int, sizes: list[int]) -> list[tuple[int, int]]:
    """Split `range(count)` in proportion to `sizes`, leaving out any part that is empty."""
    total = sum(sizes)
    return list(pairwise(sorted({count * part // total for part in accumulate(sizes, initial=0)})))


class Cores:
    """Actors on threads."""

    def __init__(self, cores: int, opponents: Opponents) -> None:
        self._opponents = opponents
        # Adam's moments for rare features decay into denormals, which some CPUs are slow at.
        self._pool = ThreadPoolExecutor(cores, initializer=torch.set_flush_denormal, initargs=(True,))
        # Large tasks wait less for the GIL. Small ones come last, so that the threads finish together.
        self.task_sizes = list(range(3 * cores, 0, -1))

    def play(
        self, agent: ValueAgent, table: WinTable, tasks: list[Task], meanwhile: Callable[[], None]
    ) -> list[Experience]:
        assert isinstance(agent, NetAgent), "a NetAgent has its own copy of the weights"
        learning = self._pool.submit(meanwhile)
        opponents = [self._opponents(task.opponent) for task in tasks]
        results = list(self._pool.map(functools.partial(act, agent, table), tasks, opponents))
        learning.result()
        return results

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


class OnDevice:
    """One big batch, on the learner's own device and network."""

    def __init__(self, opponents: Opponents) -> None:
        self._opponents = opponents
        self.task_sizes = [1]

    def play(
        self, agent: ValueAgent, table: WinTable, tasks: list[Task], meanwhile: Callable[[], None]
    ) -> list[Experience]:
        results = [act(agent, table, task, self._opponents(task.opponent)) for task in tasks]
        meanwhile()
        return results

    def close(self) -> None:
        pass
