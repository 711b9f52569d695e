"""Many games side by side: the arrays under `BatchEnv` and the Gymnasium vector environment."""

import secrets
from collections.abc import Mapping
from typing import Any

import numpy as np

from crib_env import layout as at
from crib_env.engine.checks import whole_number
from crib_env.engine.scoring import rank_points
from crib_env.engine.short_deck import set_short_ranks
from crib_env.envs import stepping
from crib_env.envs.first_deal import read_batch_options
from crib_env.envs.settings import Settings
from crib_env.errors import BadInput
from crib_env.kernels.devices import Array, Runner
from crib_env.kernels.rng import seed_key
from crib_env.layout import Rows

MAX_GAMES = 10**8


class Slots:
    """A slot holds one game at a time: its state, and the counters that `stepping.py` names."""

    counters: Array

    def __init__(self, count: int, seed: int | None, settings: Settings, backend: Runner) -> None:
        self.count = whole_number("the number of games", count, 1, MAX_GAMES)
        self.settings = settings
        self.backend = backend
        blank = np.zeros(at.SIZE, np.int8)  # A restart keeps these three.
        blank[at.PLAYERS] = settings.players
        blank[at.TARGET] = settings.target
        set_short_ranks(blank, settings.ranks)
        self.states = backend.put(np.tile(blank, (self.count, 1)))
        self._points = backend.put(rank_points())
        self._reseed(secrets.randbits(63) if seed is None else seed)
        self._started = False

    def __getstate__(self) -> dict[str, Any]:
        arrays = {name: self.backend.get(getattr(self, name)) for name in ("states", "counters")}
        return vars(self) | arrays | {"_points": None}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        self.states = self.backend.put(self.states)
        self.counters = self.backend.put(self.counters)
        self._points = self.backend.put(rank_points())

    def reset(self, seed: int | None, options: Mapping[str, Any] | None) -> Rows | None:
        """Without a seed, each slot goes on to its next game. Returns the options as `restart` takes them."""
        setups = read_batch_options(options, self.settings, self.count)
        if seed is not None:
            self._reseed(seed)
        self.restart(self.backend.put(np.arange(self.count)), setups)
        self._started = True
        return setups

    def started_states(self) -> Array:
        if not self._started:
            raise BadInput("there are no games yet: call reset() first")
        return self.states

    def restart(self, games: Array, setups: Rows | None = None) -> None:
        arguments = games, self.states, self.counters, self.key
        self.backend.run(stepping.restart_games, len(games), *arguments)
        if setups is not None:
            self.backend.run(stepping.arrange_games, len(games), *arguments, self.backend.put(setups))

    def stepping_arguments(self) -> tuple[Any, ...]:
        """What `step_games` and `play_or_forfeit` take first."""
        return (
            self.states,
            self.counters,
            self.key,
            self.settings.reward,
            self.settings.one_deal,
            self._points,
        )

    def _reseed(self, seed: int) -> None:
        self.key = seed_key(seed)
        counters = np.zeros((self.count, stepping.COUNTERS), np.int64)
        counters[:, stepping.GAME] = np.arange(self.count) - stepping.GAME_STRIDE
        self.counters = self.backend.put(counters)
