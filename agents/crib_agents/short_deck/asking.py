"""Any agent's strategy on a short deck, found by asking it about every information state."""

from collections.abc import Callable

import numpy as np

from crib_agents.agent import Agent
from crib_agents.core.probs import option_moves
from crib_agents.short_deck.deck import index_in
from crib_agents.short_deck.game import Game, Table
from crib_agents.short_deck.tree import DEALER, PONE, ROLES, Indices, blank_state, choices_in
from crib_env import layout as at
from crib_env.deck.cards import JACK
from crib_env.engine.bits import rank_of
from crib_env.engine.rules import HIS_HEELS, hand_at
from crib_env.engine.views import mover_views
from crib_env.layout import Rows

_BATCH = 1 << 14


def strategy_of(
    game: Game, agent: Agent, on_states: Callable[[int], None] = lambda count: None
) -> list[Table]:
    """`on_states` is told how many more information states have been asked about."""
    strategy = []
    for role in ROLES:
        weights = game.zeros(role)
        _ask_discards(game, role, agent, weights)
        on_states(len(game.deck.dealable))
        states = np.flatnonzero(game.possible[role])
        for start in range(0, len(states), _BATCH):
            batch = states[start : start + _BATCH]
            _ask_pegging(game, role, agent, batch, weights)
            on_states(len(batch))
        strategy.append(game.policy_from(role, weights))
    return strategy


def some_views(game: Game, count: int) -> Rows:
    """Views of every discard, and of about `count` information states from all through the pegging."""
    views = []
    for role in ROLES:
        states = np.flatnonzero(game.possible[role])
        spread = np.linspace(0, len(states) - 1, count // 2).astype(np.int64)
        views += [_discard_views(game, role), _pegging_views(game, role, states[spread])]
    return np.concatenate(views)


def _ask_discards(game: Game, role: int, agent: Agent, weights: Table) -> None:
    deck = game.deck
    views = _discard_views(game, role)
    throws = index_in(deck.throws, rank_of(option_moves(views)))
    by_hand = np.zeros((len(deck.hands), len(deck.throws)))
    np.add.at(by_hand, (deck.dealable[:, None], throws), agent.odds(views))
    weights.discard[:] = by_hand[deck.hand_of, np.arange(len(deck.throws))]


def _ask_pegging(game: Game, role: int, agent: Agent, states: Indices, weights: Table) -> None:
    views = _pegging_views(game, role, states)
    decisions, entries = np.unravel_index(states, game.possible[role].shape)
    rows, options, nth_choice = choices_in(option_moves(views))
    sequences = game.decisions[role].starts[decisions[rows]] + nth_choice
    weights.pegging[sequences, entries[rows]] = agent.odds(views)[rows, options]


def _discard_views(game: Game, role: int) -> Rows:
    hands = game.deck.hands[game.deck.dealable]
    states = np.tile(blank_state(game.deck), (len(hands), 1))
    states[:, at.TURN] = role
    states[:, hand_at(role) : hand_at(role + 1)] = 4 * hands
    if role == DEALER:
        states[:, at.HELD + PONE] = at.KEPT
    return mover_views(states)


def _pegging_views(game: Game, role: int, information_states: Indices) -> Rows:
    """Information states are numbered as in `game.possible[role]`, flattened. A view chooses the suits."""
    deck = game.deck
    shape = len(game.possible[role]), len(deck.ranks), len(deck.throws)
    decisions, starters, throws = np.unravel_index(information_states, shape)
    states = game.decisions[role].states[decisions]
    states[:, at.STARTER] = 4 * deck.ranks[starters]
    states[deck.ranks[starters] == JACK, at.SCORES + DEALER] += HIS_HEELS
    states[:, hand_at(role) + at.KEPT : hand_at(role + 1)] = 4 * deck.throws[throws]
    return mover_views(states)
