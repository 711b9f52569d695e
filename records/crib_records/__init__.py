"""Games between people: their records, scoresheets and house rules, and notes taken at a real board."""

import lazy_loader

from crib_env import __version__ as __version__

# __init__.pyi lists the names. Each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
