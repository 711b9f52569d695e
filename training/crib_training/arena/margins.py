"""Matches on a short deck, where a game is one deal and is judged by its margin of points."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crib_env.deck.cards import ranks_text
from crib_training.arena.intervals import Interval, mean_interval
from crib_training.arena.matches import Match

ORDINARY_SPREAD = 5.0  # of a set's margin, in points


@dataclass(frozen=True)
class Margin:
    """The agent's points a deal, less its opponent's."""

    agent: str
    opponent: str
    ranks: str
    seed: int
    games: int
    margin: float  # over both roles
    ci95: Interval
    as_pone: float
    as_dealer: float
    independent: bool
    outcomes: tuple[float, ...] = field(default=(), repr=False)  # each set's margin

    def as_json(self) -> dict[str, Any]:
        fields = asdict(replace(self, outcomes=()))
        del fields["outcomes"]
        return fields


def summarise_margins(match: Match, scores: NDArray[np.int8]) -> Margin:
    """`scores` has pone's and the dealer's for each game. The agent is pone in the first game of a set."""
    dealer_margins = np.diff(scores.astype(np.float64)).reshape(-1, 2)
    by_role = dealer_margins * [-1, 1]
    outcomes = by_role.mean(axis=1)
    margin, ci95 = mean_interval(outcomes, ordinary_spread=ORDINARY_SPREAD)
    as_pone, as_dealer = by_role.mean(axis=0).tolist()
    return Margin(
        agent=match.agent.name,
        opponent=match.opponent.name,
        ranks=ranks_text(match.ranks),
        seed=match.seed,
        games=len(scores),
        margin=margin,
        ci95=ci95,
        as_pone=as_pone,
        as_dealer=as_dealer,
        independent=match.independent,
        outcomes=tuple(outcomes.tolist()),
    )
