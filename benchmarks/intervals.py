"""Do the arena's 95% intervals hold the true rate 95 times in 100, and how many games does adjusting save?

Plays many short matches, each with a seed of its own, and one very long match for the truth.

    python benchmarks/intervals.py expected greedy --matches 1000 --games 200
"""

import argparse

import numpy as np

from crib_agents import load
from crib_training.arena import evaluate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("agent")
    parser.add_argument("opponent")
    parser.add_argument("--matches", type=int, default=1000)
    parser.add_argument("--games", type=int, default=200, help="in each short match")
    parser.add_argument("--long", type=int, default=2_000_000, help="games in the long match")
    parser.add_argument("--players", type=int, default=2)
    args = parser.parse_args()

    agents = load(args.agent), load(args.opponent)
    truth = evaluate(*agents, args.long, seed=0, players=args.players, adjust=False)
    print(f"{truth.games:,} games: {truth.win_rate:.2%} ({truth.ci95[0]:.2%} to {truth.ci95[1]:.2%})")
    results = [
        evaluate(*agents, args.games, seed, args.players, cores=1) for seed in range(1, args.matches + 1)
    ]
    print(f"{len(results):,} matches of {results[0].games:,} games:")
    spreads = []
    for name, estimates in (("raw", results), ("adjusted", [result.best_estimate for result in results])):
        rates = np.array([estimate.win_rate for estimate in estimates])
        held = np.mean([estimate.ci95[0] <= truth.win_rate <= estimate.ci95[1] for estimate in estimates])
        spreads.append(rates.std(ddof=1))
        mean = f"{rates.mean():.2%} +/- {1.96 * spreads[-1] / np.sqrt(len(rates)):.2%}"
        print(f"  {name:<8}  mean {mean}, deviation {spreads[-1]:.2%}, interval holds {held:.1%}")
    print(f"The raw rate needs {(spreads[0] / spreads[1]) ** 2:.1f} times the games for the same precision.")


if __name__ == "__main__":
    main()
