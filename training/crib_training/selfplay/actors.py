"""Who plays an iteration's deals: this machine's cores, or its GPU."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, Protocol

import torch

from crib_agents.agent import Agent
from crib_agents.net import NetAgent, ValueAgent
from crib_agents.win_table import WinTable
from crib_env.compiled import Kernel
from crib_env.devices import Cpu
from crib_training.selfplay.acting import Experience, Task, act


class Actors(Protocol):
    @property
    def tasks_wanted(self) -> int: ...

    def play(
        self, agent: ValueAgent, table: WinTable, tasks: list[Task], meanwhile: Callable[[], None]
    ) -> list[Experience]:
        """Do the tasks with the weights as they are now, and call `meanwhile`, which may change those."""

    def close(self) -> None: ...


class Cores(Cpu):
    """Actors on threads; and a device that spreads a kernel's rows over them."""

    def __init__(self, cores: int, opponent: Agent | None) -> None:
        self._cores, self._opponent = cores, opponent
        # Adam's moments for rare features decay into denormals, which some CPUs are slow at.
        self._pool = ThreadPoolExecutor(cores, initializer=torch.set_flush_denormal, initargs=(True,))
        self.tasks_wanted = 2 * cores

    def play(
        self, agent: ValueAgent, table: WinTable, tasks: list[Task], meanwhile: Callable[[], None]
    ) -> list[Experience]:
        assert isinstance(agent, NetAgent), "a NetAgent has its own copy of the weights"
        learning = self._pool.submit(meanwhile)
        results = list(self._pool.map(lambda task: act(agent, table, task, self._opponent), tasks))
        learning.result()
        return results

    def run(self, kernel: Kernel, rows: int, *args: Any) -> None:
        edges = [rows * part // self.tasks_wanted for part in range(self.tasks_wanted + 1)]
        list(self._pool.map(lambda span: kernel.span(*span, args), pairwise(edges)))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


class OnDevice:
    """One big batch, on the learner's own device and network."""

    tasks_wanted = 1

    def __init__(self, opponent: Agent | None) -> None:
        self._opponent = opponent

    def play(
        self, agent: ValueAgent, table: WinTable, tasks: list[Task], meanwhile: Callable[[], None]
    ) -> list[Experience]:
        results = [act(agent, table, task, self._opponent) for task in tasks]
        meanwhile()
        return results

    def close(self) -> None:
        pass
