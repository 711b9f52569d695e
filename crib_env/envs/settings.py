"""The arguments and the spaces that every environment shares."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from crib_env import observation
from crib_env.engine.checks import check_table, checked_ranks
from crib_env.envs.rewards import REWARDS
from crib_env.errors import BadInput

EPISODES = ("game", "deal")
RENDER_MODES = ("ansi", "human", "rgb_array")
RENDER_FPS = 2


@dataclass(frozen=True)
class Settings:
    players: int
    target: int
    reward: int  # an index into REWARDS
    one_deal: bool
    ranks: int = 0  # a short deck's, as a bit for each; 0 in the full game


def read_settings(
    players: int, target: int, reward: str | None, episode: str | None, ranks: str | None = None
) -> Settings:
    """`reward` and `episode` default to "win" and "game", or with a short deck to "points" and "deal"."""
    check_table(players, target)
    rank_set = checked_ranks(ranks, players, target)
    if reward is None:
        reward = "points" if rank_set else "win"
    if episode is None:
        episode = "deal" if rank_set else "game"
    check_choice("reward", reward, REWARDS)
    check_choice("episode", episode, EPISODES)
    if rank_set and (reward, episode) != ("points", "deal"):
        raise BadInput("a short deck plays one deal, and pays points: leave out reward and episode")
    if episode == "deal" and reward != "points":
        raise BadInput(f"episode='deal' needs reward='points': one deal has no winner to pay {reward!r} to")
    return Settings(int(players), int(target), REWARDS.index(reward), episode == "deal", rank_set)


def check_choice(name: str, value: Any, choices: tuple[str | None, ...]) -> None:
    if not isinstance(value, str | None) or value not in choices:
        raise BadInput(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r:.40}")


def checked_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise BadInput(f"{name} must be True or False, not {value!r:.40}")
    return bool(value)


def observation_space() -> spaces.Dict:
    return spaces.Dict(
        observation=spaces.Box(0, observation.upper_bounds(), dtype=np.int8),
        action_mask=spaces.Box(0, 1, (52,), np.int8),
    )
