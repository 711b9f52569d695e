"""OpenSpiel's players as our agents."""

import contextlib
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyspiel  # type: ignore[import-not-found]
from numpy.typing import NDArray
from open_spiel.python import rl_agent, rl_environment  # type: ignore[import-untyped]

from crib_agents.agent import Agent
from crib_agents.loading import load
from crib_agents.open_spiel.game import NAME, CribbageGame
from crib_agents.open_spiel.state import CribbageState
from crib_env import layout as at
from crib_env.deck.cards import ranks_text
from crib_env.engine.game import Game
from crib_env.engine.guessing import replayed
from crib_env.engine.short_deck import short_ranks
from crib_env.errors import BadInput
from crib_env.observation import SEAT, Mask, Observation, views_from


def as_agent(policy: Any, game: CribbageGame | None = None) -> Agent:
    """An agent from an OpenSpiel policy, bot or `rl_agent`, or from a list of them by seat.

    `game` is the one that it was made for, if it does not say so itself and that has parameters. It is shown
    the present deal alone, with the hidden cards drawn afresh. A game of one deal starts from scores of 0.
    """
    return load(_Seated(policy, game))


class _Seated:
    batched = False

    def __init__(self, policy: Any, game: CribbageGame | None) -> None:
        by_seat = isinstance(policy, list | tuple)
        self._players = list(policy) if by_seat else [policy] * at.MAX_SEATS
        for player in self._players or [policy]:
            _check_player(player, by_seat)
        first = self._players[0]
        self._game = game or getattr(first, "game", None) or getattr(first, "_game", None)
        if not isinstance(self._game, CribbageGame | None):
            raise BadInput(f"this plays the game {self._game}, and an agent must play {NAME}")
        self.__name__ = type(first).__name__

    def act(self, observation: Observation, action_mask: Mask) -> Any:
        if (seat := int(observation[SEAT])) >= len(self._players):
            raise BadInput(f"there is no player for seat {seat}")
        player = self._players[seat]
        # The seats are alike, so a player that belongs to another is shown the table as if it sat there.
        if (own_seats := _own_seats(player)) and seat not in own_seats:
            if short_ranks(views_from(observation[None])[0]):
                raise BadInput("on a short deck a player is pone (0) or the dealer (1): give a list of both")
            observation = observation.copy()
            observation[SEAT] = own_seats[0]
        return _answer(player, self._state_behind(observation))

    def _state_behind(self, observation: Observation) -> CribbageState:
        seed = zlib.crc32(observation.tobytes())
        guess = Game.from_observation(observation, seed)
        ranks = guess.ranks or ""
        parameters = {"players": guess.players, "target": guess.target, "ranks": ranks}
        game = self._game or pyspiel.load_game(NAME, parameters)
        settings = game.settings
        if ranks_text(settings.ranks) != ranks:
            raise BadInput(f"it plays {game}, and this table's deck is {ranks or 'the full one'}")
        if settings.players != guess.players or not (settings.one_deal or settings.target == guess.target):
            raise BadInput(f"it plays {game}, and this table is of {guess.players} players to {guess.target}")
        state = game.new_initial_state()
        if not settings.one_deal:
            scores = slice(at.SCORES, at.HELD)
            state.row[scores] = np.maximum(guess.state[scores] - replayed(guess.state)[scores], 0)
        state.replay(guess.state, guess.turn, at.NONE, np.random.default_rng(seed))
        return state


def _check_player(player: Any, by_seat: bool) -> None:
    if not (hasattr(player, "action_probabilities") or hasattr(player, "step")):
        raise BadInput(f"{player!r:.60} is not an OpenSpiel policy, bot or rl_agent")
    if isinstance(player, pyspiel.MCTSBot | pyspiel.ISMCTSBot):
        name = type(player).__name__
        raise BadInput(
            f"pyspiel.{name} is in C++, and crashes on a game that is written in Python: "
            f"use open_spiel.python.algorithms.{name.removesuffix('Bot').lower()}.{name}"
        )
    if type(player) is pyspiel.Bot and not by_seat:
        raise BadInput("a C++ bot belongs to one player, and does not say which: give a list of them by seat")


def _own_seats(player: Any) -> list[int]:
    """The players that it was made for, under whichever name it keeps them. An empty list means any."""
    for name in ("player_ids", "player_id", "_player_id"):
        if (found := getattr(player, name, None)) is not None:
            seats: list[int] = np.atleast_1d(found() if callable(found) else found).tolist()
            return seats
    return []


def _answer(player: Any, state: CribbageState) -> Any:
    """The probability of each card if the player tells them, and else its card."""
    if isinstance(player, rl_agent.AbstractAgent):
        with _average_policy(player):
            return _card_probs(enumerate(player.step(_time_step(state), is_evaluation=True).probs))
    if hasattr(player, "action_probabilities"):
        return _card_probs(player.action_probabilities(state).items())
    if isinstance(player, pyspiel.Bot) and player.provides_policy():
        return _card_probs(player.step_with_policy(state)[0])
    return int(player.step(state))


def _average_policy(player: Any) -> contextlib.AbstractContextManager[Any]:
    """NFSP draws a mode for each episode, and only its average policy approaches equilibrium."""
    if not hasattr(player, "temp_mode_as"):
        return contextlib.nullcontext()
    in_mode: contextlib.AbstractContextManager[Any] = player.temp_mode_as(type(player.mode).AVERAGE_POLICY)
    return in_mode


def _time_step(state: CribbageState) -> Any:
    """What OpenSpiel's `rl_environment` would give."""
    seats = range(state.num_players())
    observations = {
        "info_state": [state.information_state_tensor(seat) for seat in seats],
        "legal_actions": [state.legal_actions(seat) for seat in seats],
        "current_player": state.current_player(),
    }
    discounts = [1.0 for _ in seats]
    return rl_environment.TimeStep(observations, state.rewards(), discounts, rl_environment.StepType.MID)


def _card_probs(cards_and_probs: Iterable[tuple[int, float]]) -> NDArray[np.float64]:
    probs = np.zeros(52)
    for card, prob in cards_and_probs:
        probs[card] = prob
    return probs
