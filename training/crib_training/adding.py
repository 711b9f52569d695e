"""The command line of the tools that add a part to a two-handed value network."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

from crib_agents.loading import load
from crib_agents.network.checkpoints import Checkpoint, write_checkpoint
from crib_agents.network.net import NetAgent, network_for
from crib_env.errors import BadInput


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("network", help="net, a checkpoint, or a run's folder")
    parser.add_argument("out", type=Path, help="the checkpoint to write")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--overwrite", action="store_true", help="replace the checkpoint if it exists")
    return parser


def run(
    parser: argparse.ArgumentParser, add: Callable[[NetAgent, argparse.Namespace], Iterable[Checkpoint]]
) -> None:
    """Each checkpoint replaces the last, so a run that is cut short leaves its latest."""
    given = parser.parse_args()
    try:
        if given.out.is_dir() or not given.out.parent.is_dir():
            raise BadInput(f"{given.out}: out must be a file in a folder that exists")
        if given.out.exists() and not given.overwrite:
            raise BadInput(f"{given.out} already exists: add --overwrite to replace it, or name another file")
        for checkpoint in add(network_for(load(given.network), 2), given):
            write_checkpoint(given.out, checkpoint)
    except (BadInput, OSError) as error:
        parser.error(str(error))
