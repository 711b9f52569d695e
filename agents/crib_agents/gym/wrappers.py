"""Our environments in other forms: with the shipped agent's features, and as Stable-Baselines3 takes them."""

import warnings
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray
from pettingzoo import AECEnv
from pettingzoo.utils.wrappers.base import BaseWrapper

from crib_agents.features import DENSE_SIZE, dense_features
from crib_agents.features import FEATURES_A_CARD as FEATURES_A_CARD
from crib_agents.features.dense import DenseBuffer
from crib_agents.gym.same_step import WRONG_LENGTHS
from crib_agents.gym.vector_env import CribbageVectorEnv
from crib_env.envs.flat import unflattened
from crib_env.envs.settings import checked_flag
from crib_env.errors import BadInput
from crib_env.observation import views_from

FEATURES = DENSE_SIZE
_BOUND = 64


def features_of(observation: ArrayLike) -> NDArray[np.float32]:
    """The features of one plain observation, or of a batch. They are all 0 for a seat that is not to move."""
    features = dense_features(views_from(np.atleast_2d(observation)))
    return features[0] if np.ndim(observation) == 1 else features


def with_features(env: Any, copy: bool = True) -> Any:
    """Wrap a PettingZoo, Gymnasium or vector environment, so that it observes `features_of`.

    With `copy=False`, a vector environment gives the same array at every step: never write on it.
    """
    if isinstance(env, AECEnv):
        return AecFeatures(env)
    if isinstance(env, VectorEnv):
        return VectorFeatures(env, copy)
    if isinstance(env, gymnasium.Env):
        return Features(env)
    raise BadInput(f"cannot wrap a {type(env).__name__}: with a BatchEnv, call features_of(step.observation)")


def _space(plain: spaces.Space[Any]) -> spaces.Space[Any]:
    """Features go where the plain observation was: beside the mask, or flat."""
    features = spaces.Box(-_BOUND, _BOUND, (FEATURES,), np.float32)
    if isinstance(plain, spaces.Dict):
        return spaces.Dict(observation=features, action_mask=plain["action_mask"])
    return features


def _plain(seen: Any) -> Any:
    return seen["observation"] if isinstance(seen, Mapping) else unflattened(seen)


def _holding(features: NDArray[np.float32], seen: Any) -> Any:
    """An observation of the same form as `seen`, with features in place of the plain one."""
    if isinstance(seen, dict):
        return type(seen)(observation=features, action_mask=seen["action_mask"])
    return features


def _converted(seen: Any) -> Any:
    return _holding(features_of(_plain(seen)), seen)


class Features(gymnasium.ObservationWrapper[Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self.observation_space = _space(env.observation_space)

    def observation(self, observation: Any) -> Any:
        return _converted(observation)

    def action_masks(self) -> Any:
        return self.env.get_wrapper_attr("action_masks")()

    @property
    def opponent(self) -> Any:
        return self.env.get_wrapper_attr("opponent")

    @opponent.setter
    def opponent(self, opponent: Any) -> None:
        self.set_opponent(opponent)

    def set_opponent(self, opponent: Any) -> None:
        self.env.get_wrapper_attr("set_opponent")(opponent)


class VectorFeatures(VectorWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any], copy: bool = True) -> None:
        super().__init__(env)
        self.single_observation_space = _space(env.single_observation_space)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.autoreset_mode = env.metadata["autoreset_mode"]  # TorchRL looks for it here.
        self._buffer = None if checked_flag("copy", copy) else DenseBuffer(self.num_envs)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        seen, info = self.env.reset(seed=seed, options=options)
        return self._converted(seen), info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        seen, rewards, terminated, truncated, info = self.env.step(actions)
        if "final_obs" in info:
            final = info["final_obs"]
            games = np.flatnonzero(info["_final_obs"])
            final_features = features_of([_plain(final[game]) for game in games])
            for game, features in zip(games, final_features, strict=True):
                final[game] = _holding(features, final[game])
        return self._converted(seen), rewards, terminated, truncated, info

    def action_masks(self) -> Any:
        env: Any = self.unwrapped
        return env.action_masks() if hasattr(env, "action_masks") else np.stack(env.call("action_masks"))

    def set_opponent(self, opponent: Any) -> None:
        env: Any = self.unwrapped
        env.set_opponent(opponent) if hasattr(env, "set_opponent") else env.call("set_opponent", opponent)

    def get_attr(self, name: str) -> Any:
        return self.unwrapped.get_attr(name)  # type: ignore[attr-defined]

    def set_attr(self, name: str, value: Any) -> None:
        self.unwrapped.set_attr(name, value)  # type: ignore[attr-defined]

    def _converted(self, seen: Any) -> Any:
        # Straight on our own environment, there is no need to read the views back from the observations.
        views = self.env.views() if isinstance(self.env, CribbageVectorEnv) else views_from(_plain(seen))
        return _holding((self._buffer or dense_features)(views), seen)


class AecFeatures(BaseWrapper[str, Any, Any]):
    def __init__(self, env: AECEnv[str, Any, Any]) -> None:
        super().__init__(env)
        self.observation_spaces = {
            agent: _space(env.observation_space(agent)) for agent in env.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def observe(self, agent: str) -> Any:
        return _converted(self.env.observe(agent))


def sb3_vec_env(num_envs: int, features: bool = False, **options: Any) -> Any:
    """The native vector environment as a Stable-Baselines3 `VecEnv`. `options` are `crib/Cribbage-v1`'s."""
    try:
        from crib_agents.gym.sb3 import CribbageVecEnv
    except ModuleNotFoundError as error:
        if not str(error.name).startswith("stable_baselines3"):
            raise
        raise BadInput("sb3_vec_env needs Stable-Baselines3: pip install sb3-contrib") from None
    if "autoreset_mode" in options:
        raise BadInput("Stable-Baselines3 restarts a game in the step that ends it: leave out autoreset_mode")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", WRONG_LENGTHS)  # It keeps its own statistics.
        envs = CribbageVectorEnv(num_envs, **options)
    return CribbageVecEnv(VectorFeatures(envs) if checked_flag("features", features) else envs)
