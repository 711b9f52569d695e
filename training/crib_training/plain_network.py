"""A value network in plain torch operations, to fine-tune, build on or export."""

import os
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from crib_agents.agent import views_to_move
from crib_agents.core.options import PLAY_OPTIONS
from crib_agents.core.probs import option_moves
from crib_agents.features.versions import feature_set
from crib_agents.features.writing import FeatureWriter
from crib_agents.loading import load
from crib_agents.network.checkpoints import Checkpoint, check_deck, write_checkpoint
from crib_agents.network.net import NetAgent, ShippedNet, network_agent, network_for
from crib_agents.network.opener import without_opener
from crib_env import layout as at
from crib_env.engine.bits import rank_of
from crib_env.engine.checks import check_table
from crib_env.errors import BadInput
from crib_env.formats.files import user_path
from crib_env.observation import observe


class Inputs(NamedTuple):
    """The features of n decisions. List 0 describes the position, and each later one a whole move."""

    ids: Tensor  # (n, 1 + moves, slots) int64: each list's features
    weights: Tensor  # (n, 1 + moves, slots) float32: their values, and 0 in unused slots
    obvious: Tensor  # (n, moves) float32: the plain worth of each move, which the network corrects
    cards: Tensor  # (n, moves, 52) bool: the legal cards that would begin each move
    playing: Tensor  # (n,) bool: false in the discard
    trust: Tensor  # (n, moves) float32: the weight of the network's correction; 1 without a lookahead


def as_torch(spec: Any, players: int | None = None) -> "TorchNetwork":
    """A copy of a value network as a `torch.nn.Module`. `players` picks among those of `net`."""
    agent = load(spec)
    if not isinstance(agent, NetAgent | ShippedNet):
        if isinstance(spec, str):
            agent.close()
        raise BadInput(f"only a value network can be a torch module, and {agent.name} is not one")
    if players is not None:
        check_table(players, 121)
        agent.check_players(players)
    return TorchNetwork(network_for(agent, players or 2))


class TorchNetwork(nn.Module):
    """`network(*network.inputs(observation, action_mask))` is `action_values`, with -inf in place of NaN.

    The features are worked out by compiled code, so they are inputs, and no export can freeze them.
    """

    def __init__(self, agent: NetAgent) -> None:
        super().__init__()
        checkpoint = without_opener(agent.checkpoint)  # which would overrule what the module learns
        self.header = checkpoint.header
        self._name = agent.name
        self._writer = FeatureWriter(agent.table.values)
        self._lookahead = agent.lookahead
        tensors = checkpoint.tensors  # A run's state also holds what only its trainer needs.
        self._stored = {
            name: tensors[name] for name in tensors if not name.startswith(("optimiser.", "unstudied."))
        }
        vocabulary = feature_set(self.header.features_version).vocabulary
        with torch.device("meta"):  # Random weights would draw from the caller's generator for nothing.
            self.discard = _Scorer(vocabulary["discard"], self.header.shape["discard"])
            self.play = _Scorer(vocabulary["play"], self.header.shape["play"])
        stored = {name: agent.checkpoint.tensor(name, *own.shape) for name, own in self.state_dict().items()}
        self.load_state_dict({name: torch.tensor(weights) for name, weights in stored.items()}, assign=True)

    def inputs(self, observation: ArrayLike, action_mask: ArrayLike) -> Inputs:
        """For a batch of observations, or a batch of one, on the module's device."""
        views = views_to_move(observation, action_mask)
        check_deck(self.header, self._name, views)
        others = views[views[:, at.PLAYERS] != self.header.players, at.PLAYERS]
        if others.size:
            raise BadInput(f"{self._name} was trained for {self.header.players} players, not {others[0]}")
        ids, weights, sizes, obvious = self._writer(views)
        trust = np.ones_like(obvious)
        if self._lookahead:  # It is compiled code too, so it is an input, and fine-tuning leaves it alone.
            trust[:], ahead = self._lookahead(views)
            obvious = (trust * obvious + ahead).astype(np.float32)
        used = np.arange(ids.shape[2]) < sizes[:, :, None]
        playing = views[:, at.PHASE] == at.PLAYING
        deck = np.arange(52)
        first, second = np.split(option_moves(views), 2, axis=2)
        # In the pegging, a move stands for every card of its rank.
        laid = rank_of(first) == rank_of(deck)
        thrown = (first == deck) | (second == deck)
        cards = np.where(playing[:, None, None], laid, thrown)
        cards &= observe(views)[1][:, None] != 0
        obvious = np.where(cards.any(axis=2), obvious, np.float32(0))
        arrays = (ids * used).astype(np.int64), weights * used, obvious, cards, playing, trust
        return Inputs(*(torch.as_tensor(array, device=self.play.embedding.device) for array in arrays))

    def forward(
        self, ids: Tensor, weights: Tensor, obvious: Tensor, cards: Tensor, playing: Tensor, trust: Tensor
    ) -> Tensor:
        """(n, 52): each card's worth in points. A first discard is worth its best completion."""
        # Both phases' networks see every row, so that no shape depends on the data.
        laying = playing[:, None, None]
        lists = slice(1 + PLAY_OPTIONS)
        thrown = self.discard(ids.masked_fill(laying, 0), weights)
        laid = self.play(ids[:, lists].masked_fill(~laying, 0), weights[:, lists])
        laid = nn.functional.pad(laid, (0, obvious.shape[1] - PLAY_OPTIONS))
        by_move = obvious + trust * torch.where(playing[:, None], laid, thrown)
        return torch.where(cards, by_move[:, :, None], -torch.inf).amax(dim=1)

    def agent(self) -> NetAgent:
        """A compiled player with the weights as they are now."""
        weights = {name: own.float().cpu().numpy().copy() for name, own in self.state_dict().items()}
        broken = [name for name, array in weights.items() if not np.isfinite(array).all()]
        if broken:
            raise BadInput(f"the weights {broken[0]} are no longer finite")
        header = self.header.model_copy(update={"progress": {}})
        return network_agent(Checkpoint(header, self._stored | weights, f"{self._name} in torch"))

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a checkpoint, which works wherever an agent is named."""
        checkpoint = self.agent().checkpoint
        file = user_path(path)
        if file.is_dir():
            raise BadInput(f"{path} is a folder: name a file, such as {file / 'tuned.safetensors'}")
        file.parent.mkdir(parents=True, exist_ok=True)
        write_checkpoint(file, checkpoint)
        return file


class _Scorer(nn.Module):
    """One phase's network, with the weights of self-play's `OptionScorer`."""

    def __init__(self, vocabulary: int, widths: list[int]) -> None:
        super().__init__()
        self.embedding = nn.Parameter(torch.empty(vocabulary, widths[0]))
        self.hidden = nn.ModuleList(nn.Linear(inputs, outputs) for inputs, outputs in pairwise(widths))
        self.output = nn.Linear(widths[-1], 1, bias=False)

    def forward(self, ids: Tensor, weights: Tensor) -> Tensor:
        weights = weights.to(self.embedding.dtype)
        if torch.onnx.is_in_onnx_export():  # ONNX has no embedding bag, and would get a slow loop.
            summed = (weights[:, :, None] @ nn.functional.embedding(ids, self.embedding))[:, :, 0]
        else:
            summed = nn.functional.embedding_bag(
                ids.flatten(0, 1), self.embedding, mode="sum", per_sample_weights=weights.flatten(0, 1)
            ).reshape(*ids.shape[:2], self.embedding.shape[1])
        hidden = (summed[:, :1] + summed[:, 1:]).relu()
        for layer in self.hidden:
            hidden = layer(hidden).relu()
        values: Tensor = self.output(hidden)[:, :, 0]
        return values
