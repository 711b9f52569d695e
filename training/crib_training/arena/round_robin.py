"""A tournament: every agent against every other."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from crib_agents.external.guarded import TIMEOUT
from crib_env.errors import BadInput
from crib_training.arena.evaluation import check_match, deals_independently, play_match
from crib_training.arena.intervals import Interval
from crib_training.arena.journal import Journal
from crib_training.arena.matches import Match
from crib_training.arena.ratings import fit_ratings
from crib_training.arena.results import Result, summarise
from crib_training.arena.seating import is_users, seated

YARDSTICK = "expected"
MAX_AGENTS = 50


@dataclass(frozen=True)
class Rating:
    agent: str
    rating: float  # Elo points above the anchor
    ci95: Interval


@dataclass(frozen=True)
class Tournament:
    anchor: str
    ratings: tuple[Rating, ...]  # best first
    results: tuple[Result, ...]  # one for each pair

    def cross_table(self) -> list[list[float | None]]:
        """How often each row beats each column, in the order of `ratings`; luck-adjusted if asked for."""
        rates = {(result.agent, result.opponent): result.best_estimate.win_rate for result in self.results}
        rates |= {(second, first): 1 - rate for (first, second), rate in rates.items()}
        return [[rates.get((row.agent, column.agent)) for column in self.ratings] for row in self.ratings]

    def as_json(self) -> dict[str, Any]:
        ratings = dataclasses.asdict(dataclasses.replace(self, results=()))
        return ratings | {
            "results": [one.as_json() for one in self.results],
            "cross_table": self.cross_table(),
        }


def tournament(
    agents: Sequence[Any],
    games: int = 10_000,
    seed: int = 0,
    players: int = 2,
    target: int = 121,
    *,
    adjust: bool = True,
    thorough: bool | None = None,
    cores: int | None = None,
    timeout: float = TIMEOUT,
    on_games: Callable[[int], None] | None = None,
    on_result: Callable[[Result], None] | None = None,
    independent: bool = False,
    paired: bool = False,
    journal: Journal | None = None,
) -> Tournament:
    """Play `games` between each pair. Ratings are measured from `expected`, or else the last agent.

    Our own agents all meet on the same cards. A user's agent gets fresh cards in every game, unless `paired`.
    `on_result` gets each match as it ends, and `journal` saves the games as they go.
    """
    check_match(games, players, target, cores)
    if players == 3:
        raise BadInput("a tournament rates one side against another, so it takes 2 or 4 players, not 3")
    if not 2 <= len(agents) <= MAX_AGENTS:
        raise BadInput(f"a tournament takes from 2 to {MAX_AGENTS} agents, not {len(agents)}")
    with seated(agents, players, timeout) as entrants:
        names = [entrant.name for entrant in entrants]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise BadInput(f"two agents are both named {repeated[0]!r}")
        results = []
        shares = {}
        for a, b in combinations(range(len(entrants)), 2):
            pair = entrants[a], entrants[b]
            match = Match(*pair, seed, players, target, deals_independently(*pair, independent, paired))
            if match.independent and any(map(is_users, pair)):
                match = dataclasses.replace(match, stream=f" {names[a]!r} against {names[b]!r}")
            played = play_match(match, games, adjust, thorough, cores, on_games=on_games, journal=journal)
            results.append(summarise(match, *played))
            shares[a, b] = np.array(results[-1].best_estimate.outcomes)
            if on_result:
                on_result(results[-1])
    anchor = YARDSTICK if YARDSTICK in names else names[-1]
    values, half_widths = (array.tolist() for array in fit_ratings(shares, names.index(anchor)))
    ratings = [
        Rating(name, value, (value - half_width, value + half_width))
        for name, value, half_width in zip(names, values, half_widths, strict=True)
    ]
    return Tournament(anchor, tuple(sorted(ratings, key=lambda one: -one.rating)), tuple(results))
