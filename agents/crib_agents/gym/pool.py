"""The agents in the seats that a Gymnasium learner does not take."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Moves
from crib_agents.loading import load
from crib_env import layout as at
from crib_env.engine.checks import whole_number
from crib_env.errors import BadInput
from crib_env.layout import Rows


class Pool:
    def __init__(self, opponent: Any, partner: Any, seat: int, players: int) -> None:
        self._arguments = opponent, partner, seat, players
        self.seat = whole_number("seat", seat, 0, players - 1)
        pool = list(opponent) if isinstance(opponent, list | tuple) else [opponent]
        if not pool:
            raise BadInput("the pool of opponents is empty")
        if partner is not None and players != 4:
            raise BadInput(f"only four players have partners, not {players}")
        self._pool_size, self._has_partner = len(pool), partner is not None
        self._specs = pool + [partner] * self._has_partner
        self._agents = [load(spec) for spec in self._specs]
        for agent in self._agents:
            agent.check_players(players)

    def __reduce__(self) -> tuple[Any, ...]:
        """Specs are loaded again, since an agent may hold a process."""
        return Pool, self._arguments

    def draw(self, games: int, rng: np.random.Generator) -> NDArray[np.int64]:
        """A member of the pool for each new game."""
        return rng.integers(self._pool_size, size=games)

    def choose(self, views: Rows, drawn: NDArray[np.int64], rng: np.random.Generator) -> Moves:
        """Each agent is asked once, and reseeded first, so that `rng` is all there is to copy or to seed."""
        if self._has_partner:
            drawn = np.where(views[:, at.TURN] == self.seat ^ 2, self._pool_size, drawn)
        moves, seed = np.empty((len(views), 2), np.int8), int(rng.bit_generator.random_raw())
        if len(self._agents) == 1:
            return self._agents[0].seeded(seed).choose(views)
        for member in np.unique(drawn):
            moves[drawn == member] = (
                self._agents[member].seeded(seed + member.item()).choose(views[drawn == member])
            )
        return moves

    def close(self) -> None:
        """Agents that the caller made are the caller's to close."""
        for agent, spec in zip(self._agents, self._specs, strict=True):
            if agent is not spec:
                agent.close()
