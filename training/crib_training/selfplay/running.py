"""A run from start to finish: its folder, its checkpoints and curves, and stopping safely."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from crib_agents.network.checkpoints import Checkpoint, read_checkpoint, write_checkpoint
from crib_agents.network.net import NetAgent, ShippedNet
from crib_env.errors import BadInput
from crib_env.formats.files import user_path, write_atomically
from crib_env.kernels.devices import Device
from crib_training.run_folder import Curves, RunFolder, RunStopped
from crib_training.selfplay.config import Config, load_config
from crib_training.selfplay.monitoring import points_by_phase, win_rates
from crib_training.selfplay.trainer import Trainer
from crib_training.stopping import stop_signals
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
    stopped_by: int | None  # the signal, if one ended the run early


def train(
    config: Config,
    out: Path,
    resume: bool = False,
    changes: dict[str, Any] | None = None,
    tell: Callable[[str], None] = lambda message: None,
    watch: Callable[[Trainer], None] = lambda trainer: None,
    device: Device | None = None,
) -> Outcome:
    """Train into the folder `out`. A resumed run keeps its own config; `changes` apply on top either way.

    `tell` gets messages for the user, and `watch` is called after each iteration.
    """
    changes, init = changes or {}, None
    resuming = resume and (out / "config.toml").exists()
    config = _resumed(out / "config.toml", changes) if resuming else config.changed(changes, "--set")
    if config.init and not (resuming and (out / "state.safetensors").exists()):
        init = _starting_weights(config)
        config = config.changed(
            {f"{phase}_widths": widths for phase, widths in init.header.shape.items()}, "init"
        )
    trainer = Trainer(config, device or choose_device(config.device, tell))
    with contextlib.closing(trainer), RunFolder(out, resume) as folder, stop_signals() as signals:
        if folder.state.exists():
            trainer.restore(read_checkpoint(folder.state))
            tell(f"Resuming {out} from {trainer.progress.deals:,} deals.")
        elif folder.model.exists():
            raise BadInput(f"{out} has no {folder.state.name} to resume: use --init {out} with another --out")
        elif resume:
            tell(f"{out} has no checkpoint yet, so the run starts from the beginning.")
        if init:
            trainer.start_from(init)
        try:
            write_atomically(folder.config, config.as_toml().encode())
            _run(trainer, folder, signals, watch)
        except BadInput:
            if not resuming and not folder.state.exists():  # Once put right, the same command should work.
                folder.config.unlink()
            raise
        except (OSError, RunStopped) as error:
            cause = f"cannot write to {out}: {error.strerror}" if isinstance(error, OSError) else error
            kept = (
                f" The last good checkpoint is in {out}; --resume carries on from it." * folder.state.exists()
            )
            raise RunStopped(f"training stopped: {cause}.{kept}") from None
    stopped_by = signals[0] if signals and trainer.done < 1 else None
    return Outcome(folder.model, config, trainer.progress.deals, trainer.progress.seconds, stopped_by)


def _run(trainer: Trainer, folder: RunFolder, signals: list[int], watch: Callable[[Trainer], None]) -> None:
    config, progress = trainer.config, trainer.progress
    curves, recent = Curves(folder.path / "tensorboard", progress.deals), defaultdict(list)
    trainer.prepare()
    saved_at = time.monotonic()
    logged_deals, logged_seconds = progress.deals, progress.seconds
    while trainer.done < 1 and not signals:
        for name, figure in trainer.iterate().items():
            recent[name].append(figure)
        if (seconds := progress.seconds - logged_seconds) >= _CURVE_SECONDS or trainer.done == 1:
            figures = {name: float(np.mean(values)) for name, values in recent.items()}
            figures["speed/deals_a_second"] = (progress.deals - logged_deals) / seconds
            curves.add(
                progress.deals, figures | points_by_phase(trainer.device.get(trainer.unstudied.finished))
            )
            logged_deals, logged_seconds = progress.deals, progress.seconds
            recent.clear()
        if time.monotonic() - saved_at >= config.checkpoint_seconds:
            _save(trainer, folder)
            saved_at = time.monotonic()
        if progress.evaluations < (due := int(trainer.done * config.evaluations)):
            progress.evaluations = due
            curves.add(progress.deals, win_rates(trainer))
        watch(trainer)
    _save(trainer, folder)


def _save(trainer: Trainer, folder: RunFolder) -> None:
    state = trainer.state()
    if not all(np.isfinite(tensor).all() for tensor in state.tensors.values()):
        raise RunStopped("the weights are no longer finite; a lower learning_rate may cure that")
    write_checkpoint(folder.state, state)
    write_checkpoint(folder.model, trainer.model())


def _resumed(file: Path, changes: dict[str, Any]) -> Config:
    stored = load_config(file)
    config = stored.changed(changes, "--set")
    for key in _FIXED:
        if getattr(config, key) != getattr(stored, key):
            raise BadInput(f"{key} is {getattr(stored, key)!r} in {file}, and a resumed run cannot change it")
    return config


def _starting_weights(config: Config) -> Checkpoint:
    if config.init in ("net", "net-skunk"):
        return ShippedNet("win" if config.init == "net" else "skunk").network(config.players).checkpoint
    return NetAgent(read_checkpoint(user_path(config.init))).checkpoint
