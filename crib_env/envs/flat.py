"""The observation as one vector of floats from 0 to 1, for learners that take nothing else."""

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from crib_env.observation import SIZE, Observation, upper_bounds

_HIGH = upper_bounds().astype(np.float32)


def flat_space() -> spaces.Box:
    return spaces.Box(0, 1, (SIZE,), np.float32)


def flattened(observation: Observation) -> NDArray[np.float32]:
    return np.asarray(observation / _HIGH, np.float32)


def unflattened(flat: NDArray[np.float32]) -> NDArray[np.float32]:
    """The plain observation's numbers again."""
    return np.asarray(np.rint(flat * _HIGH), np.float32)
