"""Checking the network's close moves by playing them out on imagined cards."""

from crib_agents.search.searching import (
    ARENA_ROLLOUTS,
    MAX_ROLLOUTS,
    TABLE_ROLLOUTS,
    Findings,
    SearchAgent,
    hand_scores,
    search,
)

__all__ = [
    "ARENA_ROLLOUTS",
    "MAX_ROLLOUTS",
    "TABLE_ROLLOUTS",
    "Findings",
    "SearchAgent",
    "hand_scores",
    "search",
]
