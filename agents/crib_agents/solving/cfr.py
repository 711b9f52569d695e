"""Discounted CFR (Brown and Sandholm, 2019) for a zero-sum game of two seats with a public tree.

The game is in sequence form (von Stengel, 1996). A *sequence* is one hand of a seat, after one of its moves
at one public node. A node's sequences are side by side, and a node comes after those that lead to it.
Each sequence has a number for each of four *buckets*, which are the rest of what the seat knows.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.solving.lanes import Vectors, four, positive_part, store, zeros
from crib_env.kernels.compiled import inlined, row_function

BUCKETS = 4
_ARRAYS = 4  # by sequence: a strategy's three, and the regrets
# A node's columns: who moves; its sequences; where the seat's parent sequences start; its range of hands.
SEAT, START, STOP, BEFORE, FIRST_HAND, HANDS = range(6)

# Discounted CFR's exponents. BETA is 0, which halves negative regrets.
ALPHA = 1.5  # for positive regrets
GAMMA = 3.0  # for the average strategy
# Less than this is nothing. It also keeps the arithmetic clear of slow denormal numbers.
_NEVER = 1e-12
_NO_REGRET = 1e-18  # added to every move, so that a hand with no regrets picks evenly


class Tree(NamedTuple):
    nodes: NDArray[np.int32]
    hands: NDArray[np.uint16]  # by sequence: the number of the hand that made the move


class Strategy(NamedTuple):
    """By sequence and bucket."""

    probs: Vectors  # of the move
    reach: Vectors  # the hand's weight, times the probs of its moves so far
    values: Vectors  # to the sequence's seat, summed over the other's reach


class Game(NamedTuple):
    tree: Tree
    # Given a seat, this adds its payoffs, weighted by the other's reach, to the strategy's values.
    pay: Callable[[int, Strategy], None]
    ranges: Vectors  # the weights of the first sequences, which follow no move


class Solve:
    """A solve in progress. A caller that decides how the game is reached may change `ranges` as it goes."""

    def __init__(self, game: Game, memory: Vectors | None = None) -> None:
        """Given `memory`, as from `side_by_side`, it keeps no average, and has no strategy to `finish`."""
        size = len(game.tree.hands)
        self._average = np.zeros((size if memory is None else 0, BUCKETS), np.float32)
        if memory is None:
            memory = np.zeros((_ARRAYS * size, BUCKETS), np.float32)
        probs, reach, values, self._regrets = np.split(memory, _ARRAYS)
        self._game = game
        self._now = Strategy(probs, reach, values)
        self._scratch = _scratch(game.tree)
        self.ranges = reach[: len(game.ranges)]
        self.ranges[:] = game.ranges
        for seat in range(2):
            self.follow(seat, 0)

    def regret(self, seat: int, iteration: int) -> Vectors:
        """Add to a seat's regrets. Returns the first sequences' values, which are 0 for the other seat."""
        values = self._now.values[: len(self.ranges)]
        values[:] = 0
        self._game.pay(seat, self._now)
        positive_discount = iteration**ALPHA / (iteration**ALPHA + 1)
        _regret(self._game.tree, seat, self._now, self._scratch, self._regrets, positive_discount)
        return values

    def follow(self, seat: int, iteration: int) -> None:
        """Have a seat play by regret matching."""
        share = iteration**GAMMA if len(self._average) else 0.0
        _follow(self._game.tree, seat, self._regrets, self._now, self._scratch, self._average, share)

    def finish(self) -> Strategy:
        """Both seats' average strategy. `values` is left for `first_values` to fill."""
        # A hand that its own moves never bring here still plays well.
        self._average += np.float32(_NEVER) * self._now.probs
        for seat in range(2):
            _follow(self._game.tree, seat, self._average, self._now, self._scratch, self._average, 0.0)
        return self._now


def side_by_side(games: list[Game]) -> list[Vectors]:
    """Memory for each game's `Solve`. One block goes back to the system afterwards, as small ones may not."""
    ends = _ARRAYS * np.cumsum([len(game.tree.hands) for game in games])
    return np.split(np.zeros((ends[-1], BUCKETS), np.float32), ends[:-1])


def solve(game: Game, iterations: int) -> Strategy:
    progress = Solve(game)
    for iteration in range(1, iterations + 1):
        for seat in (1, 0):
            progress.regret(seat, iteration)
            progress.follow(seat, iteration)
    return progress.finish()


def playing(game: Game, probs: Vectors) -> Strategy:
    """The strategy that makes its moves by these probabilities, from the game's ranges."""
    strategy = Strategy(*np.zeros((3, *probs.shape), np.float32))
    strategy.reach[: len(game.ranges)] = game.ranges
    for seat in range(2):
        _follow(game.tree, seat, probs, strategy, _scratch(game.tree), probs, 0.0)
    return strategy


def first_values(game: Game, strategy: Strategy, seat: int, responding: bool = False) -> Vectors:
    """Of a seat's first sequences, by the strategy or by its best response to it. This fills `values`."""
    strategy.values[:] = 0
    game.pay(seat, strategy)
    _back_up(game.tree, seat, strategy, _scratch(game.tree), responding)
    return strategy.values[: len(game.ranges)].copy()


def value_of(game: Game, strategy: Strategy, seat: int, responding: bool = False) -> float:
    """A seat's payoff, summed over both ranges."""
    return float((first_values(game, strategy, seat, responding) * game.ranges).sum(dtype=np.float64))


def _scratch(tree: Tree) -> Vectors:
    return np.empty((tree.nodes[:, HANDS].max(), BUCKETS), np.float32)


@row_function
def _regret(
    tree: Tree, seat: int, now: Strategy, by_hand: Vectors, regrets: Vectors, discount: float
) -> None:
    """Back values up, and add each move's gain over its hand's value to the discounted regrets."""
    for node in tree.nodes[::-1]:
        if node[SEAT] == seat:
            _expect(tree, node, now, by_hand)
            for sequence in _sequences(node):
                gain = four(now.values, sequence) - four(by_hand, tree.hands[sequence])
                total = four(regrets, sequence) + gain
                store(regrets, sequence, total * 0.5 + positive_part(total) * (discount - 0.5))
                store(now.values, sequence, zeros())
            _pass_up(node, by_hand, now.values)


@row_function
def _follow(
    tree: Tree, seat: int, weights: Vectors, now: Strategy, by_hand: Vectors, average: Vectors, share: float
) -> None:
    """Play each move in proportion to its positive weight, and add `share` of the reach to `average`."""
    for node in tree.nodes:
        if node[SEAT] == seat:
            _clear(node, by_hand)
            for sequence in _sequences(node):
                hand = tree.hands[sequence]
                store(by_hand, hand, four(by_hand, hand) + _weight(weights, sequence))
            for sequence in _sequences(node):
                hand = tree.hands[sequence]
                prob = _weight(weights, sequence) / four(by_hand, hand)
                reach = positive_part(four(now.reach, node[BEFORE] + hand) * prob - _NEVER)
                store(now.probs, sequence, prob)
                store(now.reach, sequence, reach)
                if share:
                    store(average, sequence, four(average, sequence) + reach * share)


@row_function
def _back_up(tree: Tree, seat: int, now: Strategy, by_hand: Vectors, responding: bool) -> None:
    for node in tree.nodes[::-1]:
        if node[SEAT] == seat:
            _expect(tree, node, now, by_hand)
            if responding:  # The best move is worth at least the mean.
                for sequence in _sequences(node):
                    hand = tree.hands[sequence]
                    best = four(by_hand, hand)
                    store(by_hand, hand, best + positive_part(four(now.values, sequence) - best))
            _pass_up(node, by_hand, now.values)


@inlined
@row_function
def _sequences(node: NDArray[np.int32]) -> range:
    return range(np.uint64(node[START]), np.uint64(node[STOP]))


@inlined
@row_function
def _weight(weights: Vectors, sequence: int) -> Vectors:
    weight: Vectors = positive_part(four(weights, sequence)) + _NO_REGRET
    return weight


@inlined
@row_function
def _clear(node: NDArray[np.int32], by_hand: Vectors) -> None:
    for hand in range(node[FIRST_HAND], node[HANDS]):
        store(by_hand, hand, zeros())


@inlined
@row_function
def _expect(tree: Tree, node: NDArray[np.int32], now: Strategy, by_hand: Vectors) -> None:
    """Write each hand's value at a node."""
    _clear(node, by_hand)
    for sequence in _sequences(node):
        hand = tree.hands[sequence]
        store(by_hand, hand, four(by_hand, hand) + four(now.probs, sequence) * four(now.values, sequence))


@inlined
@row_function
def _pass_up(node: NDArray[np.int32], by_hand: Vectors, values: Vectors) -> None:
    for hand in range(node[FIRST_HAND], node[HANDS]):
        store(values, node[BEFORE] + hand, four(values, node[BEFORE] + hand) + four(by_hand, hand))
