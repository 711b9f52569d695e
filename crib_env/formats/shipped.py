"""Where the shipped checkpoints and configs are."""

from importlib import resources
from pathlib import Path
from typing import Literal


def shipped_folder(name: Literal["checkpoints", "configs"]) -> Path:
    return Path(str(resources.files("crib_env") / "_data" / name))
