"""One run's state, and the iteration that advances it.

Actors play an iteration while the learner studies the one before. Every random draw is a hash of the seed and
the iteration, so the iteration's number is the whole random state.
"""

import math
import time
from collections.abc import Callable

import numpy as np
import torch
from pydantic import BaseModel

from crib_agents.agent import Agent
from crib_agents.core import options
from crib_agents.core.rollouts import opening_deals
from crib_agents.core.win_table import WinTable
from crib_agents.features import sparse
from crib_agents.loading import load
from crib_agents.network.checkpoints import Checkpoint, Header
from crib_agents.network.net import NetAgent
from crib_agents.network.values import ValueAgent
from crib_env import layout as at
from crib_env.errors import BadInput
from crib_env.formats.files import validated
from crib_env.kernels.backends import Threads
from crib_env.kernels.devices import CPU, Device, usable_cores
from crib_env.kernels.rng import mix, seed_key
from crib_training.selfplay.actors import Actors, Cores, OnDevice, spans
from crib_training.selfplay.cluster import Cluster
from crib_training.selfplay.config import Config
from crib_training.selfplay.experience import Experience, Lesson, Task, act, join_experience, moved
from crib_training.selfplay.learner import Learner
from crib_training.selfplay.network import TorchAgent
from crib_training.selfplay.seating import on_device

_WARM_UP_STEPS = 32
_FEWEST_DEALS_IN_TASK = 64
# Learning lags the play by an iteration, so a small budget is split into this many, down to this size.
_FEWEST_ITERATIONS, _SHORT_ITERATION = 32, 1024


class Progress(BaseModel):
    iteration: int = 0
    deals: int = 0
    seconds: float = 0
    table_fits: int = 0
    evaluations: int = 0
    earlier_deals: int = 0  # behind the weights that the run started from


class Trainer:
    def __init__(self, config: Config, device: Device) -> None:
        self.config, self.device, self.progress = config, device, Progress()
        self.cores = config.cores or usable_cores()
        self.opponent: Agent | None = None
        if config.opponent:
            opponent = load(config.opponent)
            opponent.check_players(config.players)
            self.opponent = on_device(opponent, device, config.players)
        self.learner = Learner(config, device)
        self.unstudied = _no_experience(device)
        self._has_table = False
        self._actors: Actors | None = None

    @property
    def done(self) -> float:
        """The share of the budget spent."""
        by_deals = self.progress.deals / self.config.deals if self.config.deals else 0
        by_time = self.progress.seconds / 60 / self.config.minutes if self.config.minutes else 0
        return min(1.0, max(by_deals, by_time))

    def start_from(self, checkpoint: Checkpoint) -> None:
        """Take a checkpoint's weights, and its win table if that is for the same game."""
        agent, header = NetAgent(checkpoint), checkpoint.header
        self.learner.network.load_checkpoint(checkpoint)
        self.progress.earlier_deals = header.deals
        if (header.players, header.objective) == (self.config.players, self.config.objective):
            self.learner.use_table(agent.table)
            self._has_table = True

    def prepare(self) -> None:
        """Compile, start the actors and fit a first table, none of which is charged to the budget."""
        config = self.config
        # The learner is about a third of the work.
        torch.set_num_threads(self.cores if config.cluster not in ("", "local") else max(1, self.cores // 3))
        sample = self.task(self.device.zeros((16, at.SIZE), np.int8), 0)
        experience = act(self.agent(), self.learner.table, sample, self.opponent)
        torch.autograd.backward(self.learner.losses(experience, slice(None)).sum())
        if config.cluster:
            self._actors = Cluster(config.cluster, self.cores, config.opponent, self.device, self.model)
        else:
            self._actors = Cores(self.cores, self.opponent) if self.device is CPU else OnDevice(self.opponent)
        if not self._has_table:
            self._fit_table()

    def iterate(self) -> dict[str, float]:
        """Play one iteration and study the last. Returns figures for the curves."""
        assert self._actors, "call prepare first"
        config, progress, started = self.config, self.progress, time.perf_counter()
        if progress.table_fits < min(config.table_fits, int(self.done * (config.table_fits + 1))):
            progress.table_fits += 1
            self._fit_table()
        deals = self._deals_to_play()
        previous = self.device.zeros((deals, at.SIZE), np.int8)
        previous[: len(self.unstudied.finished)] = self.unstudied.finished[:deals]
        sizes = self._actors.task_sizes[: max(1, deals // _FEWEST_DEALS_IN_TASK)]
        tasks = [self.task(previous[start:stop], start) for start, stop in spans(deals, sizes)]

        figures: dict[str, float] = {}
        results = self._actors.play(self.agent(), self.learner.table, tasks, self._study_into(figures))
        self.unstudied = join_experience(self.device, results)
        progress.iteration += 1
        progress.deals += deals
        progress.seconds += time.perf_counter() - started
        return figures

    def agent(self) -> ValueAgent:
        if self.device is CPU:
            return NetAgent(self.model())
        return TorchAgent(self.learner.network, self.learner.writer)

    def model(self) -> Checkpoint:
        config = self.config
        header = Header(
            kind="values",
            players=config.players,
            objective=config.objective,
            features_version=sparse.VERSION,
            shape=config.shape,
            config=config.model_dump(),
            seed=config.seed,
            deals=self.progress.earlier_deals + self.progress.deals,
        )
        return Checkpoint(header, self.learner.weights())

    def state(self) -> Checkpoint:
        """The model, with all else that an exact resumption needs."""
        model, (discards, plays, finished) = self.model(), moved(self.unstudied, self.device.get)
        tensors = model.tensors | self.learner.moments() | {"unstudied.finished": finished}
        for phase, lesson in (("discards", discards), ("plays", plays)):
            tensors |= {f"unstudied.{phase}.{name}": array for name, array in lesson._asdict().items()}
        return Checkpoint(model.header.model_copy(update={"progress": self.progress.model_dump()}), tensors)

    def restore(self, state: Checkpoint) -> None:
        self.start_from(state)
        self.learner.load_moments(state)
        try:
            self.progress = validated(Progress, state.header.progress)
            discards, plays = (
                Lesson(*(state.tensors[f"unstudied.{phase}.{name}"] for name in Lesson._fields))
                for phase in ("discards", "plays")
            )
            self.unstudied = moved(
                Experience(discards, plays, state.tensors["unstudied.finished"]), self.device.put
            )
        except (KeyError, BadInput) as error:
            raise BadInput(f"{state.source}: it does not hold a run's state ({error})") from None

    def close(self) -> None:
        for resource in (self._actors, self.opponent):
            if resource:
                resource.close()

    def task(self, previous: np.ndarray, first_game: int) -> Task:
        config = self.config
        key = mix(mix(seed_key(config.seed, "training"), self.progress.iteration), first_game)
        noise = config.noise + (config.final_noise - config.noise) * self.done
        return Task(
            previous,
            key,
            config.players,
            noise,
            config.play_margin,
            config.discards_tried,
            config.discard_share,
            config.short_games,
        )

    def _deals_to_play(self) -> int:
        usual, budget = self.config.deals_per_iteration, self.config.deals
        if not budget:
            return usual
        usual = min(usual, math.ceil(budget / max(self.config.snapshots, 1)))
        return min(usual, max(budget // _FEWEST_ITERATIONS, _SHORT_ITERATION), budget - self.progress.deals)

    def _study_into(self, figures: dict[str, float]) -> Callable[[], None]:
        steps = self.progress.deals / self.config.deals_per_step
        rate = self.config.learning_rate * min(steps / _WARM_UP_STEPS, 1) * (1 - self.done)

        def study() -> None:
            if len(self.unstudied.finished):
                figures.update(self.learner.learn(self.unstudied, rate), **{"schedule/learning_rate": rate})

        return study

    def _fit_table(self) -> None:
        config = self.config
        key = mix(seed_key(config.seed, "win table"), self.progress.table_fits)
        deals = opening_deals(self.device, config.players, config.table_deals, key, self.agent().choose)
        device = Threads(self.cores, least_rows=1) if isinstance(self._actors, Cores) else self.device
        self.learner.use_table(WinTable.fit(deals, config.objective == "skunk", device))


def _no_experience(device: Device) -> Experience:
    def lesson(width: int) -> Lesson:
        shapes = (at.SIZE, np.int8), (width, np.bool_), (width, np.float32)
        return Lesson(*(device.zeros((0, size), dtype) for size, dtype in shapes))

    return Experience(
        lesson(options.MAX_OPTIONS), lesson(options.PLAY_OPTIONS), device.zeros((0, at.SIZE), np.int8)
    )
