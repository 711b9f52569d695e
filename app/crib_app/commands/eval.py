import contextlib
import sys
from typing import Annotated, Any

import typer

from crib_app.commands.options import (
    AGENT_HELP,
    Adjust,
    Cores,
    Independent,
    Paired,
    Players,
    Ranks,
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
    paired: Paired = False,
    ranks: Ranks = None,
    cores: Cores = None,
    timeout: Timeout = 60,
    as_json: AsJson = False,
) -> None:
    """Measure an agent's win rate against each opponent.

    The agent plays from every side: seats are A B, A B B or A B A B, rotated. Our own agents get the same
    cards from each side. Yours gets fresh cards in every game, unless you give --paired.

    Example: crib eval net expected greedy --games 20000
    """
    from crib_env.engine.rules import side_count
    from crib_training.arena import BASELINES, evaluate
    from crib_training.arena.evaluation import check_match
    from crib_training.arena.report import print_margins, print_results
    from crib_training.arena.seating import seated

    check_match(games, players, target, cores)
    if extra := -games % side_count(players):
        games += extra
        note(f"Playing {games:,} games, so that the agent plays each side as often.")
    results: list[Any] = []
    try:
        with (
            contextlib.redirect_stdout(sys.stderr),  # A user's agent may print.
            seated([agent, *(opponents or BASELINES)], players, timeout) as (player, *others),
        ):
            # An opponent that is named twice plays once, since its cards would be the same again.
            for other in {other.name: other for other in others}.values():
                with progress(f"against {other.name}", games) as advance:
                    result = evaluate(
                        player,
                        other,
                        games,
                        seed,
                        players,
                        target,
                        adjust=adjust,
                        thorough=thorough,
                        cores=cores,
                        on_games=advance,
                        independent=independent,
                        paired=paired,
                        ranks=ranks,
                    )
                results.append(result)
    finally:  # Matches that finished before a fault or Ctrl-C are worth keeping.
        if results and as_json:
            print_json({"agent": results[0].agent, "results": [result.as_json() for result in results]})
        elif results:
            (print_results if ranks is None else print_margins)(results, console())
