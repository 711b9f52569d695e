"""A run's folder: one process at a time, and no write that could lose what is there."""

import re
from pathlib import Path
from types import TracebackType
from typing import Self

import filelock

from crib_agents.network.checkpoints import MODEL_FILE
from crib_env.errors import BadInput

RUNS = Path("runs")
_CONFIG, _STATE = "config.toml", "state.safetensors"


class RunStopped(RuntimeError):
    """Training cannot go on. The last good checkpoint is untouched."""


class RunFolder:
    """Holds the folder's lock while it is entered. The lock goes with the process, however that ends."""

    def __init__(self, path: Path, resume: bool) -> None:
        self.path, self.resume = path, resume
        self.config = path / _CONFIG
        self.model = path / MODEL_FILE
        self.state = path / _STATE
        self.metrics = path / "metrics.csv"
        self.snapshots = path / "snapshots"
        self._lock = filelock.FileLock(path / ".lock", timeout=0)

    def __enter__(self) -> Self:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except filelock.Timeout:
            raise BadInput(
                f"{self.path} is in use by another run: stop that one, or choose another --out"
            ) from None
        except OSError as error:
            raise BadInput(f"cannot use {self.path} as a run's folder: {error.strerror}") from None
        kept = self.config, self.model, self.state, self.metrics
        if not self.resume and any(file.exists() for file in kept):
            self._lock.release()
            raise BadInput(
                f"{self.path} already holds a run: add --resume to carry it on, or choose another --out"
            )
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._lock.release()


def default_folder(name: str | None, resume: bool) -> Path:
    """The first of runs/NAME, runs/NAME-2 and so on that is free, or the one that was saved last, to resume.

    With no name, any run may be resumed, and a new one is `quick`.
    """
    pattern = ".*" if name is None else rf"{re.escape(name)}(-\d+)?"
    files = [file for kept in (_STATE, _CONFIG) for file in RUNS.glob(f"*/{kept}")] if resume else []
    if files := [file for file in files if re.fullmatch(pattern, file.parent.name)]:
        return max(files, key=lambda file: (file.stat().st_mtime_ns, file)).parent
    folder, number = RUNS / (name := name or "quick"), 1
    while folder.exists():
        number += 1
        folder = RUNS / f"{name}-{number}"
    return folder
