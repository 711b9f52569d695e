"""Cribbage: cards, counting, rules and environments."""

import importlib
from typing import TYPE_CHECKING, Any

import pettingzoo

from crib_env.cards import card_text, parse_cards
from crib_env.counting import score_hand
from crib_env.errors import BadInput, IllegalMove

if TYPE_CHECKING:
    from crib_env.aec import env, raw_env
    from crib_env.batch import BatchEnv
    from crib_env.game import Game
    from crib_env.playouts import random_playouts

__all__ = [
    "BadInput",
    "BatchEnv",
    "Game",
    "IllegalMove",
    "card_text",
    "env",
    "parse_cards",
    "random_playouts",
    "raw_env",
    "score_hand",
]

# Imported on first use: they need Numba, and counting a hand should not wait for it.
_COMPILED = {
    "BatchEnv": "batch",
    "Game": "game",
    "env": "aec",
    "random_playouts": "playouts",
    "raw_env": "aec",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _COMPILED:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_COMPILED[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


pettingzoo.register("aec", "crib/cribbage-v0", "crib_env.aec:env")
