"""A user's own Python object, class, factory or function as an agent."""

import copy
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

import numpy as np

from crib_agents.agent import Agent
from crib_agents.external.guarded import TIMEOUT, Failure, GuardedAgent, Hang, legal_card
from crib_agents.external.importing import described
from crib_env import layout as at
from crib_env.engine import reading, rules
from crib_env.errors import BadInput
from crib_env.layout import Rows
from crib_env.observation import observe


class PythonAgent(GuardedAgent):
    """Wraps an `Agent`, anything with `act(observation, action_mask)`, or such a function.

    It is given batches if it answers a trial one with a card for each observation, else one at a time.
    An attribute `batched` on it settles that without the trial.
    """

    def __init__(self, given: Any, name: str | None = None, timeout: float = TIMEOUT) -> None:
        super().__init__(name or getattr(given, "__name__", type(given).__name__), timeout)
        self._player = _player(given, self.name)
        self._act = getattr(self._player, "act", self._player)
        self._batched: bool | None = getattr(self._player, "batched", None)
        self._trial_failure = ""

    def ask(self, views: Rows) -> list[list[int]]:
        # A thread cannot be stopped, but a daemon can be left behind.
        answer: Future[list[list[int]]] = Future()
        threading.Thread(target=self._answer, args=(views.copy(), answer), daemon=True).start()
        if not wait([answer], self.timeout).done:
            raise Hang(self.timeout)
        return answer.result()

    def seeded(self, seed: int) -> Agent:
        if not isinstance(self._player, Agent) or (player := self._player.seeded(seed)) is self._player:
            return self
        twin = copy.copy(self)
        twin._player = player
        return twin

    def check_players(self, players: int) -> None:
        if isinstance(self._player, Agent):
            self._player.check_players(players)

    def close(self) -> None:
        if callable(close := getattr(self._player, "close", None)):
            close()

    def _answer(self, views: Rows, answer: Future[list[list[int]]]) -> None:
        try:
            answer.set_result(self._moves(views))
        except Failure as failure:
            answer.set_exception(failure)
        except BaseException as error:
            crash = Failure(f"raised {described(error)}{self._trial_failure}")
            crash.__cause__ = error
            answer.set_exception(crash)

    def _moves(self, views: Rows) -> list[list[int]]:
        if isinstance(self._player, Agent):
            chosen = np.asarray(self._player.choose(views))
            if chosen.shape != (len(views), 2):
                raise Failure(f"gave moves of shape {chosen.shape}, not {(len(views), 2)}")
            return [[card for card in move if card != at.NONE] for move in chosen.tolist()]
        moves = [[legal_card(views[index], card, index)] for index, card in enumerate(self._cards(views))]
        if unfinished := [index for index, view in enumerate(views) if reading.cards_in_move(view) == 2]:
            for index in unfinished:
                rules.move(views[index], moves[index][0])
            for index, card in zip(unfinished, self._cards(views[unfinished]), strict=True):
                moves[index].append(legal_card(views[index], card, index))
        return moves

    def _cards(self, views: Rows) -> list[Any]:
        if self._batched is None:
            self._batched = self._takes_batches(views)
        if not self._batched:
            cards = [_plain(self._act(*seen)) for seen in zip(*observe(views), strict=True)]
            self._trial_failure = ""
            return [card[0] if isinstance(card, list) and len(card) == 1 else card for card in cards]
        cards = _plain(self._act(*observe(views)))
        cards = [cards] if len(views) == 1 and not isinstance(cards, list) else cards
        if not isinstance(cards, list) or len(cards) != len(views):
            raise Failure(f"answered {len(views)} observations with {cards!r:.80}, not a card for each")
        return cards

    def _takes_batches(self, views: Rows) -> bool:
        try:
            return bool(np.shape(_plain(self._act(*observe(views[[0, 0, 0]])))) == (3,))
        except Exception as error:
            self._trial_failure = f"; given a batch, it raised {described(error)}"
            return False


def _player(given: Any, name: str) -> Any:
    if inspect.isclass(given) or not _plays(given):
        if not callable(given):
            raise _not_an_agent(name)
        try:
            given = given()
        except (Exception, SystemExit) as error:
            if isinstance(error, TypeError) and not _accepts(given, 0):
                raise _not_an_agent(name) from None
            raise BadInput(f"making the agent {name!r} raised {described(error)}") from error
    if not _plays(given):
        raise _not_an_agent(name)
    return given


def _plays(given: Any) -> bool:
    if hasattr(given, "act"):
        return callable(given.act)
    return callable(given) and _accepts(given, 2) and not (inspect.isfunction(given) and _accepts(given, 0))


def _accepts(function: Callable[..., Any], arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*range(arguments))
    except (TypeError, ValueError):
        return False
    return True


def _not_an_agent(name: str) -> BadInput:
    return BadInput(
        f"{name!r} is not an agent. Give a function of (observation, action_mask), an object with such an "
        "act method, or a class or function that makes one with no arguments"
    )


def _plain(answer: Any) -> Any:
    """An array or tensor as Python numbers."""
    if isinstance(answer, tuple | list):
        return [_plain(item) for item in answer]
    return answer.tolist() if hasattr(answer, "tolist") else answer
