"""A user's own Python object, class, factory or function as an agent."""

import inspect
from collections.abc import Callable
from concurrent.futures import wait
from typing import Any, Self, TypeVar

from crib_agents.agent import Agent
from crib_agents.core.probs import Probs
from crib_agents.external import workers
from crib_agents.external.answers import Answers, Failure, Uniforms
from crib_agents.external.guarded import TIMEOUT, GuardedAgent
from crib_agents.external.importing import described
from crib_agents.external.players import Player, accepts, plays, remembers
from crib_agents.simple.mixture import Mixture
from crib_env.errors import BadInput
from crib_env.layout import Rows

Value = TypeVar("Value")


class PythonAgent(GuardedAgent):
    """Wraps what `Player` can ask, or anything whose `new_game(seed)` makes such a player."""

    largest_request = 2048  # Beyond this, a batch of features outgrows the cache.

    def __init__(self, given: Any, name: str | None = None, timeout: float = TIMEOUT) -> None:
        super().__init__(name or getattr(given, "__name__", type(given).__name__), timeout)
        self._player = Player(_made(given, self.name))
        self.remembers = remembers(self.given)

    @property
    def given(self) -> Any:
        return self._player.given

    def ask(self, views: Rows, uniforms: Uniforms | None) -> Answers:
        self._check_forgets()
        return self.in_time(lambda: self._player.moves(views, uniforms))

    def seeded(self, seed: int) -> Self:
        twin = super().seeded(seed)
        twin._player = self._player.seeded(seed)
        return twin

    def check_players(self, players: int) -> None:
        if isinstance(self.given, Agent):
            self.given.check_players(players)

    def close(self) -> None:
        if callable(close := getattr(self.given, "close", None)):
            close()

    def in_time(self, work: Callable[[], Value]) -> Value:
        """Run the user's code under the timeout. Whatever it raises becomes a `Failure`."""
        answer = workers.submit(work)
        self.wait(lambda seconds: wait([answer], seconds).done)
        if error := answer.exception():
            raise as_failure(error, self._player.trial_failure)
        return answer.result()

    def alone(self, work: Callable[[], Value]) -> Value:
        """As `in_time`, for work that is not part of a request."""
        with self._channel.lock:
            return self.in_time(work)

    def _card_probs(self, views: Rows) -> Probs:
        """A player that answers card by card is asked for just that."""
        if isinstance(self.given, Agent):
            return super()._card_probs(views)
        self._check_forgets()
        cards = self.in_requests(views, lambda part: self.in_time(lambda: self._player.cards(views[part])))
        return cards.by_first_card(len(views))

    def _check_forgets(self) -> None:
        if self.remembers and not isinstance(self.given, Mixture):
            raise BadInput(
                f"agent {self.name!r} remembers its game, so it cannot be asked about a position alone. "
                "Play it in the arena (crib eval or tournament), or use a player that its new_game makes"
            )


def as_failure(error: BaseException, remark: str = "") -> Failure:
    if isinstance(error, Failure):
        return error
    crash = Failure(f"raised {described(error)}{remark}")
    crash.__cause__ = error
    return crash


def _made(given: Any, name: str) -> Any:
    """The player itself, from a player or from a class or function that makes one."""
    if inspect.isclass(given) or not (plays(given) or remembers(given)):
        if not callable(given):
            raise _not_an_agent(name)
        try:
            given = given()
        except (Exception, SystemExit) as error:
            if isinstance(error, TypeError) and not accepts(given, 0):
                raise _not_an_agent(name) from None
            raise BadInput(f"making the agent {name!r} raised {described(error)}") from error
    if not (plays(given) or remembers(given)):
        raise _not_an_agent(name)
    return given


def _not_an_agent(name: str) -> BadInput:
    return BadInput(
        f"{name!r} is not an agent. Give a function of (observation, action_mask), an object with such an "
        "act method or with new_game(seed), or a class or function that makes one"
    )
