"""One table's episodes, a card at a time: what the PettingZoo and Gymnasium environments have in common."""

import secrets
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crib_env import layout as at
from crib_env import observation
from crib_env.deck.cards import ranks_text
from crib_env.engine import rules
from crib_env.engine.checks import checked_card, whole_number
from crib_env.engine.events import Event, events_between
from crib_env.engine.game import Game
from crib_env.engine.scoring import rank_points
from crib_env.engine.shown import nothing_shown, shown_of
from crib_env.engine.views import view_as_seated
from crib_env.envs.first_deal import read_options
from crib_env.envs.rewards import pay_forfeit, step_and_pay
from crib_env.envs.settings import RENDER_MODES, Settings, check_choice
from crib_env.envs.stepping import GAME_STRIDE, arrange, observe_seat
from crib_env.errors import BadInput, IllegalMove
from crib_env.render.text import render


class Episode:
    """Plays the same games as table 0 of a `BatchEnv` with the same seed."""

    shown = nothing_shown()  # by the episode's last finished deal; replaced, and never written on

    def __init__(self, settings: Settings, render_mode: str | None) -> None:
        check_choice("render_mode", render_mode, (None, *RENDER_MODES))
        self.settings = settings
        self.render_mode = render_mode
        self.over = False
        self.events: list[Event] = []  # for the renderer, which alone pays for them
        self._game: Game | None = None
        self._seed: int | None = None
        self._played = 0
        self._view = np.empty(at.SIZE, np.int8)

    @property
    def game(self) -> Game:
        if self._game is None:
            raise BadInput("there is no game yet: call reset() first")
        return self._game

    def reset(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        """Without a seed, go on to the last seed's next game."""
        settings = self.settings
        setup = read_options(options, settings)
        played = 0 if seed is not None or self._seed is None else self._played + 1
        if seed is None:
            seed = secrets.randbits(63) if self._seed is None else self._seed
        ranks = ranks_text(settings.ranks) if settings.ranks else None
        self._game = Game(settings.players, settings.target, seed, played * GAME_STRIDE, ranks)
        if setup is not None:
            arrange(self._game.state, setup, self._game.key)
        self._seed = seed
        self._played = played
        self.over = False
        self.events = []
        self.shown = nothing_shown()

    def play(self, action: Any, forfeit: bool, keep_events: bool = False) -> list[float]:
        """Play for the seat to move, and return each seat's reward. An illegal card forfeits, or raises."""
        game = self.game
        state = game.state
        settings = self.settings
        rewards = np.zeros(settings.players, np.float32)
        if self.over:
            raise IllegalMove("the episode is over: call reset()")
        if not (type(action) is int and 0 <= action < 52):
            action = card_number(action)
        earlier = self.events if keep_events else []
        if rules.is_legal(state, action):
            before = state.copy() if self.render_mode else None
            step_and_pay(state, action, settings.reward, rank_points(), rewards)
            if before is not None:
                self.events = earlier + events_between(before, state)
            if (phase := state.item(at.PHASE)) > at.PLAYING:
                self.shown = shown_of(state)
            if phase == at.DEAL_OVER and not settings.one_deal:
                game.next_deal()
            else:
                self.over = phase > at.PLAYING
        else:
            try:
                checked_card(state, action)
            except IllegalMove as error:
                if not forfeit:
                    raise
                warnings.warn(f"Illegal move, so the game is forfeited: {error}", stacklevel=3)
            pay_forfeit(state, settings.reward, rewards)
            self.over = True
            self.events = earlier
        paid: list[float] = rewards.tolist()
        return paid

    def observe(self, seat: int) -> dict[str, NDArray[np.int8]]:
        seen = np.empty(observation.SIZE, np.int8)
        mask = np.empty(52, np.int8)
        observe_seat(self.game.state, seat, self._view, seen, mask)
        if self.over:
            mask[:] = 0
        return {"observation": seen, "action_mask": mask}

    def scores(self) -> NDArray[np.int64]:
        return self.game.state[at.SCORES : at.SCORES + self.settings.players].astype(np.int64)

    def info(self) -> dict[str, Any]:
        return {"scores": self.scores(), "shown": self.shown.copy()}

    def render(self, seat: int | None) -> str | NDArray[np.uint8] | None:
        """What `seat` has seen, or with None the whole table."""
        row = self.game.state if seat is None else view_as_seated(self.game.state, seat)
        return render(row, self.events, self.over, self.render_mode)


def card_number(action: Any) -> int:
    """An action as an int from 0 to 51, legal or not."""
    try:
        return whole_number("an action (a card)", action, 0, 51)
    except BadInput as error:
        raise IllegalMove(str(error)) from None
