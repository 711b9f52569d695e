"""A mixed strategy: one of several agents, drawn for each game."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Agent, Moves, no_moves
from crib_agents.core.sampling import sample_categorical
from crib_env.errors import BadInput
from crib_env.kernels.rng import mix, seed_key
from crib_env.layout import Rows


class Member(NamedTuple):
    agent: Agent
    spec: Any  # what the agent was loaded from
    prob: float
    entry: int  # the place of its entry in the list that the mixture was made from


class Mixture(Agent):
    """`crib_agents.mixture` makes one."""

    def __init__(self, members: Sequence[Member], name: str) -> None:
        self.members = list(members)
        self.probs = np.array([member.prob for member in members])
        self.name = name

    def new_game(self, seed: int) -> Agent:
        """The member that plays the game with this seed."""
        (index,) = self._draw(seed_key(seed, "mixture"), np.zeros(1, np.int64))
        return self.members[index].agent.seeded(seed)

    def choose_in_games(self, key: int, games: NDArray[np.int64], views: Rows) -> Moves:
        """The move for each view, by the member that `key` draws for that view's game."""
        drawn = self._draw(key, games)
        moves = no_moves(len(views))
        for index in np.unique(drawn):
            rows = drawn == index
            moves[rows] = self.members[index].agent.choose(views[rows])
        return moves

    def choose(self, views: Rows) -> Moves:
        raise BadInput(f"{self.name} draws a member for each game: ask the player that its new_game makes")

    def seeded(self, seed: int) -> Self:
        key = seed_key(seed, "members")
        twin = copy.copy(self)
        twin.members = [
            member._replace(agent=member.agent.seeded(mix(key, index)))
            for index, member in enumerate(self.members)
        ]
        return twin

    def check_players(self, players: int) -> None:
        for member in self.members:
            member.agent.check_players(players)

    def close(self) -> None:
        """Members that were given as objects are the caller's to close."""
        for member in self.members:
            if isinstance(member.spec, str):
                member.agent.close()

    def _draw(self, key: int, games: NDArray[np.int64]) -> NDArray[np.int64]:
        uniforms = np.random.default_rng(key % 2**64).random(games.max() + 1)[games]
        return sample_categorical(np.tile(self.probs, (len(games), 1)), uniforms)
