"""A mixed strategy: one of several agents, drawn for each game."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Agent, MixingAgent, Moves, no_moves
from crib_agents.core.probs import Probs, option_moves
from crib_agents.core.sampling import sample_categorical
from crib_env import layout as at
from crib_env.engine.bits import rank_of
from crib_env.engine.guessing import state_behind
from crib_env.engine.history import go_back
from crib_env.engine.short_deck import batch_ranks
from crib_env.engine.views import mover_views
from crib_env.kernels.rng import mix, seed_key
from crib_env.layout import Rows


class Member(NamedTuple):
    agent: Agent
    spec: Any  # what the agent was loaded from
    prob: float
    entry: int  # the place of its entry in the list that the mixture was made from


class Mixture(MixingAgent):
    """`crib_agents.mixture` makes one. The arena and the environments draw its member as each game begins.

    A position alone does not say which game it is of. Asked about one, the mixture plays as if it had drawn
    a member for that deal.
    """

    def __init__(self, members: Sequence[Member], name: str) -> None:
        self.members = list(members)
        self.probs = np.array([member.prob for member in members])
        self.name = name
        self.slow = any(member.agent.slow for member in members)

    def new_game(self, seed: int) -> Agent:
        """The member that plays the game with this seed."""
        index = int(self._draw(seed_key(seed, "mixture"), np.zeros(1, np.int64))[0])
        return self.members[index].agent.seeded(seed)

    def choose_in_games(self, key: int, games: NDArray[np.int64], views: Rows) -> Moves:
        """The move for each view, by the member that `key` draws for that view's game."""
        drawn = self._draw(key, games)
        moves = no_moves(len(views))
        for index in np.unique(drawn):
            rows = drawn == index
            moves[rows] = self.members[index].agent.choose(views[rows])
        return moves

    def odds(self, views: Rows) -> Probs:
        """A member counts by how likely it was to make the seat's moves so far (Kuhn, 1953)."""
        weights = self.probs[:, None] * self._own_reach(views)
        weights[:, ~weights.any(axis=0)] = self.probs[:, None]  # No member would have played like this.
        weights /= weights.sum(axis=0)
        by_member = np.array([member.agent.odds(views) for member in self.members])
        probs: Probs = np.einsum("mv,mvo->vo", weights, by_member)
        return probs

    def seeded(self, seed: int) -> Self:
        key = seed_key(seed, "members")
        twin = super().seeded(seed)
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

    def _own_reach(self, views: Rows) -> NDArray[np.float64]:
        """(members, views): the probability that a member makes all the seat's moves so far in the deal."""
        reach = np.ones((len(self.members), len(views)))
        if not len(views):
            return reach
        # The hidden cards can be any that fit, since no member is shown them.
        states = np.array([state_behind(view, 0) for view in views])
        for number in range(int((views[:, at.PLAYERS] + views[:, at.LAID]).max())):
            earlier, moves = go_back(states, number)
            rows = np.flatnonzero((moves[:, 0] != at.NONE) & (earlier[:, at.TURN] == views[:, at.TURN]))
            if len(rows):
                past_views = mover_views(earlier[rows])
                taken = _options_taken(past_views, moves[rows])
                for index, member in enumerate(self.members):
                    reach[index, rows] *= (member.agent.odds(past_views) * taken).sum(axis=1)
        return reach

    def _draw(self, key: int, games: NDArray[np.int64]) -> NDArray[np.int64]:
        uniforms = np.random.default_rng(key % 2**64).random(games.max() + 1)[games]
        return sample_categorical(np.tile(self.probs, (len(games), 1)), uniforms)


def _options_taken(views: Rows, moves: Moves) -> NDArray[np.bool_]:
    """(views, options): the options that are these moves. Suits matter only in the full game's discard."""
    options = option_moves(views)
    by_rank = (views[:, at.PHASE] == at.PLAYING) | (batch_ranks(views) != 0)
    same_cards = (options == moves[:, None]).all(axis=2)
    same_ranks = (rank_of(options) == rank_of(moves)[:, None]).all(axis=2)
    taken: NDArray[np.bool_] = np.where(by_rank[:, None], same_ranks, same_cards)
    return taken
