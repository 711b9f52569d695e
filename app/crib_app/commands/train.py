import os
from typing import Annotated, Any

import typer

from crib_app.commands.options import Ranks
from crib_app.output import AsJson, console, note, print_json, progress
from crib_app.training import Cluster, Minutes, Out, Resume, Settings, changes_asked, in_view

_SHORT_DECK_BASELINES = ("random", "greedy", "expected")


def train(
    config: Annotated[
        str | None,
        typer.Argument(
            metavar="[CONFIG]",
            help="A TOML file, or quick, strong, full, defaults, short, league, adapt, gpu or ppo. "
            "[default: quick]",
        ),
    ] = None,
    out: Out = None,
    minutes: Minutes = None,
    deals: Annotated[int | None, typer.Option(help="Train for this many deals.")] = None,
    settings: Settings = None,
    resume: Resume = False,
    init: Annotated[
        str | None, typer.Option(metavar="CHECKPOINT", help="Start from this agent, or from net.")
    ] = None,
    ranks: Ranks = None,
    cluster: Cluster = None,
    games: Annotated[
        int, typer.Option(min=0, help="Games against each baseline at the end; 0 for none.")
    ] = 2000,
    as_json: AsJson = False,
) -> None:
    """Train an agent by self-play, and measure it against the baselines.

    Leaves DIR/model.safetensors. Ctrl-C saves and exits, and --resume carries on.

    Example: crib train quick --out runs/first --set seed=1
    """
    from crib_agents.network.checkpoints import read_checkpoint
    from crib_training.arena import BASELINES, evaluate, exploitability, print_results
    from crib_training.arena.exact import print_exact
    from crib_training.arena.report import print_margins
    from crib_training.short_decks import is_solvable
    from crib_training.starting import start

    changes = changes_asked(settings, minutes=minutes, deals=deals, init=init, ranks=ranks, cluster=cluster)
    with in_view() as callbacks:
        model = start(config, out, resume, changes, callbacks).model

    header = read_checkpoint(model).header
    note(f"Saved {model}, after {header.deals:,} deals.")
    results: list[Any] = []
    for baseline in (_SHORT_DECK_BASELINES if header.ranks else BASELINES) if games else ():
        with progress(f"against {baseline}", games) as advance:
            match = os.fspath(model), baseline, games, 0, header.players
            if header.ranks:
                results.append(evaluate(*match, ranks=header.ranks, on_games=advance))
            else:
                results.append(evaluate(*match, adjust=False, on_games=advance))
    exact = None
    if games and header.ranks and is_solvable(header.ranks):
        exact = exploitability(os.fspath(model), ranks=header.ranks)

    if as_json:
        report = {"model": str(model), "deals": header.deals, "results": [one.as_json() for one in results]}
        print_json(report | ({"exploitability": exact.exploitability} if exact else {}))
    elif results:
        (print_margins if header.ranks else print_results)(results, console())
        if exact:
            print()
            print_exact(exact, console())
