"""Agents that play by a value network."""

import functools
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import MixingAgent, Moves, no_moves
from crib_agents.core import options
from crib_agents.core.probs import Probs
from crib_agents.core.tensor_files import Tensors
from crib_agents.core.win_table import WinTable, table_shape
from crib_agents.features import sparse
from crib_agents.features.sparse import CLOSED, Floats
from crib_agents.features.versions import WITH_LOOKAHEAD, WITH_OPENINGS, feature_set
from crib_agents.features.writing import FeatureWriter, blank_features
from crib_agents.network.checkpoints import Checkpoint, Objective, check_deck, read_checkpoint
from crib_agents.network.inference import WIDTH, pack, score_views
from crib_agents.network.lookahead import Lookahead
from crib_agents.network.opener import Opener, corrector_of, is_first_card
from crib_agents.network.values import SoftAgent, ValueAgent
from crib_env import layout as at
from crib_env.errors import BadInput
from crib_env.formats.shipped import shipped_folder
from crib_env.kernels.devices import CPU
from crib_env.layout import Rows

PHASES = ("discard", "play")
_PART_PREFIXES = ("lookahead.", "opener.")
_SHIPPED_NAMES = {"win": "net", "skunk": "net-skunk"}
_OPENING_TEMPERATURE = 0.07  # in points. More would be harder to exploit, and would win less.
_Answers = TypeVar("_Answers", bound=NDArray[Any])


def network_agent(checkpoint: Checkpoint) -> "NetAgent":
    """The agent that a checkpoint stands for: it mixes its moves if the header has a temperature."""
    return MixingNetAgent(checkpoint) if checkpoint.header.temperature else NetAgent(checkpoint)


class NetAgent(ValueAgent):
    """Makes the move of most value. With an `opener`, it mixes its first card of the pegging."""

    lookahead: Lookahead | None = None
    opener: Opener | None = None

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self.name = checkpoint.source
        header = checkpoint.header
        if header.kind != "values" or set(header.shape) != set(PHASES):
            raise BadInput(f"{self.name}: it holds no value network, as self-play makes")
        self.features = feature_set(header.features_version, self.name)
        self.table = WinTable(
            checkpoint.tensor("win_table", *table_shape(header.players)), header.objective == "skunk"
        )
        self._networks = tuple(pack(*_layers(checkpoint, *each)) for each in self.features.vocabulary.items())
        self._widest = max(int(network.plan[:, WIDTH].max()) for network in self._networks)
        self._tables = FeatureWriter(self.table.values).tables
        if self.features.lookahead:
            self.lookahead = Lookahead(checkpoint, self.table.values)
        if self.features.openings:
            self.opener = Opener(checkpoint, self.trunk, NetAgent(corrector_of(checkpoint)))

    @functools.cached_property
    def trunk(self) -> "NetAgent":
        """The network alone, with no lookahead or opener: quicker, for playing many deals out."""
        if not self.lookahead:
            return self
        return network_agent(with_parts(self.checkpoint, {}))

    def check_players(self, players: int) -> None:
        if players != self.checkpoint.header.players:
            raise BadInput(
                f"{self.name} was trained for {self.checkpoint.header.players} players, not {players}"
            )

    def values(self, views: Rows) -> Floats:
        others = views[:, at.PLAYERS] != self.checkpoint.header.players
        if others.any():
            self.check_players(int(views[others.argmax(), at.PLAYERS]))
        check_deck(self.checkpoint.header, self.name, views)
        values = np.empty((len(views), options.MAX_OPTIONS), np.float32)
        ids, weights, sizes, _ = blank_features(CPU, 1)
        scratch = (ids[0], weights[0], sizes[0]), np.empty((3, self._widest), np.float32)
        active = np.empty(self._widest, np.int16)
        score_views(np.ascontiguousarray(views), self._tables, self._networks, *scratch, active, values)
        if self.lookahead:
            scale, offsets = self.lookahead(views)
            np.copyto(values, scale * values + offsets, where=values > CLOSED)
        return values

    def choose(self, views: Rows) -> Moves:
        if not self.opener:
            return super().choose(views)
        first = is_first_card(views)
        values = np.empty((len(views), options.MAX_OPTIONS), np.float32)
        values[~first] = self.values(views[~first])
        values[first] = self.opener.noisy_values(views[first], _OPENING_TEMPERATURE)
        return self.best_moves(views, values)

    def odds(self, views: Rows) -> Probs:
        if not self.opener:
            return super().odds(views)
        first = is_first_card(views)
        probs = np.empty((len(views), options.MAX_OPTIONS))
        probs[~first] = super().odds(views[~first])
        probs[first] = SoftAgent(self.opener, _OPENING_TEMPERATURE).odds(views[first])
        return probs


class MixingNetAgent(MixingAgent, NetAgent):
    """Plays the policy that it was trained as: a softmax of its values, at its checkpoint's temperature."""

    def odds(self, views: Rows) -> Probs:
        policy = SoftAgent(self, self.checkpoint.header.temperature)
        if not self.opener:
            return policy.odds(views)
        first = is_first_card(views)
        probs = np.empty((len(views), options.MAX_OPTIONS))
        probs[~first] = policy.odds(views[~first])
        probs[first] = SoftAgent(self.opener, _OPENING_TEMPERATURE).odds(views[first])
        return probs


class ShippedNet(ValueAgent):
    """The shipped network for however many are playing."""

    def __init__(self, objective: Objective = "win") -> None:
        self.objective = objective
        self.name = _SHIPPED_NAMES[objective]

    def check_players(self, players: int) -> None:
        if self.objective == "skunk" and players != 2:
            raise BadInput(f"net-skunk plays two-handed only, not with {players} players")

    @property
    def files(self) -> list[Path]:
        return sorted(shipped_folder("checkpoints").glob(f"{_SHIPPED_NAMES[self.objective]}-?p.safetensors"))

    def network(self, players: int) -> NetAgent:
        self.check_players(players)
        return _shipped(f"{_SHIPPED_NAMES[self.objective]}-{players}p.safetensors")

    def values(self, views: Rows) -> Floats:
        return self._by_players(
            NetAgent.values, views, np.empty((len(views), options.MAX_OPTIONS), np.float32)
        )

    def choose(self, views: Rows) -> Moves:
        return self._by_players(NetAgent.choose, views, no_moves(len(views)))

    def odds(self, views: Rows) -> Probs:
        return self._by_players(NetAgent.odds, views, np.empty((len(views), options.MAX_OPTIONS)))

    def _by_players(
        self, ask: Callable[[NetAgent, Rows], _Answers], views: Rows, answers: _Answers
    ) -> _Answers:
        for players in np.flatnonzero(np.bincount(views[:, at.PLAYERS])):
            rows = views[:, at.PLAYERS] == players
            answers[rows] = ask(self.network(int(players)), views[rows])
        return answers


def network_for(given: object, players: int) -> NetAgent:
    """The value network that an agent plays by at such a table. None stands for `net`."""
    if isinstance(given, NetAgent):
        return given
    if given is None or isinstance(given, ShippedNet):
        return (given or ShippedNet()).network(players)
    raise BadInput(
        f"this takes a value network, as load gives one, not {getattr(given, 'name', given)!r:.60}"
    )


def parts_of(checkpoint: Checkpoint) -> Tensors:
    """The tensors of a network's lookahead and opener, if it has them."""
    return {name: tensor for name, tensor in checkpoint.tensors.items() if name.startswith(_PART_PREFIXES)}


def with_parts(checkpoint: Checkpoint, parts: Tensors) -> Checkpoint:
    """A network with these tensors in place of its own lookahead and opener."""
    has_opener = any(name.startswith("opener.") for name in parts)
    version = WITH_OPENINGS if has_opener else WITH_LOOKAHEAD if parts else sparse.VERSION
    header = checkpoint.header.model_copy(update={"features_version": version})
    own = {name: tensor for name, tensor in checkpoint.tensors.items() if not name.startswith(_PART_PREFIXES)}
    return Checkpoint(header, own | parts, checkpoint.source)


@functools.cache
def _shipped(file: str) -> NetAgent:
    return NetAgent(read_checkpoint(shipped_folder("checkpoints") / file))


def _layers(checkpoint: Checkpoint, phase: str, vocabulary: int) -> tuple[list[Floats], list[Floats]]:
    """One phase's matrices and biases, as `pack` takes them."""
    widths = checkpoint.header.shape[phase]
    matrices = [checkpoint.tensor(f"{phase}.embedding", vocabulary, widths[0])]
    biases = []
    for layer, (inputs, outputs) in enumerate(pairwise(widths)):
        matrices.append(checkpoint.tensor(f"{phase}.hidden.{layer}.weight", outputs, inputs).T)
        biases.append(checkpoint.tensor(f"{phase}.hidden.{layer}.bias", outputs))
    return [*matrices, checkpoint.tensor(f"{phase}.output.weight", 1, widths[-1]).T], biases
