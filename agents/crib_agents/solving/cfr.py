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


def solve(game: Game, iterations: int) -> Strategy:
    """Both seats' average strategy. `values` is left for `first_values` to fill."""
    regrets, average = np.zeros((2, len(game.tree.hands), BUCKETS), np.float32)
    now = playing(game, regrets)
    by_hand = _scratch(game.tree)
    for iteration in range(1, iterations + 1):
        for seat in (1, 0):
            _add_regrets(game, seat, now, regrets, iteration)
            _follow(game.tree, seat, regrets, now, by_hand, average, iteration**GAMMA)
    # A hand that its own moves never bring here still plays well.
    average += np.float32(_NEVER) * now.probs
    _play_by(game, average, now)
    return now


def playing(game: Game, probs: Vectors) -> Strategy:
    """The strategy that makes its moves by these probabilities, from the game's ranges."""
    strategy = blank_strategy(len(probs))
    _play_by(game, probs, strategy)
    return strategy


def blank_strategy(sequences: int) -> Strategy:
    return Strategy(*np.zeros((3, sequences, BUCKETS), np.float32))


def blank_regrets(games: list[Game]) -> list[Vectors]:
    """Each game's. They are one block, which goes back to the system afterwards, as small ones may not."""
    ends = np.cumsum([len(game.tree.hands) for game in games])
    return np.split(np.zeros((ends[-1], BUCKETS), np.float32), ends[:-1])


def take_turn(game: Game, seat: int, regrets: Vectors, iteration: int, scratch: Strategy) -> Vectors:
    """A seat's half of an iteration, for a caller that changes the game's ranges as it goes.

    Only `regrets` carry over, so many games can share one `scratch`, a `blank_strategy` for the largest.
    Returns the first sequences' values, which are 0 for the other seat.
    """
    _play_by(game, regrets, scratch)
    _add_regrets(game, seat, scratch, regrets, iteration)
    return scratch.values[: len(game.ranges)]


def first_values(game: Game, strategy: Strategy, seat: int, responding: bool = False) -> Vectors:
    """Of a seat's first sequences, by the strategy or by its best response to it. This fills `values`."""
    strategy.values[:] = 0
    game.pay(seat, strategy)
    _back_up(game.tree, seat, strategy, _scratch(game.tree), responding)
    return strategy.values[: len(game.ranges)].copy()


def value_of(game: Game, strategy: Strategy, seat: int, responding: bool = False) -> float:
    """A seat's payoff, summed over both ranges."""
    return float((first_values(game, strategy, seat, responding) * game.ranges).sum(dtype=np.float64))


def _play_by(game: Game, weights: Vectors, now: Strategy) -> None:
    now.reach[: len(game.ranges)] = game.ranges
    for seat in range(2):
        _follow(game.tree, seat, weights, now, _scratch(game.tree), weights, 0.0)


def _add_regrets(game: Game, seat: int, now: Strategy, regrets: Vectors, iteration: int) -> None:
    """This leaves `values` at 0, but for the seat's first sequences."""
    now.values[: len(game.ranges)] = 0
    game.pay(seat, now)
    positive_discount = iteration**ALPHA / (iteration**ALPHA + 1)
    _regret(game.tree, seat, now, _scratch(game.tree), regrets, positive_discount)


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
