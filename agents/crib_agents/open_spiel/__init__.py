"""Cribbage as the OpenSpiel game `cribbage_rl`, which importing this registers."""

import importlib.util

from crib_env.errors import BadInput

if not importlib.util.find_spec("pyspiel"):
    raise BadInput("the game cribbage_rl needs OpenSpiel: pip install open-spiel")

from crib_agents.open_spiel.game import CribbageGame
from crib_agents.open_spiel.seating import as_agent
from crib_agents.open_spiel.state import CribbageState

__all__ = ["CribbageGame", "CribbageState", "as_agent"]
