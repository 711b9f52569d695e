"""The shipped agent's features in place of the plain observation. They are worked out from it alone."""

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
from crib_agents.gym.gym_env import Seen
from crib_env.errors import BadInput
from crib_env.observation import views_from

FEATURES = DENSE_SIZE
_BOUND = 64


def features_of(observation: ArrayLike) -> NDArray[np.float32]:
    """The features of one plain observation, or of a batch. They are all 0 for a seat that is not to move."""
    features = dense_features(views_from(np.atleast_2d(observation)))
    return features[0] if np.ndim(observation) == 1 else features


def with_features(env: Any) -> Any:
    """Wrap a PettingZoo, Gymnasium or vector environment, so that it observes `features_of`."""
    if isinstance(env, AECEnv):
        return AecFeatures(env)
    if isinstance(env, VectorEnv):
        return VectorFeatures(env)
    if isinstance(env, gymnasium.Env):
        return Features(env)
    raise BadInput(f"cannot wrap a {type(env).__name__}: with a BatchEnv, call features_of(step.observation)")


def _space() -> spaces.Dict:
    return spaces.Dict(
        observation=spaces.Box(-_BOUND, _BOUND, (FEATURES,), np.float32),
        action_mask=spaces.Box(0, 1, (52,), np.int8),
    )


def _converted(seen: Any) -> Seen:
    return {"observation": features_of(seen["observation"]), "action_mask": seen["action_mask"]}


class Features(gymnasium.ObservationWrapper[Seen, Any, Seen], gymnasium.utils.RecordConstructorArgs):
    def __init__(self, env: gymnasium.Env[Seen, Any]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self.observation_space = _space()

    def observation(self, observation: Seen) -> Seen:
        return _converted(observation)

    def action_masks(self) -> Any:
        return self.env.get_wrapper_attr("action_masks")()


class VectorFeatures(VectorWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        super().__init__(env)
        self.single_observation_space = _space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        seen, info = self.env.reset(seed=seed, options=options)
        return _converted(seen), info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        seen, rewards, terminated, truncated, info = self.env.step(actions)
        if "final_obs" in info:
            last = info["final_obs"][info["_final_obs"]]
            for each, features in zip(last, features_of([each["observation"] for each in last]), strict=True):
                each["observation"] = features
        return _converted(seen), rewards, terminated, truncated, info

    def action_masks(self) -> Any:
        return self.unwrapped.action_masks()  # type: ignore[attr-defined]


class AecFeatures(BaseWrapper[str, Any, Any]):
    def __init__(self, env: AECEnv[str, Any, Any]) -> None:
        super().__init__(env)
        self.observation_spaces = {agent: _space() for agent in env.possible_agents}

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def observe(self, agent: str) -> Seen:
        return _converted(self.env.observe(agent))
