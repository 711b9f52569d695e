"""Where kernels run. Code written against `Device` runs on NumPy arrays or on GPU tensors alike."""

import os
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from crib_env.kernels.compiled import Kernel

# A NumPy array or a torch tensor. Keep to what both have: indexing, arithmetic and comparison.
Array: TypeAlias = Any


class Runner(Protocol):
    """Whatever runs kernels, on arrays that it holds."""

    def run(self, kernel: Kernel, rows: int, *args: Any) -> None: ...

    def put(self, array: NDArray[Any]) -> Array: ...

    def get(self, array: Array) -> NDArray[Any]: ...


class Device(Runner, Protocol):
    """A runner whose arrays can also be indexed and added up from Python."""

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array: ...

    def where(self, mask: Array) -> tuple[Array, ...]:
        """The indices of the true entries, an array for each axis."""

    def join(self, arrays: list[Array]) -> Array: ...


class Cpu(Device):
    """NumPy arrays, and kernels on the caller's thread."""

    def run(self, kernel: Kernel, rows: int, *args: Any) -> None:
        kernel(rows, *args)

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        return np.zeros(shape, dtype)

    def put(self, array: NDArray[Any]) -> Array:
        return array

    def get(self, array: Array) -> NDArray[Any]:
        return np.asarray(array)

    def where(self, mask: Array) -> tuple[Array, ...]:
        return tuple(np.ascontiguousarray(indices) for indices in np.nonzero(mask))

    def join(self, arrays: list[Array]) -> Array:
        return np.concatenate(arrays)


CPU = Cpu()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
