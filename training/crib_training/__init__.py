"""Self-play, the reference PPO and the arena."""

from typing import TYPE_CHECKING, Any

from crib_env import __version__ as __version__
from crib_env.moved import on_first_use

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
        return on_first_use(__name__, name, _HOMES)
