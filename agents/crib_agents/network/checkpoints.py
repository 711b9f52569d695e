"""Checkpoints: a network's weights, with a header that says what they are."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from crib_agents.core.tensor_files import TensorFormat, Tensors, checksum
from crib_env.deck.cards import parse_ranks, ranks_text
from crib_env.engine.short_deck import batch_ranks
from crib_env.errors import BadInput
from crib_env.layout import Rows

FORMAT = "cribbage-rl"
VERSION = 1
MODEL_FILE = "model.safetensors"
MAX_WIDTH = 4096
MAX_LAYERS = 16
_FILES = TensorFormat(FORMAT, VERSION, "checkpoint", "A newer checkpoint needs a newer cribbage-rl")

Widths = Annotated[
    list[Annotated[int, Field(ge=1, le=MAX_WIDTH)]], Field(min_length=1, max_length=MAX_LAYERS)
]
Objective = Literal["win", "skunk"]


class Header(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: Literal["values", "ppo"]
    players: Literal[2, 3, 4] = 2
    objective: Objective = "win"
    ranks: str = ""  # the short deck that it was trained on, if any
    temperature: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0  # of its softmax policy; 0 is greedy
    features_version: int
    shape: dict[str, Widths]  # each network's hidden widths
    config: dict[str, Any] = {}
    seed: int = 0
    deals: int = 0  # in all, with those behind the weights that the run started from
    progress: dict[str, Any] = {}  # what a trainer needs to resume

    @field_validator("ranks")
    @classmethod
    def _names_a_deck(cls, ranks: str) -> str:
        return ranks and ranks_text(parse_ranks(ranks))


@dataclass(frozen=True)
class Checkpoint:
    header: Header
    tensors: Tensors
    source: str = "the checkpoint"  # for messages

    def tensor(self, name: str, *shape: int) -> NDArray[np.float32]:
        """A tensor of weights, which must have this shape."""
        if name not in self.tensors:
            raise BadInput(f"{self.source}: the tensor {name} is missing")
        found = self.tensors[name].shape
        if found != shape:
            raise BadInput(
                f"{self.source}: the tensor {name} has shape {found}, but its header implies {shape}"
            )
        return np.asarray(self.tensors[name], np.float32, order="C")


def check_deck(header: Header, name: str, views: Rows) -> None:
    """A network that was trained on a short deck knows no other game."""
    if header.ranks and (batch_ranks(views) != parse_ranks(header.ranks)).any():
        raise BadInput(f"{name} plays only the short deck that it was trained on: add --ranks {header.ranks}")


def read_checkpoint(path: str | os.PathLike[str]) -> Checkpoint:
    """Open a checkpoint, or the model in a run's folder."""
    path = Path(path) / MODEL_FILE if Path(path).is_dir() else Path(path)
    fields, tensors = _FILES.read(path)
    try:
        header = Header.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadInput(f"{path}: bad header: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    if fields.get("crc32") != _checksum(tensors):
        raise BadInput(f"{path}: it is damaged: its tensors do not match their checksum")
    for name, tensor in tensors.items():
        if not np.isfinite(tensor).all():
            raise BadInput(f"{path}: the tensor {name} holds numbers that are not finite")
    return Checkpoint(header, tensors, str(path))


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    fields = {"crc32": _checksum(checkpoint.tensors), **checkpoint.header.model_dump()}
    _FILES.write(path, fields, checkpoint.tensors)


def _checksum(tensors: Tensors) -> int:
    return checksum(tensors[name] for name in sorted(tensors))
