"""A benchmark's figures as text, for the command and for the tables of the docs."""

from rich.console import Console

from crib_training.arena.benchmark.protocol import Benchmark
from crib_training.arena.intervals import Interval
from crib_training.arena.report import print_table

MISSING = "not measured"


def win_rates(found: Benchmark) -> dict[str, str]:
    """The luck-adjusted % of games won, by opponent."""
    cells = dict.fromkeys(found.protocol.opponents, MISSING)
    for opponent, result in found.matches.items():
        cells[opponent] = _percent(result.best_estimate.win_rate, result.best_estimate.ci95)
    return cells


def exploitabilities(found: Benchmark) -> dict[str, str]:
    """Each figure of exploitability, by its heading."""
    full = found.exploitability
    short = found.short_deck
    return {
        "Full game, pp": _percent(full.exploitability, full.ci95) if full else MISSING,
        "Upper figure, pp": _percent(full.overstated, full.overstated_ci95) if full else MISSING,
        "Pegging alone, pp": _percent(full.pegging, full.pegging_ci95) if full else MISSING,
        f"Exact on {found.protocol.ranks}, points a deal": f"{short.exploitability:.3f}"
        if short
        else MISSING,
    }


def print_benchmark(found: Benchmark, console: Console) -> None:
    protocol = found.protocol
    console.print(
        f"{found.agent}, by protocol {protocol.version}: {protocol.games:,} games against each opponent, and "
        f"{protocol.hands:,} hands of exploitability. Intervals are 95%."
    )
    print_table(console, ["Opponent", "Wins, %"], list(win_rates(found).items()))
    print_table(console, ["Exploitability", ""], list(exploitabilities(found).items()))
    for part, reason in found.missing.items():
        console.print(f"\nNot measured, {part}: {reason}.")


def _percent(fraction: float, ci95: Interval) -> str:
    return f"{100 * fraction:.1f} ({100 * ci95[0]:.1f} to {100 * ci95[1]:.1f})"
