"""What a run on a short deck measures, whatever its method."""

from typing import Any

from crib_agents.short_deck.deck import Deck
from crib_env.errors import BadInput
from crib_training.arena import evaluate, exploitability


def is_solvable(ranks: str) -> bool:
    try:
        Deck(ranks)
    except BadInput:
        return False
    return True


def short_deck_figures(agent: Any, ranks: str, games: int, seed: int) -> dict[str, float]:
    """The exact exploitability, in points a deal. On a deck that is too large, a match against `expected`."""
    if is_solvable(ranks):
        found = exploitability(agent, ranks=ranks)
        return {"exploitability": found.exploitability, "exploitability/pegging": found.pegging}
    return {"margin/expected": evaluate(agent, "expected", games, seed, ranks=ranks, cores=1).margin}
