"""Self-play's state, and the iteration that advances it.

Actors play an iteration while the learner studies the one before. Every random draw is a hash of the seed and
the iteration, so the iteration's number is the whole random state.

Playing by a softmax of slowly changing action values is close to magnetic mirror descent with a uniform
magnet: Sokota et al., "A Unified Approach to Reinforcement Learning, Quantal Response Equilibria, and
Two-Player Zero-Sum Games" (2023).
"""

import contextlib
import math
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel

from crib_agents.core import options
from crib_agents.core.rollouts import opening_deals
from crib_agents.core.win_table import WinTable
from crib_agents.features import sparse
from crib_agents.network.checkpoints import Checkpoint, Header
from crib_agents.network.net import NetAgent, with_parts
from crib_agents.network.values import ValueAgent
from crib_env import layout as at
from crib_env.deck.cards import parse_ranks
from crib_env.errors import BadInput
from crib_env.formats.files import validated
from crib_env.kernels.backends import Threads
from crib_env.kernels.devices import CPU, Device, usable_cores
from crib_env.kernels.rng import mix, seed_key
from crib_env.layout import Rows
from crib_training.selfplay.actors import Actors, Cores, OnDevice, spans
from crib_training.selfplay.cluster import Cluster
from crib_training.selfplay.config import SELF_PLAY, Config
from crib_training.selfplay.experience import Experience, Samples, Task, act, join_experience, moved
from crib_training.selfplay.league import League
from crib_training.selfplay.learner import Learner
from crib_training.selfplay.network import TorchAgent

_WARM_UP_STEPS = 32
_FEWEST_DEALS_IN_TASK = 64
# Learning lags the play by an iteration, so a small budget is split into this many, down to this size.
_FEWEST_ITERATIONS = 32
_SHORT_ITERATION = 1024


class Progress(BaseModel):
    """How far a run has got, in all its stages."""

    iteration: int = 0  # of self-play
    deals: int = 0
    seconds: float = 0
    cpu_seconds: float = 0  # of this process
    table_fits: int = 0
    evaluations: int = 0
    earlier_deals: int = 0  # behind the weights that the run started from
    stages: list[str] = []  # those that have begun, in order
    source: dict[str, Any] = {}  # the config that was last named for the run

    @contextlib.contextmanager
    def timing(self) -> Iterator[None]:
        """Charges the block's time to the budget."""
        started = time.perf_counter()
        cpu_started = time.process_time()
        yield
        self.seconds += time.perf_counter() - started
        self.cpu_seconds += time.process_time() - cpu_started


class Trainer:
    def __init__(self, config: Config, device: Device, snapshots: Path | None = None) -> None:
        """`snapshots` is the folder of the run's own, for a league that plays against them."""
        self.config = config
        self.device = device
        self.progress = Progress()
        self.cores = config.cores or usable_cores()
        self.league = League(config, device, snapshots)
        self.learner = Learner(config, device)
        self.pending = _no_experience(device)  # played, and not yet learnt from
        self._share = config.stages.get(SELF_PLAY, (0, 0))[1]
        self._has_table = bool(config.ranks)  # A short deck is played for points, and needs none.
        self._actors: Actors | None = None

    @property
    def done(self) -> float:
        """How much of self-play's share of the budget is spent."""
        spent = self.config.spent(self.progress.deals, self.progress.seconds)
        return min(1.0, spent / self._share) if self._share else 1.0

    @property
    def temperature(self) -> float:
        """The temperature of the actors' softmax, in points, which is annealed over self-play."""
        return self.config.noise + (self.config.final_noise - self.config.noise) * self.done

    def start_from(self, checkpoint: Checkpoint) -> None:
        """Take a checkpoint's weights, and its win table if that is for the same game."""
        header = checkpoint.header
        table = NetAgent(with_parts(checkpoint, {})).table
        self.learner.network.load_checkpoint(checkpoint)
        self.progress.earlier_deals = header.deals
        config = self.config
        if (header.players, header.objective, header.ranks) == (
            config.players,
            config.objective,
            config.ranks,
        ):
            self.learner.use_table(table)
            self._has_table = True

    def prepare(self) -> None:
        """Compile, start the actors and fit a first table, none of which is charged to the budget."""
        config = self.config
        # The learner is about a third of the work.
        torch.set_num_threads(self.cores if config.cluster not in ("", "local") else max(1, self.cores // 3))
        for entry in dict.fromkeys(self.league.entries):
            task = self.task(self.device.zeros((16, at.SIZE), np.int8), 0, entry)
            experience = act(self.agent(), self.learner.table, task, self.league.agent(task.opponent))
        torch.autograd.backward(self.learner.losses(experience, slice(None)).sum())
        if config.cluster:
            self._actors = Cluster(config.cluster, self.cores, self.device, self.model)
        elif self.device is CPU:
            self._actors = Cores(self.cores, self.league.agent)
        else:
            self._actors = OnDevice(self.league.agent)
        if not self._has_table:
            self._fit_table()

    def iterate(self) -> dict[str, float]:
        """Play one iteration and learn from the last. Returns figures for the curves."""
        assert self._actors, "call prepare first"
        figures: dict[str, float] = {}
        rate = self._learning_rate()

        def learn() -> None:
            if len(self.pending.finished):
                figures.update(self.learner.learn(self.pending, rate))
                figures["schedule/learning_rate"] = rate
                figures["schedule/temperature"] = self.temperature

        deals = self._deals_to_play()
        with self.progress.timing():
            if self._is_table_due():
                self.progress.table_fits += 1
                self._fit_table()
            tasks = self._tasks(deals, self._actors.task_sizes)
            results = self._actors.play(self.agent(), self.learner.table, tasks, learn)
            self.pending = join_experience(self.device, results)
        self.progress.iteration += 1
        self.progress.deals += deals
        return figures

    def agent(self) -> ValueAgent:
        """The network as it is now, playing its best move."""
        if self.device is CPU:
            return NetAgent(self.model())
        return TorchAgent(self.learner.network, self.learner.writer)

    def model(self) -> Checkpoint:
        config = self.config
        header = Header(
            kind="values",
            players=config.players,
            objective=config.objective,
            ranks=config.ranks,
            temperature=self.temperature if config.is_softmax else 0,
            features_version=sparse.VERSION,
            shape=config.shape,
            config=config.model_dump(),
            seed=config.seed,
            deals=self.progress.earlier_deals + self.progress.deals,
        )
        return Checkpoint(header, self.learner.weights())

    def state(self) -> Checkpoint:
        """The model, with all else that an exact resumption needs."""
        model = self.model()
        pending = moved(self.pending, self.device.get)
        tensors = model.tensors | self.learner.moments() | {"unstudied.finished": pending.finished}
        for phase, samples in (("discards", pending.discards), ("plays", pending.plays)):
            tensors |= {f"unstudied.{phase}.{name}": array for name, array in samples._asdict().items()}
        return Checkpoint(model.header.model_copy(update={"progress": self.progress.model_dump()}), tensors)

    def restore(self, state: Checkpoint) -> None:
        self.start_from(state)
        self.learner.load_moments(state)
        try:
            self.progress = validated(Progress, state.header.progress)
            discards, plays = (
                Samples(*(state.tensors[f"unstudied.{phase}.{name}"] for name in Samples._fields))
                for phase in ("discards", "plays")
            )
            pending = Experience(discards, plays, state.tensors["unstudied.finished"])
        except (KeyError, BadInput) as error:
            raise BadInput(f"{state.source}: it does not hold a run's state ({error})") from None
        self.pending = moved(pending, self.device.put)

    def close(self) -> None:
        if self._actors:
            self._actors.close()
        self.league.close()

    def task(self, previous: Rows, first_game: int, entry: str = "self") -> Task:
        """The next deal of some games, against an entry of the league."""
        config = self.config
        key = mix(mix(seed_key(config.seed, "training"), self.progress.iteration), first_game)
        return Task(
            previous,
            key,
            config.players,
            self.temperature,
            config.play_margin,
            config.discards_tried,
            config.discard_share,
            config.short_games,
            ranks=parse_ranks(config.ranks) if config.ranks else 0,
            opponent=self.league.draw(entry, mix(key, -1), self.progress.deals),
        )

    def _tasks(self, deals: int, sizes: list[int]) -> list[Task]:
        previous = self.device.zeros((deals, at.SIZE), np.int8)
        previous[: len(self.pending.finished)] = self.pending.finished[:deals]
        entries = self.league.entries
        sizes = sizes[: max(1, deals // len(entries) // _FEWEST_DEALS_IN_TASK)]
        # Every entry gets a task of each size, and the largest tasks stay first.
        parts = spans(deals, [size for size in sizes for _ in entries])
        first_entry = self.progress.iteration if len(parts) < len(entries) else 0
        return [
            self.task(previous[start:stop], start, entries[number % len(entries)])
            for number, (start, stop) in enumerate(parts, first_entry)
        ]

    def _deals_to_play(self) -> int:
        config = self.config
        if not config.deals:
            return config.deals_per_iteration
        return min(
            config.deals_per_iteration,
            math.ceil(config.deals / max(config.snapshots, 1)),
            max(config.deals // _FEWEST_ITERATIONS, _SHORT_ITERATION),
            round(config.deals * self._share) - self.progress.deals,
        )

    def _learning_rate(self) -> float:
        steps = self.progress.deals / self.config.deals_per_step
        return self.config.learning_rate * min(steps / _WARM_UP_STEPS, 1) * (1 - self.done)

    def _is_table_due(self) -> bool:
        """A network that does not learn plays no better, so its table stays."""
        fits = self.config.table_fits if self.config.learning_rate and not self.config.ranks else 0
        return self.progress.table_fits < min(fits, int(self.done * (fits + 1)))

    def _fit_table(self) -> None:
        config = self.config
        key = mix(seed_key(config.seed, "win table"), self.progress.table_fits)
        deals = opening_deals(self.device, config.players, config.table_deals, key, self.agent().choose)
        device = Threads(self.cores, least_rows=1) if isinstance(self._actors, Cores) else self.device
        self.learner.use_table(WinTable.fit(deals, config.objective == "skunk", device))


def _no_experience(device: Device) -> Experience:
    def no_samples(width: int) -> Samples:
        shapes = (at.SIZE, np.int8), (width, np.bool_), (width, np.float32)
        return Samples(*(device.zeros((0, size), dtype) for size, dtype in shapes))

    no_deals = device.zeros((0, at.SIZE), np.int8)
    return Experience(no_samples(options.MAX_OPTIONS), no_samples(options.PLAY_OPTIONS), no_deals)
