import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from crib_app.output import AsJson, print_json, progress


def review(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A game's record, exported or written by hand.")
    ],
    rollouts: Annotated[int | None, typer.Option(help="More are slower, and find smaller errors.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find the mistakes and the luck in a recorded game.

    Example: crib review game.json
    """
    from crib_agents.review import review as review_game
    from crib_agents.search import MAX_ROLLOUTS
    from crib_app.terminal.review import print_review
    from crib_env.engine.checks import whole_number
    from crib_env.formats.files import read_text
    from crib_records.notes.game import read_game
    from crib_records.record import MAX_BYTES

    effort = None if rollouts is None else whole_number("--rollouts", rollouts, 1, MAX_ROLLOUTS)
    played = read_game(read_text(file, MAX_BYTES))
    with contextlib.ExitStack() as stack:
        bars: list[Callable[[int], None]] = []

        def show(done: int, total: int) -> None:
            if done:
                bars[0](1)
            else:
                bars.append(stack.enter_context(progress("Reviewing", total)))

        reviewed = review_game(played, effort, show)
    if as_json:
        print_json(reviewed.as_json())
    else:
        print_review(reviewed)
