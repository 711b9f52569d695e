"""Matches and tournaments between agents, with figures that can be trusted."""

from crib_training.arena.benchmark.protocol import Benchmark, read_benchmark, run_benchmark
from crib_training.arena.best_response.result import Exploitability
from crib_training.arena.comparing import Comparison, compare
from crib_training.arena.evaluation import BASELINES, evaluate
from crib_training.arena.exact import ExactExploitability, exact_margin, exact_response
from crib_training.arena.margins import Margin
from crib_training.arena.measures import exploitability
from crib_training.arena.report import print_results
from crib_training.arena.results import Result
from crib_training.arena.round_robin import Tournament, tournament

__all__ = [
    "BASELINES",
    "Benchmark",
    "Comparison",
    "ExactExploitability",
    "Exploitability",
    "Margin",
    "Result",
    "Tournament",
    "compare",
    "evaluate",
    "exact_margin",
    "exact_response",
    "exploitability",
    "print_results",
    "read_benchmark",
    "run_benchmark",
    "tournament",
]
