"""Self-play, the reference PPO and the arena."""

import importlib
from typing import TYPE_CHECKING, Any

from crib_env import __version__ as __version__
from crib_env.moved import old_module

if TYPE_CHECKING:
    from crib_training.plain_network import TorchNetwork, as_torch
    from crib_training.run_folder import RunStopped
    from crib_training.starting import train
    from crib_training.targets import Lessons, lessons

__all__ = ["Lessons", "RunStopped", "TorchNetwork", "as_torch", "lessons", "train"]
_HOMES = {
    "Lessons": "targets",
    "RunStopped": "run_folder",
    "TorchNetwork": "plain_network",
    "as_torch": "plain_network",
    "lessons": "targets",
    "train": "starting",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Each is imported on first use, so that the arena need not wait for torch."""
        if name not in _HOMES:
            return old_module(__name__, name)
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
