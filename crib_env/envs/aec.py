"""The PettingZoo environment. docs/environment.md is its specification."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from crib_env import layout as at
from crib_env.engine.game import Game
from crib_env.envs.episode import Episode
from crib_env.envs.settings import RENDER_FPS, RENDER_MODES, observation_space, read_settings
from crib_env.errors import BadInput, IllegalMove

Seen: TypeAlias = dict[str, NDArray[np.int8]]


class CribbageEnv(AECEnv[str, Seen, int | None]):
    """The environment makes the checks of PettingZoo's stock wrappers itself, since they are slow."""

    metadata = {  # noqa: RUF012
        "name": "cribbage_v0",
        "render_modes": list(RENDER_MODES),
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }

    def __init__(self, episode: Episode, forfeit: bool) -> None:
        self._episode = episode
        self._forfeit = forfeit
        self.render_mode = episode.render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(episode.settings.players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.observation_spaces = {agent: observation_space() for agent in self.possible_agents}  # type: ignore[misc]
        self.action_spaces = {agent: spaces.Discrete(52) for agent in self.possible_agents}  # type: ignore[misc]
        self.state_space = spaces.Box(at.NONE, 121, (at.SIZE,), np.int8)
        self.agents = []
        self.agent_selection = self.possible_agents[0]

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._episode.reset(seed, options)
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._skip_agent_selection = None  # type: ignore[assignment]
        self._scores = b""
        self._catch_up()

    def step(self, action: int | None) -> None:
        episode = self._episode
        if episode.over and self.agents:
            if action is not None:
                raise IllegalMove("the episode is over: step each agent with None, or call reset()")
            self._was_dead_step(action)
            return
        paid = episode.play(action, self._forfeit)
        self._cumulative_rewards[self.agent_selection] = 0.0
        self.rewards = dict(zip(self.agents, paid, strict=True))
        if any(paid):
            self._accumulate_rewards()
        if episode.over:
            self.terminations = dict.fromkeys(self.agents, True)
        self._catch_up()

    def observe(self, agent: str) -> Seen:
        if agent not in self._seats:
            raise BadInput(f"there is no agent {agent!r:.40}: they are {', '.join(self.possible_agents)}")
        return self._episode.observe(self._seats[agent])

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:  # type: ignore[override]
        self._episode.game  # noqa: B018 (it raises before the first reset)
        for _ in range(max_iter):
            if not self.agents:
                return
            yield self.agent_selection

    def state(self) -> NDArray[np.int8]:
        """Everything, hidden cards too. `crib_env.layout` names the fields."""
        return self._episode.game.state.copy()

    def clone_game(self) -> Game:
        """A copy of the game to search in. It holds the hidden cards until you `redeal` it."""
        return self._episode.game.clone()

    def render(self) -> str | NDArray[np.uint8] | None:
        """A spectator's view, with every hand face up."""
        return self._episode.render(None)

    def close(self) -> None:
        """There is nothing to release."""

    def _catch_up(self) -> None:
        """Bring what PettingZoo shows of the game up to date."""
        state = self._episode.game.state
        self.agent_selection = self.possible_agents[state.item(at.TURN)]
        # Every deal ends with a point, so the cards shown change only when the scores do.
        if (scores := state[at.SCORES : at.HELD].tobytes()) != self._scores:
            self._scores = scores
            self.infos = {agent: self._episode.info() for agent in self.agents}
        if self.render_mode == "human":
            self.render()


def env(
    players: int = 2,
    target: int = 121,
    reward: str | None = None,
    episode: str | None = None,
    render_mode: str | None = None,
    ranks: str | None = None,
) -> CribbageEnv:
    """Cribbage as a PettingZoo AEC environment. An illegal card warns and forfeits the game.

    By default an episode is a game, and pays for the win. With `ranks`, such as "5678", it is one deal of
    that short deck, and pays each seat its points less the other's.
    """
    settings = read_settings(players, target, reward, episode, ranks)
    return CribbageEnv(Episode(settings, render_mode), forfeit=True)


def raw_env(
    players: int = 2,
    target: int = 121,
    reward: str | None = None,
    episode: str | None = None,
    render_mode: str | None = None,
    ranks: str | None = None,
) -> CribbageEnv:
    """As `env`, but an illegal card raises `IllegalMove` and changes nothing."""
    settings = read_settings(players, target, reward, episode, ranks)
    return CribbageEnv(Episode(settings, render_mode), forfeit=False)
