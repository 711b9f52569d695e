"""Results as tables for people."""

from collections.abc import Callable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from crib_training.arena.margins import Margin
from crib_training.arena.results import Adjusted, Result
from crib_training.arena.round_robin import Tournament


def print_results(results: Sequence[Result], console: Console | None = None) -> None:
    """One agent's results, a row for each opponent."""
    console = console or Console()
    first = results[0]
    even = " An even match is 33.3%." if first.players == 3 else ""
    console.print(
        Text(f"{first.agent}: {first.games:,} games against each; {_conditions(results)}.{even}"),
        soft_wrap=True,
    )

    wins: dict[str, Callable[[Result], str]] = {"Wins (95% interval)": rate_text}
    if first.adjusted:
        wins["Luck-adjusted"] = lambda result: rate_text(result.best_estimate)
        wins["Worth games"] = lambda result: f"{result.adjusted.worth_games:,}" if result.adjusted else ""
    margins: dict[str, Callable[[Result], str]] = {
        "Skunks": lambda result: f"{result.skunks:.1%}",
        "Skunked": lambda result: f"{result.skunked:.1%}",
        "Game points": lambda result: "{:+.3f} ({:+.3f} to {:+.3f})".format(
            result.game_points, *result.game_points_ci95
        ),
        "Pegging": lambda result: f"{result.points_gained.play:+.2f}",
        "Hand": lambda result: f"{result.points_gained.hand:+.2f}",
        "Crib": lambda result: f"{result.points_gained.crib:+.2f}",
    }
    for columns in (wins, margins):
        rows = [[result.opponent, *(cell(result) for cell in columns.values())] for result in results]
        print_table(console, ["Opponent", *columns], rows)
    console.print(Text("\nGame points are a game; pegging, hand and crib are points gained a deal.", "dim"))


def print_margins(results: Sequence[Margin], console: Console) -> None:
    """One agent's results on a short deck, a row for each opponent."""
    first = results[0]
    heading = (
        f"{first.agent}: {first.games:,} deals against each; the short deck {first.ranks}, seed {first.seed}."
    )
    console.print(Text(heading), soft_wrap=True)
    rows = [
        [
            one.opponent,
            "{:+.2f} ({:+.2f} to {:+.2f})".format(one.margin, *one.ci95),
            f"{one.as_pone:+.2f}",
            f"{one.as_dealer:+.2f}",
        ]
        for one in results
    ]
    print_table(console, ["Opponent", "Margin (95% interval)", "As pone", "As dealer"], rows)
    console.print(Text("\nA margin is the agent's points a deal, less its opponent's.", "dim"))


def print_tournament(tournament: Tournament, console: Console) -> None:
    first = tournament.results[0]
    places = [str(place + 1) for place in range(len(tournament.ratings))]
    console.print(Text(f"{first.games:,} games a pair; {_conditions(tournament.results)}."))
    rows = [
        [f"{place} {one.agent}", f"{one.rating:+.1f}", f"{one.ci95[1] - one.rating:.1f}"]
        + ["" if rate is None else f"{100 * rate:.1f}" for rate in rates]
        for place, one, rates in zip(places, tournament.ratings, tournament.cross_table(), strict=True)
    ]
    print_table(console, ["Agent", "Elo", "+/-", *(f"v {place}" for place in places)], rows)
    half_width = (
        max(high - low for low, high in (result.best_estimate.ci95 for result in tournament.results)) / 2
    )
    legend = (
        f"\nElo is above {tournament.anchor}, with its 95% interval.\n"
        f"The rest is the % of games that the row wins{', luck-adjusted' if first.adjusted else ''}, "
        f"each +/- {100 * half_width:.1f} or less."
    )
    console.print(Text(legend, "dim"))


def print_pairs(results: Sequence[Result], console: Console) -> None:
    """The matches of a tournament that did not finish, so has no ratings."""
    rows = [
        [f"{one.agent} v {one.opponent}", f"{one.games:,}", rate_text(one.best_estimate)] for one in results
    ]
    wins = "Luck-adjusted wins" if results[0].adjusted else "Wins"
    print_table(console, ["Finished", "Games", f"{wins} (95% interval)"], rows)


def print_table(console: Console, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Names in the first column and figures in the rest. All of it stays text, never markup."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column(Text(headings[0]), overflow="fold")
    for heading in headings[1:]:
        table.add_column(Text(heading), justify="right", no_wrap=True)
    for row in rows:
        table.add_row(*map(Text, row))
    console.print()
    console.print(table)


def rate_text(estimate: Result | Adjusted) -> str:
    low, high = estimate.ci95
    digits = 2 if high - low < 0.01 or not 0.01 < estimate.win_rate < 0.99 else 1
    return f"{estimate.win_rate:.{digits}%} ({100 * low:.{digits}f}-{100 * high:.{digits}f})"


def _conditions(results: Sequence[Result]) -> str:
    first = results[0]
    independent = [result.independent for result in results]
    deals = ""
    if any(independent):
        deals = ", independent deals" if all(independent) else ", independent deals where your agent plays"
    return f"{first.players} players to {first.target}, seed {first.seed}{deals}"
