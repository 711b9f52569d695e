"""A Gymnasium vector environment of ours as a Stable-Baselines3 `VecEnv`."""

import time
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from crib_env.errors import BadInput


class CribbageVecEnv(VecEnv):
    """It reports each episode as SB3's `Monitor` would. The games share one seed, and their attributes."""

    def __init__(self, envs: VectorEnv[Any, Any, Any]) -> None:
        self.envs: Any = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self._returns = np.zeros(self.num_envs)
        self._lengths = np.zeros(self.num_envs, np.int64)
        self._start = time.monotonic()

    def reset(self) -> Any:
        if any(_differ(options, self._options[0]) for options in self._options[1:]):
            raise BadInput(
                "the games share their reset options: give one dict, with a row of scores for each"
            )
        seen, info = self.envs.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        self.reset_infos = _by_game(info)
        return seen

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        seen, rewards, terminated, truncated, info = self.envs.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        infos = _by_game(info)
        done = terminated | truncated
        for game in np.flatnonzero(done).tolist():
            seconds = round(time.monotonic() - self._start, 6)
            self.reset_infos[game] = infos[game]
            infos[game] = {name: info["final_info"][name][game] for name in infos[game]} | {
                "terminal_observation": info["final_obs"][game],
                "TimeLimit.truncated": not terminated[game],
                "episode": {"r": float(self._returns[game]), "l": int(self._lengths[game]), "t": seconds},
            }
        self._returns[done] = self._lengths[done] = 0
        return seen, rewards, done, infos

    def action_masks(self) -> Any:
        return self.envs.action_masks()

    def set_opponent(self, opponent: Any) -> None:
        """Play this agent, or one drawn from this list, from each game's next episode on."""
        self.envs.unwrapped.set_opponent(opponent)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **keywords: Any) -> Any:
        """The method is called once, for all the games. `action_masks` answers for each."""
        if method_name == "set_opponent":
            self._check_all(indices)
        answers = getattr(self.envs.unwrapped, method_name)(*args, **keywords)
        if answers is None:
            answers = [None] * self.num_envs
        return answers if indices is None else [answers[game] for game in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.envs.unwrapped, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._check_all(indices)
        self.envs.unwrapped.set_attr(attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def get_images(self) -> list[Any]:
        return list(self.envs.render())

    def close(self) -> None:
        self.envs.close()

    def _check_all(self, indices: VecEnvIndices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise BadInput("the games share their attributes, so one cannot be set for only some")


def _by_game(info: dict[str, Any]) -> list[dict[str, Any]]:
    games: list[dict[str, Any]] = [{} for _ in range(len(info["scores"]))]
    for name, rows in info.items():
        if not name.startswith(("_", "final_")):
            for game, row in zip(games, rows, strict=True):
                game[name] = row
    return games


def _differ(options: dict[str, Any], other: dict[str, Any]) -> bool:
    return options is not other and repr(options) != repr(other)
