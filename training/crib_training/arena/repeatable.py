"""Refusing an agent that samples for itself. A best response needs its policy, and would see one draw."""

import numpy as np

from crib_agents.agent import Agent, Moves
from crib_agents.core.rollouts import opening_deals
from crib_agents.simple.baselines import RandomAgent
from crib_env import layout as at
from crib_env.errors import BadInput
from crib_env.kernels.devices import CPU
from crib_env.layout import Rows
from crib_training.arena.seating import is_users

POSITIONS = 2000
# Rounding differs from one batch to another. It moves a probability a little, and now and then breaks a tie.
_ROUNDING = 0.02
_TIES = 2
_POSITIONS_A_DEAL = 7
_LATEST_START = 95  # Nobody pegs out from here before their last choice.


class NotRepeatable(BadInput):
    """An agent gave two answers to one position."""


def check_repeatable(agent: Agent, views: Rows | None = None) -> None:
    """Refuse a user's agent whose answers change when `views`, by default random ones, are asked twice."""
    if not is_users(agent):
        return
    views = _random_positions() if views is None else views
    first = agent.odds(views)
    second = agent.odds(views[::-1].copy())[::-1]  # In the same order, a generator seeded afresh would pass.
    if (changed := int((abs(first - second).max(axis=1) > _ROUNDING).sum())) > _TIES:
        raise NotRepeatable(
            f"agent {agent.name!r} changed its answer in {changed:,} of {len(views):,} positions that it was "
            "asked twice. Exploitability needs its policy, not a draw from it. Return probabilities in place "
            'of a card: 52 from act, such as the softmax of the masked logits, or {"moves": [{"cards": '
            '["4C"], "probability": 0.7}, ...]} from a bot. Turn off dropout, and keep nothing between calls'
        )


def _random_positions() -> Rows:
    player = RandomAgent()
    asked = []

    def choose(views: Rows) -> Moves:
        asked.append(views)
        return player.choose(views)

    opening_deals(CPU, 2, POSITIONS // _POSITIONS_A_DEAL, 0, choose)
    views = np.concatenate(asked)
    head_starts = np.random.default_rng(0).integers(_LATEST_START, size=(len(views), 2), dtype=np.int8)
    views[:, at.SCORES : at.SCORES + 2] += head_starts
    return views
