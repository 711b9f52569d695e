"""A batch's actions as an array of cards."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crib_env.errors import IllegalMove
from crib_env.kernels import backends
from crib_env.kernels.devices import Array, Runner


def cards_on(runner: Runner, actions: Any, count: int) -> Array:
    """The actions as the runner's array. Those on the GPU stay there, and their range is checked later."""
    if not isinstance(runner, backends.Gpu):
        return checked_actions(actions, count)
    if hasattr(actions, "__cuda_array_interface__"):
        cards = runner.borrow(actions)
        _check_form(cards, count)
    else:
        cards = runner.put(checked_actions(actions, count))
    return cards


def checked_actions(actions: Any, count: int) -> NDArray[np.int64]:
    """One card for each game, legal or not."""
    try:
        cards = np.asarray(actions)
    except (TypeError, ValueError, RuntimeError) as error:
        raise IllegalMove(f"actions must be an array of {count} cards: {error}") from None
    _check_form(cards, count)
    whole = np.require(cards, np.int64, ("C", "A", "W"))
    if whole.view(np.uint64).max() > 51:  # Unsigned, a negative number is huge.
        game = int(np.argmax(whole.view(np.uint64) > 51))
        raise IllegalMove(f"game {game}: an action (a card) must be from 0 to 51, not {cards[game]}")
    return whole


def _check_form(cards: Array, count: int) -> None:
    if cards.shape != (count,):
        raise IllegalMove(f"actions must have shape ({count},), a card for each game, not {cards.shape}")
    if cards.dtype.kind not in "iu":
        raise IllegalMove(f"actions must be whole numbers (cards), not {cards.dtype}")
