"""Asking a user's Python object for its moves, in whichever form it takes and gives them."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Agent, Moves
from crib_agents.core.rollouts import make_moves
from crib_agents.external.answers import Answers, Failure, Uniforms, two_to_throw
from crib_agents.external.checking import adds_up, checked_cards, checked_moves, checked_option_probs
from crib_agents.external.importing import described
from crib_env.layout import Rows
from crib_env.observation import observe


class Player:
    """An `Agent`, anything with `act(observation, action_mask)`, or such a function.

    It is given batches if it answers a trial one with a card, or probabilities, for each observation, and
    else one at a time. An attribute `batched` on it settles that without the trial.
    """

    def __init__(self, given: Any, batched: bool | None = None) -> None:
        self.given = given
        self._act = getattr(given, "act", given)
        self._batched: bool | None = getattr(given, "batched", batched)
        self.trial_failure = ""

    def seeded(self, seed: int) -> "Player":
        if not isinstance(self.given, Agent):
            return self
        twin = copy.copy(self)
        twin.given = self.given.seeded(seed)
        return twin

    def moves(self, views: Rows, uniforms: Uniforms | None) -> Answers:
        """Whole moves. Without `uniforms`, a second discard is asked for after every possible first."""
        if isinstance(self.given, Agent):
            return _moves_of(self.given, views, drawing=uniforms is not None)
        first = self.cards(views) if uniforms is None else self.cards(views).drawn(uniforms[:, 0])
        if not len(begun := np.flatnonzero(two_to_throw(views)[first.rows])):
            return first
        rows = first.rows[begun]
        halfway = views[rows]
        make_moves(len(rows), halfway, first.moves[begun])
        try:
            second = self.cards(halfway) if uniforms is None else self.cards(halfway).drawn(uniforms[rows, 1])
        except Failure as failure:
            failure.index = None if failure.index is None else int(rows[failure.index])
            failure.args = (f"{failure} (for its second discard, once the first had gone)",)
            raise
        return _completed(first, begun, second)

    def cards(self, views: Rows) -> Answers:
        """The answers for the next card alone, even where two are to be thrown."""
        if self._batched is None:
            self._batched = self._takes_batches(views)
        observations, masks = observe(views)
        if not self._batched:
            replies = [_unwrapped(self._act(*seen)) for seen in zip(observations, masks.copy(), strict=True)]
            self.trial_failure = ""
            return checked_cards(views, masks, _stacked(replies))
        given = _stacked(_plain(self._act(observations, masks.copy())))
        if len(views) == 1 and (not isinstance(given, list | np.ndarray) or len(given) == 52):
            given = _stacked([given])
        if not isinstance(given, list | np.ndarray) or len(given) != len(views):
            raise Failure(f"answered {len(views)} observations with {given!r:.80}, not a card for each")
        return checked_cards(views, masks, given)

    def _takes_batches(self, views: Rows) -> bool:
        try:
            given = np.asarray(_plain(self._act(*observe(views[[0, 0, 0]]))))
        except Exception as error:
            self.trial_failure = f"; given a batch, it raised {described(error)}"
            return False
        return given.shape == (3,) or (given.shape == (3, 52) and adds_up(given))


def plays(given: Any) -> bool:
    """Whether the object is a player, and not a factory of one."""
    if hasattr(given, "act"):
        return callable(given.act)
    return callable(given) and accepts(given, 2) and not (inspect.isfunction(given) and accepts(given, 0))


def remembers(given: Any) -> bool:
    """Whether the object makes a fresh player for each game."""
    return callable(new_game := getattr(given, "new_game", None)) and accepts(new_game, 1)


def accepts(function: Callable[..., Any], arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*range(arguments))
    except (TypeError, ValueError):
        return False
    return True


def _moves_of(agent: Agent, views: Rows, drawing: bool) -> Answers:
    if not drawing and type(agent).odds is not Agent.odds:
        return checked_option_probs(views, agent.odds(views.copy()))
    chosen = np.asarray(agent.choose(views.copy()))
    if chosen.shape != (len(views), 2):
        raise Failure(f"gave moves of shape {chosen.shape}, not {(len(views), 2)}")
    return Answers.certain(checked_moves(views, chosen))


def _completed(first: Answers, begun: NDArray[np.int64], second: Answers) -> Answers:
    """Each of the moves that were `begun` becomes one for every second card that may follow it."""
    copies = np.ones(len(first.rows), np.int64)
    copies[begun] = np.bincount(second.rows)
    origins = np.repeat(np.arange(len(copies)), copies)
    moves: Moves = first.moves[origins]
    probs = first.probs[origins]
    thrown = np.isin(origins, begun, kind="table")
    moves[thrown, 1] = second.moves[:, 0]
    # On a short deck, the other card of a pair takes the suit of the one that has gone.
    moves[:, 1] += moves[:, 1] == moves[:, 0]
    probs[thrown] *= second.probs
    return Answers(first.rows[origins], moves, probs)


def _plain(answer: Any) -> Any:
    """A tensor as an array of our own, and a single number as Python's."""
    if isinstance(answer, tuple | list):
        return [_plain(item) for item in answer]
    if not hasattr(answer, "tolist"):
        return answer
    if not getattr(answer, "ndim", 0):
        return answer.tolist()
    try:
        return np.asarray(answer.detach().cpu() if hasattr(answer, "detach") else answer).copy()
    except TypeError:  # NumPy has no such type as bfloat16.
        return np.array(answer.tolist())


def _unwrapped(answer: Any) -> Any:
    """The answer for one observation, which may come as a batch of one."""
    answer = _plain(answer)
    return _plain(answer[0]) if isinstance(answer, list | np.ndarray) and len(answer) == 1 else answer


def _stacked(replies: Any) -> Any:
    """Replies that are all alike as one array, which is quick to check. Others as Python's own values."""
    if not isinstance(replies, list):
        return replies
    if all(type(reply) is int for reply in replies) or all(
        isinstance(reply, np.ndarray) and reply.shape == (52,) for reply in replies
    ):
        return np.array(replies)
    return [reply.tolist() if isinstance(reply, np.ndarray) else reply for reply in replies]
