"""What every player has in common."""

from abc import ABC, abstractmethod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crib_env import layout as at
from crib_env.errors import BadInput
from crib_env.layout import Rows
from crib_env.observation import observe, views_from

# (n, 2) cards. The second is NONE unless two cards are still to be discarded.
Moves: TypeAlias = NDArray[np.int8]


class Agent(ABC):
    """A player. It is given views or observations alone, so it cannot cheat."""

    name = "agent"

    @abstractmethod
    def choose(self, views: Rows) -> Moves:
        """The whole move for each view (n, layout.SIZE) of a seat to move. Threads may call this at once."""

    def act(self, observation: ArrayLike, action_mask: ArrayLike) -> Any:
        """A card (an int) for one observation, or an array of cards for a batch."""
        observations, masks = np.asarray(observation), np.asarray(action_mask)
        views = views_from(np.atleast_2d(observations))
        if masks.shape != (*observations.shape[:-1], 52):
            raise BadInput(f"each observation needs an action mask of 52 entries; got shape {masks.shape}")
        legal = observe(views)[1]
        if not (to_move := legal.any(axis=1)).all():
            raise BadInput(f"observation {to_move.argmin()} is of a seat that is not to move")
        if not (matching := (legal == (masks != 0)).all(axis=1)).all():
            raise BadInput(f"action mask {matching.argmin()} does not belong to its observation")
        cards = self.choose(views)[:, 0].astype(np.int64)
        return int(cards[0]) if observations.ndim == 1 else cards

    def seeded(self, seed: int) -> "Agent":
        """This agent with its random draws restarted from `seed`. Most make none."""
        return self

    def check_players(self, players: int) -> None:  # noqa: B027
        """Raise `BadInput` if this agent cannot play at a table of that size."""

    def close(self) -> None:  # noqa: B027
        """Release whatever the agent holds, such as another process."""


def no_moves(count: int) -> Moves:
    return np.full((count, 2), at.NONE, np.int8)
