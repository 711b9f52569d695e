"""The expert's tables for each number of players, and the safetensors file that holds them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.core.rank_sets import MOST_HANDS
from crib_agents.core.tensor_files import TensorFormat, checksum
from crib_agents.core.win_table import LEDGER_STEPS, table_shape
from crib_agents.expert.rollout_policy import WEIGHT_COUNT
from crib_env.engine.rules import side_count
from crib_env.errors import BadInput

FORMAT = "cribbage-rl expert tables"
VERSION = 1
FILE_NAME = "expert-tables.safetensors"
SAMPLE_DEALS = 1024
_FILES = TensorFormat(FORMAT, VERSION, "file of the expert's tables", "`crib tables` makes it afresh")


class Tables(NamedTuple):
    """For one number of players. Places count from the dealer, and hands go as in `possible_hands`."""

    habits: NDArray[np.float16]  # the rollout policy's weights, under their name in the file
    keeps: NDArray[np.float32]  # by place and hand: how readily any such four cards are kept
    throws: NDArray[np.float32]  # by place and ranks: how readily any such cards are thrown
    pegging: NDArray[np.float32]  # by place, hand and side: points pegged, over the side's average
    ledgers: NDArray[np.int8]  # sample deals
    wins: NDArray[np.float32]  # the win table


def blank_tables(players: int) -> Tables:
    """Tables that know nothing but that points are good."""
    policy = np.zeros(WEIGHT_COUNT, np.float16)
    policy[:16] = np.arange(16)
    sides = side_count(players)
    return Tables(
        habits=policy,
        keeps=np.ones((players, MOST_HANDS), np.float32),
        throws=np.ones((players, 13, 13) if players == 2 else (players, 13), np.float32),
        pegging=np.zeros((players, MOST_HANDS, sides), np.float32),
        ledgers=np.zeros((SAMPLE_DEALS, LEDGER_STEPS, 3), np.int8),
        wins=np.full(table_shape(players), 1 / sides, np.float32),
    )


def write_tables(path: Path, by_players: Mapping[int, Tables], **notes: float) -> None:
    tensors = {
        f"{players}.{name}": table
        for players, tables in by_players.items()
        for name, table in tables._asdict().items()
    }
    checksums = {str(players): checksum(tables) for players, tables in by_players.items()}
    _FILES.write(path, {"crc32": checksums, **notes}, tensors)


def read_header(path: Path) -> dict[str, Any]:
    return _FILES.read(path, any_version=True)[0]


def read_tables(path: Path, players: int) -> Tables:
    header, tensors = _FILES.read(path)
    try:
        tables = Tables(*(tensors[f"{players}.{name}"] for name in Tables._fields))
        stored = header["crc32"][str(players)]
    except (KeyError, TypeError):
        raise BadInput(f"{path}: it has no tables for {players} players") from None
    if stored != checksum(tables):
        raise BadInput(f"{path}: it is damaged: its tables do not match their checksum")
    for name, blank in blank_tables(players)._asdict().items():
        table = getattr(tables, name)
        if (table.shape, table.dtype) != (blank.shape, blank.dtype) or not np.isfinite(table).all():
            raise BadInput(f"{path}: {players}.{name} must be finite {blank.dtype} of shape {blank.shape}")
    # Compiled code finds its way by these, and checks no bounds.
    if (np.diff(tables.ledgers.astype(int), axis=1, prepend=0) < 0).any():
        raise BadInput(f"{path}: in {players}.ledgers a side loses points")
    if (tables.keeps <= 0).any() or (tables.throws <= 0).any():
        raise BadInput(f"{path}: {players}.keeps and {players}.throws must be above 0")
    return tables
