"""Random numbers as hashes of counters, so that no draw depends on the batch or on earlier moves."""

import hashlib
import math
import operator

import numpy as np

from crib_env.errors import BadInput
from crib_env.kernels.compiled import row_function


def seed_key(seed: int, purpose: str = "deals") -> int:
    """A key from a whole number of any size. Keys for different purposes are unrelated."""
    try:
        text = f"{purpose}:{operator.index(seed):x}"
    except TypeError:
        raise BadInput(f"a seed is a whole number, not {seed!r}") from None
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little", signed=True)


@row_function
def mix(key: int, counter: int) -> int:
    """A new key from a key and a counter, by SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = np.uint64(key) + np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))  # type: ignore[return-value]


@row_function
def below(key: int, bound: int) -> int:
    """A whole number from 0 to `bound` - 1, for a bound under a million: 43 of the key's bits, scaled."""
    return ((key & 0x7FFFFFFFFFF) * bound) >> 43


@row_function
def fraction(key: int) -> float:
    """A number strictly between 0 and 1."""
    return ((key & 0xFFFFFFFFFF) + 0.5) / 0x10000000000


@row_function
def gumbel(key: int) -> float:
    """Noise that makes the largest of some values a draw from their softmax: the Gumbel-max trick."""
    return -math.log(-math.log(fraction(key)))
