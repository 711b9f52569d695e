"""A picture of a tournament: the ratings beside the cross table."""

import itertools
import warnings
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from crib_env.errors import BadInput
from crib_training.arena.journal import check_new_file
from crib_training.arena.round_robin import Tournament

FORMATS = (".png", ".svg", ".pdf")
_LONGEST_NAME = 28


def check_plot_path(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in FORMATS or path.is_dir():
        raise BadInput(f"the picture must be a file ending in one of {', '.join(FORMATS)}, not {path}")
    check_new_file(path, overwrite)


def default_plot_path(overwrite: bool) -> Path:
    """tournament.png, or if that is taken, the first of tournament-2.png and so on that is not."""
    numbered = (Path(f"tournament-{number}.png") for number in itertools.count(2))
    paths = itertools.chain([Path("tournament.png")], numbered)
    return next(path for path in paths if overwrite or not path.exists())


def save_plot(tournament: Tournament, path: Path) -> None:
    # Names are the user's text: a $ starts no formula, and a letter missing from the font is no matter.
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        _figure(tournament).savefig(path, dpi=150)


def _figure(tournament: Tournament) -> Figure:
    ratings = tournament.ratings
    first = tournament.results[0]
    places = range(len(ratings))
    names = [_shortened(one.agent) for one in ratings]
    width = max(3.0, 0.7 * len(names))
    figure = Figure((6 + width, 2 + 0.45 * len(names)), layout="constrained")
    dots, grid = figure.subplots(1, 2, sharey=True, width_ratios=(4.5, width))
    adjusted = ", luck-adjusted" if first.adjusted else ""
    figure.suptitle(f"{first.games:,} games a pair, {first.players} players to {first.target}{adjusted}")

    values = [one.rating for one in ratings]
    half_widths = [one.ci95[1] - one.rating for one in ratings]
    dots.axvline(0, color="0.8", linewidth=1)
    dots.errorbar(values, places, xerr=half_widths, fmt="o", markersize=4, capsize=3, color="#1f5f8b")
    for place, value, half_width in zip(places, values, half_widths, strict=True):
        label = f"{value:+.0f} ± {half_width:.0f}" if half_width else "0"
        dots.annotate(label, (value, place), (0, 6), textcoords="offset points", ha="center", fontsize=8)
    dots.set_yticks(places, names)
    dots.set_xlabel(f"Elo above {_shortened(tournament.anchor)}, with 95% interval")
    dots.margins(x=0.15)
    dots.spines[["top", "right"]].set_visible(False)

    rates = 100 * np.array(tournament.cross_table(), float)
    grid.imshow(rates, cmap="RdBu", vmin=25, vmax=75, aspect="auto")
    for (row, column), rate in np.ndenumerate(rates):
        if row != column:
            colour = "white" if abs(rate - 50) > 15 else "black"
            grid.text(column, row, f"{rate:.1f}", ha="center", va="center", color=colour, fontsize=9)
    grid.set_xticks(places, names, rotation=30, ha="right", rotation_mode="anchor")
    grid.set_title("% of games that the row wins", fontsize=10)
    grid.tick_params(length=0)
    grid.spines[:].set_visible(False)
    return figure


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[:8]}…{name[9 - _LONGEST_NAME :]}"
