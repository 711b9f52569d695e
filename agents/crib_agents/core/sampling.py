"""Drawing from probabilities, and summing them."""

import numpy as np
from numpy.typing import NDArray


def sample_categorical(probs: NDArray[np.floating], uniforms: NDArray[np.floating]) -> NDArray[np.int64]:
    """A column of each row of `probs`, chosen by that row's number in [0, 1). Rows need not sum to 1."""
    cumulative = probs.cumsum(axis=1)
    thresholds = uniforms[:, None] * cumulative[:, -1:]
    columns: NDArray[np.int64] = (cumulative > thresholds).argmax(axis=1)
    return columns


def sample_systematic(weights: NDArray[np.number], count: int, offset: float) -> NDArray[np.int64]:
    """`count` indices in proportion to `weights`, ascending, from one `offset` in [0, 1).

    This is systematic sampling (Madow, 1949): evenly spaced draws vary less than independent ones.
    """
    cumulative = np.cumsum(weights, dtype=np.float64)
    marks = (np.arange(count) + offset) / count * cumulative[-1]
    indices: NDArray[np.int64] = np.searchsorted(cumulative, marks, side="right")
    return indices.clip(max=np.flatnonzero(weights)[-1])


def sum_by(groups: NDArray[np.integer], values: NDArray[np.number], size: int = 0) -> NDArray[np.float64]:
    """The sum of the values in each group, for at least `size` groups."""
    return np.bincount(groups.ravel(), values.ravel(), size).astype(np.float64, copy=False)
