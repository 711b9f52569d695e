"""What every player has in common."""

import copy
import functools
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crib_agents.core.options import Moves as Moves
from crib_agents.core.probs import (
    Probs,
    before_discarding,
    first_card_probs,
    option_moves,
    probs_of_moves,
    sample_moves,
    sum_by_card,
)
from crib_agents.core.sampling import sample_categorical
from crib_env import layout as at
from crib_env.engine.bits import rank_of
from crib_env.engine.game import Game
from crib_env.engine.reading import View
from crib_env.engine.short_deck import batch_ranks
from crib_env.errors import BadInput
from crib_env.kernels.rng import seed_key
from crib_env.layout import Row, Rows
from crib_env.observation import SIZE as OBSERVATION_SIZE
from crib_env.observation import observe, views_from


def check_views(views: Any) -> None:
    """Raise `BadInput` unless this is a batch of views, saying what it looks like instead."""
    shape: tuple[int, ...] = getattr(views, "shape", ())
    if len(shape) == 2 and shape[1] == at.SIZE:
        return
    if isinstance(views, Mapping) or shape[-1:] == (OBSERVATION_SIZE,):
        raise BadInput(
            "this takes views, and was given an observation: use act, policy or action_values with its mask, "
            "or make views with crib_env.observation.views_from"
        )
    found = f"shape {tuple(shape)}" if shape else f"a {type(views).__name__}"
    raise BadInput(f"this takes a batch of views (n, {at.SIZE}), such as game.view(seat)[None], not {found}")


def _checking_views(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def checked(self: object, views: Rows, *args: Any, **keywords: Any) -> Any:
        check_views(views)
        return method(self, views, *args, **keywords)

    return checked


class Agent(ABC):
    """A player. It is given views or observations alone, so it cannot cheat."""

    name = "agent"
    slow = False  # Whether its moves can take seconds each, in a batch as well.

    def __init_subclass__(cls, **keywords: Any) -> None:
        """Compiled code would read anything as views, so each agent's methods check them at the door."""
        super().__init_subclass__(**keywords)
        for name in ("choose", "odds", "values"):
            method = vars(cls).get(name)
            if inspect.isfunction(method) and list(inspect.signature(method).parameters)[1:2] == ["views"]:
                setattr(cls, name, _checking_views(method))

    @abstractmethod
    def choose(self, views: Rows) -> Moves:
        """The whole move for each view (n, layout.SIZE) of a seat to move. Threads may call this at once."""

    def odds(self, views: Rows) -> Probs:
        """(n, MAX_OPTIONS): the probability of each option, as `core/options.py` numbers them."""
        return probs_of_moves(views, self.choose(views))

    def policy(self, observation: ArrayLike, action_mask: ArrayLike) -> Probs:
        """The probability of each of the 52 cards, for one observation or a batch."""
        by_card = self._card_probs(views_to_move(observation, action_mask))
        return by_card[0] if np.ndim(observation) == 1 else by_card

    def act(self, observation: ArrayLike, action_mask: ArrayLike) -> Any:
        """A card (an int) for one observation, or an array of cards for a batch, drawn from `policy`."""
        cards = self._next_cards(views_to_move(observation, action_mask)).astype(np.int64)
        return int(cards[0]) if np.ndim(observation) == 1 else cards

    def seeded(self, seed: int) -> "Agent":
        """This agent with its random draws restarted from `seed`. Most make none."""
        return self

    def check_players(self, players: int) -> None:  # noqa: B027
        """Raise `BadInput` if this agent cannot play at a table of that size."""

    def ponder(self, view: Row) -> None:  # noqa: B027
        """Start to work ahead from its own seat's view, while a person chooses. This returns at once."""

    @property
    def surrogate(self) -> "Agent":
        """An agent that plays much like this one, and is quick enough for rollouts. Most are themselves."""
        return self

    def close(self) -> None:  # noqa: B027
        """Release whatever the agent holds, such as another process."""

    def _card_probs(self, views: Rows) -> Probs:
        by_card: Probs = np.eye(52)[self._next_cards(views)]
        return by_card

    def _next_cards(self, views: Rows) -> NDArray[np.integer[Any]]:
        """The second card of a discard completes the choice that the first began."""
        whole, gone = before_discarding(views)
        moves = np.asarray(self.choose(whole))
        is_gone = _as_named(views, moves) == _as_named(views, gone[:, None])
        halfway = gone != at.NONE
        cards = moves[:, 0].copy()
        cards[halfway] = _as_named(views, np.where(is_gone[:, :1], moves[:, 1:], moves[:, :1]))[halfway, 0]
        if (strayed := halfway & ~is_gone.any(axis=1)).any():
            cards[strayed] = np.asarray(self.choose(views[strayed]))[:, 0]
        return cards


class MixingAgent(Agent):
    """A player that gives `odds`. Its moves are drawn from them, and repeat only if it is `seeded`."""

    _rng: np.random.Generator | None = None

    @abstractmethod
    def odds(self, views: Rows) -> Probs: ...

    def choose(self, views: Rows) -> Moves:
        return self.draw(views, self.odds(views))

    def draw(self, views: Rows, odds: Probs) -> Moves:
        """Moves by probabilities that are already in hand."""
        return sample_moves(views, odds, self._uniforms(len(views)))

    def seeded(self, seed: int) -> Self:
        twin = copy.copy(self)
        twin._rng = np.random.default_rng(seed_key(seed, "mixing") % 2**64)
        return twin

    def _card_probs(self, views: Rows) -> Probs:
        """After one card of two, the probabilities are of the throws that begin with it."""
        whole, gone = before_discarding(views)
        probs = self.odds(whole)
        firsts, seconds = option_moves(whole).transpose(2, 0, 1)
        halfway = gone[:, None] != at.NONE
        probs = probs * (~halfway | (_as_named(views, firsts) == _as_named(views, gone[:, None])))
        by_card = sum_by_card(np.where(halfway, _as_named(views, seconds), firsts), probs)
        if (strayed := probs.sum(axis=1) == 0).any():
            by_card[strayed] = first_card_probs(views[strayed], self.odds(views[strayed]))
        by_card /= by_card.sum(axis=1, keepdims=True)
        return by_card

    def _next_cards(self, views: Rows) -> NDArray[np.integer[Any]]:
        return sample_categorical(self._card_probs(views), self._uniforms(len(views)))

    def _uniforms(self, count: int) -> NDArray[np.float64]:
        return (self._rng or np.random.default_rng()).random(count)


def _as_named(views: Rows, cards: NDArray[np.integer[Any]]) -> NDArray[np.integer[Any]]:
    """Rows of cards. A short deck renames suits after a throw, so there each is made a club."""
    return np.where(batch_ranks(views)[:, None] > 0, 4 * rank_of(cards), cards)


def views_to_move(observation: ArrayLike, action_mask: ArrayLike) -> Rows:
    """The views behind one observation or a batch, each of a seat to move and with its own mask."""
    if isinstance(observation, Mapping):
        raise BadInput('give the two arrays, not their dict: act(seen["observation"], seen["action_mask"])')
    observations, masks = np.asarray(observation), np.asarray(action_mask)
    if observations.shape[-1:] == (at.SIZE,) or isinstance(observation, Game | View):
        raise BadInput(
            "this takes an observation, not a view or a game: "
            "crib_env.observation.observe(game.view(seat)[None]) makes one, with its mask"
        )
    views = views_from(np.atleast_2d(observations))
    if masks.shape != (*observations.shape[:-1], 52):
        raise BadInput(f"each observation needs an action mask of 52 entries; got shape {masks.shape}")
    legal = observe(views)[1]
    if not (to_move := legal.any(axis=1)).all():
        raise BadInput(f"observation {to_move.argmin()} is of a seat that is not to move")
    if not (matching := (legal == (masks != 0)).all(axis=1)).all():
        raise BadInput(f"action mask {matching.argmin()} does not belong to its observation")
    return views


def no_moves(count: int) -> Moves:
    return np.full((count, 2), at.NONE, np.int8)
