"""Self-play and the reference PPO against training time, on one core: strength and exploitability.

    python benchmarks/learning.py

Finished runs are kept in --out, so a second call only draws the plot again.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

import crib_training
from crib_agents.network.checkpoints import read_checkpoint
from crib_training.arena import evaluate, exploitability

METHODS: dict[str, dict[str, Any]] = {
    "self-play": {"config": "defaults", "deals": 450_000, "cores": 1, "evaluations": 0, "device": "cpu"},
    "PPO": {"config": "ppo", "deals": 135_000, "threads": 1},
}
SEEDS = (1, 2, 3)
SNAPSHOTS = 9
MEASURED = (1, 3, 9)  # of those snapshots
GAMES = 1500
HANDS = 60
TEST_SEED = 2030


def measured_run(method: str, seed: int, folder: Path) -> list[dict[str, Any]]:
    """Time is the processor's, so other work on the machine does not count. Nor does starting up."""
    clock: list[tuple[float, float]] = []

    def note(figures: dict[str, float]) -> None:
        clock.append((figures["deals"], time.process_time()))

    crib_training.train(out=folder, on_metrics=note, seed=seed, snapshots=SNAPSHOTS, **METHODS[method])
    first_deals, started = clock[0]
    last_deals, ended = clock[-1]
    snapshots = sorted((folder / "snapshots").iterdir())
    points = []
    for snapshot in (snapshots[number - 1] for number in MEASURED):
        deals = read_checkpoint(snapshot).header.deals
        match = evaluate(snapshot, "expert", GAMES, TEST_SEED, adjust=False, cores=1)
        found = exploitability(snapshot, HANDS, TEST_SEED + seed, cores=1)
        seconds = deals * (ended - started) / (last_deals - first_deals)
        points.append(
            {"deals": deals, "seconds": seconds}
            | {"wins": [match.win_rate, *match.ci95], "exploitability": [found.pegging, *found.pegging_ci95]}
        )
    return points


def plot(results: dict[str, list[list[dict[str, Any]]]], path: Path) -> None:
    figure = Figure((9, 3.6), layout="constrained")
    labels = {
        "wins": "Wins against expert (%)",
        "exploitability": "Exploitability in the pegging (pp)",
    }
    for axes, (figure_name, label) in zip(figure.subplots(1, 2), labels.items(), strict=True):
        for (method, runs), colour in zip(results.items(), ("#1f5f8b", "#c0562b"), strict=True):
            for number, run in enumerate(runs):
                value, low, high = 100 * np.array([point[figure_name] for point in run]).T
                seconds = [point["seconds"] for point in run]
                name = None if number else method
                style = {"color": colour, "alpha": 0.75, "markersize": 3, "linewidth": 1}
                axes.errorbar(seconds, value, (value - low, high - value), fmt="o-", label=name, **style)
        axes.set(xscale="log", xlabel="Seconds of training on one core", ylabel=label, xticks=(10, 30, 100))
        axes.xaxis.set_major_formatter(ScalarFormatter())
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.spines[["top", "right"]].set_visible(False)
    axes.set_ylim(bottom=0)
    axes.legend(frameon=False, loc="lower left")
    figure.suptitle("A line for each of three seeds, with 95% intervals", fontsize=10)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("runs/learning"))
    parser.add_argument("--plot", type=Path, default=Path("docs/images/learning.png"))
    arguments = parser.parse_args()
    results: dict[str, list[list[dict[str, Any]]]] = {method: [] for method in METHODS}
    for seed in SEEDS:
        for method, runs in results.items():
            kept = arguments.out / f"{method}-{seed}.json"
            if not kept.exists():
                kept.write_text(json.dumps(measured_run(method, seed, kept.with_suffix(""))))
            runs.append(json.loads(kept.read_text()))
    plot(results, arguments.plot)
    for method, runs in results.items():
        for points in zip(*runs, strict=True):
            wins, figures = (
                [f"{100 * one[key][0]:.1f}" for one in points] for key in ("wins", "exploitability")
            )
            seconds = np.mean([one["seconds"] for one in points])
            print(
                f"{method}, {points[0]['deals']:,} deals, {seconds:.0f} s: wins {wins}, exploitable {figures}"
            )


if __name__ == "__main__":
    main()
