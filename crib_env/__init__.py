"""Cribbage: cards, counting, rules and environments."""

from typing import TYPE_CHECKING, Any

import pettingzoo

from crib_env.deck.cards import card_text, parse_cards
from crib_env.deck.counting import score_hand
from crib_env.errors import BadInput, IllegalMove
from crib_env.moved import on_first_use

__version__ = "0.2.0"

if TYPE_CHECKING:
    from crib_env.engine.game import Game
    from crib_env.engine.playouts import random_playouts
    from crib_env.engine.reading import View
    from crib_env.envs.aec import env, raw_env
    from crib_env.envs.batch import BatchEnv

__all__ = [
    "BadInput",
    "BatchEnv",
    "Game",
    "IllegalMove",
    "View",
    "card_text",
    "env",
    "parse_cards",
    "random_playouts",
    "raw_env",
    "score_hand",
]

# Imported on first use: they need Numba, and counting a hand should not wait for it.
_COMPILED = {
    "BatchEnv": "envs.batch",
    "Game": "engine.game",
    "View": "engine.reading",
    "env": "envs.aec",
    "random_playouts": "engine.playouts",
    "raw_env": "envs.aec",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        return on_first_use(__name__, name, _COMPILED)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


pettingzoo.register("aec", "crib/cribbage-v0", "crib_env.envs.aec:env")
