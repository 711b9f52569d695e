"""The agents that make the moves which a Gymnasium learner does not."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Moves
from crib_agents.loading import load
from crib_env import layout as at
from crib_env.engine.checks import whole_number
from crib_env.envs.settings import check_choice
from crib_env.errors import BadInput
from crib_env.layout import Rows

_PHASES_LEARNT = {"all": None, "play": at.PLAYING, "discard": at.DISCARDING}
# Near the end, a game may be over before the learner's first move. This many in a row is no accident.
MOST_GAMES_SKIPPED = 200
NEVER_MOVES = "with these reset options the game ends before the learner's first move"


class Pool:
    def __init__(
        self, opponent: Any, partner: Any, seat: int, players: int, learn: str = "all", helper: Any = "net"
    ) -> None:
        self._arguments = opponent, partner, seat, players, learn, helper
        self.seat = whole_number("seat", seat, 0, players - 1)
        check_choice("learn", learn, tuple(_PHASES_LEARNT))
        pool = list(opponent) if isinstance(opponent, list | tuple) else [opponent]
        if not pool:
            raise BadInput("the pool of opponents is empty")
        if partner is not None and players != 4:
            raise BadInput(f"only four players have partners, not {players}")
        self._pool_size, self._phase = len(pool), _PHASES_LEARNT[learn]
        allies = {} if partner is None else {self.seat ^ 2: partner}
        allies |= {} if self._phase is None else {self.seat: helper}
        self._allied_seats, self._specs = list(allies), [*pool, *allies.values()]
        self._agents = [load(spec) for spec in self._specs]
        for agent in self._agents:
            agent.check_players(players)

    def leaves_to_learner(self, states: Rows) -> Any:
        """For one state or many, whether the next move is the learner's own."""
        own_turn = states.T[at.TURN] == self.seat
        return own_turn if self._phase is None else own_turn & (states.T[at.PHASE] == self._phase)

    def __reduce__(self) -> tuple[Any, ...]:
        """Specs are loaded again, since an agent may hold a process."""
        return Pool, self._arguments

    def draw(self, games: int, rng: np.random.Generator) -> NDArray[np.int64]:
        """A member of the pool for each new game."""
        return rng.integers(self._pool_size, size=games)

    def choose(self, views: Rows, drawn: NDArray[np.int64], rng: np.random.Generator) -> Moves:
        """Each agent is asked once, and reseeded first, so that `rng` is all there is to copy or to seed."""
        for member, seat in enumerate(self._allied_seats, self._pool_size):
            drawn = np.where(views[:, at.TURN] == seat, member, drawn)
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
