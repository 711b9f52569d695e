"""OpenSpiel's players at our tables."""

import zlib
from typing import Any

import numpy as np
import pyspiel  # type: ignore[import-not-found]
from numpy.typing import NDArray
from open_spiel.python import rl_agent, rl_environment  # type: ignore[import-untyped]

from crib_agents.agent import Agent
from crib_agents.loading import load
from crib_agents.open_spiel.deals import actions_of
from crib_agents.open_spiel.game import NAME, CribbageGame
from crib_agents.open_spiel.state import CribbageState
from crib_env import layout as at
from crib_env.engine.game import Game
from crib_env.engine.guessing import replayed
from crib_env.errors import BadInput
from crib_env.observation import Mask, Observation


def as_agent(policy: Any, game: CribbageGame | None = None) -> Agent:
    """An agent from an OpenSpiel policy, bot or `rl_agent`, or from a list of them by seat.

    `game` is the one that it was made for, if it does not say so itself and that has parameters. It is shown
    the present deal alone, with the hidden cards drawn afresh. A game of one deal starts from scores of 0.
    """
    return load(_Seated(policy, game))


class _Seated:
    batched = False

    def __init__(self, policy: Any, game: CribbageGame | None) -> None:
        self._players = list(policy) if isinstance(policy, list | tuple) else [policy] * at.MAX_SEATS
        for player in self._players or [policy]:
            if not (hasattr(player, "action_probabilities") or hasattr(player, "step")):
                raise BadInput(f"{player!r:.60} is not an OpenSpiel policy, bot or rl_agent")
        first = self._players[0]
        self._game = game or getattr(first, "game", None) or getattr(first, "_game", None)
        if not isinstance(self._game, CribbageGame | None):
            raise BadInput(f"this plays the game {self._game}, and an agent must play {NAME}")
        self.__name__ = type(first).__name__

    def act(self, observation: Observation, action_mask: Mask) -> Any:
        state = self._state_behind(observation)
        if (seat := state.current_player()) >= len(self._players):
            raise BadInput(f"there is no player for seat {seat}")
        player = self._players[seat]
        if isinstance(player, rl_agent.AbstractAgent):
            return _odds(enumerate(player.step(_time_step(state), is_evaluation=True).probs))
        if hasattr(player, "action_probabilities"):
            return _odds(player.action_probabilities(state).items())
        return int(player.step(state))

    def _state_behind(self, observation: Observation) -> CribbageState:
        seed = zlib.crc32(observation.tobytes())
        guess = Game.from_observation(observation, seed)
        game = self._game or pyspiel.load_game(NAME, {"players": guess.players, "target": guess.target})
        settings, state = game.settings, game.new_initial_state()
        if settings.players != guess.players or not (settings.one_deal or settings.target == guess.target):
            raise BadInput(f"it plays {game}, and this table is of {guess.players} players to {guess.target}")
        if not settings.one_deal:
            scores = slice(at.SCORES, at.HELD)
            state.row[scores] = np.maximum(guess.state[scores] - replayed(guess.state)[scores], 0)
        for action in (
            guess.dealer,
            *actions_of(guess.state, guess.turn, at.NONE, np.random.default_rng(seed)),
        ):
            state.apply_action(action)
        return state


def _time_step(state: CribbageState) -> Any:
    """What OpenSpiel's `rl_environment` would give."""
    seats = range(state.num_players())
    observations = {
        "info_state": [state.information_state_tensor(seat) for seat in seats],
        "legal_actions": [state.legal_actions(seat) for seat in seats],
        "current_player": state.current_player(),
    }
    return rl_environment.TimeStep(
        observations, state.rewards(), [1.0 for _ in seats], rl_environment.StepType.MID
    )


def _odds(pairs: Any) -> NDArray[np.float64]:
    odds = np.zeros(52)
    for card, chance in pairs:
        odds[card] = chance
    return odds
