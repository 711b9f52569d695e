"""Cribbage players, and the Gymnasium environment that seats them."""

import gymnasium
import lazy_loader

from crib_env import __version__ as __version__

# __init__.pyi lists the names. Each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# The environment makes the checks of Gymnasium's stock wrappers itself, and they would hide `action_masks`.
for _version, _vector in enumerate(("CribbageVectorEnv", "CribbageVectorEnvV1")):
    gymnasium.register(
        f"crib/Cribbage-v{_version}",
        entry_point="crib_agents.gym.gym_env:CribbageEnv",
        vector_entry_point=f"crib_agents.gym.vector_env:{_vector}",
        order_enforce=False,
        disable_env_checker=True,
    )
