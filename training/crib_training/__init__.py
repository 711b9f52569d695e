"""Self-play, the reference PPO and the arena."""

from crib_env import __version__ as __version__
