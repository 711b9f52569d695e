"""Self-play's luck-cancelled targets, card by card, for a learner of the user's own."""

import contextlib
import math
from typing import Any, NamedTuple

import numpy as np

from crib_agents.agent import Agent, no_moves
from crib_agents.core.probs import option_moves
from crib_agents.core.rollouts import make_moves, show_all
from crib_agents.core.win_table import WinTable
from crib_agents.external.answers import two_to_throw
from crib_agents.features.sparse import Floats
from crib_agents.loading import load
from crib_agents.network.net import NetAgent, ShippedNet
from crib_agents.network.values import card_values
from crib_env import layout as at
from crib_env.engine.checks import check_table, whole_number
from crib_env.engine.scoring import rank_points
from crib_env.engine.views import mover_views
from crib_env.kernels.devices import CPU
from crib_env.kernels.rng import mix, seed_key
from crib_env.layout import Rows
from crib_env.observation import Mask, Observation, observe
from crib_training.selfplay.experience import deal_next, play_deals, try_options

MAX_DEALS = 1_000_000  # about 12 GB of lessons
_DEALS_A_GAME = 10  # Each game is followed for at least this long, so that every stage of one comes up.
_MOST_GAMES = 2048


class Lessons(NamedTuple):
    """A row for each decision."""

    observation: Observation  # (n, observation.SIZE)
    action_mask: Mask  # (n, 52)
    values: Floats  # (n, 52): each card's worth in points, less the row's mean; NaN where not tried


def lessons(agent: Any, deals: int, seed: int = 0, *, players: int = 2) -> Lessons:
    """What each legal card turned out to be worth, at every choice in `deals` deals of an agent's self-play.

    `agent` is anything that `crib_agents.load` takes. Each card is tried on the same hidden cards, and the
    agent plays the deal out, so a value is noisy but unbiased. A discard of two cards gives a row for the
    first card, which the agent completes, and a row for the second after each possible first.
    """
    check_table(players, 121)
    deals = whole_number("deals", deals, 1, MAX_DEALS)
    key = seed_key(seed, "lessons")
    player = load(agent)
    with contextlib.closing(player) if isinstance(agent, str) else contextlib.nullcontext():
        player.check_players(players)
        table = (player if isinstance(player, NetAgent) else ShippedNet().network(players)).table
        games = min(math.ceil(deals / _DEALS_A_GAME), _MOST_GAMES)
        parts = []
        finished = np.zeros((games, at.SIZE), np.int8)
        for done in range(0, deals, games):
            dealt = deal_next(CPU, finished[: deals - done], int(players), mix(key, 2 * done))
            finished, batch = _play_and_try(player.seeded(mix(key, 2 * done + 1)), table, dealt)
            parts += batch
    return Lessons(*map(np.concatenate, zip(*parts, strict=True)))


def _play_and_try(agent: Agent, table: WinTable, dealt: Rows) -> tuple[Rows, list[Lessons]]:
    """Returns the deals as they ended, and their lessons."""
    decisions = play_deals(CPU, dealt, agent.choose)
    views = mover_views(decisions.states)
    targets = try_options(CPU, table, decisions, option_moves(views)[:, :, 0] != at.NONE, agent.choose)
    show_all(len(dealt), decisions.played, rank_points())
    two = two_to_throw(views)
    parts = [_centred(views[~two], card_values(views[~two], targets[~two]))]
    if two.any():
        parts += _card_by_card(agent, views[two], targets[two])
    return decisions.played, parts


def _card_by_card(agent: Agent, views: Rows, targets: Floats) -> list[Lessons]:
    """The best of a card's completions would be the luckiest, so a first card gets the agent's own."""
    rows, first = np.nonzero(observe(views)[1])
    halfway = views[rows]
    moves = no_moves(len(rows))
    moves[:, 0] = first
    make_moves(len(rows), halfway, moves)
    of_second = card_values(halfway, targets[rows])
    of_first = np.full((len(views), 52), np.nan, np.float32)
    of_first[rows, first] = of_second[np.arange(len(rows)), agent.choose(halfway)[:, 0]]
    return [_centred(views, of_first), _centred(halfway, of_second)]


def _centred(views: Rows, values: Floats) -> Lessons:
    """The luck of the deal is common to a decision's cards, so taking off their mean cancels it."""
    return Lessons(*observe(views), values - np.nanmean(values, axis=1, keepdims=True))
