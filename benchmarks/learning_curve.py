"""Train `quick` on a range of budgets, and plot the results beside the shipped network's.

python benchmarks/learning_curve.py --out curve.png
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from crib_agents.network.net import ShippedNet
from crib_training.arena import evaluate
from crib_training.selfplay.config import load_config
from crib_training.selfplay.running import train

BUDGETS = (3_000, 10_000, 30_000, 100_000, 300_000, 1_000_000)
OPPONENTS = {"expected": "o", "net": "s"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--games", type=int, default=20_000)
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--out", default="curve.png")
    options = parser.parse_args()

    figure = Figure(figsize=(7, 3.4), layout="constrained")
    axes, quick = figure.subplots(), load_config("quick")
    with tempfile.TemporaryDirectory() as scratch:
        agents: dict[int, Path | str] = {}
        for deals in BUDGETS:
            changes = {"deals": deals, "cores": options.cores, "evaluations": 0}
            agents[deals] = train(quick, Path(scratch, str(deals)), changes=changes).model
        agents[ShippedNet().network(2).checkpoint.header.deals] = "net"
        for opponent, marker in OPPONENTS.items():
            results = [
                evaluate(agent, opponent, options.games, seed=2027, adjust=False, cores=options.cores)
                for agent in agents.values()
            ]
            rates, low, high = 100 * np.array([(result.win_rate, *result.ci95) for result in results]).T
            errors, label = (rates - low, high - rates), f"against {opponent}"
            axes.errorbar(list(agents), rates, errors, marker=marker, markersize=4, capsize=2, label=label)
            print(label, dict(zip(agents, rates.round(1).tolist(), strict=True)))
    axes.set(xscale="log", xlabel="Deals of self-play", ylabel="Games won (%)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(options.out, dpi=120)


if __name__ == "__main__":
    main()
