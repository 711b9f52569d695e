"""Safetensors files with a versioned JSON header, for checkpoints and tables. Nothing is unpickled."""

import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from crib_env.errors import BadInput
from crib_env.formats.files import write_atomically

Tensors: TypeAlias = dict[str, NDArray[Any]]

MAX_BYTES = 2 << 30


@dataclass(frozen=True)
class TensorFormat:
    key: str  # under which the header is kept
    version: int
    noun: str  # for messages
    remedy: str  # for a file of another version

    def write(self, path: Path, header: Mapping[str, Any], tensors: Tensors) -> None:
        packed = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
        fields = json.dumps({"version": self.version, **header})
        write_atomically(path, safetensors.numpy.save(packed, {self.key: fields}))

    def read(self, path: Path, any_version: bool = False) -> tuple[dict[str, Any], Tensors]:
        if not path.is_file():
            raise BadInput(f"{path}: there is no such {self.noun}")
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"{path}: it is over the limit of {MAX_BYTES >> 30} GB for a {self.noun}")
        try:
            with safetensors.safe_open(path, "numpy") as file:
                header = self._header(path, file.metadata() or {}, any_version)
                return header, {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (safetensors.SafetensorError, TypeError) as error:
            raise BadInput(
                f"{path}: it is truncated, or is not a safetensors {self.noun} ({error})"
            ) from None

    def _header(self, path: Path, metadata: dict[str, str], any_version: bool) -> dict[str, Any]:
        try:
            header: dict[str, Any] = json.loads(metadata[self.key])
            version = header["version"]
        except (KeyError, TypeError, ValueError, RecursionError):
            raise BadInput(f"{path}: it is a safetensors file, but not a cribbage-rl {self.noun}") from None
        if version != self.version and not any_version:
            raise BadInput(
                f"{path}: its format version is {version!r:.20}, and this release reads {self.version}. "
                f"{self.remedy}"
            )
        return header


def checksum(tensors: Iterable[NDArray[Any]]) -> int:
    total = 0
    for tensor in tensors:
        total = zlib.crc32(tensor.tobytes(), total)
    return total
