"""The sampled exploitability against the exact one, on a short deck: a table of docs/benchmark.md.

python benchmarks/estimator.py
"""

import argparse

from crib_training.arena import exploitability
from crib_training.arena.best_response.measure import exploitability as estimate
from crib_training.arena.intervals import Interval


def with_interval(mean: float, ci95: Interval) -> str:
    return f"{mean:.2f} ({ci95[0]:.2f} to {ci95[1]:.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("agents", nargs="*", default=["random", "guide", "expected", "greedy", "net"])
    parser.add_argument("--ranks", default="5678")
    parser.add_argument("--hands", type=int, default=480)
    parser.add_argument("--seed", type=int, default=2051)
    parser.add_argument("--cores", type=int)
    given = parser.parse_args()
    print(
        "| Agent | Exact | Estimate | Upper figure | Exact, pegging alone | Estimate |\n" + "|---" * 6 + "|"
    )
    for agent in given.agents:
        exact = exploitability(agent, ranks=given.ranks)
        found = estimate(agent, given.hands, given.seed, cores=given.cores, ranks=given.ranks)
        cells = [
            f"`{agent}`",
            f"{exact.exploitability:.2f}",
            with_interval(found.exploitability, found.ci95),
            with_interval(found.overstated, found.overstated_ci95),
            f"{exact.pegging:.2f}",
            with_interval(found.pegging, found.pegging_ci95),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
