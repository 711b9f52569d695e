"""Where the shipped checkpoints and configs are."""

from pathlib import Path
from typing import Literal


def shipped_folder(name: Literal["checkpoints", "configs"]) -> Path:
    package = Path(__file__).resolve().parent
    in_wheel = package / "_data" / name
    return in_wheel if in_wheel.is_dir() else package.parent / name
