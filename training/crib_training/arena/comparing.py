"""The difference between two agents, or two groups of training seeds, on the same cards."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crib_env.errors import BadInput
from crib_training.arena.intervals import Interval, freedom_of, set_variance, student
from crib_training.arena.results import Result

_MUST_MATCH = ("opponent", "players", "target", "seed", "games", "independent")
_ORDINARY_VARIANCE = 1 / 8  # of the difference between two players' shares of one set


@dataclass(frozen=True)
class Comparison:
    """The first's win rate less the second's, as a fraction."""

    difference: float
    ci95: Interval
    games: int  # that each agent played
    agents: tuple[int, int]  # in each group
    adjusted: bool  # whether it is of the luck-adjusted rates

    def __str__(self) -> str:
        low, high = (100 * end for end in self.ci95)
        groups = "" if self.agents == (1, 1) else ", {} agents against {}".format(*self.agents)
        return (
            f"{100 * self.difference:+.1f} points (95% interval {low:+.1f} to {high:+.1f}; "
            f"{self.games:,} games each{groups})"
        )


def compare(first: Result | Iterable[Result], second: Result | Iterable[Result]) -> Comparison:
    """The paired difference between results of `evaluate` with one opponent, seed and number of games.

    Give a list of results for a method that was trained from several seeds. The interval then holds for the
    method: it allows for the spread between its seeds, as well as for the cards.
    """
    groups = _group(first), _group(second)
    results = [*groups[0], *groups[1]]
    for name in _MUST_MATCH:
        if len(found := {getattr(result, name) for result in results}) > 1:
            raise BadInput(
                f"results are paired only if they have the same {name}, and these have {sorted(found)}"
            )
    adjusted = all(result.adjusted for result in results)
    ours, theirs = (
        np.array([(result.best_estimate if adjusted else result).outcomes for result in group])
        for group in groups
    )
    gaps = ours.mean(axis=0) - theirs.mean(axis=0)

    # The error has a part for each group's seeds and one for the cards: each a variance, with its freedom.
    # What differs by both seed and set is in the first already, so it comes off the last.
    several = [group for group in (ours, theirs) if len(group) > 1]
    parts = [(float(group.mean(axis=1).var(ddof=1)) / len(group), len(group) - 1) for group in several]
    of_cards = set_variance(gaps, _ORDINARY_VARIANCE) - sum(_scatter(group) / len(group) for group in several)
    parts.append((max(of_cards, 0) / len(gaps), freedom_of(len(gaps))))
    variance = max(sum(part for part, _ in parts), set_variance(gaps, _ORDINARY_VARIANCE) / len(gaps))
    # Welch and Satterthwaite's degrees of freedom for a sum of variances.
    freedom = min(
        variance**2 / (sum(part**2 / own for part, own in parts) or 1e-300), sum(own for _, own in parts)
    )
    difference, reach = min(max(float(gaps.mean()), -1.0), 1.0), student(freedom) * math.sqrt(variance)
    interval = max(difference - reach, -1.0), min(difference + reach, 1.0)
    return Comparison(difference, interval, results[0].games, (len(ours), len(theirs)), adjusted)


def _group(given: Result | Iterable[Result]) -> list[Result]:
    results = list(given) if isinstance(given, Iterable) else [given]
    if not results or not all(isinstance(result, Result) and result.outcomes for result in results):
        raise BadInput(f"compare takes a result of evaluate, or a list of them, not {given!r:.60}")
    return results


def _scatter(outcomes: NDArray[np.float64]) -> float:
    """The variance of outcomes (agents, sets) that neither the agent nor the set explains."""
    agents, sets = outcomes.shape
    rest = outcomes - outcomes.mean(axis=0) - outcomes.mean(axis=1, keepdims=True) + outcomes.mean()
    return float((rest**2).sum() / ((agents - 1) * max(sets - 1, 1)))
