"""Options that several commands share."""

from typing import Annotated

import typer

AGENT_HELP = (
    "random, greedy, guide, expected, expert, net, net-skunk, solver, solver:NETWORK, best, best:ROLLOUTS, "
    "responder:AGENT, a checkpoint or a run's folder, file.py:name[:ARGUMENT], "
    "package.module:name[:ARGUMENT], or cmd:COMMAND."
)

Players = Annotated[int, typer.Option(help="2, 3, or 4 in two partnerships.")]
Target = Annotated[int, typer.Option(help="The score that wins: 121 or 61.")]
Seed = Annotated[int, typer.Option(help="The same seed deals the same cards.")]
Cores = Annotated[
    int | None,
    typer.Option(help="Threads to play on. [default: every core, or one in a match with your own agent]"),
]
Adjust = Annotated[bool, typer.Option(help="Also estimate win rates with the luck of the cards taken out.")]
Thorough = Annotated[
    bool | None,
    typer.Option(
        help="Take out more luck, which pays for slow agents. [default: on for best or a responder]"
    ),
]
Timeout = Annotated[float, typer.Option(help="Seconds that your own agent or bot may take over one reply.")]
Independent = Annotated[
    bool,
    typer.Option(
        "--independent", help="Give each game its own cards, for an agent that might remember them."
    ),
]
Resume = Annotated[
    bool, typer.Option("--resume", help="Carry on with this measurement from where it was stopped.")
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace an earlier result, or an unfinished one.")
]
Paired = Annotated[
    bool,
    typer.Option(
        "--paired", help="Play your own agent on the same cards from each side. It must not remember them."
    ),
]
Ranks = Annotated[
    str | None, typer.Option(help="Play one deal of a short deck with these ranks, such as 5678.")
]
