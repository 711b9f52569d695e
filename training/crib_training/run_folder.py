"""A run's folder: one process at a time, and no write that could lose what is there."""

import time
from pathlib import Path
from types import TracebackType
from typing import Self

import filelock
from tensorboard.compat.proto import event_pb2, summary_pb2
from tensorboard.summary.writer.record_writer import RecordWriter

from crib_agents.network.checkpoints import MODEL_FILE
from crib_env.errors import BadInput

RUNS = Path("runs")


class RunStopped(RuntimeError):
    """Training cannot go on. The last good checkpoint is untouched."""


class RunFolder:
    """Holds the folder's lock while it is entered. The lock goes with the process, however that ends."""

    def __init__(self, path: Path, resume: bool) -> None:
        self.path, self._resume = path, resume
        self.config = path / "config.toml"
        self.model = path / MODEL_FILE
        self.state = path / "state.safetensors"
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
        if not self._resume and any(file.exists() for file in (self.config, self.model, self.state)):
            self._lock.release()
            raise BadInput(
                f"{self.path} already holds a run: add --resume to carry it on, or choose another --out"
            )
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._lock.release()


def default_folder(name: str, resume: bool) -> Path:
    """runs/NAME, then runs/NAME-2 and so on: the next that is free, or the latest to resume."""
    latest = folder = RUNS / name
    number = 1
    while folder.exists():
        number += 1
        latest, folder = folder, RUNS / f"{name}-{number}"
    return latest if resume else folder


class Curves:
    """TensorBoard scalars, written at once: the stock writer's thread would hide a full disk from us."""

    def __init__(self, folder: Path, first_step: int) -> None:
        folder.mkdir(exist_ok=True)
        self._file = folder / f"events.out.tfevents.{time.time_ns()}"
        self._write(file_version="brain.Event:2")
        # This tells TensorBoard to drop what a killed run logged after its last checkpoint.
        self._write(step=first_step + 1, session_log=event_pb2.SessionLog(status=event_pb2.SessionLog.START))

    def add(self, step: int, figures: dict[str, float]) -> None:
        values = [summary_pb2.Summary.Value(tag=tag, simple_value=value) for tag, value in figures.items()]
        self._write(step=step, summary=summary_pb2.Summary(value=values))

    def _write(self, **fields: object) -> None:
        with self._file.open("ab") as file:
            RecordWriter(file).write(event_pb2.Event(wall_time=time.time(), **fields).SerializeToString())
