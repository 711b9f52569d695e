"""Exact exploitability against CPU time on the short deck 5678, for five methods and three seeds each.

python benchmarks/baselines.py [METHOD ...]   runs those methods, or all five, and redraws the plot
python benchmarks/baselines.py --plot-only    redraws it from the curves in benchmarks/curves/
"""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter

import crib_training
from crib_app.commands.baseline import CURVE_FILE, baseline
from crib_training.baselines.curves import Curve, Point

RANKS = "5678"
SEEDS = (1, 2, 3)
CURVES = Path(__file__).parent / "curves"
PLOT = Path(__file__).parents[1] / "docs" / "images" / "baselines.png"
LABELS = {
    "nfsp": "NFSP (OpenSpiel's)",
    "ppo": "PPO",
    "selfplay": "crib train",
    "psro": "PSRO, exact oracle",
    "mmd": "MMD, tabular",
}
TABULAR = ("psro", "mmd")
MINUTES = {"nfsp": 2, "psro": 0.5, "mmd": 0.5}
# A config and its settings. These runs are set in deals, since their `minutes` is not CPU time.
TRAINERS: dict[str, tuple[str, dict[str, Any]]] = {
    "selfplay": ("short", {"cores": 1, "deals": 1_000_000, "evaluations": 12}),
    "ppo": ("ppo", {"ranks": RANKS, "threads": 1, "deals": 50_000, "evaluations": 8}),
}


def path_of(method: str, seed: int) -> Path:
    return CURVES / f"{method}-{seed}.json"


def run(method: str, seed: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if method in TRAINERS:
            path_of(method, seed).write_text(trained_curve(method, seed, Path(folder)).to_json())
        else:
            baseline(method, RANKS, MINUTES[method], seed, Path(folder))
            shutil.copy(Path(folder) / CURVE_FILE, path_of(method, seed))


def trained_curve(method: str, seed: int, folder: Path) -> Curve:
    config, settings = TRAINERS[method]
    settings = settings | {"seed": seed}
    rows: list[Any] = []
    crib_training.train(config, folder / "run", rows.append, **settings)
    points = [Point.model_validate(row) for row in rows if row.get("exploitability") is not None]
    command = " ".join(["crib train", config, *(f"--set {name}={value}" for name, value in settings.items())])
    return Curve(method=method, seed=seed, ranks=RANKS, command=command, points=points)


def draw(curves: dict[str, list[Curve]]) -> None:
    figure = Figure(figsize=(8, 4.6), layout="constrained")
    axes = figure.subplots()
    for number, (method, by_seed) in enumerate(curves.items()):
        for curve in by_seed:
            axes.loglog(
                [point.cpu_seconds for point in curve.points],
                [point.exploitability for point in curve.points],
                color=f"C{number}",
                linestyle="--" if method in TABULAR else "-",
                linewidth=1.2,
                label=LABELS[method] if curve is by_seed[0] else None,
            )
    axes.set_title(f"Exact exploitability on the short deck {RANKS}: a line for each seed")
    axes.set_xlabel("CPU seconds of learning")
    axes.set_ylabel("Points a deal (lower is better)")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FormatStrFormatter("%g"))
    axes.grid(alpha=0.3)
    figure.legend(
        loc="outside right center",
        frameon=False,
        title="Solid: from sampled deals\nDashed: from the whole tree",
    )
    figure.savefig(PLOT, dpi=110)


def print_table(curves: dict[str, list[Curve]]) -> None:
    print("| Method | CPU seconds | Exploitability at the end, by seed |\n|---|---|---|")
    for method, by_seed in reversed(curves.items()):
        ends = [curve.points[-1] for curve in by_seed]
        seconds = statistics.mean(end.cpu_seconds for end in ends)
        figures = ", ".join(f"{end.exploitability:#.3g}" for end in ends)
        print(f"| {LABELS[method]} | {seconds:.0f} | {figures} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("methods", nargs="*", metavar="METHOD", help=", ".join(LABELS))
    parser.add_argument("--plot-only", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.methods) - set(LABELS):
        parser.error(f"there is no method called {unknown.pop()}")
    CURVES.mkdir(exist_ok=True)
    for method in () if arguments.plot_only else arguments.methods or LABELS:
        for seed in SEEDS:
            print(f"{method}, seed {seed}")
            run(method, seed)
    curves = {
        method: [Curve.model_validate_json(path_of(method, seed).read_bytes()) for seed in SEEDS]
        for method in LABELS
    }
    draw(curves)
    print_table(curves)


if __name__ == "__main__":
    main()
