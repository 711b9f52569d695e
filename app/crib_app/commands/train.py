import os
from typing import Annotated

import typer

from crib_app.output import AsJson, console, note, print_json, progress
from crib_app.training import Cluster, Minutes, Out, Resume, Settings, changes_asked, in_view


def train(
    config: Annotated[
        str | None,
        typer.Argument(
            metavar="[CONFIG]",
            help="A TOML file, or quick, strong, full, short, league, adapt, gpu or ppo. [default: quick]",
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
    from crib_training.arena import BASELINES, evaluate, print_results
    from crib_training.starting import start

    changes = changes_asked(settings, minutes=minutes, deals=deals, init=init, cluster=cluster)
    with in_view() as callbacks:
        model = start(config, out, resume, changes, callbacks).model

    header = read_checkpoint(model).header
    results = []
    note(f"Saved {model}, after {header.deals:,} deals.")
    for baseline in BASELINES if games else ():
        with progress(f"against {baseline}", games) as advance:
            match = games, 0, header.players
            results.append(evaluate(os.fspath(model), baseline, *match, adjust=False, on_games=advance))
    if as_json:
        print_json(
            {"model": str(model), "deals": header.deals, "results": [one.as_json() for one in results]}
        )
    elif results:
        print_results(results, console())
