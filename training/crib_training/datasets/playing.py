"""A dataset from games that agents play now."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Moves
from crib_agents.league import mixture
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.bits import rank_of
from crib_env.engine.checks import whole_number
from crib_env.envs.batch import BatchEnv
from crib_env.kernels.rng import mix, seed_key
from crib_env.observation import views_from
from crib_training.datasets.trajectories import Dataset, Steps, dataset_of

MAX_GAMES = 50_000  # A two-handed game takes 50 KB of memory.


def played_dataset(
    agent: Any,
    games: int,
    seed: int = 0,
    opponent: Any = None,
    on_games: Callable[[int], None] = lambda ended: None,
    **settings: Any,
) -> Dataset:
    """The agent's steps in every seat or, against an `opponent`, on seat 0's side.

    `settings` are `BatchEnv`'s arguments. `on_games` is told how many more games have ended.
    """
    env = BatchEnv(whole_number("games", games, 1, MAX_GAMES), seed, **settings)
    sides = np.array([rules.side_of(env.players, seat) for seat in range(env.players)])
    is_agents = (sides == 0) | (opponent is None)  # by seat
    with contextlib.ExitStack() as stack:
        players = []
        for number, spec in enumerate([agent] if opponent is None else [agent, opponent]):
            key = mix(seed_key(seed, "dataset"), number)
            player = stack.enter_context(contextlib.closing(mixture([spec])))
            player.check_players(env.players)
            players.append((player.seeded(key), key))

        short_deck = bool(settings.get("ranks"))
        parts = []
        step = env.reset()
        playing = np.arange(env.num_games)
        second_cards = np.full(env.num_games, at.NONE)  # of discards that are half made
        while len(playing):
            views = views_from(step.observation[playing])
            seats = step.seat[playing]
            cards = second_cards[playing]
            second_cards[:] = at.NONE
            to_ask = cards == at.NONE
            for (player, key), own in zip(players, (is_agents[seats], ~is_agents[seats]), strict=False):
                if (rows := to_ask & own).any():
                    moves = player.choose_in_games(key, playing[rows], views[rows])
                    cards[rows], second_cards[playing[rows]] = _card_by_card(moves, short_deck)
            actions = env.random_actions()  # A game that has ended has restarted, and is ignored.
            actions[playing] = cards
            step = env.step(actions)
            paid = np.pad(step.rewards[playing], ((0, 0), (0, at.MAX_SEATS - env.players)))
            nobody = np.zeros(len(playing), np.bool_)
            parts.append(Steps(playing, seats, views, cards, paid, nobody, is_agents[seats]))
            on_games(int(step.done[playing].sum()))
            playing = playing[~step.done[playing]]
    return dataset_of(parts)


def _card_by_card(moves: Moves, short_deck: bool) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
    """Each move's first and second card. The lower of two goes first, as when an agent is asked to `act`."""
    if short_deck:  # Suits shift as cards go, but a rank's lowest card is held as long as any is.
        moves = np.where(moves == at.NONE, at.NONE, 4 * rank_of(moves))
    two_cards = moves[:, 1] != at.NONE
    return np.where(two_cards, moves.min(axis=1), moves[:, 0]), np.where(
        two_cards, moves.max(axis=1), at.NONE
    )
