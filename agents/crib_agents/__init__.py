"""Cribbage players, and the Gymnasium environment that seats them."""

from typing import TYPE_CHECKING, Any

import gymnasium

from crib_agents.agent import Agent, MixingAgent
from crib_agents.loading import load
from crib_env import __version__ as __version__
from crib_env.moved import on_first_use

if TYPE_CHECKING:
    from crib_agents.gym.wrappers import FEATURES, FEATURES_A_CARD, features_of, sb3_vec_env, with_features

__all__ = [
    "FEATURES",
    "FEATURES_A_CARD",
    "Agent",
    "MixingAgent",
    "features_of",
    "load",
    "sb3_vec_env",
    "with_features",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """The features are imported on first use, since most programs never need them."""
        return on_first_use(__name__, name, dict.fromkeys(__all__, "gym.wrappers"))


# The environment makes the checks of Gymnasium's stock wrappers itself, and they would hide `action_masks`.
gymnasium.register(
    "crib/Cribbage-v0",
    entry_point="crib_agents.gym.gym_env:CribbageEnv",
    vector_entry_point="crib_agents.gym.vector_env:CribbageVectorEnv",
    order_enforce=False,
    disable_env_checker=True,
)
