"""Where a `BatchEnv` keeps its arrays and runs its kernels: on threads, or on a GPU."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from crib_env.compiled import Kernel, require_gpu
from crib_env.devices import Array
from crib_env.errors import IllegalMove

# Fewer rows than this take less time than waking a thread.
_ROWS_A_THREAD = 1024


class Threads:
    def __init__(self, count: int) -> None:
        self._count = count
        self._pools: dict[int, ThreadPoolExecutor] = {}  # by process: threads do not survive a fork

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, (self._count,)

    def run(self, kernel: Kernel, rows: int, *args: Any) -> None:
        parts = min(self._count, rows // _ROWS_A_THREAD)
        if parts < 2:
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

    def put(self, array: NDArray[Any]) -> Array:
        return array

    def get(self, array: Array) -> NDArray[Any]:
        return np.asarray(array)

    def output(self, name: str, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        return np.empty(shape, dtype)

    def cards(self, actions: Any, count: int) -> Array:
        return checked_actions(actions, count)


class Gpu:
    """Its arrays have `__cuda_array_interface__`. Outputs are reused, since allocating stalls the device."""

    def __init__(self) -> None:
        require_gpu()
        self._outputs: dict[str, Array] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Gpu, ()

    def run(self, kernel: Kernel, rows: int, *args: Any) -> None:
        kernel.on_cuda(rows, *args)

    def put(self, array: NDArray[Any]) -> Array:
        return require_gpu().to_device(array)

    def get(self, array: Array) -> NDArray[Any]:
        return np.asarray(array.copy_to_host())

    def output(self, name: str, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        if name not in self._outputs:
            self._outputs[name] = require_gpu().device_array(shape, dtype)
        return self._outputs[name]

    def cards(self, actions: Any, count: int) -> Array:
        """Cards already on the GPU stay there. The test for legality checks their range."""
        if not hasattr(actions, "__cuda_array_interface__"):
            return self.put(checked_actions(actions, count))
        cards = require_gpu().as_cuda_array(actions)
        _check_form(cards, count)
        return cards


def checked_actions(actions: Any, count: int) -> NDArray[np.int64]:
    """One card for each game, legal or not."""
    try:
        cards = np.asarray(actions)
    except (TypeError, ValueError, RuntimeError) as error:
        raise IllegalMove(f"actions must be an array of {count} cards: {error}") from None
    _check_form(cards, count)
    whole = cards.astype(np.int64)
    if whole.view(np.uint64).max() > 51:  # Unsigned, a negative number is huge.
        game = int(np.argmax(whole.view(np.uint64) > 51))
        raise IllegalMove(f"game {game}: an action (a card) must be from 0 to 51, not {cards[game]}")
    return whole


def _check_form(cards: Array, count: int) -> None:
    if cards.shape != (count,):
        raise IllegalMove(f"actions must have shape ({count},), a card for each game, not {cards.shape}")
    if cards.dtype.kind not in "iu":
        raise IllegalMove(f"actions must be whole numbers (cards), not {cards.dtype}")
