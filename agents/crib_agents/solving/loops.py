"""The solver's inner loops, written so that LLVM turns them into vector instructions."""

from typing import Any, TypeAlias

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from crib_env.kernels.compiled import inlined, row_function

Vector: TypeAlias = NDArray[np.float32]


@intrinsic  # type: ignore[untyped-decorator]
def _add_in_any_order(_: Any, total: Any, term: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fadd(*args, flags=["reassoc", "contract", "nsz"])

    return types.float32(types.float32, types.float32), generate


@inlined
@row_function
def dot(first: Vector, second: Vector) -> np.float32:
    total = np.float32(0)
    for k in range(len(first)):
        total = _add_in_any_order(total, first[k] * second[k])
    return total


@inlined
@row_function
def add_scaled(total: Vector, vector: Vector, scale: np.float32) -> None:
    for k in range(len(total)):
        total[k] += scale * vector[k]
