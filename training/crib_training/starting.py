"""Starting a run: from a config's name to its folder and its method."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from crib_agents.agent import Agent
from crib_agents.loading import load
from crib_agents.network.checkpoints import read_checkpoint
from crib_env.errors import BadInput
from crib_env.formats.files import user_path
from crib_training.ppo.method import Ppo
from crib_training.recipe import Recipe
from crib_training.run_folder import RunFolder, default_folder
from crib_training.running import Callbacks, Method, run
from crib_training.selfplay.resolving import Source


def train(
    config: str | os.PathLike[str] = "quick",
    out: str | os.PathLike[str] | None = None,
    on_metrics: Callable[[dict[str, float]], object] | None = None,
    *,
    resume: bool = False,
    **settings: Any,
) -> Agent:
    """Train by a shipped config, `"ppo"` or a TOML file, with `settings` changed. Returns the trained agent.

    `out` is the run's folder, by default a new one in runs/. `on_metrics` gets each row of its metrics.csv.
    A run that is cut short never returns: it is saved, and Ctrl-C then raises `KeyboardInterrupt`, SIGTERM
    `SystemExit`, and a callback its own error.
    """
    if not isinstance(config, str | os.PathLike):
        raise BadInput(f"config is a name or a path, not {config!r:.60}: give settings as keywords")
    if on_metrics is not None and not callable(on_metrics):
        raise BadInput(f"on_metrics is a function of a dict of figures, not {on_metrics!r:.60}")
    changes = {key: _plain(value) for key, value in settings.items()}
    folder = start(os.fspath(config), out, resume, changes, Callbacks(on_metrics=on_metrics))
    return load(folder.model)


def start(
    config: str | None,
    out: str | os.PathLike[str] | None,
    resume: bool,
    changes: dict[str, Any],
    callbacks: Callbacks,
) -> RunFolder:
    """Make a whole run. With no config, a new run is `quick`, and any run can be resumed."""
    name = None if config is None else Path(config.strip()).stem
    folder = RunFolder(user_path(out) if out else default_folder(name, resume), resume)
    method: Method
    if _is_ppo(config, folder):
        method = Ppo(folder, changes)
    else:
        method = Recipe(Source.named(config) if config else None, folder, changes, callbacks.tell)
    run(method, folder, callbacks)
    return folder


def _is_ppo(config: str | None, folder: RunFolder) -> bool:
    if config:
        return config.strip().lower() == "ppo"
    return folder.resume and folder.state.exists() and read_checkpoint(folder.state).header.kind == "ppo"


def _plain(value: Any) -> Any:
    """A setting's value, as a config would hold it."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value
