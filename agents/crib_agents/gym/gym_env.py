"""The Gymnasium environment: one learner, with agents in the other seats."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from crib_agents.gym.common import AgainstAgents, checked_seed
from crib_agents.gym.pool import MOST_GAMES_SKIPPED, NEVER_MOVES, Pool
from crib_agents.gym.same_step import as_final
from crib_env import layout as at
from crib_env.engine.game import Game
from crib_env.envs.episode import Episode
from crib_env.envs.flat import flat_space, flattened
from crib_env.envs.settings import RENDER_FPS, RENDER_MODES, checked_flag, observation_space, read_settings
from crib_env.errors import BadInput

_ONLY_GAME = np.zeros(1, np.int64)


class CribbageEnv(AgainstAgents, gymnasium.Env[Any, Any]):
    """A step plays the learner's card, then the others' until the learner is to move again."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        opponent: Any = "expected",
        players: int = 2,
        target: int = 121,
        reward: str | None = None,
        episode: str | None = None,
        render_mode: str | None = None,
        seat: int = 0,
        partner: Any = None,
        learn: str = "all",
        helper: Any = "net",
        flat: bool = False,
        ranks: str | None = None,
    ) -> None:
        self._episode = Episode(read_settings(players, target, reward, episode, ranks), render_mode)
        self._flat = checked_flag("flat", flat)
        self._others = Pool(1, opponent, partner, seat, players, learn, helper)
        self._unpaid = 0.0  # what was pegged before the learner's first move, to be paid with it
        self.seat = self._others.seat
        self.render_mode = render_mode
        self.observation_space = flat_space() if flat else observation_space()
        self.action_space = gymnasium.spaces.Discrete(52)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        seed = checked_seed(seed)
        self._episode.reset(self._seed_of_cards(seed), options)
        self._has_dealt = True
        super().reset(seed=seed)
        for _ in range(MOST_GAMES_SKIPPED):
            self._others.draw(_ONLY_GAME, self.np_random)
            self._unpaid = self._play_others()
            if not self._episode.over:
                return self._observation_and_info()
            self._episode.reset(None, options)
        raise BadInput(NEVER_MOVES)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        episode = self._episode
        if not episode.over and not self._others.leaves_to_learner(episode.game.state):
            raise BadInput("an opponent failed to move, so this game cannot go on: call reset()")
        reward = episode.play(action, forfeit=True)[self.seat] + self._play_others() + self._unpaid
        self._unpaid = 0.0
        seen, info = self._observation_and_info()
        return as_final(seen) if episode.over else seen, reward, episode.over, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        return self._episode.observe(self.seat)["action_mask"].astype(np.bool_)

    def clone_game(self) -> Game:
        """A copy of the game to search in. It holds the hidden cards until you `redeal` it."""
        return self._episode.game.clone()

    def render(self) -> Any:
        """The learner's view, with the others' cards face down."""
        return self._episode.render(self.seat)

    def close(self) -> None:
        self._others.close()

    def _play_others(self) -> float:
        """Returns what the learner was paid meanwhile."""
        episode = self._episode
        game = episode.game
        reward = 0.0
        while not episode.over and not self._others.leaves_to_learner(game.state):
            for cards in self._others.choose(_ONLY_GAME, game.state[None], self.np_random):
                if (card := cards.item()) != at.NONE:
                    reward += episode.play(card, forfeit=False, keep_events=True)[self.seat]
        if self.render_mode == "human":
            self.render()
        return reward

    def _observation_and_info(self) -> tuple[Any, dict[str, Any]]:
        seen = self._episode.observe(self.seat)
        info = self._episode.info() | {"opponent": int(self._others.entries[0])}
        if self._flat:
            return flattened(seen["observation"]), info | {"action_mask": seen["action_mask"]}
        return seen, info
