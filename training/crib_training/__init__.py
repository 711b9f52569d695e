"""Self-play, the reference PPO and the arena."""

import lazy_loader

from crib_env import __version__ as __version__

# __init__.pyi lists the names. Each is imported on first use, so that the arena need not wait for torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
