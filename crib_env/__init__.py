"""Cribbage: cards, counting, rules and environments."""

import lazy_loader
import pettingzoo

__version__ = "0.3.0"

# __init__.pyi lists the names. Each is imported on first use, so that counting need not wait for Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

pettingzoo.register("aec", "crib/cribbage-v0", "crib_env.envs.aec:env")
