"""Matches and tournaments between agents, with figures that can be trusted."""

from crib_training.arena.best_response.measure import exploitability
from crib_training.arena.best_response.result import Exploitability
from crib_training.arena.comparing import Comparison, compare
from crib_training.arena.evaluation import BASELINES, evaluate
from crib_training.arena.report import print_results
from crib_training.arena.results import Result
from crib_training.arena.round_robin import Tournament, tournament

__all__ = [
    "BASELINES",
    "Comparison",
    "Exploitability",
    "Result",
    "Tournament",
    "compare",
    "evaluate",
    "exploitability",
    "print_results",
    "tournament",
]
