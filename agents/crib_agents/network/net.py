"""Agents that play by a value network."""

import functools
from collections.abc import Callable
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Moves, no_moves
from crib_agents.core import options
from crib_agents.core.probs import Probs
from crib_agents.core.win_table import WinTable, table_shape
from crib_agents.features.sparse import CLOSED, Floats
from crib_agents.features.versions import feature_set
from crib_agents.features.writing import FeatureWriter, blank_features
from crib_agents.network.checkpoints import Checkpoint, Objective, read_checkpoint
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
_SHIPPED_NAMES = {"win": "net", "skunk": "net-skunk"}
_OPENING_MIX = 0.07  # in points. More would be harder to read, and would win less.
_Answers = TypeVar("_Answers", bound=NDArray[Any])


class NetAgent(ValueAgent):
    """It makes the move of most value, but with an `opener` it mixes its first card of the play."""

    lookahead: Lookahead | None = None
    opener: Opener | None = None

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
        if self.features.lookahead:
            self.lookahead = Lookahead(checkpoint, self.table.values)
        if self.features.openings:
            self.opener = Opener(checkpoint, self.trunk, NetAgent(corrector_of(checkpoint)))

    @functools.cached_property
    def trunk(self) -> "NetAgent":
        """The network with no lookahead or opener: quicker, for whatever plays many deals out by itself."""
        if not self.lookahead:
            return self
        header = self.checkpoint.header.model_copy(update={"features_version": 1})
        added = "lookahead.", "opener."
        tensors = {name: one for name, one in self.checkpoint.tensors.items() if not name.startswith(added)}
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

    def choose(self, views: Rows) -> Moves:
        if not self.opener:
            return super().choose(views)
        first, values = is_first_card(views), np.empty((len(views), options.MAX_OPTIONS), np.float32)
        values[~first] = self.values(views[~first])
        values[first] = self.opener.noisy_values(views[first], _OPENING_MIX)
        return self.best_moves(views, values)

    def odds(self, views: Rows) -> Probs:
        if not self.opener:
            return super().odds(views)
        first, odds = is_first_card(views), np.empty((len(views), options.MAX_OPTIONS))
        odds[~first] = super().odds(views[~first])
        odds[first] = SoftAgent(self.opener, _OPENING_MIX).odds(views[first])
        return odds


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
        return self._by_table(NetAgent.values, views, np.empty((len(views), options.MAX_OPTIONS), np.float32))

    def choose(self, views: Rows) -> Moves:
        return self._by_table(NetAgent.choose, views, no_moves(len(views)))

    def odds(self, views: Rows) -> Probs:
        return self._by_table(NetAgent.odds, views, np.empty((len(views), options.MAX_OPTIONS)))

    def _by_table(
        self, ask: Callable[[NetAgent, Rows], _Answers], views: Rows, answers: _Answers
    ) -> _Answers:
        for players in np.flatnonzero(np.bincount(views[:, at.PLAYERS])):
            table = views[:, at.PLAYERS] == players
            answers[table] = ask(self.network(int(players)), views[table])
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
