from pathlib import Path
from typing import Annotated

import typer

from crib_app.commands.options import Overwrite
from crib_app.output import AsJson, note, print_json

CURVE_FILE = "curve.json"
AGENT_FILE = "strategy.safetensors"


def baseline(
    method: Annotated[str, typer.Argument(metavar="METHOD", help="mmd, nfsp or psro.")],
    ranks: Annotated[str, typer.Option(help="The short deck's ranks.")] = "5678",
    minutes: Annotated[
        float, typer.Option(help="CPU time to learn for. Measuring takes a little more.")
    ] = 2.0,
    seed: Annotated[int, typer.Option(help="Seeds the first policy, and any deals.")] = 0,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help=f"Save {CURVE_FILE} and the agent {AGENT_FILE} here."),
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Run a method from the literature on a short deck.

    It is magnetic mirror descent, NFSP or PSRO. Its exact exploitability is measured as it learns.

    Example: crib baseline mmd --minutes 0.2 --out runs/mmd
    """
    from crib_agents.short_deck.agent import StrategyAgent, write_solution
    from crib_agents.short_deck.game import game_of
    from crib_env.formats.files import user_path, write_atomically
    from crib_training.arena.journal import check_new_file
    from crib_training.baselines.curves import Curve, Point, learn, make_learner

    game = game_of(ranks)
    learner = make_learner(method := method.strip().lower(), game, seed)
    if out:
        out = user_path(out)
        for name in (CURVE_FILE, AGENT_FILE):
            check_new_file(out / name, overwrite)

    def show(point: Point) -> None:
        line = (
            f"{point.cpu_seconds:7.1f} CPU seconds: exploitable by {point.exploitability:.4f} points a deal"
        )
        (note if as_json else print)(line)

    points = learn(learner, game, minutes, show)
    command = f"crib baseline {method} --ranks {game.deck.name} --minutes {minutes:g} --seed {seed}"
    curve = Curve(method=method, seed=seed, ranks=game.deck.name, command=command, points=points)
    if out:
        about = {"command": command, "exploitability": points[-1].exploitability}
        write_solution(out / AGENT_FILE, StrategyAgent.of(game, learner.strategy(), method), about)
        write_atomically(out / CURVE_FILE, curve.to_json().encode())
        note(f"{out / AGENT_FILE} plays as an agent with --ranks {game.deck.name}.")
    if as_json:
        print_json(curve.model_dump(exclude_none=True))
