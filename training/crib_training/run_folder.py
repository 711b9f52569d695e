"""A run's folder: one process at a time, and no write that could lose what is there."""

import re
from pathlib import Path
from types import TracebackType
from typing import Self

import filelock

from crib_agents.network.checkpoints import MODEL_FILE
from crib_env.errors import BadInput
from crib_env.formats.files import parse_toml, read_text

RUNS = Path("runs")


class RunStopped(RuntimeError):
    """Training cannot go on. The last good checkpoint is untouched."""


class RunFolder:
    """Holds the folder's lock while it is entered. The lock goes with the process, however that ends."""

    def __init__(self, path: Path, resume: bool) -> None:
        self.path = path
        self.resume = resume
        self.config = path / "config.toml"
        self.model = path / MODEL_FILE
        self.state = path / "state.safetensors"
        self.metrics = path / "metrics.csv"
        self.snapshots = path / "snapshots"
        self.curves = path / "tensorboard"
        self._lock = filelock.FileLock(path / ".lock", timeout=0)

    def holds_run(self) -> bool:
        """Whether a run was started here. Before its first checkpoint, it has only its curves and config."""
        return self.state.exists() or (self.curves.is_dir() and _is_machine_written(self.config))

    def __enter__(self) -> Self:
        if self.config.exists() and not self.holds_run():
            raise BadInput(
                f"{self.config} is not from a run, and a run in that folder would replace it: "
                f"choose another --out, such as {self.path / 'run'}"
            )
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except filelock.Timeout:
            raise BadInput(
                f"{self.path} is in use by another run: stop that one, or choose another --out"
            ) from None
        except OSError as error:
            raise BadInput(f"cannot use {self.path} as a run's folder: {error.strerror}") from None
        try:
            self._check_nothing_is_lost()
        except BadInput:
            self._lock.release()
            raise
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._lock.release()

    def _check_nothing_is_lost(self) -> None:
        if self.holds_run() and not self.resume:
            raise BadInput(
                f"{self.path} already holds a run: add --resume to carry it on, or choose another --out"
            )
        if self.model.exists() and not self.state.exists():
            raise BadInput(
                f"{self.path} already holds a model, with no {self.state.name} to resume from: "
                f"choose another --out, and add --init {self.path} to start from that model"
            )
        # A PPO run that was killed before its first checkpoint has no config, but it has its curves.
        may_be_ours = self.holds_run() or (self.resume and any(self.curves.glob("events.out.*")))
        for file in (self.metrics, *self.snapshots.glob("*.safetensors")):
            if file.exists() and not may_be_ours:
                raise BadInput(f"{self.path} already holds {file}, which a run writes: choose another --out")


def snapshot_name(deals: int) -> str:
    return f"{deals:012}.safetensors"


def default_folder(name: str | None, resume: bool) -> Path:
    """The first of runs/NAME, runs/NAME-2 and so on that is free, or the one that was saved last, to resume.

    With no name, any run may be resumed, and a new one is `quick`.
    """
    if resume:
        pattern = ".*" if name is None else rf"{re.escape(name)}(-\d+)?"
        named = [RunFolder(path, resume) for path in RUNS.glob("*/") if re.fullmatch(pattern, path.name)]
        files = [
            file for run in named if run.holds_run() for file in (run.state, run.config) if file.exists()
        ]
        if files:
            return max(files, key=lambda file: (file.stat().st_mtime_ns, file)).parent
    name = name or "quick"
    folder = RUNS / name
    number = 1
    while folder.exists():
        number += 1
        folder = RUNS / f"{name}-{number}"
    return folder


def _is_machine_written(config: Path) -> bool:
    """Whether a config is as a run writes one: with no comment, from the first setting to the last."""
    try:
        text = read_text(config)
        settings = parse_toml(text)
    except BadInput:
        return False
    return {"version", "evaluation_games"} <= settings.keys() and not re.search(r"(^|\s)#", text)
