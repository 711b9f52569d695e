"""What the single environment and the vector environment have in common."""

from typing import Any

import numpy as np

from crib_agents.gym.pool import Pool
from crib_env.errors import BadInput

_SET_BY_USER = -1  # Gymnasium's `np_random_seed`, once `np_random` has been assigned


class AgainstAgents:
    """A mixin for a Gymnasium environment whose other seats are a `Pool`'s."""

    _others: Pool
    _has_dealt = False

    @property
    def opponent(self) -> Any:
        """The opponent as it was last given. To assign it is to call `set_opponent`."""
        return self._others.opponent

    @opponent.setter
    def opponent(self, opponent: Any) -> None:
        self.set_opponent(opponent)

    def set_opponent(self, opponent: Any) -> None:
        """Play this agent, or one drawn from this list, from the next episode on."""
        self._others.set_opponent(opponent)

    def _seed_of_cards(self: Any, seed: int | None) -> int | None:
        """The seed that a reset deals from, or None to go on to the last seed's next games."""
        if seed is not None:
            return seed
        if self.np_random_seed == _SET_BY_USER:
            return int(self.np_random.integers(2**63))
        return None if self._has_dealt else self.np_random_seed


def checked_seed(seed: Any) -> int | None:
    """Gymnasium takes only Python ints from 0 up."""
    if seed is not None and (not isinstance(seed, int | np.integer) or seed < 0):
        raise BadInput(f"a seed is one whole number from 0 up, not {seed!r:.60}")
    return None if seed is None else int(seed)
