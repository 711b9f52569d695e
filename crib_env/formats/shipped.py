"""Where the shipped checkpoints and configs are."""

from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).parents[1]


def shipped_folder(name: Literal["checkpoints", "configs"]) -> Path:
    """A wheel carries the folder inside this package. In a checkout it is at the top."""
    packaged = _PACKAGE / "_data" / name
    return packaged if packaged.is_dir() else _PACKAGE.parent / name
