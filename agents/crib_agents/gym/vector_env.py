"""The native Gymnasium vector environment. It steps every game, and asks each opponent, in one batch."""

import warnings
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from crib_agents.gym.gym_env import Seen, gymnasium_seed
from crib_agents.gym.pool import Pool
from crib_env import layout as at
from crib_env.engine.views import mover_views
from crib_env.envs.actions import checked_actions
from crib_env.envs.settings import RENDER_FPS, check_choice, observation_space, read_settings
from crib_env.envs.slots import Slots
from crib_env.envs.stepping import Flags, Ints, play_or_forfeit, write_seat_views
from crib_env.errors import BadInput, IllegalMove
from crib_env.kernels.backends import Threads
from crib_env.layout import Rows
from crib_env.moved import restore
from crib_env.observation import observe
from crib_env.render.text import render

_AUTORESET_MODES = (AutoresetMode.SAME_STEP.value, AutoresetMode.NEXT_STEP.value)


class CribbageVectorEnv(VectorEnv[Seen, Any, Any]):
    """Games restart in the step that ends them unless told otherwise, so that every mask has a legal card."""

    metadata = {  # noqa: RUF012
        "render_modes": ["ansi", "rgb_array"],
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.SAME_STEP,
    }

    __setstate__ = restore

    def __init__(
        self,
        num_envs: int = 1,
        opponent: Any = "expected",
        players: int = 2,
        target: int = 121,
        reward: str = "win",
        episode: str = "game",
        render_mode: str | None = None,
        seat: int = 0,
        partner: Any = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
    ) -> None:
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        check_choice("autoreset_mode", mode, _AUTORESET_MODES)
        check_choice("render_mode", render_mode, (None, *self.metadata["render_modes"]))
        self.metadata = self.metadata | {"autoreset_mode": AutoresetMode(mode)}
        self._slots = Slots(num_envs, None, read_settings(players, target, reward, episode), Threads(1))
        self._others = Pool(opponent, partner, seat, players)
        self.num_envs, self.seat, self.render_mode = self._slots.count, self._others.seat, render_mode
        self.single_observation_space, self.single_action_space = observation_space(), spaces.Discrete(52)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._done = np.zeros(self.num_envs, np.bool_)
        self._rewards = np.zeros((self.num_envs, players), np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Seen, dict[str, Any]]:
        seed = gymnasium_seed(seed)
        self._slots.reset(seed, options)
        super().reset(seed=seed)
        self._done[:] = False
        self._drawn = self._others.draw(self.num_envs, self.np_random)
        self._play_others()
        return self._observe(slice(None)), self._info(np.ones(self.num_envs, np.bool_))

    def step(self, actions: Any) -> tuple[Seen, NDArray[np.float32], Flags, Flags, dict[str, Any]]:
        cards, going = checked_actions(actions, self.num_envs), np.flatnonzero(~self._done)
        if (self._states()[going, at.TURN] != self.seat).any():
            raise BadInput("an opponent failed to move, so these games cannot go on: call reset()")
        self._rewards[:] = 0
        self._restart_finished()
        if len(self._play(going, cards[going])):
            warnings.warn("Illegal move, so the game is forfeited: see action_mask", stacklevel=2)
        self._play_others()
        done = self._done.copy()
        info: dict[str, Any] = {}
        if self.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP and done.any():
            final, last = np.full(self.num_envs, None), self._observe(done)
            final[done] = [
                dict(zip(last, arrays, strict=True)) for arrays in zip(*last.values(), strict=True)
            ]
            info = {"final_obs": final, "_final_obs": done.copy()}
            info |= {"final_info": self._info(done), "_final_info": done.copy()}
            self._restart_finished()
            self._play_others()
        info |= self._info(np.ones_like(done))
        return self._observe(slice(None)), self._rewards[:, self.seat].copy(), done, np.zeros_like(done), info

    def action_masks(self) -> Flags:
        masks: Flags = self._observe(slice(None))["action_mask"].astype(np.bool_)
        return masks

    def render(self) -> tuple[Any, ...]:
        """The learner's view of each game."""
        views = self._views(slice(None))
        return tuple(
            render(view, (), over, self.render_mode)
            for view, over in zip(views, self._done.tolist(), strict=True)
        )

    def close_extras(self, **_: Any) -> None:
        if hasattr(self, "_others"):  # Gymnasium also closes an environment that refused its arguments.
            self._others.close()

    def _states(self) -> Rows:
        states: Rows = self._slots.started_states()
        return states

    def _play(self, games: Ints, cards: NDArray[np.integer[Any]]) -> Ints:
        """Returns the games that were forfeited."""
        legal = np.empty(len(games), np.bool_)
        arguments = *self._slots.stepping_arguments(), games, cards.astype(np.int64)
        play_or_forfeit(len(games), *arguments, self._rewards, self._done, legal)
        return games[~legal]

    def _play_others(self) -> None:
        states = self._states()
        while len(games := np.flatnonzero(~self._done & (states[:, at.TURN] != self.seat))):
            moves = self._others.choose(mover_views(states[games]), self._drawn[games], self.np_random)
            two = moves[:, 1] != at.NONE
            if len(self._play(games, moves[:, 0])) or len(self._play(games[two], moves[two, 1])):
                raise IllegalMove("an opponent chose an illegal card")

    def _restart_finished(self) -> None:
        if len(games := np.flatnonzero(self._done)):
            self._slots.restart(games)
            self._drawn[games] = self._others.draw(len(games), self.np_random)
            self._done[:] = False

    def _views(self, games: Flags | slice) -> Rows:
        states = self._states()[games]
        views = np.empty_like(states)
        write_seat_views(len(states), states, self.seat, views)
        return views

    def _observe(self, games: Flags | slice) -> Seen:
        seen, masks = observe(self._views(games))
        masks[self._done[games]] = 0
        return {"observation": seen, "action_mask": masks}

    def _info(self, given: Flags) -> dict[str, Any]:
        scores = self._states()[:, at.SCORES : at.SCORES + self._slots.settings.players].astype(np.int64)
        return {
            "scores": scores,
            "_scores": given.copy(),
            "opponent": self._drawn.copy(),
            "_opponent": given.copy(),
        }
