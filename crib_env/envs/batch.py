"""Many games a call. docs/environment.md is the specification."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from crib_env import layout as at
from crib_env import observation
from crib_env.engine.checks import checked_card, whole_number
from crib_env.envs import stepping
from crib_env.envs.actions import cards_on
from crib_env.envs.settings import check_choice, checked_flag, read_settings
from crib_env.envs.slots import Slots
from crib_env.errors import IllegalMove
from crib_env.kernels.backends import Gpu, Threads
from crib_env.kernels.devices import Array
from crib_env.kernels.rng import mix


@dataclass(frozen=True)
class Step:
    """Where `done`, the first three fields are of the next game, and the rest of the one that ended."""

    observation: Array  # int8 (games, observation.SIZE), of the seat to move
    action_mask: Array  # int8 (games, 52)
    seat: Array  # int64 (games,), who moves
    rewards: Array  # float32 (games, players), by seat, for this step alone
    done: Array  # bool (games,)
    scores: Array  # int64 (games, players), by seat
    deal_over: Array  # bool (games,): this step ended a deal, whether or not it ended the episode


class BatchEnv:
    """Games that each wait for a card from their seat to move. A finished game restarts by itself."""

    def __init__(
        self,
        num_games: int,
        seed: int | None = 0,
        players: int = 2,
        target: int = 121,
        reward: str | None = None,
        episode: str | None = None,
        threads: int = 1,
        device: str = "cpu",
        ranks: str | None = None,
        copy: bool = True,
    ) -> None:
        """With `copy=False`, each call writes over the arrays that the last returned, and allocates none."""
        settings = read_settings(players, target, reward, episode, ranks)
        check_choice("device", device, ("cpu", "cuda"))
        threads = whole_number("threads", threads, 1, 1024)
        self._backend: Gpu | Threads = Gpu() if device == "cuda" else Threads(threads)
        self._slots = Slots(num_games, seed, settings, self._backend)
        self.num_games = self._slots.count
        self.players = settings.players
        self._copy = checked_flag("copy", copy)
        self._buffers: dict[str, Array] = {}
        self._draws = 0

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_buffers": {}}

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Step:
        """Start new games. `options` set up the first deal of each, and not of those that follow it."""
        self._slots.reset(seed, options)
        if seed is not None:
            self._draws = 0
        scores = self.state()[:, at.SCORES : at.SCORES + self.players].astype(np.int64)
        done = np.zeros(self.num_games, np.bool_)
        rest = np.zeros(scores.shape, np.float32), done, scores, done.copy()
        return Step(*self._observe(), *map(self._backend.put, rest))

    def step(self, actions: Array) -> Step:
        """Play a card in each game. If any is illegal, raise `IllegalMove` and change no game."""
        backend = self._backend
        count = self.num_games
        states = self._slots.started_states()
        cards = cards_on(backend, actions, count)
        if (game := self._illegal_game(cards)) != at.NONE:
            try:
                checked_card(backend.get(states)[game], backend.get(cards)[game])
            except IllegalMove as error:
                raise IllegalMove(f"game {game}: {error}") from None
        results = (
            self._output("rewards", (count, self.players), np.float32),
            self._output("done", (count,), np.bool_),
            self._output("scores", (count, self.players), np.int64),
            self._output("deal_over", (count,), np.bool_),
        )
        backend.run(stepping.step_games, count, *self._slots.stepping_arguments(), cards, *results)
        return Step(*self._observe(), *results)

    def random_actions(self) -> Array:
        """A legal card for each game, uniformly. The draws follow from the seed."""
        self._slots.started_states()
        cards = self._output("cards", (self.num_games,), np.int64)
        self._draws += 1
        key = mix(self._slots.key, at.NONE)  # No game has this number.
        self._backend.run(
            stepping.pick_random_cards, self.num_games, self._slots.counters, key, self._draws, cards
        )
        return cards

    def state(self) -> NDArray[np.int8]:
        """A copy of everything, hidden cards too: (games, layout.SIZE)."""
        return self._backend.get(self._slots.started_states()).copy()

    def _illegal_game(self, cards: Array) -> int:
        """A game whose card is illegal, or NONE."""
        backend = self._backend
        found = backend.flag if isinstance(backend, Gpu) else np.empty(1, np.int64)
        found[0] = at.NONE
        backend.run(stepping.find_illegal, self.num_games, self._slots.counters, cards, found)
        if isinstance(backend, Gpu):
            backend.wait()
        return int(found[0])

    def _observe(self) -> tuple[Array, Array, Array]:
        backend = self._backend
        count = self.num_games
        in_turn = isinstance(backend, Threads) and backend.parts(count) == 1
        views = self._buffer("views", (1 if in_turn else count, at.SIZE), np.int8)
        seen = (
            self._output("observation", (count, observation.SIZE), np.int8),
            self._output("action_mask", (count, 52), np.int8),
            self._output("seat", (count,), np.int64),
        )
        backend.run(stepping.observe_movers, count, self._slots.states, self._slots.counters, views, *seen)
        return seen

    def _output(self, name: str, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        """An array to return to the caller."""
        return self._backend.empty(shape, dtype) if self._copy else self._buffer(name, shape, dtype)

    def _buffer(self, name: str, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        """The same array at every call."""
        if name not in self._buffers:
            self._buffers[name] = self._backend.empty(shape, dtype)
        return self._buffers[name]
