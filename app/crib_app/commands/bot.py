import contextlib
import sys
from typing import Annotated

import typer

from crib_app.commands.options import AGENT_HELP


def bot(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=AGENT_HELP)],
    seed: Annotated[int, typer.Option(help="Seeds an agent that moves at random.")] = 0,
) -> None:
    """Serve an agent over the bot protocol.

    Reads a JSON array of positions from each line of stdin, and writes an array of moves, until input ends.

    Example: crib eval "cmd:crib bot greedy" expected
    """
    from crib_agents.external.serving import serve
    from crib_agents.loading import load

    replies = sys.stdout
    # Whatever an agent prints must not be taken for a reply.
    with contextlib.redirect_stdout(sys.stderr), contextlib.closing(load(agent, seed)) as player:
        serve(player, sys.stdin.buffer, replies)
