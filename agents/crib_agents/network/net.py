"""Agents that play the best move by a value network."""

import functools
import math
from abc import abstractmethod
from itertools import pairwise

import numpy as np

from crib_agents.agent import Agent, Moves, no_moves
from crib_agents.core import options
from crib_agents.core.win_table import WinTable, table_shape
from crib_agents.features.sparse import Floats
from crib_agents.features.versions import feature_set
from crib_agents.features.writing import FeatureWriter, blank_features
from crib_agents.network.checkpoints import Checkpoint, Objective, read_checkpoint
from crib_agents.network.inference import WIDTH, pack, score_views
from crib_env import layout as at
from crib_env.errors import BadInput
from crib_env.formats.shipped import shipped_folder
from crib_env.kernels.chance import fraction, mix
from crib_env.kernels.compiled import Kernel
from crib_env.kernels.devices import CPU, Device
from crib_env.layout import Rows

PHASES = ("discard", "play")
_SHIPPED_NAMES = {"win": "net", "skunk": "net-skunk"}


class ValueAgent(Agent):
    """Plays by a value for each option."""

    device: Device = CPU

    @abstractmethod
    def values(self, views: Rows) -> Floats:
        """(n, MAX_OPTIONS), in points, or CLOSED. Only differences within a row mean anything."""

    def choose(self, views: Rows) -> Moves:
        return self.best_moves(views, self.values(views))

    def best_moves(self, views: Rows, values: Floats, noise: float = 0.0, key: int = 0) -> Moves:
        """With `noise`, each value gains Gumbel noise of that many points."""
        moves: Moves = self.device.zeros((len(views), 2), np.int8)
        self.device.run(_choose_best, len(views), views, values, float(noise), key, moves)
        return moves


class NetAgent(ValueAgent):
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint, self.name, header = checkpoint, checkpoint.source, checkpoint.header
        if header.kind != "values" or set(header.shape) != set(PHASES):
            raise BadInput(f"{self.name}: it holds no value network, as self-play makes")
        self.features = feature_set(header.features_version, self.name)
        self.table = WinTable(
            checkpoint.tensor("win_table", *table_shape(header.players)), header.objective == "skunk"
        )
        self._networks = tuple(pack(*_layers(checkpoint, *each)) for each in self.features.vocabulary.items())
        self._widest = max(int(network.plan[:, WIDTH].max()) for network in self._networks)
        self._tables = FeatureWriter(self.table.values).tables

    def check_players(self, players: int) -> None:
        if players != self.checkpoint.header.players:
            raise BadInput(
                f"{self.name} was trained for {self.checkpoint.header.players} players, not {players}"
            )

    def values(self, views: Rows) -> Floats:
        if (others := views[:, at.PLAYERS] != self.checkpoint.header.players).any():
            self.check_players(int(views[others.argmax(), at.PLAYERS]))
        values = np.empty((len(views), options.MAX_OPTIONS), np.float32)
        ids, weights, sizes, _ = blank_features(CPU, 1)
        scratch = (ids[0], weights[0], sizes[0]), np.empty((3, self._widest), np.float32)
        active = np.empty(self._widest, np.int16)
        score_views(np.ascontiguousarray(views), self._tables, self._networks, *scratch, active, values)
        return values


class ShippedNet(Agent):
    """The shipped network for however many are playing."""

    def __init__(self, objective: Objective = "win") -> None:
        self.objective = objective
        self.name = _SHIPPED_NAMES[objective]

    def check_players(self, players: int) -> None:
        if self.objective == "skunk" and players != 2:
            raise BadInput(f"net-skunk plays two-handed only, not with {players} players")

    def network(self, players: int) -> NetAgent:
        self.check_players(players)
        return _shipped(f"{_SHIPPED_NAMES[self.objective]}-{players}p.safetensors")

    def choose(self, views: Rows) -> Moves:
        moves = no_moves(len(views))
        for players in np.flatnonzero(np.bincount(views[:, at.PLAYERS])):
            table = views[:, at.PLAYERS] == players
            moves[table] = self.network(int(players)).choose(views[table])
        return moves


@functools.cache
def _shipped(file: str) -> NetAgent:
    return NetAgent(read_checkpoint(shipped_folder("checkpoints") / file))


def _layers(checkpoint: Checkpoint, phase: str, vocabulary: int) -> tuple[list[Floats], list[Floats]]:
    widths = checkpoint.header.shape[phase]
    matrices, biases = [checkpoint.tensor(f"{phase}.embedding", vocabulary, widths[0])], []
    for layer, (inputs, outputs) in enumerate(pairwise(widths)):
        matrices.append(checkpoint.tensor(f"{phase}.hidden.{layer}.weight", outputs, inputs).T)
        biases.append(checkpoint.tensor(f"{phase}.hidden.{layer}.bias", outputs))
    return [*matrices, checkpoint.tensor(f"{phase}.output.weight", 1, widths[-1]).T], biases


@Kernel
def _choose_best(i: int, views: Rows, values: Floats, noise: float, key: int, moves: Moves) -> None:
    view, best, best_value = views[i], at.NONE, 0.0
    for option in range(options.option_count(view)):
        if options.is_open(view, option):
            value = values[i, option] + 0.0
            if noise:
                value -= noise * math.log(-math.log(fraction(mix(mix(key, i), option))))
            if best == at.NONE or value > best_value:
                best, best_value = option, value
    winner = options.pegging_out(view)
    options.write_move(view, best if winner == at.NONE else winner, moves[i])
