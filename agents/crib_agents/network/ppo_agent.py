"""Plays a checkpoint of the reference PPO, always choosing its likeliest card."""

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Agent, Moves, no_moves
from crib_agents.features import DENSE_SIZE, FEATURES_A_CARD, dense_features, sparse
from crib_agents.network.checkpoints import Checkpoint
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.errors import BadInput
from crib_env.layout import Rows
from crib_env.observation import observe

# The policy's outputs: a logit for each rank, a weight for each of a card's own features, and the value.
HEAD = (13, FEATURES_A_CARD, 1)
_VIEWS_AT_ONCE = 1024


class PpoAgent(Agent):
    def __init__(self, checkpoint: Checkpoint) -> None:
        header, self.name = checkpoint.header, checkpoint.source
        if header.kind != "ppo" or "policy" not in header.shape:
            raise BadInput(f"{self.name}: it holds no policy, as `crib train ppo` makes")
        if header.features_version != sparse.VERSION:
            raise BadInput(
                f"{self.name}: its features are version {header.features_version}, not {sparse.VERSION}. "
                "Use the release of cribbage-rl that trained it"
            )
        sizes = [DENSE_SIZE, *header.shape["policy"], sum(HEAD)]
        self._players = header.players
        self._layers = [
            (
                checkpoint.tensor(f"layers.{n}.weight", size, sizes[n]),
                checkpoint.tensor(f"layers.{n}.bias", size),
            )
            for n, size in enumerate(sizes[1:])
        ]

    def check_players(self, players: int) -> None:
        if players != self._players:
            raise BadInput(f"{self.name} is a policy for {self._players} players, not {players}")

    def choose(self, views: Rows) -> Moves:
        for players in np.unique(views[:, at.PLAYERS]).tolist():
            self.check_players(players)
        moves = no_moves(len(views))
        moves[:, 0] = self._cards(views)
        two = views[np.arange(len(views)), at.HELD + views[:, at.TURN]] == at.MAX_DEALT
        halfway = views[two]
        for view, card in zip(halfway, moves[two, 0].tolist(), strict=True):
            rules.move(view, card)
        moves[two, 1] = self._cards(halfway)
        return moves

    def logits(self, views: Rows) -> NDArray[np.float32]:
        """(n, 52), as in `crib_training.ppo.loop.Policy`, before any mask."""
        hidden = features = dense_features(views)
        for weight, bias in self._layers[:-1]:
            hidden = np.maximum(hidden @ weight.T + bias, 0)
        weight, bias = self._layers[-1]
        by_rank, weights, _ = np.split(hidden @ weight.T + bias, np.cumsum(HEAD[:-1]), axis=1)
        cards = features[:, -52 * FEATURES_A_CARD :].reshape(len(views), 52, FEATURES_A_CARD)
        logits: NDArray[np.float32] = by_rank.repeat(4, axis=1) + (cards * weights[:, None]).sum(axis=2)
        return logits

    def _cards(self, views: Rows) -> NDArray[np.int8]:
        cards = np.empty(len(views), np.int8)
        for start in range(0, len(views), _VIEWS_AT_ONCE):
            some = views[start : start + _VIEWS_AT_ONCE]
            logits = np.nan_to_num(self.logits(some))  # Finite, so that a legal card beats every other.
            cards[start : start + len(some)] = np.where(observe(some)[1], logits, -np.inf).argmax(axis=1)
        return cards
