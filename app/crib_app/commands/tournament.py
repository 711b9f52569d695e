import contextlib
import math
import sys
from pathlib import Path
from typing import Annotated

import typer

from crib_app.commands.options import (
    AGENT_HELP,
    Adjust,
    Cores,
    Independent,
    Overwrite,
    Paired,
    Resume,
    Seed,
    Target,
    Thorough,
    Timeout,
)
from crib_app.output import AsJson, console, note, print_json, progress


def tournament(
    agents: Annotated[list[str], typer.Argument(metavar="AGENT AGENT...", help=AGENT_HELP)],
    games: Annotated[int, typer.Option(help="Games for each pair.")] = 10_000,
    seed: Seed = 0,
    players: Annotated[int, typer.Option(help="2, or 4 in two partnerships.")] = 2,
    target: Target = 121,
    plot: Annotated[
        Path | None,
        typer.Option(help="The picture: .png, .svg or .pdf. [default: tournament.png, numbered if taken]"),
    ] = None,
    adjust: Adjust = True,
    thorough: Thorough = None,
    independent: Independent = False,
    paired: Paired = False,
    resume: Resume = False,
    overwrite: Overwrite = False,
    cores: Cores = None,
    timeout: Timeout = 60,
    as_json: AsJson = False,
) -> None:
    """Play a round robin, and rate the agents.

    Games are saved as they go. If it is stopped, give the same command with --resume.

    Example: crib tournament net expert guide expected greedy
    """
    from crib_env.formats.files import user_path
    from crib_training import arena
    from crib_training.arena.journal import journal_for
    from crib_training.arena.plot import check_plot_path, default_plot_path, save_plot
    from crib_training.arena.report import print_pairs, print_tournament

    asked_plot = user_path(plot) if plot else None
    plot = asked_plot or default_plot_path(overwrite)
    check_plot_path(plot, overwrite)
    settings = [agents, games, seed, players, target, adjust, thorough, independent, paired]
    finished: list[arena.Result] = []
    with journal_for("tournament", settings, resume, overwrite, plot.parent) as journal:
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
                    paired=paired,
                    journal=journal,
                )
        except BaseException:  # Matches that finished before a fault or Ctrl-C are worth showing.
            if finished and as_json:
                print_json({"unfinished": True, "results": [result.as_json() for result in finished]})
            elif finished:
                print_pairs(finished, console())
            raise
        plot = asked_plot or default_plot_path(overwrite)  # Another tournament may have ended meanwhile.
        save_plot(played, plot)
    if as_json:
        print_json(played.as_json() | {"plot": str(plot)})
    else:
        print_tournament(played, console())
    note(f"The picture is in {plot}")
