"""What every agent from outside the project gets: a time limit, checked moves, and faults that say where."""

import copy
import json
import tempfile
import threading
import time
from abc import abstractmethod
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from crib_agents.agent import MixingAgent, Moves
from crib_agents.core.probs import Probs
from crib_agents.external.answers import Answers, Uniforms
from crib_agents.external.answers import Failure as Failure
from crib_env import layout as at
from crib_env.errors import BadInput
from crib_env.formats.position import position_of
from crib_env.layout import Rows

TIMEOUT = 60.0
MAX_TIMEOUT = 1e6
MAX_REQUEST = 512
_POLL_SECONDS = 0.1  # seconds between looks at whether the answer is still wanted


class AgentFault(BadInput):
    """A user's agent crashed, hung, answered nonsense or played an illegal card."""


class Hang(Failure):
    def __init__(self, timeout: float) -> None:
        super().__init__(f"did not answer within {timeout:g} s (the timeout setting allows longer)")


@dataclass
class _Channel:
    """The way to the user's code, which an agent shares with its seeded twins."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    request_size: int = 1
    hung: AgentFault | None = None


class GuardedAgent(MixingAgent):
    """Asks one request at a time, so the user's code need not be safe for threads."""

    largest_request = MAX_REQUEST

    def __init__(self, name: str, timeout: float = TIMEOUT) -> None:
        if not 0 < timeout <= MAX_TIMEOUT:
            raise BadInput(f"the timeout must be over 0 and at most {MAX_TIMEOUT:,.0f} s, not {timeout}")
        self.name = name
        self.timeout = timeout
        self._channel = _Channel()
        self._unwanted = threading.Event()

    @abstractmethod
    def ask(self, views: Rows, uniforms: Uniforms | None) -> Answers:
        """Checked whole moves, or `Failure`. With `uniforms` (n, 2), it may draw one for each view."""

    def answers(self, views: Rows) -> Answers:
        """Every whole move that the agent might make."""
        return self.in_requests(views, lambda part: self.ask(views[part], None))

    def choose(self, views: Rows) -> Moves:
        uniforms = self.uniforms(len(views))
        return (
            self.in_requests(views, lambda part: self.ask(views[part], uniforms[part]))
            .drawn(uniforms[:, 0])
            .moves
        )

    def odds(self, views: Rows) -> Probs:
        return self.answers(views).by_option(views)

    def uniforms(self, count: int) -> Uniforms:
        """Two random numbers a view. They are drawn first, since the size of a request goes by the clock."""
        return (self._rng or np.random.default_rng()).random((count, 2))

    def until(self, unwanted: threading.Event) -> Self:
        """This agent, but raising `CancelledError` in place of waiting once `unwanted` is set."""
        twin = copy.copy(self)
        twin._unwanted = unwanted
        return twin

    def wait(self, has_answered: Callable[[float], object]) -> None:
        """`has_answered` waits for at most the seconds that it is given."""
        deadline = time.monotonic() + self.timeout
        while not has_answered(min(_POLL_SECONDS, self.timeout)):
            if self._unwanted.is_set():
                raise CancelledError
            if time.monotonic() >= deadline:
                raise Hang(self.timeout)

    def in_requests(self, views: Rows, ask: Callable[[slice], Answers]) -> Answers:
        """Ask about a slice of the views at a time, and turn a `Failure` into an `AgentFault`."""
        channel = self._channel
        parts = []
        done = 0
        with channel.lock:
            while done < len(views):
                if channel.hung:
                    raise channel.hung
                if self._unwanted.is_set():
                    raise CancelledError
                part = slice(done, done + channel.request_size)
                start = time.monotonic()
                try:
                    parts.append(ask(part))
                except Failure as failure:
                    located = _located(failure, views, range(len(views))[part], ask)
                    fault = AgentFault(f"agent {self.name!r} {located}")
                    channel.hung = fault if isinstance(failure, Hang) else None
                    raise fault from failure.__cause__
                done = part.stop
                # Requests grow only while they are quick, so a slow agent is not mistaken for a hung one.
                if done <= len(views) and time.monotonic() - start < self.timeout / 50:
                    channel.request_size = min(2 * channel.request_size, self.largest_request)
        return parts[0] if len(parts) == 1 else Answers.joined(parts)

    def _card_probs(self, views: Rows) -> Probs:
        """In the pegging, an option stands for a rank, and this keeps the very cards that the agent named."""
        by_card = np.empty((len(views), 52))
        playing = views[:, at.PHASE] == at.PLAYING
        by_card[playing] = self.answers(views[playing]).by_first_card(int(playing.sum()))
        by_card[~playing] = super()._card_probs(views[~playing])
        return by_card


def _located(failure: Failure, views: Rows, asked: range, ask: Callable[[slice], Answers]) -> str:
    """The failure, with the position that caused it. If that is unknown, each is asked again alone."""
    index = 0 if len(asked) == 1 else failure.index
    if index is not None:
        return f"{failure}\nThe position: {json.dumps(position_of(views[asked[index]]).as_json())}"
    for row in () if isinstance(failure, Hang) else asked:
        try:
            ask(slice(row, row + 1))
        except Failure as alone:
            return _located(alone, views, range(row, row + 1), ask)
    positions = [position_of(views[row]).as_json() for row in asked]
    with tempfile.NamedTemporaryFile("w", prefix="crib-request-", suffix=".json", delete=False) as saved:
        print(json.dumps(positions), file=saved)
    first = json.dumps(positions[0])
    return f"{failure}\nThe {len(asked)} positions asked are in {saved.name}. The first: {first}"
