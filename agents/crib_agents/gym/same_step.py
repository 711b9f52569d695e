"""Help for libraries that mishandle a game which restarts in the step that ends it."""

import contextlib
import sys
import warnings
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

WRONG_LENGTHS = "Before Gymnasium 1.4, RecordEpisodeStatistics"


def warn_of_wrong_lengths() -> None:
    if tuple(map(int, gymnasium.__version__.split(".")[:2])) < (1, 4):
        warnings.warn(
            f"{WRONG_LENGTHS} drops the first step of every episode after the first. "
            'To use that wrapper, upgrade Gymnasium or pass autoreset_mode="NEXT_STEP"',
            stacklevel=3,
        )


class _ArrayLikeObservation(dict[str, Any]):
    """A dict observation that NumPy reads as its "observation" entry."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self["observation"], dtype, copy=copy)


def as_final(seen: Any) -> Any:
    """An episode's last observation. TorchRL 0.15 stacks these, and fails on a plain dict.

    Other libraries do not look inside a subclass of dict, so only a program that uses TorchRL gets one.
    """
    return _ArrayLikeObservation(seen) if isinstance(seen, dict) and "torchrl" in sys.modules else seen


class FinalObservations(np.ndarray[Any, np.dtype[np.object_]]):
    """The usual array of objects for `info["final_obs"]`, as a type that `NumpyToTorch` can be told about."""

    @classmethod
    def of(cls, last: Any, ended: NDArray[np.bool_]) -> "FinalObservations":
        """`last` is a batch of the games that `ended`."""
        if isinstance(last, dict):
            last = [as_final(dict(zip(last, row, strict=True))) for row in zip(*last.values(), strict=True)]
        final = np.empty(len(ended), object)  # all None
        for game, seen in zip(np.flatnonzero(ended).tolist(), last, strict=True):
            final[game] = seen
        return final.view(cls)


with contextlib.suppress(ImportError, gymnasium.error.DependencyNotInstalled):  # Then it cannot be in use.
    from gymnasium.wrappers.array_conversion import array_conversion

    @array_conversion.register(FinalObservations)
    def _converted(final: FinalObservations, library: Any, device: Any = None) -> list[Any]:
        return [None if last is None else array_conversion(last, library, device) for last in final]
