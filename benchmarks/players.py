"""Each agent's speed on one core, in two-handed games to 121 against `expected`.

python benchmarks/players.py
"""

import argparse
import time

from crib_agents import load
from crib_training.arena import evaluate

GAMES = {
    "expected": 60_000,
    "random": 60_000,
    "greedy": 60_000,
    "guide": 60_000,
    "net": 4000,
    "expert": 2000,
    "best": 20,
    "solver": 2,
}


def main() -> None:
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter).parse_args()
    rates = {}
    for name, games in GAMES.items():
        agent = load(name)
        agent.check_players(2)
        if name != "solver":  # It has compiled already, and its games are too slow to spare.
            evaluate(agent, "expected", 2, seed=1, adjust=False, cores=1)
        started = time.process_time()
        evaluate(agent, "expected", games, adjust=False, cores=1)
        rates[name] = games / (time.process_time() - started)
        print(
            f"{name}: {rates[name]:,.3f} games a second; {rates['expected'] / rates[name]:,.1f} times as long"
        )


if __name__ == "__main__":
    main()
