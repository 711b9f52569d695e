import contextlib
import sys
from typing import Annotated

import typer

from crib_app.commands.options import (
    AGENT_HELP,
    Adjust,
    Cores,
    Independent,
    Players,
    Seed,
    Target,
    Thorough,
    Timeout,
)
from crib_app.output import AsJson, console, note, print_json, progress


def eval(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=AGENT_HELP)],
    opponents: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OPPONENT]...", help="Named the same way. [default: the baselines]"),
    ] = None,
    games: Annotated[int, typer.Option(help="Games against each opponent.")] = 10_000,
    seed: Seed = 0,
    players: Players = 2,
    target: Target = 121,
    adjust: Adjust = True,
    thorough: Thorough = None,
    independent: Independent = False,
    cores: Cores = None,
    timeout: Timeout = 60,
    as_json: AsJson = False,
) -> None:
    """Measure an agent's win rate against each opponent.

    Every sequence of deals is played from every side: seats are A B, A B B or A B A B, rotated.

    Example: crib eval net expected greedy --games 20000
    """
    from crib_env.engine.rules import side_count
    from crib_training.arena import BASELINES, evaluate, print_results
    from crib_training.arena.evaluation import check_match, seated

    check_match(games, players, target, cores)
    if extra := -games % side_count(players):
        games += extra
        note(f"Playing {games:,} games, so that every side holds each sequence of deals.")
    results = []
    try:
        with (
            contextlib.redirect_stdout(sys.stderr),  # A user's agent may print.
            seated([agent, *(opponents or BASELINES)], players, timeout) as (player, *others),
        ):
            for other in others:
                with progress(f"against {other.name}", games) as advance:
                    table = games, seed, players, target
                    results.append(
                        evaluate(
                            player,
                            other,
                            *table,
                            adjust=adjust,
                            thorough=thorough,
                            cores=cores,
                            on_games=advance,
                            independent=independent,
                        )
                    )
    finally:  # Matches that finished before a fault or Ctrl-C are worth keeping.
        if results and as_json:
            print_json({"agent": results[0].agent, "results": [result.as_json() for result in results]})
        elif results:
            print_results(results, console())
