"""Discounted CFR (Brown and Sandholm, 2019) for a zero-sum game of two seats with a public tree.

The game is in sequence form (von Stengel, 1996). A *sequence* is one hand of a seat, after one of its moves
at one public node. A node's sequences are side by side, and a node comes after those that lead to it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.solving.loops import Vector as Vector
from crib_agents.solving.loops import add_scaled, dot
from crib_env.kernels.compiled import row_function

# A node's columns: who moves; its sequences; where the seat's parent sequences start; its range of hands.
SEAT, START, STOP, BEFORE, FIRST_HAND, HANDS = range(6)
# A block of payoffs to seat 0: rows are sequences of ROW_SEAT, and columns of the other.
ROW_SEAT, ROW_START, ROWS, COLUMN_START, COLUMNS, OFFSET = range(6)

# Discounted CFR's exponents. BETA is 0, which halves negative regrets.
ALPHA = 1.5  # for positive regrets
GAMMA = 3.0  # for the average strategy
# Less than this is nothing. It also keeps the arithmetic clear of slow denormal numbers.
_NEVER = np.float32(1e-12)
_NO_REGRET = np.float32(1e-18)  # added to every move, so that a hand with no regrets picks evenly


class Game(NamedTuple):
    nodes: NDArray[np.int32]
    hands: NDArray[np.uint16]  # by sequence: the number of the hand that made the move
    blocks: NDArray[np.int32]
    payoffs: Vector
    ranges: Vector  # the weights of the first sequences, which follow no move


class Strategy(NamedTuple):
    """By sequence."""

    probs: Vector  # of the move
    reach: Vector  # the hand's weight, times the probs of its moves so far
    values: Vector  # to the sequence's seat, summed over the other's reach


class Solve:
    """A solve in progress. A caller that decides how the game is reached may change `ranges` as it goes."""

    def __init__(self, game: Game) -> None:
        probs, reach, values, self._regrets, self._average = np.zeros((5, len(game.hands)), np.float32)
        self._game = game
        self._now = Strategy(probs, reach, values)
        self._scratch = _scratch(game)
        self.ranges = reach[: len(game.ranges)]
        self.ranges[:] = game.ranges
        for seat in range(2):
            self.follow(seat, 0)

    def regret(self, seat: int, iteration: int) -> Vector:
        """Add to a seat's regrets. Returns the first sequences' values, which are 0 for the other seat."""
        values = self._now.values[: len(self.ranges)]
        values[:] = 0
        _pay(self._game, seat, self._now)
        positive_discount = iteration**ALPHA / (iteration**ALPHA + 1)
        _regret(self._game, seat, self._now, self._scratch, self._regrets, positive_discount)
        return values

    def follow(self, seat: int, iteration: int) -> None:
        """Have a seat play by regret matching."""
        _follow(self._game, seat, self._regrets, self._now, self._scratch, self._average, iteration**GAMMA)

    def finish(self) -> Strategy:
        """Both seats' average strategy. `values` is left for `value_of` to fill."""
        # A hand that its own moves never bring here still plays well.
        self._average += _NEVER * self._now.probs
        for seat in range(2):
            _follow(self._game, seat, self._average, self._now, self._scratch, self._regrets, 0.0)
        return self._now


def solve(game: Game, iterations: int) -> Strategy:
    progress = Solve(game)
    for iteration in range(1, iterations + 1):
        for seat in (1, 0):
            progress.regret(seat, iteration)
            progress.follow(seat, iteration)
    return progress.finish()


def value_of(game: Game, strategy: Strategy, seat: int, responding: bool = False) -> float:
    """A seat's payoff, by the strategy or by its best response to it. This fills its sequences' `values`."""
    strategy.values[:] = 0
    _pay(game, seat, strategy)
    _back_up(game, seat, strategy, _scratch(game), responding)
    return float(strategy.values[: len(game.ranges)].astype(np.float64) @ game.ranges)


def _scratch(game: Game) -> Vector:
    return np.empty(game.nodes[:, HANDS].max(), np.float32)


@row_function
def _pay(game: Game, seat: int, now: Strategy) -> None:
    """Add the payoffs, weighted by the other seat's reach, to a seat's counterfactual values."""
    sign = np.float32(1 - 2 * seat)
    for block in game.blocks:
        first = block[COLUMN_START]
        width = block[COLUMNS]
        for row in range(block[ROWS]):
            sequence = block[ROW_START] + row
            start = block[OFFSET] + row * width
            payoffs = game.payoffs[start : start + width]
            if block[ROW_SEAT] == seat:
                now.values[sequence] += sign * dot(payoffs, now.reach[first : first + width])
            elif now.reach[sequence]:
                add_scaled(now.values[first : first + width], payoffs, sign * now.reach[sequence])


@row_function
def _regret(game: Game, seat: int, now: Strategy, by_hand: Vector, regrets: Vector, discount: float) -> None:
    """Back values up, and add each move's gain over its hand's value to the discounted regrets."""
    positive_discount = np.float32(discount)
    negative_discount = np.float32(0.5)
    for node in game.nodes[::-1]:
        if node[SEAT] == seat:
            sequences = slice(node[START], node[STOP])
            hands = game.hands[sequences]
            probs = now.probs[sequences]
            values = now.values[sequences]
            regret = regrets[sequences]
            by_hand[node[FIRST_HAND] : node[HANDS]] = 0
            for k in range(len(hands)):
                by_hand[hands[k]] += probs[k] * values[k]
            for k in range(len(hands)):
                values[k] -= by_hand[hands[k]]
            for k in range(len(hands)):
                total = regret[k] + values[k]
                regret[k] = total * (positive_discount if total > 0 else negative_discount)
                values[k] = 0
            _pass_up(node, by_hand, now.values)


@row_function
def _follow(
    game: Game, seat: int, weights: Vector, now: Strategy, by_hand: Vector, average: Vector, share: float
) -> None:
    """Play each move in proportion to its positive weight, and add `share` of the reach to `average`."""
    zero = np.float32(0)
    for node in game.nodes:
        if node[SEAT] == seat:
            sequences = slice(node[START], node[STOP])
            hands = game.hands[sequences]
            probs = now.probs[sequences]
            reach = now.reach[sequences]
            weight = weights[sequences]
            totals = by_hand[node[FIRST_HAND] : node[HANDS]]
            totals[:] = _NO_REGRET * _NEVER
            for k in range(len(hands)):
                probs[k] = (weight[k] if weight[k] > zero else zero) + _NO_REGRET
            for k in range(len(hands)):
                by_hand[hands[k]] += probs[k]
            for k in range(len(totals)):
                totals[k] = np.float32(1) / totals[k]
            before = np.uint32(node[BEFORE])
            for k in range(len(hands)):
                probs[k] *= by_hand[hands[k]]
                reach[k] = now.reach[np.uint32(before + hands[k])]
            for k in range(len(hands)):
                reached = reach[k] * probs[k]
                reach[k] = reached if reached > _NEVER else zero
            add_scaled(average[sequences], reach, np.float32(share))


@row_function
def _back_up(game: Game, seat: int, now: Strategy, by_hand: Vector, responding: bool) -> None:
    for node in game.nodes[::-1]:
        if node[SEAT] == seat:
            by_hand[node[FIRST_HAND] : node[HANDS]] = 0
            for sequence in range(node[START], node[STOP]):
                hand = game.hands[sequence]
                value = now.values[sequence]
                by_hand[hand] = value if responding else by_hand[hand] + now.probs[sequence] * value
            for sequence in range(node[START], node[STOP] if responding else 0):
                by_hand[game.hands[sequence]] = max(by_hand[game.hands[sequence]], now.values[sequence])
            _pass_up(node, by_hand, now.values)


@row_function
def _pass_up(node: NDArray[np.int32], by_hand: Vector, values: Vector) -> None:
    before = values[node[BEFORE] + node[FIRST_HAND] : node[BEFORE] + node[HANDS]]
    add_scaled(before, by_hand[node[FIRST_HAND] :], np.float32(1))
