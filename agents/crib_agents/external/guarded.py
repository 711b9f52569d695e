"""What every agent from outside the project gets: a time limit, checked moves, and faults that say where."""

import json
import tempfile
import threading
import time
from abc import abstractmethod

import numpy as np

from crib_agents.agent import Agent, Moves, no_moves
from crib_env.engine import reading, rules
from crib_env.engine.checks import checked_card
from crib_env.errors import BadInput, IllegalMove
from crib_env.formats.position import Position
from crib_env.layout import Row, Rows

TIMEOUT = 60.0
MAX_TIMEOUT = 1e6
MAX_REQUEST = 512


class AgentFault(BadInput):
    """A user's agent crashed, hung, answered nonsense or played an illegal card."""


class Failure(Exception):
    """What went wrong with a request, worded to follow the agent's name; `index` is where, if known."""

    def __init__(self, what: str, index: int | None = None) -> None:
        super().__init__(what)
        self.index = index


class Hang(Failure):
    def __init__(self, timeout: float) -> None:
        super().__init__(f"did not answer within {timeout:g} s (the timeout setting allows longer)")


class GuardedAgent(Agent):
    """Asks one request at a time, so the user's code need not be safe for threads."""

    def __init__(self, name: str, timeout: float = TIMEOUT) -> None:
        if not 0 < timeout <= MAX_TIMEOUT:
            raise BadInput(f"the timeout must be over 0 and at most {MAX_TIMEOUT:,.0f} s, not {timeout}")
        self.name, self.timeout = name, timeout
        self._lock, self._request_size = threading.Lock(), 1
        self._hung: AgentFault | None = None

    @abstractmethod
    def ask(self, views: Rows) -> list[list[int]]:
        """The cards of each view's move, unchecked. Raises `Failure`."""

    def choose(self, views: Rows) -> Moves:
        moves, done = no_moves(len(views)), 0
        with self._lock:
            if self._hung:
                raise self._hung
            while done < len(views):
                request, start = views[done : done + self._request_size], time.monotonic()
                try:
                    moves[done : done + len(request)] = self._checked(request)
                except Failure as failure:
                    fault = AgentFault(f"agent {self.name!r} {self._located(failure, request)}")
                    self._hung = fault if isinstance(failure, Hang) else None
                    raise fault from failure.__cause__
                done += len(request)
                # Requests grow only while they are quick, so a slow agent is not mistaken for a hung one.
                if len(request) == self._request_size and time.monotonic() - start < self.timeout / 50:
                    self._request_size = min(2 * self._request_size, MAX_REQUEST)
        return moves

    def _next_cards(self, views: Rows) -> Moves:
        """It may mix or remember unseen, so it is asked only what it is to play."""
        return self.choose(views)[:, 0]

    def _checked(self, views: Rows) -> Moves:
        moves = no_moves(len(views))
        for index, (view, cards) in enumerate(zip(views, self.ask(views), strict=True)):
            if len(cards) != (wanted := reading.cards_in_move(view)):
                raise Failure(f"gave {len(cards)} cards where the move has {wanted}", index)
            after = view.copy()
            for order, card in enumerate(cards):
                moves[index, order] = legal_card(after, card, index)
                if order + 1 < wanted:
                    rules.move(after, card)
        return moves

    def _located(self, failure: Failure, views: Rows) -> str:
        index = 0 if len(views) == 1 else failure.index
        if index is not None:
            return f"{failure}\nThe position: {json.dumps(Position.from_view(views[index]).as_json())}"
        for view in () if isinstance(failure, Hang) else views:
            try:
                self._checked(view[np.newaxis])
            except Failure as alone:
                return self._located(alone, view[np.newaxis])
        positions = [Position.from_view(view).as_json() for view in views]
        with tempfile.NamedTemporaryFile("w", prefix="crib-request-", suffix=".json", delete=False) as saved:
            print(json.dumps(positions), file=saved)
        first = json.dumps(positions[0])
        return f"{failure}\nThe {len(views)} positions asked are in {saved.name}. The first: {first}"


def legal_card(view: Row, card: object, index: int) -> int:
    try:
        return checked_card(view, card)
    except IllegalMove as error:
        raise Failure(f"made an illegal move: {error}", index) from None
