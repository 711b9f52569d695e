"""An agent that plays a short-deck strategy by looking it up, and the file that holds one."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
from numpy.typing import NDArray

from crib_agents.agent import MixingAgent
from crib_agents.core.options import MAX_OPTIONS
from crib_agents.core.probs import Probs, option_moves
from crib_agents.core.tensor_files import TensorFormat, checksum
from crib_agents.short_deck.deck import Deck, index_in
from crib_agents.short_deck.game import Game, Table
from crib_agents.short_deck.passes import Vectors
from crib_agents.short_deck.tree import ROLES, Indices, choices_in, decision_keys
from crib_env import layout as at
from crib_env.engine.bits import rank_of
from crib_env.engine.short_deck import batch_ranks
from crib_env.errors import BadInput
from crib_env.layout import Rows

_FILES = TensorFormat("cribbage-rl solution", 1, "solution", "A newer solution needs a newer cribbage-rl")
_ROLE_NAMES = ("pone", "dealer")


class Lookup(NamedTuple):
    """One role's policy, with as much of its tree as it takes to find a decision."""

    keys: Indices
    starts: Indices
    discard: NDArray[np.float64]
    pegging: Vectors


class StrategyAgent(MixingAgent):
    def __init__(self, deck: Deck, lookups: Sequence[Lookup], name: str) -> None:
        self.deck = deck
        self.lookups = lookups
        self.name = name

    @classmethod
    def of(cls, game: Game, strategy: Sequence[Table], name: str) -> "StrategyAgent":
        by_role = zip(game.decisions, strategy, strict=True)
        return cls(game.deck, [Lookup(tree.keys, tree.starts, *policy) for tree, policy in by_role], name)

    def check_players(self, players: int) -> None:
        if players != 2:
            raise self._other_game()

    def odds(self, views: Rows) -> Probs:
        if (batch_ranks(views) != self.deck.rank_set).any():
            raise self._other_game()
        probs = np.zeros((len(views), MAX_OPTIONS))
        pegging = views[:, at.PHASE] == at.PLAYING
        for role, lookup in enumerate(self.lookups):
            in_role = (views[:, at.TURN] == views[:, at.DEALER]) == role
            probs[in_role & pegging] = self._pegging_probs(lookup, views[in_role & pegging])
            probs[in_role & ~pegging] = self._discard_probs(lookup, views[in_role & ~pegging])
        probs /= probs.sum(axis=1, keepdims=True)
        return probs

    def _pegging_probs(self, lookup: Lookup, views: Rows) -> Probs:
        rows, options, nth_choice = choices_in(option_moves(views))
        probs = np.zeros((len(views), MAX_OPTIONS))
        probs[rows, options] = 1
        deciding = np.bincount(rows)[rows] > 1
        rows, options, nth_choice = rows[deciding], options[deciding], nth_choice[deciding]
        decisions = np.searchsorted(lookup.keys, decision_keys(views))
        starters = np.searchsorted(self.deck.ranks, rank_of(views[:, at.STARTER]))
        throws = index_in(self.deck.throws, _dealt_ranks(views)[:, at.KEPT :])
        entries = starters * len(self.deck.throws) + throws
        probs[rows, options] = lookup.pegging[lookup.starts[decisions[rows]] + nth_choice, entries[rows]]
        return probs

    def _discard_probs(self, lookup: Lookup, views: Rows) -> Probs:
        deck = self.deck
        by_hand = np.zeros((len(deck.hands), len(deck.throws)))
        by_hand[deck.hand_of, np.arange(len(deck.throws))] = lookup.discard
        dealt = _dealt_ranks(views)
        thrown = rank_of(option_moves(views))
        is_open = thrown[:, :, 0] != at.NONE
        # Halfway through a discard, one card has gone already. The lower rank of a throw goes first.
        halfway = thrown[:, :, 1] == at.NONE
        thrown[:, :, 1] = np.where(halfway, dealt[:, -1:], thrown[:, :, 1])
        in_order = ~halfway | (thrown[:, :, 0] >= thrown[:, :, 1])
        throws = np.where(is_open, index_in(deck.throws, np.sort(thrown)), at.NONE)
        # Of the options that throw the same ranks, the first stands for all.
        repeated = np.tril(throws[:, :, None] == throws[:, None, :], -1).any(axis=2)
        hands = index_in(deck.hands, np.sort(dealt))
        probs: Probs = by_hand[hands[:, None], throws] * (is_open & in_order & ~repeated)
        strayed = ~probs.any(axis=1)
        probs[strayed] = is_open[strayed]
        return probs

    def _other_game(self) -> BadInput:
        return BadInput(
            f"{self.name} plays only the short deck {self.deck.name}: give --ranks {self.deck.name}"
        )


def write_solution(path: Path, agent: StrategyAgent, about: Mapping[str, Any]) -> None:
    """`about` goes into the header, for people to read."""
    tensors = {
        f"{role}.{field}": tensor
        for role, lookup in zip(_ROLE_NAMES, agent.lookups, strict=True)
        for field, tensor in lookup._asdict().items()
    }
    _FILES.write(path, {**about, "ranks": agent.deck.name, "crc32": checksum(tensors.values())}, tensors)


def is_solution(path: Path) -> bool:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            return _FILES.key in (file.metadata() or {})
    except (OSError, safetensors.SafetensorError):
        return False


def read_solution(path: Path) -> StrategyAgent:
    header, tensors = _FILES.read(path)
    names = [[f"{_ROLE_NAMES[role]}.{field}" for field in Lookup._fields] for role in ROLES]
    found = [[tensors.get(name, np.zeros(0)) for name in of_role] for of_role in names]
    if header.get("crc32") != checksum(tensor for of_role in found for tensor in of_role):
        raise BadInput(f"{path}: it is damaged: its tensors do not match their checksum")
    deck = Deck(str(header.get("ranks")))
    return StrategyAgent(deck, [Lookup(*of_role) for of_role in found], str(path))


def _dealt_ranks(views: Rows) -> NDArray[np.int8]:
    """(n, 6): the ranks in the slots of the seat to move, which end with its discards."""
    slots = at.HANDS + at.MAX_DEALT * views[:, at.TURN, None] + np.arange(at.MAX_DEALT)
    return rank_of(np.take_along_axis(views, slots, axis=1))
