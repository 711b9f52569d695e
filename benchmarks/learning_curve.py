"""Plot the win rates against `expected` that runs logged for TensorBoard.

python benchmarks/learning_curve.py runs/quick runs/full --out curve.png
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from crib_training.selfplay.config import load_config


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--out", default="curve.png")
    options = parser.parse_args()

    figure = Figure(figsize=(7, 3.4), layout="constrained")
    axes = figure.subplots()
    for run, marker in zip(options.runs, "os^Dv" * len(options.runs), strict=False):
        points = EventAccumulator(str(run / "tensorboard")).Reload().Scalars("win_rate/expected")
        deals, rates = np.array([(point.step, 100 * point.value) for point in points]).T
        games = load_config(run / "config.toml").evaluation_games
        axes.plot(deals, rates, marker=marker, markersize=4, label=f"{run.name} ({games:,} games a point)")
    axes.set(xscale="log", xlabel="Deals of self-play", ylabel="Wins against expected (%)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(options.out, dpi=120)


if __name__ == "__main__":
    main()
