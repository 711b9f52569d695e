"""Actors on a Ray cluster. Tasks hold no state, so Ray reruns a lost worker's share on another."""

import contextlib
import functools
import logging
import os
import signal
import site
import tempfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

from crib_agents.agent import Agent
from crib_agents.core.win_table import WinTable
from crib_agents.loading import load
from crib_agents.network.checkpoints import Checkpoint
from crib_agents.network.net import NetAgent
from crib_agents.network.values import ValueAgent
from crib_env.errors import BadInput, MissingExtra
from crib_env.kernels.cache import cache_root
from crib_env.kernels.devices import Device
from crib_training.run_folder import RunStopped
from crib_training.selfplay.config import MAX_LEAGUE
from crib_training.selfplay.experience import Experience, Task, act, moved
from crib_training.selfplay.league import SNAPSHOTS_IN_MEMORY

_RETRIES = 20


@contextlib.contextmanager
def private_ray(loopback: bool) -> Iterator[Any]:
    """Import Ray so that it reports to nobody. With `loopback`, what starts inside looks up no other host."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_USAGE_STATS_REPORT_URL"] = "disabled:"
    if not loopback:
        yield _import_ray()
        return
    home = _scratch_home().name
    changes = {"HOME": home, "USERPROFILE": home, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    # Workers inherit the scratch home, but should still find compiled code and the user's packages.
    changes["PYTHONUSERBASE"] = site.getuserbase()
    changes |= {"NUMBA_CACHE_DIR": str(root)} if (root := cache_root()) else {}
    ray = _import_ray()
    # Ray reads that switch once, on import, which another library may have done long ago.
    switch = patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)
    with patch.dict(os.environ, changes), switch:
        yield ray


@functools.cache
def _scratch_home() -> tempfile.TemporaryDirectory[str]:
    """One for the whole process, since Ray keeps a token there that a later cluster needs too."""
    home = tempfile.TemporaryDirectory()
    # Without this file in the home folder, Ray asks the cloud metadata address where it is running.
    Path(home.name, "ray_bootstrap_config.yaml").write_text("{}")
    return home


class Cluster:
    def __init__(self, address: str, cores: int, device: Device, snapshot: Callable[[], Checkpoint]) -> None:
        """`snapshot` gives the learner's latest weights."""
        self._device = device
        self._snapshot = snapshot
        self._cleanup = contextlib.ExitStack()
        local = address == "local"
        self._ray = self._cleanup.enter_context(
            private_ray(local or address.startswith(("127.", "localhost:")))
        )
        own = (
            {"num_cpus": cores, "include_dashboard": False, "_node_ip_address": "127.0.0.1"} if local else {}
        )
        stop_handler = signal.getsignal(signal.SIGTERM)
        try:
            self._ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **own)
        except (OSError, ValueError, RuntimeError) as error:
            self.close()
            raise BadInput(f"cannot join the Ray cluster at {address!r}: {error}") from None
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, stop_handler)  # Ray's own would exit without saving.
        self._act = self._ray.remote(max_retries=_RETRIES, scheduling_strategy="SPREAD")(_act_remotely)

    @property
    def task_sizes(self) -> list[int]:
        return [1] * max(1, int(self._ray.cluster_resources().get("CPU", 1)))

    def play(
        self, agent: ValueAgent, table: WinTable, tasks: list[Task], meanwhile: Callable[[], None]
    ) -> list[Experience]:
        weights = self._ray.put(self._snapshot())
        tasks = [replace(task, previous=self._device.get(task.previous)) for task in tasks]
        results = [self._act.remote(weights, task) for task in tasks]
        meanwhile()
        try:
            return [
                moved(result, lambda array: self._device.put(array.copy()))
                for result in self._ray.get(results)
            ]
        except self._ray.exceptions.RayError as error:
            raise RunStopped(f"the cluster failed: {str(error).strip().splitlines()[-1]}") from None

    def close(self) -> None:
        self._ray.shutdown()
        self._cleanup.close()


def _import_ray() -> Any:
    try:
        import ray
    except ImportError:
        raise MissingExtra("training on a cluster", "cluster") from None
    return ray


def _act_remotely(weights: Checkpoint, task: Task) -> Experience:
    # What Ray hands over is read-only, which Numba would compile everything again for.
    agent = NetAgent(
        replace(weights, tensors={name: tensor.copy() for name, tensor in weights.tensors.items()})
    )
    return act(agent, agent.table, replace(task, previous=task.previous.copy()), _opponent(task.opponent))


@functools.lru_cache(MAX_LEAGUE + SNAPSHOTS_IN_MEMORY)
def _opponent(spec: str) -> Agent | None:
    return load(spec) if spec else None
