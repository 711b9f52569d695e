"""Agents that play the best move by a value network."""

import functools
from abc import abstractmethod
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crib_agents.agent import Agent, MixingAgent, Moves, views_to_move
from crib_agents.core import options
from crib_agents.core.odds import Odds, odds_of_moves, option_moves
from crib_agents.core.win_table import WinTable, table_shape
from crib_agents.features.sparse import CLOSED, Floats
from crib_agents.features.versions import feature_set
from crib_agents.features.writing import FeatureWriter, blank_features
from crib_agents.network.checkpoints import Checkpoint, Objective, read_checkpoint
from crib_agents.network.inference import WIDTH, pack, score_views
from crib_agents.network.lookahead import Lookahead
from crib_env import layout as at
from crib_env.errors import BadInput
from crib_env.formats.shipped import shipped_folder
from crib_env.kernels.chance import gumbel, mix
from crib_env.kernels.compiled import Kernel, row_function
from crib_env.kernels.devices import CPU, Device
from crib_env.layout import Rows
from crib_env.observation import observe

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

    def action_values(self, observation: ArrayLike, action_mask: ArrayLike) -> Floats:
        """Each card's worth in points, or NaN if illegal. A first discard is worth its best completion."""
        views = views_to_move(observation, action_mask)
        by_card = card_values(views, self.values(views))
        return by_card[0] if np.ndim(observation) == 1 else by_card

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
        self.lookahead = Lookahead(checkpoint, self.table.values) if self.features.lookahead else None

    @functools.cached_property
    def trunk(self) -> "NetAgent":
        """The network without any lookahead: quicker, for whatever plays many deals out by itself."""
        if not self.lookahead:
            return self
        header = self.checkpoint.header.model_copy(update={"features_version": 1})
        tensors = {
            name: one for name, one in self.checkpoint.tensors.items() if name not in self.lookahead.tensors
        }
        return NetAgent(Checkpoint(header, tensors, self.checkpoint.source))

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
        if self.lookahead:
            trust, ahead = self.lookahead(views)
            np.copyto(values, trust * values + ahead, where=values > CLOSED)
        return values


class ShippedNet(ValueAgent):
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

    def values(self, views: Rows) -> Floats:
        values = np.empty((len(views), options.MAX_OPTIONS), np.float32)
        for players in np.flatnonzero(np.bincount(views[:, at.PLAYERS])):
            table = views[:, at.PLAYERS] == players
            values[table] = self.network(int(players)).values(views[table])
        return values


class SoftAgent(MixingAgent):
    """Mixes a value network's moves by a softmax of `temperature` points. It always pegs out if it can."""

    def __init__(self, network: ValueAgent, temperature: float) -> None:
        self.network, self.temperature, self.name = network, temperature, network.name
        self.action_values = network.action_values

    def check_players(self, players: int) -> None:
        self.network.check_players(players)

    def odds(self, views: Rows) -> Odds:
        values = self.network.values(views)
        odds = softmax(values, self.temperature)
        best = odds_of_moves(views, self.network.best_moves(views, values))
        return np.where(can_peg_out(views)[:, None], best, odds)


def softmax(values: Floats, temperature: float) -> Odds:
    gaps = values.astype(np.float64) - values.max(axis=1, keepdims=True)
    odds: Odds = np.exp(gaps / temperature) * (values > CLOSED)
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def can_peg_out(views: Rows) -> NDArray[np.bool_]:
    found = np.empty(len(views), np.bool_)
    _find_pegging_out(np.ascontiguousarray(views), found)
    return found


def card_values(views: Rows, values: Floats) -> Floats:
    """(n, 52), from each option's value: the best for a card, and NaN for one that no option plays."""
    by_card = np.full((len(views), 53), np.nan, np.float32)  # NONE falls in the last column.
    moves, rows = option_moves(views), np.arange(len(views))[:, None, None]
    np.fmax.at(by_card, (rows, moves[:, : values.shape[1]]), values[:, :, None])
    by_rank = np.fmax.reduce(by_card[:, :52].reshape(-1, 13, 4), axis=2).repeat(4, axis=1)
    playing = views[:, at.PHASE, None] == at.PLAYING  # where one option stands for every card of its rank
    return np.where(observe(views)[1], np.where(playing, by_rank, by_card[:, :52]), np.float32(np.nan))


@row_function
def _find_pegging_out(views: Rows, found: NDArray[np.bool_]) -> None:
    for i in range(len(views)):
        found[i] = options.pegging_out(views[i]) != at.NONE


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
                value += noise * gumbel(mix(mix(key, i), option))
            if best == at.NONE or value > best_value:
                best, best_value = option, value
    winner = options.pegging_out(view)
    options.write_move(view, best if winner == at.NONE else winner, moves[i])
