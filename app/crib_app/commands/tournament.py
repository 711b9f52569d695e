import contextlib
import math
import sys
from pathlib import Path
from typing import Annotated

import typer

from crib_app.commands.options import AGENT_HELP, Adjust, Cores, Independent, Seed, Target, Thorough, Timeout
from crib_app.output import AsJson, console, note, print_json, progress


def tournament(
    agents: Annotated[list[str], typer.Argument(metavar="AGENT AGENT...", help=AGENT_HELP)],
    games: Annotated[int, typer.Option(help="Games for each pair.")] = 10_000,
    seed: Seed = 0,
    players: Annotated[int, typer.Option(help="2, or 4 in two partnerships.")] = 2,
    target: Target = 121,
    plot: Annotated[Path, typer.Option(help="The picture: .png, .svg or .pdf.")] = Path("tournament.png"),
    adjust: Adjust = True,
    thorough: Thorough = None,
    independent: Independent = False,
    cores: Cores = None,
    timeout: Timeout = 60,
    as_json: AsJson = False,
) -> None:
    """Play a round robin, and rate the agents.

    Example: crib tournament net expert guide expected greedy
    """
    from crib_env.formats.files import user_path
    from crib_training import arena
    from crib_training.arena.plot import check_plot_path, save_plot
    from crib_training.arena.report import print_pairs, print_tournament

    check_plot_path(plot := user_path(plot))
    finished: list[arena.Result] = []
    try:
        with (
            contextlib.redirect_stdout(sys.stderr),  # A user's agent may print.
            progress("playing", math.comb(len(agents), 2) * games) as advance,
        ):
            played = arena.tournament(
                agents,
                games,
                seed,
                players,
                target,
                adjust=adjust,
                thorough=thorough,
                cores=cores,
                timeout=timeout,
                on_games=advance,
                on_result=finished.append,
                independent=independent,
            )
    except BaseException:  # Matches that finished before a fault or Ctrl-C are worth keeping.
        if finished and as_json:
            print_json({"unfinished": True, "results": [result.as_json() for result in finished]})
        elif finished:
            print_pairs(finished, console())
        raise
    try:
        if as_json:
            print_json(played.as_json() | {"plot": str(plot)})
        else:
            print_tournament(played, console())
    finally:  # The picture should outlive a closed pipe.
        save_plot(played, plot)
    note(f"The picture is in {plot}")
