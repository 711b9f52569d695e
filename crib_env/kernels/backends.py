"""Running kernels on several threads, or on a GPU without torch."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from crib_env.kernels.compiled import Kernel, require_gpu
from crib_env.kernels.devices import Array, Cpu, Runner

# Fewer rows than this take less time than waking a thread.
_ROWS_A_THREAD = 1024


class Threads(Cpu):
    """Shares a kernel's rows among `count` threads, of which the caller's is one."""

    def __init__(self, count: int, least_rows: int = _ROWS_A_THREAD) -> None:
        self._count = count
        self._least_rows = least_rows
        self._pools: dict[int, ThreadPoolExecutor] = {}  # by process: threads do not survive a fork

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, (self._count, self._least_rows)

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        return np.empty(shape, dtype)

    def parts(self, rows: int) -> int:
        """How many threads would share that many rows."""
        return max(1, min(self._count, rows // self._least_rows))

    def run(self, kernel: Kernel, rows: int, *args: Any) -> None:
        if (parts := self.parts(rows)) == 1:
            kernel(rows, *args)
            return
        if os.getpid() not in self._pools:
            self._pools = {os.getpid(): ThreadPoolExecutor(self._count - 1)}
        ends = [rows * part // parts for part in range(1, parts + 1)]
        pool = self._pools[os.getpid()]
        others = [pool.submit(kernel.span, start, stop, args) for start, stop in itertools.pairwise(ends)]
        kernel.span(0, ends[0], args)
        for other in others:
            other.result()


class Gpu(Runner):
    """Runs kernels on CUDA, on arrays that have `__cuda_array_interface__`."""

    def __init__(self) -> None:
        # One number in the host's memory, which kernels can write too. `wait` before reading it.
        self.flag: Array = require_gpu().mapped_array(1, np.int64)

    def __reduce__(self) -> tuple[Any, ...]:
        return Gpu, ()

    def run(self, kernel: Kernel, rows: int, *args: Any) -> None:
        kernel.on_cuda(rows, *args)

    def put(self, array: NDArray[Any]) -> Array:
        return require_gpu().to_device(array)

    def get(self, array: Array) -> NDArray[Any]:
        return np.asarray(array.copy_to_host())

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        return require_gpu().device_array(shape, dtype)

    def wait(self) -> None:
        require_gpu().synchronize()

    def borrow(self, array: Any) -> Array:
        """Another library's array on the GPU, without a copy."""
        return require_gpu().as_cuda_array(array)
