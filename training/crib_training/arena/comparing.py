"""The difference between two agents, or two groups of training seeds, on the same cards."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_env.errors import BadInput
from crib_training.arena.best_response.result import Exploitability
from crib_training.arena.intervals import Interval, freedom_of, set_variance, student
from crib_training.arena.margins import ORDINARY_SPREAD, Margin
from crib_training.arena.results import Result

Measured: TypeAlias = Result | Margin | Exploitability
Samples: TypeAlias = NDArray[np.float64]  # (agents, samples)


class _Kind(NamedTuple):
    measure: str
    must_match: tuple[str, ...]  # The last is the size of the measurement.
    ordinary_variance: float  # of the difference between two agents in one sample
    largest: float  # of the possible differences


_KINDS: dict[type, _Kind] = {
    Result: _Kind("win rate", ("opponent", "players", "target", "seed", "games"), 1 / 8, 1.0),
    Margin: _Kind("margin", ("opponent", "ranks", "seed", "games"), ORDINARY_SPREAD**2, math.inf),
    Exploitability: _Kind("exploitability", ("seed", "hands"), 0.01**2, math.inf),
}


@dataclass(frozen=True)
class Comparison:
    """The first's figure less the second's: a fraction, or for margins, points a deal."""

    difference: float
    ci95: Interval
    games: int  # that each agent played, or the hands of each exploitability
    agents: tuple[int, int]  # in each group
    adjusted: bool  # whether it is of the luck-adjusted rates
    measure: str = "win rate"  # or "margin" or "exploitability"

    def __str__(self) -> str:
        scale, unit = (1, "points a deal") if self.measure == "margin" else (100, f"pp of {self.measure}")
        low, high = (scale * end for end in self.ci95)
        counted = "hands" if self.measure == "exploitability" else "games"
        groups = "" if self.agents == (1, 1) else ", {} agents against {}".format(*self.agents)
        return (
            f"{scale * self.difference:+.2f} {unit} (95% interval {low:+.2f} to {high:+.2f}; "
            f"{self.games:,} {counted} each{groups})"
        )


def compare(first: Measured | Iterable[Measured], second: Measured | Iterable[Measured]) -> Comparison:
    """The paired difference between results of `evaluate`, or of `exploitability`, with the same settings.

    Give a list of results for a method that was trained from several seeds. The interval then holds for the
    method: it allows for the spread between its seeds, as well as for the cards.
    """
    groups = _group(first), _group(second)
    results = [*groups[0], *groups[1]]
    if len({type(result) for result in results}) > 1:
        raise BadInput("results are paired only if they have the same measure")
    kind = _KINDS[type(results[0])]
    for name in kind.must_match:
        if len(found := {getattr(result, name) for result in results}) > 1:
            raise BadInput(
                f"results are paired only if they have the same {name}, and these have {sorted(found)}"
            )
    adjusted = all(isinstance(result, Result) and result.adjusted for result in results)
    if len(found := {len(_samples(result, adjusted)) for result in results}) != 1 or 0 in found:
        raise BadInput(
            f"results are paired only if they have as many samples, and these have {sorted(found)}"
        )
    ours, theirs = (np.array([_samples(result, adjusted) for result in group]) for group in groups)
    difference = float(np.clip(ours.mean() - theirs.mean(), -kind.largest, kind.largest))
    half_width = _half_width(ours, theirs, kind.ordinary_variance)
    interval = max(difference - half_width, -kind.largest), min(difference + half_width, kind.largest)
    size = getattr(results[0], kind.must_match[-1])
    return Comparison(difference, interval, size, (len(ours), len(theirs)), adjusted, kind.measure)


def _group(given: Any) -> list[Measured]:
    results = list(given) if isinstance(given, Iterable) else [given]
    if not results or not all(type(result) in _KINDS for result in results):
        raise BadInput(
            "compare takes a result of evaluate, a sampled exploitability, or a list of either, "
            f"not {given!r:.60}"
        )
    return results


def _samples(result: Measured, adjusted: bool) -> tuple[float, ...]:
    if isinstance(result, Exploitability):
        return result.samples
    return result.best_estimate.outcomes if adjusted and isinstance(result, Result) else result.outcomes


def _half_width(ours: Samples, theirs: Samples, ordinary_variance: float) -> float:
    """The error has a part for each group's seeds and one for the cards, each a (variance, freedom)."""
    gaps = ours.mean(axis=0) - theirs.mean(axis=0)
    of_gaps = set_variance(gaps, ordinary_variance)
    several = [group for group in (ours, theirs) if len(group) > 1]
    parts = [(float(group.mean(axis=1).var(ddof=1)) / len(group), len(group) - 1) for group in several]
    # What differs by both seed and sample is in the seeds' part already, so it comes off the cards' part.
    of_cards = of_gaps - sum(_residual_variance(group) / len(group) for group in several)
    parts.append((max(of_cards, 0) / len(gaps), freedom_of(len(gaps))))
    variance = max(sum(part for part, _ in parts), of_gaps / len(gaps))
    # The degrees of freedom of a sum of variances, by Satterthwaite (1946) and Welch (1947).
    freedom = variance**2 / (sum(part**2 / own for part, own in parts) or 1e-300)
    return student(min(freedom, sum(own for _, own in parts))) * math.sqrt(variance)


def _residual_variance(samples: Samples) -> float:
    """The variance that neither the agent nor the sample's cards explain."""
    agents, count = samples.shape
    rest = samples - samples.mean(axis=0) - samples.mean(axis=1, keepdims=True) + samples.mean()
    return float((rest**2).sum() / ((agents - 1) * max(count - 1, 1)))
