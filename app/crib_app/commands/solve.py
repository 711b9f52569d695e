import math
from pathlib import Path
from typing import Annotated

import typer

from crib_app.commands.options import Overwrite
from crib_app.output import AsJson, console, print_json, progress

_LEAST_TOLERANCE = 0.0001
_STEPS = 100


def solve(
    ranks: Annotated[str, typer.Option(help="The deck's ranks: four to six of them, such as 5678.")],
    out: Annotated[Path | None, typer.Option(help="Save the solution here. The file is an agent.")] = None,
    tolerance: Annotated[
        float, typer.Option(help="Stop once it is exploitable by less than this, in points a deal.")
    ] = 0.001,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Solve short-deck cribbage by CFR.

    Four ranks take seconds, and six take minutes and over 1 GB.

    Example: crib solve --ranks 5678 --out 5678.safetensors
    """
    from crib_agents.short_deck import cfr
    from crib_agents.short_deck.agent import StrategyAgent, write_solution
    from crib_agents.short_deck.game import game_of
    from crib_env.errors import BadInput
    from crib_env.formats.files import user_path
    from crib_training.arena.journal import check_new_file

    if not _LEAST_TOLERANCE <= tolerance < math.inf:
        raise BadInput(f"the tolerance must be at least {_LEAST_TOLERANCE} points a deal, not {tolerance}")
    if out:
        check_new_file(out := user_path(out), overwrite)
    game = game_of(ranks)
    with progress(f"solving {game.deck.name}", _STEPS) as advance:
        shown = 0

        def show(exploitability: float) -> None:
            nonlocal shown
            # Exploitability falls about as the square of the iterations.
            done = int(_STEPS * math.sqrt(tolerance / max(exploitability, tolerance)))
            advance(done - shown)
            shown = done

        solved = cfr.solve(game, tolerance, show)
    found = {
        "ranks": game.deck.name,
        "information_states": game.information_states,
        "value": solved.value,
        "exploitability": solved.exploitability,
        "iterations": solved.iterations,
    }
    if out:
        write_solution(out, StrategyAgent.of(game, solved.strategy, str(out)), found)
    if as_json:
        print_json(found | {"out": out and str(out)})
        return
    console().print(
        f"The short deck {game.deck.name} has {game.information_states:,} information states. "
        f"The dealer's value is {solved.value:.4f} points a deal.\n"
        f"After {solved.iterations} iterations, the solution is exploitable by {solved.exploitability:.4f}."
    )
    if out:
        console().print(f"It is in {out}, which plays as an agent with --ranks {game.deck.name}.")
