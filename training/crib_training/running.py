"""A run of any method from start to finish: its checkpoints, snapshots and figures, and stopping safely."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import torch

from crib_agents.network.checkpoints import Checkpoint, read_checkpoint, write_checkpoint
from crib_env.errors import BadInput
from crib_env.formats.files import write_atomically
from crib_training.metrics import Curves, MetricsFile
from crib_training.run_folder import RunFolder, RunStopped, snapshot_name
from crib_training.stopping import stop_signals

# Torch on the CPU and Numba on the GPU have no class of their own for this.
_OUT_OF_MEMORY = ("DefaultCPUAllocator", "out of memory", "OUT_OF_MEMORY")


class Method(Protocol):
    """A way to train, as a run needs it."""

    snapshots: int
    checkpoint_seconds: float
    config_file: str  # what to write as config.toml, if anything

    @property
    def stage(self) -> str:
        """The name of what the last iteration did."""

    @property
    def memory_settings(self) -> str:
        """The settings to lower when memory runs out."""

    @property
    def deals(self) -> int: ...

    @property
    def seconds(self) -> float:
        """The time spent training, without compiling, evaluating and saving."""

    @property
    def done(self) -> float:
        """The share of the run that is over."""

    def restore(self, state: Checkpoint) -> None: ...

    def prepare(self) -> None: ...

    def iterate(self) -> dict[str, float]:
        """Train a little. Returns the figures to record now, which may be none."""

    def model(self) -> Checkpoint: ...

    def state(self) -> Checkpoint:
        """The model, with all else that `restore` needs."""

    def close(self) -> None: ...


def _to_stderr(message: str) -> None:
    with contextlib.suppress(OSError, ValueError):
        print(message, file=sys.stderr)


@dataclass(frozen=True)
class Callbacks:
    """Who hears of a run. If `watch` or `on_metrics` raises, the run is saved first."""

    tell: Callable[[str], None] = _to_stderr  # gets messages for the user
    watch: Callable[[Method], object] | None = None  # is called after each iteration
    on_metrics: Callable[[dict[str, float]], object] | None = None  # gets each row of metrics.csv


def run(method: Method, folder: RunFolder, callbacks: Callbacks) -> None:
    """Train to the end of the budget. Ctrl-C, SIGTERM or SIGHUP saves the run, and then raises."""
    threads = torch.get_num_threads()
    with stop_signals() as signals, contextlib.closing(method), folder:
        is_new = not folder.config.exists() and not folder.metrics.exists()
        if folder.state.exists():
            method.restore(read_checkpoint(folder.state))
            callbacks.tell(f"Resuming {folder.path} from {method.deals:,} deals.")
        elif folder.resume:
            callbacks.tell(f"{folder.path} has no checkpoint yet, so the run starts from the beginning.")
        try:
            _train(method, folder, callbacks, signals)
        except (BadInput, RunStopped):
            if is_new and not folder.state.exists():  # Once put right, the same command should work.
                folder.config.unlink(missing_ok=True)
                folder.metrics.unlink(missing_ok=True)
            raise
        finally:
            torch.set_num_threads(threads)
        if signals and method.done < 1:
            callbacks.tell(
                f"Stopped and saved at {method.deals:,} deals. To carry on, add: --out {folder.path} --resume"
            )


def _train(method: Method, folder: RunFolder, callbacks: Callbacks, signals: list[int]) -> None:
    with _explained(method, folder):
        metrics = MetricsFile(folder.metrics, method.deals)
        curves = Curves(folder.curves, method.deals)
    with contextlib.closing(curves):
        with _explained(method, folder):
            if method.config_file:
                write_atomically(folder.config, method.config_file.encode())
            method.prepare()
        saved_at = time.monotonic()
        while method.done < 1 and not signals:
            with _explained(method, folder):
                snapshots_taken = _snapshots_due(method)
                figures = method.iterate()
                row = {"deals": method.deals, "seconds": method.seconds} | figures
                if figures:
                    metrics.add(row)
                    curves.add(method.deals, figures)
                snapshot = _snapshots_due(method) > snapshots_taken
                if snapshot or time.monotonic() - saved_at >= method.checkpoint_seconds:
                    _save(method, folder, snapshot)
                    saved_at = time.monotonic()
            _call_back(callbacks, method, folder, row if figures else {})
    with _explained(method, folder):
        _save(method, folder)


def _call_back(callbacks: Callbacks, method: Method, folder: RunFolder, row: dict[str, float]) -> None:
    try:
        if row and callbacks.on_metrics:
            callbacks.on_metrics(row)
        if callbacks.watch:
            callbacks.watch(method)
    except BaseException:
        with _explained(method, folder):
            _save(method, folder)
        raise


def _snapshots_due(method: Method) -> int:
    return int(method.done * method.snapshots + 1e-9)


def _save(method: Method, folder: RunFolder, snapshot: bool = False) -> None:
    state = method.state()
    model = method.model()
    if not all(np.isfinite(tensor).all() for tensor in state.tensors.values()):
        raise RunStopped("the weights are no longer finite; a lower learning_rate may cure that")
    if snapshot:
        folder.snapshots.mkdir(exist_ok=True)
        header = model.header.model_copy(update={"progress": {"seconds": method.seconds}})
        write_checkpoint(folder.snapshots / snapshot_name(method.deals), replace(model, header=header))
    write_checkpoint(folder.state, state)
    write_checkpoint(folder.model, model)


@contextlib.contextmanager
def _explained(method: Method, folder: RunFolder) -> Iterator[None]:
    """Turns what a run can die of into a `RunStopped` that says what to do."""
    try:
        yield
    except Exception as error:
        if isinstance(error, RunStopped):
            cause = str(error)
        elif isinstance(error, OSError):
            cause = f"cannot write to {folder.path}: {error.strerror}"
        elif isinstance(error, MemoryError) or any(words in str(error) for words in _OUT_OF_MEMORY):
            cause = f"it ran out of memory; lower {method.memory_settings}"
        else:
            raise
        message = f"training stopped: {cause}."
        if folder.state.exists():
            message += f" The last good checkpoint is in {folder.path}; --resume carries on from it."
        raise RunStopped(message) from None
