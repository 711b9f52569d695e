"""95% intervals from sets of games. The sets are independent; the games within one are not."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit  # type: ignore[import-untyped]

Interval: TypeAlias = tuple[float, float]

# A few sets can all come out alike by chance, so this many sets' worth of ordinary spread is added.
_PRIOR_SETS = 2


def rate_interval(shares: NDArray[np.float64], games_a_set: int) -> tuple[float, Interval]:
    """A win rate from each set's share of wins, with the interval of Wilson (1927) at `equivalent_games`."""
    rate = _rate_of(shares)
    games = equivalent_games(shares, games_a_set)
    t = student(freedom_of(len(shares)))
    centre = (games * rate + t**2 / 2) / (games + t**2)
    half_width = t * math.sqrt(games * rate * (1 - rate) + t**2 / 4) / (games + t**2)
    return rate, (max(0.0, min(rate, centre - half_width)), min(1.0, max(rate, centre + half_width)))


def equivalent_games(shares: NDArray[np.float64], games_a_set: int) -> float:
    """How many independent games would pin the rate down as well as these sets do.

    Near a rate of 0 or 1 the sets say little about their spread, so the games count as independent.
    """
    sets = len(shares)
    rate = _rate_of(shares)
    # Both are in units of the variance of one even game, which is 1/4.
    seen = 4 * float(shares.var()) * sets * games_a_set
    if_independent = 4 * rate * (1 - rate) * (sets - 1)
    return sets * games_a_set * (if_independent + _PRIOR_SETS) / (seen + _PRIOR_SETS)


def mean_interval(
    values: NDArray[np.float64], possible: Interval = (-math.inf, math.inf), ordinary_spread: float = 1
) -> tuple[float, Interval]:
    """The mean of a value for each set, with Student's interval."""
    mean = float(values.mean())
    half_width = student(freedom_of(len(values))) * math.sqrt(
        set_variance(values, ordinary_spread**2) / len(values)
    )
    return mean, (max(mean - half_width, possible[0]), min(mean + half_width, possible[1]))


def set_variance(values: NDArray[np.float64], ordinary: float = 1) -> float:
    """The variance of a value for each set, which leans on the `ordinary` one while there are few."""
    return (float(values.var()) * len(values) + _PRIOR_SETS * ordinary) / freedom_of(len(values))


def freedom_of(sets: int) -> int:
    """The degrees of freedom of a spread that was measured over so many sets."""
    return sets - 1 + _PRIOR_SETS


def student(freedom: float) -> float:
    """How many standard errors a 95% interval reaches."""
    return float(stdtrit(freedom, 0.975))


def _rate_of(shares: NDArray[np.float64]) -> float:
    """Luck-adjusted shares can average a little outside 0 to 1."""
    return float(shares.mean().clip(0, 1))
