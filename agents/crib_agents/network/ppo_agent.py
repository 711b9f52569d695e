"""Agents that play a checkpoint of the reference PPO."""

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Agent, MixingAgent, Moves, no_moves
from crib_agents.core.probs import Probs, option_moves
from crib_agents.core.rollouts import make_moves
from crib_agents.features import DENSE_SIZE, FEATURES_A_CARD, dense_features, sparse
from crib_agents.features.sparse import CLOSED, Floats
from crib_agents.network.checkpoints import Checkpoint, check_deck
from crib_agents.network.values import softmax
from crib_env import layout as at
from crib_env.engine.short_deck import batch_ranks
from crib_env.errors import BadInput
from crib_env.kernels.compiled import row_function
from crib_env.layout import Rows
from crib_env.observation import observe

# The policy's outputs: a logit for each rank, a weight for each of a card's own features, and the value.
HEAD = (13, FEATURES_A_CARD, 1)
_VIEWS_AT_ONCE = 1024


def ppo_agent(checkpoint: Checkpoint) -> "PpoAgent":
    """The agent that a checkpoint stands for: it samples its policy if the header has a temperature."""
    return MixingPpoAgent(checkpoint) if checkpoint.header.temperature else PpoAgent(checkpoint)


class PpoAgent(Agent):
    """Always plays the policy's likeliest card."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.name = checkpoint.source
        self.header = header = checkpoint.header
        if header.kind != "ppo" or "policy" not in header.shape:
            raise BadInput(f"{self.name}: it holds no policy, as `crib train ppo` makes")
        if header.features_version != sparse.VERSION:
            raise BadInput(
                f"{self.name}: its features are version {header.features_version}, not {sparse.VERSION}. "
                "Use the release of cribbage-rl that trained it"
            )
        sizes = [DENSE_SIZE, *header.shape["policy"], sum(HEAD)]
        self._layers = [
            (
                checkpoint.tensor(f"layers.{layer}.weight", size, sizes[layer]).T.copy(),
                checkpoint.tensor(f"layers.{layer}.bias", size),
            )
            for layer, size in enumerate(sizes[1:])
        ]

    def check_players(self, players: int) -> None:
        if players != self.header.players:
            raise BadInput(f"{self.name} is a policy for {self.header.players} players, not {players}")

    def choose(self, views: Rows) -> Moves:
        moves = no_moves(len(views))
        moves[:, 0] = self._legal_logits(views).argmax(axis=1)
        two = _has_two_to_throw(views)
        moves[two, 1] = self._legal_logits(_after_throwing(views[two], moves[two, 0])).argmax(axis=1)
        return moves

    def logits(self, views: Rows) -> Floats:
        """(n, 52), as in `crib_training.ppo.loop.Policy`, before any mask."""
        hidden = features = dense_features(views)
        for layer in self._layers[:-1]:
            hidden = np.maximum(_linear(hidden, *layer), 0)
        by_rank, weights, _ = np.split(_linear(hidden, *self._layers[-1]), np.cumsum(HEAD[:-1]), axis=1)
        cards = features[:, -52 * FEATURES_A_CARD :].reshape(len(views), 52, FEATURES_A_CARD)
        logits: Floats = by_rank.repeat(4, axis=1) + (cards * weights[:, None]).sum(axis=2)
        return logits

    def _legal_logits(self, views: Rows) -> Floats:
        """(n, 52), with -inf for the illegal cards."""
        for players in np.unique(views[:, at.PLAYERS]).tolist():
            self.check_players(players)
        check_deck(self.header, self.name, views)
        masked = np.empty((len(views), 52), np.float32)
        for start in range(0, len(views), _VIEWS_AT_ONCE):
            rows = slice(start, start + _VIEWS_AT_ONCE)
            # Whatever the weights, a legal card must beat every other.
            logits = np.nan_to_num(self.logits(views[rows])).clip(min=CLOSED / 2)
            masked[rows] = np.where(observe(views[rows])[1], logits, -np.inf)
        return masked


class MixingPpoAgent(MixingAgent, PpoAgent):
    """Samples the policy, as in training."""

    def odds(self, views: Rows) -> Probs:
        by_card = self._softmax(views)
        moves = option_moves(views)
        first = moves[:, :, 0]
        probs = np.take_along_axis(by_card, first, axis=1)

        # In the pegging, one option stands for every card of its rank.
        pegging = views[:, at.PHASE] == at.PLAYING
        by_rank = by_card[pegging].reshape(-1, 13, 4).sum(axis=2)
        probs[pegging] = np.take_along_axis(by_rank, first[pegging] // 4, axis=1)

        two = _has_two_to_throw(views)
        probs[two] = self._pair_probs(views[two], by_card[two], moves[two])
        open_probs: Probs = probs * (first != at.NONE)
        return open_probs

    def _pair_probs(self, views: Rows, by_card: Probs, pairs: NDArray[np.int8]) -> Probs:
        """The policy throws one card at a time, so it reaches each pair in two orders."""
        rows, cards = np.nonzero(observe(views)[1])
        halfway = _after_throwing(views[rows], cards)
        after = self._softmax(halfway)
        # A short deck names its suits afresh after each card, so there the cards of a rank share equally.
        short = batch_ranks(halfway) != 0
        copies = observe(halfway[short])[1].reshape(-1, 13, 4).sum(axis=2)
        after[short] = (after[short].reshape(-1, 13, 4).sum(axis=2) / copies.clip(min=1)).repeat(4, axis=1)
        in_order = by_card[rows, cards, None] * after  # (views x cards held, 52)
        place = np.zeros((len(views), 52), np.int64)
        place[rows, cards] = np.arange(len(rows))
        low, high = pairs[:, :, 0], pairs[:, :, 1]
        low_first = in_order[np.take_along_axis(place, low, axis=1), high]
        high_first = in_order[np.take_along_axis(place, high, axis=1), low]
        probs: Probs = low_first + high_first
        return probs

    def _softmax(self, views: Rows) -> Probs:
        return softmax(self._legal_logits(views), self.header.temperature)


def _linear(inputs: Floats, weight: Floats, bias: Floats) -> Floats:
    outputs = np.tile(bias, (len(inputs), 1))
    _add_products(inputs, weight, outputs)
    return outputs


@row_function
def _add_products(inputs: Floats, weight: Floats, outputs: Floats) -> None:
    """Most inputs are 0. And NumPy's product has threads of its own, which crawl when the cores are busy."""
    for i in range(len(inputs)):
        for row in range(len(weight)):
            value = inputs[i, row]
            if value:
                for column in range(weight.shape[1]):
                    outputs[i, column] += value * weight[row, column]


def _has_two_to_throw(views: Rows) -> NDArray[np.bool_]:
    found: NDArray[np.bool_] = views[np.arange(len(views)), at.HELD + views[:, at.TURN]] == at.MAX_DEALT
    return found


def _after_throwing(views: Rows, cards: NDArray[np.integer]) -> Rows:
    after = views.copy()
    moves = no_moves(len(views))
    moves[:, 0] = cards
    make_moves(len(after), after, moves)
    return after
