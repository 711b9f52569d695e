"""The native Gymnasium vector environment. It steps every game, and asks each opponent, in one batch."""

import warnings
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from crib_agents.gym.common import AgainstAgents, checked_seed
from crib_agents.gym.pool import MOST_GAMES_SKIPPED, NEVER_MOVES, Pool
from crib_agents.gym.same_step import FinalObservations, warn_of_wrong_lengths
from crib_env import layout as at
from crib_env.engine.checks import whole_number
from crib_env.engine.shown import nothing_shown
from crib_env.envs.actions import checked_actions
from crib_env.envs.first_deal import read_batch_options
from crib_env.envs.flat import flat_space, flattened
from crib_env.envs.settings import RENDER_FPS, check_choice, checked_flag, observation_space, read_settings
from crib_env.envs.slots import Slots
from crib_env.envs.stepping import Flags, Ints, play_or_forfeit, write_seat_views
from crib_env.errors import BadInput, IllegalMove
from crib_env.kernels.backends import Threads
from crib_env.layout import Rows
from crib_env.observation import Mask, Observation, observe
from crib_env.render.text import render

_AUTORESET_MODES = {spelling: mode for mode in AutoresetMode for spelling in (mode.name, mode.value)}

_FIXED_ARGUMENTS = (
    "players",
    "target",
    "reward",
    "episode",
    "seat",
    "partner",
    "learn",
    "helper",
    "flat",
    "ranks",
)


class CribbageVectorEnv(AgainstAgents, VectorEnv[Any, Any, Any]):
    """Version 0, whose games restart in the step that ends them unless told otherwise."""

    metadata = {  # noqa: RUF012
        "render_modes": ["ansi", "rgb_array"],
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.SAME_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        opponent: Any = "expected",
        players: int = 2,
        target: int = 121,
        reward: str | None = None,
        episode: str | None = None,
        render_mode: str | None = None,
        seat: int = 0,
        partner: Any = None,
        autoreset_mode: AutoresetMode | str | None = None,
        learn: str = "all",
        helper: Any = "net",
        flat: bool = False,
        max_episode_steps: int | None = None,
        ranks: str | None = None,
    ) -> None:
        if autoreset_mode is None:
            autoreset_mode = self.metadata["autoreset_mode"]
        spelling = autoreset_mode.name if isinstance(autoreset_mode, AutoresetMode) else autoreset_mode
        check_choice("autoreset_mode", spelling, tuple(_AUTORESET_MODES))
        check_choice("render_mode", render_mode, (None, *self.metadata["render_modes"]))
        self.autoreset_mode = _AUTORESET_MODES[spelling]
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._most_steps: int | None = None
        if max_episode_steps not in (None, -1):  # To Gymnasium, -1 is no limit.
            self._most_steps = whole_number("max_episode_steps", max_episode_steps, 1, 1 << 62)
        self._flat = checked_flag("flat", flat)
        self._slots = Slots(
            num_envs, None, read_settings(players, target, reward, episode, ranks), Threads(1)
        )
        self.num_envs = self._slots.count
        self._others = Pool(self.num_envs, opponent, partner, seat, players, learn, helper)
        self.seat = self._others.seat
        self.render_mode = render_mode
        self.single_observation_space = flat_space() if flat else observation_space()
        self.single_action_space = spaces.Discrete(52)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._done = np.zeros(self.num_envs, np.bool_)
        self._rewards = np.zeros((self.num_envs, self._slots.settings.players), np.float32)  # not yet paid
        self._steps = np.zeros(self.num_envs, np.int64)
        self._shown = nothing_shown(self.num_envs)
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            warn_of_wrong_lengths()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start every game, or those in `options["reset_mask"]`."""
        seed = checked_seed(seed)
        chosen, options = self._split_reset_mask(options)
        if chosen.all():
            setups = self._slots.reset(self._seed_of_cards(seed), options)
            self._has_dealt = True
            super().reset(seed=seed)
            self._begin_episodes(np.arange(self.num_envs))
        elif seed is None and self._has_dealt:
            setups = read_batch_options(options, self._slots.settings, self.num_envs)
            self._restart(chosen, setups)
        else:
            raise BadInput("the games share one seed, so the first reset, or one with a seed, is of them all")
        for _ in range(MOST_GAMES_SKIPPED):
            self._play_others()
            if not (over_already := self._done & chosen).any():
                return self._observations_and_info(np.ones_like(chosen))
            self._restart(over_already, setups)
        raise BadInput(NEVER_MOVES)

    def step(self, actions: Any) -> tuple[Any, NDArray[np.float32], Flags, Flags, dict[str, Any]]:
        cards = checked_actions(actions, self.num_envs)
        ended = self._done | self._out_of_steps()
        if self.autoreset_mode == AutoresetMode.DISABLED and ended.any():
            raise IllegalMove(f'game {ended.argmax()} is over: call reset(options={{"reset_mask": ended}})')
        going = np.flatnonzero(~ended)
        if not self._others.leaves_to_learner(self._states())[going].all():
            raise BadInput("an opponent failed to move, so these games cannot go on: call reset()")
        self._restart(ended)
        if len(self._play(going, cards[going])):
            warnings.warn("Illegal move, so the game is forfeited: see action_mask", stacklevel=2)
        self._play_others()
        # What a new game pegs before the learner's first move is paid with that move.
        rewards = np.where(ended, np.float32(0), self._rewards[:, self.seat])
        self._rewards *= ended[:, None]
        self._steps += ~ended
        done = self._done.copy()
        truncated = self._out_of_steps()
        restarts_now = self.autoreset_mode == AutoresetMode.SAME_STEP
        final = self._restart_in_this_step(done | truncated) if restarts_now else {}
        seen, info = self._observations_and_info(np.ones_like(done))
        return seen, rewards, done, truncated, final | info

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """An attribute, once for each game, as Gymnasium's own vector environments give it."""
        return (getattr(self, name),) * self.num_envs

    def set_attr(self, name: str, value: Any) -> None:
        """The games share the value. So a list of opponents is a league, and not one for each game."""
        if name in _FIXED_ARGUMENTS:
            raise BadInput(f"{name} is fixed when the environment is made: only opponent can be changed")
        setattr(self, name, value)

    def action_masks(self) -> Flags:
        masks: Flags = self._observe(slice(None))[1].astype(np.bool_)
        return masks

    def views(self) -> Rows:
        """The learner's view of each game, as an agent's `choose` takes them."""
        return self._views(slice(None))

    def render(self) -> tuple[Any, ...]:
        """The learner's view of each game."""
        views = self.views()
        return tuple(
            render(view, (), over, self.render_mode)
            for view, over in zip(views, self._done.tolist(), strict=True)
        )

    def close_extras(self, **_: Any) -> None:
        if hasattr(self, "_others"):  # Gymnasium also closes an environment that refused its arguments.
            self._others.close()

    def _states(self) -> Rows:
        states: Rows = self._slots.started_states()
        return states

    def _play(self, games: Ints, cards: NDArray[np.integer[Any]]) -> Ints:
        """Play a card in each of these games. Returns those that were forfeited."""
        legal = np.empty(len(games), np.bool_)
        arguments = *self._slots.stepping_arguments(), games, cards.astype(np.int64)
        play_or_forfeit(len(games), *arguments, self._rewards, self._done, self._shown, legal)
        return games[~legal]

    def _play_others(self) -> None:
        states = self._states()
        while len(games := np.flatnonzero(~self._done & ~self._others.leaves_to_learner(states))):
            first, second = self._others.choose(games, states[games], self.np_random)
            two = second != at.NONE
            if len(self._play(games, first)) or len(self._play(games[two], second[two])):
                raise IllegalMove("an opponent chose an illegal card")

    def _split_reset_mask(self, options: dict[str, Any] | None) -> tuple[Flags, dict[str, Any] | None]:
        """The games to reset, and the other options."""
        if not isinstance(options, dict) or "reset_mask" not in options:
            return np.ones_like(self._done), options
        others = dict(options)
        chosen = np.asarray(others.pop("reset_mask"))
        if chosen.shape != self._done.shape or chosen.dtype != np.bool_:
            raise BadInput(f"reset_mask must be {self.num_envs} booleans, one for each game")
        return chosen, others

    def _out_of_steps(self) -> Flags:
        return np.zeros_like(self._done) if self._most_steps is None else self._steps >= self._most_steps

    def _restart_in_this_step(self, ended: Flags) -> dict[str, Any]:
        """Returns the entries of `info` that tell how these games ended."""
        if not ended.any():
            return {}
        last, info = self._observations_and_info(ended)
        self._restart(ended)
        self._play_others()
        final = {"final_obs": FinalObservations.of(last, ended), "final_info": info}
        return final | {f"_{name}": ended.copy() for name in final}

    def _restart(self, ended: Flags, setups: Rows | None = None) -> None:
        if len(games := np.flatnonzero(ended)):
            self._slots.restart(games, setups)
            self._begin_episodes(games)

    def _begin_episodes(self, games: Ints) -> None:
        self._others.draw(games, self.np_random)
        self._done[games] = False
        self._shown[games] = at.NONE
        self._rewards[games] = 0
        self._steps[games] = 0

    def _views(self, games: Flags | slice) -> Rows:
        states = self._states()[games]
        views = np.empty_like(states)
        write_seat_views(len(states), states, self.seat, views)
        return views

    def _observe(self, games: Flags | slice) -> tuple[Observation, Mask]:
        seen, masks = observe(self._views(games))
        masks[self._done[games]] = 0
        return seen, masks

    def _observations_and_info(self, games: Flags) -> tuple[Any, dict[str, Any]]:
        """The observations of just these games, and the info of all, with these marked as given."""
        seen, masks = self._observe(slice(None) if games.all() else games)
        scores = self._states()[:, at.SCORES : at.SCORES + self._slots.settings.players].astype(np.int64)
        info: dict[str, Any] = {
            "scores": scores,
            "shown": self._shown.copy(),
            "opponent": self._others.entries.copy(),
        }
        if self._flat:
            info["action_mask"] = np.zeros((self.num_envs, 52), np.int8)
            info["action_mask"][games] = masks
        info |= {f"_{name}": games.copy() for name in info}
        return flattened(seen) if self._flat else {"observation": seen, "action_mask": masks}, info


class CribbageVectorEnvV1(CribbageVectorEnv):
    """Version 1, whose games restart in the next step, as in Gymnasium's own vector environments."""

    metadata = CribbageVectorEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}
