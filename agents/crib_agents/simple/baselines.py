"""The fixed yardsticks: `random`, `greedy` and `expected`. Never improve them."""

import numpy as np

from crib_agents.agent import Agent, Moves
from crib_agents.core import options
from crib_agents.core.averages import CRIB_SCALE, CribTotals, crib_totals, hand_total
from crib_agents.core.probs import Probs, option_moves
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.engine.bits import rank_of
from crib_env.engine.dealing import DECK, set_size
from crib_env.engine.scoring import RankPoints, peg_points, rank_pips, rank_points
from crib_env.kernels.compiled import Kernel, inlined, row_function
from crib_env.kernels.devices import CPU, Device
from crib_env.kernels.rng import below, mix, seed_key
from crib_env.layout import Row, Rows
from crib_env.observation import observe


class RandomAgent(Agent):
    name = "random"

    def __init__(self, seed: int = 0, device: Device = CPU) -> None:
        self._key = seed_key(seed, "random agent")
        self._calls = 0
        self._device = device

    def seeded(self, seed: int) -> "RandomAgent":
        return RandomAgent(seed, self._device)

    def choose(self, views: Rows) -> Moves:
        moves: Moves = self._device.zeros((len(views), 2), np.int8)
        self._device.run(_choose_at_random, len(views), views, self._key, self._calls, moves)
        self._calls += 1
        return moves

    def odds(self, views: Rows) -> Probs:
        """Every card is as likely as any other, so a rank that is held twice is laid twice as often."""
        first = option_moves(views)[:, :, 0]
        by_rank = self._card_probs(views).reshape(-1, 13, 4).sum(axis=2)
        laying = np.take_along_axis(by_rank, rank_of(first), axis=1)
        probs: Probs = np.where(views[:, at.PHASE, None] == at.PLAYING, laying, 1) * (first != at.NONE)
        probs /= probs.sum(axis=1, keepdims=True)
        return probs

    def _card_probs(self, views: Rows) -> Probs:
        legal = observe(views)[1]
        probs: Probs = legal / legal.sum(axis=1, keepdims=True)
        return probs

    def _next_cards(self, views: Rows) -> Moves:
        return self.choose(views)[:, 0]


class GreedyAgent(Agent):
    """Keeps the best average hand, and lays the card that scores most at once."""

    name = "greedy"
    _crib_weight = 0

    def __init__(self, device: Device = CPU) -> None:
        self._device = device
        self._tables = device.put(rank_points()), device.put(crib_totals())

    def choose(self, views: Rows) -> Moves:
        moves: Moves = self._device.zeros((len(views), 2), np.int8)
        self._device.run(_choose_greedily, len(views), views, *self._tables, self._crib_weight, moves)
        return moves


class ExpectedAgent(GreedyAgent):
    """As `greedy`, with the discard's exact average crib added or taken off."""

    name = "expected"
    _crib_weight = 1


@Kernel
def _choose_at_random(i: int, views: Rows, key: int, call: int, moves: Moves) -> None:
    view = views[i]
    key = mix(mix(key, call), i)
    hand = rules.hand_at(view[at.TURN])
    legal = rules.legal_count(view)
    first = below(key, legal)
    moves[i, 0] = view[hand + first]
    moves[i, 1] = at.NONE
    if legal == at.MAX_DEALT:
        second = below(mix(key, 0), legal - 1)
        moves[i, 1] = view[hand + second + (second >= first)]


@inlined
@Kernel
def _choose_greedily(
    i: int, views: Rows, points_table: RankPoints, cribs: CribTotals, crib_weight: int, moves: Moves
) -> None:
    view = views[i]
    option = (
        _best_card(view)
        if view[at.PHASE] == at.PLAYING
        else _best_throw(view, points_table, cribs, crib_weight)
    )
    options.write_move(view, option, moves[i])


@inlined
@row_function
def _best_card(view: Row) -> int:
    """The option that scores most at once, and of those the highest card."""
    hand = rules.hand_at(view[at.TURN])
    history = rules.history_of(view)
    best = 0
    best_value = -1
    for option in range(rules.legal_count(view)):
        rank = rank_of(view[hand + option])
        value = 16 * peg_points(history, view[at.COUNT], rank) + rank_pips(rank)
        if value > best_value:
            best = option
            best_value = value
    return best


@inlined
@row_function
def _best_throw(view: Row, points_table: RankPoints, cribs: CribTotals, crib_weight: int) -> int:
    """The option with the best hand and crib, in whole-number totals so that ties are exact."""
    players = view[at.PLAYERS]
    dealt = options.dealt_cards(view)
    starters = DECK & ~dealt
    if rules.side_of(players, view[at.TURN]) != rules.side_of(players, view[at.DEALER]):
        crib_weight = -crib_weight
    best = 0
    best_value = -(1 << 62)
    for option in range(options.option_count(view)):
        first, second = options.thrown_cards(view, dealt, option)
        if options.can_throw(view, first, second):
            a, b, c, d = options.kept_cards(dealt, first, second)
            value = hand_total(points_table, a, b, c, d, starters) * CRIB_SCALE
            value += crib_weight * cribs[first, second] * set_size(starters)
            if value > best_value:
                best = option
                best_value = value
    return best
