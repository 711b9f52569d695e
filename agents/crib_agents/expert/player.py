"""The expert as an agent."""

import functools
import os
from pathlib import Path

import numpy as np

from crib_agents.agent import Agent, Moves, no_moves
from crib_agents.core.rank_sets import hand_numbers, possible_hands
from crib_agents.expert.cribs import crib_probs
from crib_agents.expert.discard import GRID_SHAPE, choose_throws
from crib_agents.expert.pegging import choose_cards, scratch_for
from crib_agents.expert.show import wins_after_deal
from crib_agents.expert.tables import FILE_NAME, Tables, read_tables
from crib_env import layout as at
from crib_env.engine.checks import whole_number
from crib_env.engine.scoring import rank_points
from crib_env.formats.shipped import shipped_folder
from crib_env.layout import Rows

WORLDS = 32
MOST_WORLDS = 100_000
_SHIPPED_TABLES = shipped_folder("checkpoints") / FILE_NAME


class ExpertAgent(Agent):
    """`tables` is a file from `crib tables`. `worlds` is how many likely deals each card is tried on."""

    name = "expert"

    def __init__(self, tables: str | os.PathLike[str] | None = None, worlds: int = WORLDS) -> None:
        self._path = None if tables is None else Path(tables)
        self._worlds = whole_number("worlds", worlds, 1, MOST_WORLDS)
        self._experts: dict[int, Expert] = {}

    @property
    def tables_file(self) -> Path:
        return self._path or _SHIPPED_TABLES

    def check_players(self, players: int) -> None:
        self._expert(players)

    def choose(self, views: Rows) -> Moves:
        moves = no_moves(len(views))
        for players in np.unique(views[:, at.PLAYERS]).tolist():
            rows = views[:, at.PLAYERS] == players
            moves[rows] = self._expert(players).choose(views[rows], self._worlds)
        return moves

    def _expert(self, players: int) -> "Expert":
        if self._path is None:
            return _shipped_expert(players)
        if players not in self._experts:
            self._experts[players] = Expert(read_tables(self._path, players))
        return self._experts[players]


class Expert:
    """The tables for one number of players, laid out for compiled code."""

    def __init__(self, tables: Tables) -> None:
        self.policy = tables.habits.astype(np.float32)
        self.ledgers = tables.ledgers
        self.keeps = np.ascontiguousarray(tables.keeps[:, hand_numbers()])
        self.pegging = np.ascontiguousarray(tables.pegging[:, hand_numbers()])
        self.cribs = np.stack([crib_probs(tables.throws, place) for place in range(len(tables.throws))])
        self.wins = wins_after_deal(tables.wins)

    def choose(self, views: Rows, worlds: int = WORLDS) -> Moves:
        moves = no_moves(len(views))
        playing = views[:, at.PHASE] == at.PLAYING
        if playing.any():
            moves[playing] = self._cards(views[playing], worlds)
        if not playing.all():
            moves[~playing] = self._throws(views[~playing])
        return moves

    def _cards(self, views: Rows, worlds: int) -> Moves:
        moves = no_moves(len(views))
        hands = possible_hands()
        scratch = scratch_for(worlds)
        choose_cards(
            views, rank_points(), hands, self.keeps, self.policy, self.cribs, self.wins, scratch, moves
        )
        return moves

    def _throws(self, views: Rows) -> Moves:
        moves = no_moves(len(views))
        grid = np.zeros(GRID_SHAPE)
        choose_throws(views, rank_points(), self.cribs, self.pegging, self.ledgers, self.wins, grid, moves)
        return moves


@functools.cache
def _shipped_expert(players: int) -> Expert:
    return Expert(read_tables(_SHIPPED_TABLES, players))
