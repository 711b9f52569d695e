"""Kernels on torch tensors: on the GPU, or on the CPU to test the same code without one."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import DTypeLike, NDArray
from torch import Tensor

from crib_env.errors import BadInput, MissingExtra
from crib_env.kernels.compiled import Kernel, import_cuda, require_gpu
from crib_env.kernels.devices import CPU, Device


class TorchDevice(Device):
    """Arrays are tensors on the torch device `name`, which is "cpu" or "cuda"."""

    def __init__(self, name: str) -> None:
        self.name = name

    def run(self, kernel: Kernel, rows: int, *args: Any) -> None:
        if self.name == "cpu":
            kernel(rows, *(arg.numpy() if isinstance(arg, Tensor) else arg for arg in args))
        elif rows:
            # Numba and torch both use the default stream, so their work runs in order with no waiting.
            wrap = import_cuda().as_cuda_array
            kernel.on_cuda(rows, *(wrap(arg, sync=False) if isinstance(arg, Tensor) else arg for arg in args))

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Tensor:
        return torch.zeros(tuple(shape), dtype=getattr(torch, np.dtype(dtype).name), device=self.name)

    def put(self, array: NDArray[Any]) -> Tensor:
        return torch.tensor(array, device=self.name)

    def get(self, array: Tensor) -> NDArray[Any]:
        return array.cpu().numpy()

    def where(self, mask: Tensor) -> tuple[Tensor, ...]:
        return tuple(indices.contiguous() for indices in mask.nonzero(as_tuple=True))

    def join(self, arrays: list[Tensor]) -> Tensor:
        return torch.cat(arrays)


def choose_device(name: str, tell: Callable[[str], None]) -> Device:
    """The device for `cpu`, `cuda` or `auto`. `tell` is told why `auto` leaves a GPU unused."""
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return CPU
    if not torch.cuda.is_available():
        raise BadInput('device is "cuda", but torch finds no CUDA GPU on this machine: use "auto" or "cpu"')
    try:
        require_gpu()
    except BadInput as error:
        if name == "cuda":
            raise
        advice = "Using the CPU for now." if isinstance(error, MissingExtra) else "Using the CPU."
        tell(f"This machine has a GPU, which would train far faster, but {error}\n{advice}")
        return CPU
    torch.set_float32_matmul_precision("high")
    return TorchDevice("cuda")
