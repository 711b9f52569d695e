"""Self-play as a run's method: where its weights start, and which figures it records when."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from crib_agents.network.checkpoints import Checkpoint, read_checkpoint
from crib_agents.network.net import NetAgent, ShippedNet
from crib_env.errors import BadInput
from crib_env.formats.files import user_path
from crib_env.kernels.devices import Device
from crib_training.run_folder import RunFolder
from crib_training.running import Method, Onlookers, run
from crib_training.selfplay.config import Config, load_config
from crib_training.selfplay.monitoring import points_by_phase, win_rates
from crib_training.selfplay.trainer import Trainer
from crib_training.torch_device import choose_device

# A run that changed these would no longer be the same run.
_FIXED = ("players", "objective", "seed", "init", "opponent", "play_widths", "discard_widths")
_CURVE_SECONDS = 2


@dataclass(frozen=True)
class Outcome:
    model: Path
    config: Config
    deals: int
    seconds: float  # of training, without compiling, evaluating and saving


def train(
    config: Config,
    out: Path,
    resume: bool = False,
    changes: dict[str, Any] | None = None,
    tell: Callable[[str], None] = lambda message: None,
    watch: Callable[[Method], object] | None = None,
    device: Device | None = None,
) -> Outcome:
    """A run from a config that is already in hand, on any device."""
    folder = RunFolder(out, resume)
    run(method := SelfPlay(config, folder, changes or {}, tell, device), folder, Onlookers(tell, watch))
    return Outcome(folder.model, method.config, method.deals, method.seconds)


class SelfPlay(Trainer):
    def __init__(
        self,
        config: Config,
        folder: RunFolder,
        changes: dict[str, Any],
        tell: Callable[[str], None],
        device: Device | None = None,
    ) -> None:
        """A resumed run keeps its own config; `changes` apply on top either way."""
        resuming, init = folder.resume and folder.config.exists(), None
        config = _resumed(folder.config, changes) if resuming else config.changed(changes, "settings")
        if config.init and not (resuming and folder.state.exists()):
            init = _starting_weights(config)
            widths = {f"{phase}_widths": widths for phase, widths in init.header.shape.items()}
            config = config.changed(widths, "init")
        super().__init__(config, device or choose_device(config.device, tell))
        if init:
            self.start_from(init)
        self.snapshots, self.checkpoint_seconds = config.snapshots, config.checkpoint_seconds
        self.config_file = config.as_toml()
        self.memory_settings = "deals_per_iteration, or else table_deals, evaluation_games or the widths"
        self._recent: dict[str, list[float]] = defaultdict(list)

    @property
    def deals(self) -> int:
        return self.progress.deals

    @property
    def seconds(self) -> float:
        return self.progress.seconds

    def prepare(self) -> None:
        super().prepare()
        self._recorded_deals, self._recorded_seconds = self.deals, self.seconds

    def iterate(self) -> dict[str, float]:
        """Figures are averaged over a couple of seconds, and short matches are spread over the run."""
        for name, figure in super().iterate().items():
            self._recent[name].append(figure)
        figures: dict[str, float] = {}
        due = int(self.done * self.config.evaluations)
        seconds, evaluating = self.seconds - self._recorded_seconds, self.progress.evaluations < due
        if seconds >= _CURVE_SECONDS or evaluating or self.done == 1:
            figures = {name: float(np.mean(values)) for name, values in self._recent.items()}
            figures["speed/deals_a_second"] = (self.deals - self._recorded_deals) / seconds
            figures |= points_by_phase(self.device.get(self.unstudied.finished))
            self._recorded_deals, self._recorded_seconds = self.deals, self.seconds
            self._recent.clear()
        if evaluating:
            self.progress.evaluations = due
            figures |= win_rates(self)
        return figures


def _resumed(file: Path, changes: dict[str, Any]) -> Config:
    stored = load_config(file)
    config = stored.changed(changes, "settings")
    for key in _FIXED:
        if getattr(config, key) != getattr(stored, key):
            raise BadInput(f"{key} is {getattr(stored, key)!r} in {file}, and a resumed run cannot change it")
    return config


def _starting_weights(config: Config) -> Checkpoint:
    if config.init in ("net", "net-skunk"):
        return ShippedNet("win" if config.init == "net" else "skunk").network(config.players).checkpoint
    return NetAgent(read_checkpoint(user_path(config.init))).checkpoint
