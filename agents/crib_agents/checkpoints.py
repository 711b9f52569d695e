"""Checkpoints: safetensors files with a versioned JSON header. Nothing is ever unpickled."""

import json
import os
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from crib_env.errors import BadInput

FORMAT = "cribbage-rl"
VERSION = 1
MODEL_FILE = "model.safetensors"
MAX_BYTES = 2 << 30
MAX_WIDTH = 4096
MAX_LAYERS = 16

Widths = Annotated[
    list[Annotated[int, Field(ge=1, le=MAX_WIDTH)]], Field(min_length=1, max_length=MAX_LAYERS)
]
Objective = Literal["win", "skunk"]


class Header(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: Literal["values", "ppo"]
    players: Literal[2, 3, 4] = 2
    objective: Objective = "win"
    features_version: int
    shape: dict[str, Widths]  # each network's hidden widths
    config: dict[str, Any] = {}
    seed: int = 0
    deals: int = 0  # in all, with those behind the weights that the run started from
    progress: dict[str, Any] = {}  # what a trainer needs to resume


@dataclass(frozen=True)
class Checkpoint:
    header: Header
    tensors: dict[str, NDArray[Any]]
    source: str = "the checkpoint"  # for messages

    def tensor(self, name: str, *shape: int) -> NDArray[np.float32]:
        """A tensor of weights, which must have this shape."""
        if name not in self.tensors:
            raise BadInput(f"{self.source}: the tensor {name} is missing")
        if (found := self.tensors[name].shape) != shape:
            raise BadInput(
                f"{self.source}: the tensor {name} has shape {found}, but its header implies {shape}"
            )
        return np.asarray(self.tensors[name], np.float32, order="C")


def read_checkpoint(path: str | os.PathLike[str]) -> Checkpoint:
    """Open a checkpoint, or the model in a run's folder."""
    path = Path(path) / MODEL_FILE if Path(path).is_dir() else Path(path)
    if not path.is_file():
        raise BadInput(f"{path}: there is no such checkpoint")
    if path.stat().st_size > MAX_BYTES:
        raise BadInput(f"{path}: it is over the limit of {MAX_BYTES >> 30} GB for a checkpoint")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            fields = _header_fields(path, file.metadata() or {})
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, TypeError) as error:
        raise BadInput(f"{path}: it is truncated, or is not a safetensors checkpoint ({error})") from None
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
    tensors = {name: np.asarray(tensor, order="C") for name, tensor in checkpoint.tensors.items()}
    fields = {"version": VERSION, "crc32": _checksum(tensors), **checkpoint.header.model_dump()}
    write_atomically(path, safetensors.numpy.save(tensors, {FORMAT: json.dumps(fields)}))


def write_atomically(path: Path, data: bytes) -> None:
    """Whatever happens, `path` holds either its old contents or all of the new."""
    partial = path.with_name(path.name + ".partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _header_fields(path: Path, metadata: dict[str, str]) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = json.loads(metadata[FORMAT])
        version = fields["version"]
    except (KeyError, TypeError, ValueError, RecursionError):
        raise BadInput(f"{path}: it is a safetensors file, but not a cribbage-rl checkpoint") from None
    if version != VERSION:
        raise BadInput(
            f"{path}: its format version is {version!r:.20}, and this release reads {VERSION}. "
            "A newer checkpoint needs a newer cribbage-rl"
        )
    return fields


def _checksum(tensors: dict[str, NDArray[Any]]) -> int:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].tobytes(), checksum)
    return checksum
