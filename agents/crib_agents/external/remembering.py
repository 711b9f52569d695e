"""Agents that remember: a player of its own for each seat of each game."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from crib_agents.agent import Agent, Moves, no_moves
from crib_agents.external.answers import Answers, Failure, Indices
from crib_agents.external.guarded import AgentFault
from crib_agents.external.players import Player, plays, remembers
from crib_agents.external.python_agents import PythonAgent, as_failure
from crib_agents.simple.mixture import Mixture
from crib_env import layout as at
from crib_env.engine.shown import Shown
from crib_env.kernels.rng import mix
from crib_env.layout import Rows


def guarded_if_remembering(agent: Agent) -> Agent:
    """A subclass of `Agent` may have `new_game` too, and its players are then asked like any user's."""
    return PythonAgent(agent, agent.name) if remembers(agent) else agent


class Memories:
    """The players of some games. Partners get one each, so that neither sees the other's cards."""

    def __init__(self, agent: PythonAgent, key: int) -> None:
        """The players' seeds follow from `key`."""
        self._agent = agent
        self._key = key
        self._players: dict[int, dict[int, Player]] = {}  # by game, then seat
        self._seated: set[int] = set()  # their ids

    def choose(self, games: Indices, views: Rows) -> Moves:
        """The move for each view, by the player in that seat of that game."""
        agent = self._agent
        if isinstance(agent.given, Mixture):  # Its members keep no memory, so each is asked in one batch.
            return agent.given.choose_in_games(self._key, games, views)
        uniforms = agent.uniforms(len(views))
        seats = zip(games.tolist(), views[:, at.TURN].tolist(), strict=True)
        players = [self._players.get(game, {}).get(seat) or self._seat(game, seat) for game, seat in seats]

        def answers(part: slice) -> Answers:
            moves = no_moves(len(rows := range(len(views))[part]))
            for index, row in enumerate(rows):
                try:
                    moves[index] = players[row].moves(views[row : row + 1], uniforms[row : row + 1]).moves[0]
                except BaseException as error:
                    failure = as_failure(error)
                    failure.index = index  # With that, no player is asked twice to find the position.
                    raise failure from failure.__cause__
            return Answers.certain(moves)

        return agent.in_requests(views, lambda part: agent.in_time(lambda: answers(part))).moves

    def deal_over(self, game: int, shown: Shown, last: bool) -> None:
        for player in self._players.get(game, {}).values():
            if callable(hear := getattr(player.given, "deal_over", None)):
                self._call("deal_over", hear, np.array(shown))
        if last:
            self._seated -= {id(player.given) for player in self._players.pop(game, {}).values()}

    def _seat(self, game: int, seat: int) -> Player:
        seed = mix(mix(self._key, game), seat) % 2**31  # which every library takes
        given = self._call("new_game", self._agent.given.new_game, seed)
        if not plays(given):
            raise self._fault(f"gave {given!r:.60} from new_game, which is not a player with an act method")
        if id(given) in self._seated:
            raise self._fault(
                "gave one player twice from new_game: games are played side by side, so make a new one"
            )
        self._seated.add(id(given))
        # A trial batch would leave it remembering what never happened.
        player = self._players.setdefault(game, {})[seat] = Player(given, batched=False).seeded(seed)
        return player

    def _call(self, name: str, method: Callable[[Any], Any], argument: Any) -> Any:
        try:
            return self._agent.alone(functools.partial(method, argument))
        except Failure as failure:
            raise self._fault(f"{failure}, in {name}") from failure.__cause__

    def _fault(self, what: str) -> AgentFault:
        return AgentFault(f"agent {self._agent.name!r} {what}")
