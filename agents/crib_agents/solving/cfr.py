"""Discounted CFR (Brown and Sandholm, 2019) for a zero-sum game of two seats with a public tree.

The game is known only as a `Game`. A *line* is one hand of a seat, after one of its moves at one public node.
The lines of a node are side by side, and a node comes after those that lead to it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crib_agents.solving.loops import Vector as Vector
from crib_agents.solving.loops import add_scaled, dot
from crib_env.kernels.compiled import row_function

# A node: who moves, its lines, and where the seat's lines before it start, by the number of a hand.
SEAT, START, STOP, BEFORE, FIRST_HAND, HANDS = range(6)
# A panel of payoffs to seat 0: rows are lines of ROW_SEAT, and columns of the other.
ROW_SEAT, ROW_START, ROWS, COLUMN_START, COLUMNS, OFFSET = range(6)

AVERAGE_POWER = 3.0  # An iteration counts in the average by this power of its number.
# Less than this is nothing. It also keeps the arithmetic clear of slow denormal numbers.
_NEVER = np.float32(1e-12)
_NO_REGRET = np.float32(1e-18)  # added to every move, so that a hand with no regrets picks evenly


class Game(NamedTuple):
    nodes: NDArray[np.int32]
    hands: NDArray[np.uint16]  # by line: the number of the hand that made the move
    panels: NDArray[np.int32]
    payoffs: Vector
    ranges: Vector  # the weights of the first lines, which follow no move


class Strategy(NamedTuple):
    """By line."""

    odds: Vector  # of the move
    reach: Vector  # the hand's weight, times the odds of its moves so far
    values: Vector  # to the line's seat, summed over the other's reach


class Search:
    """A solve in progress. A caller that decides how the game is reached may change `ranges` as it goes."""

    def __init__(self, game: Game) -> None:
        odds, reach, values, self._regrets, self._average = np.zeros((5, len(game.hands)), np.float32)
        self._game, self._now, self._scratch = game, Strategy(odds, reach, values), _scratch(game)
        self.ranges = reach[: len(game.ranges)]
        self.ranges[:] = game.ranges
        for seat in range(2):
            self.follow(seat, 0)

    def regret(self, seat: int, iteration: int) -> Vector:
        """Add to a seat's regrets. Returns the values of the first lines, which are 0 for the other seat."""
        (values := self._now.values[: len(self.ranges)])[:] = 0
        _pay(self._game, seat, self._now)
        kept = iteration**1.5 / (iteration**1.5 + 1)
        _regret(self._game, seat, self._now, self._scratch, self._regrets, kept)
        return values

    def follow(self, seat: int, iteration: int) -> None:
        """Have a seat play by its regrets."""
        _follow(
            self._game, seat, self._regrets, self._now, self._scratch, self._average, iteration**AVERAGE_POWER
        )

    def finish(self) -> Strategy:
        """Both seats' average strategy. `values` is left for `value_of` to fill."""
        # A hand that its own moves never bring here still plays well.
        self._average += _NEVER * self._now.odds
        for seat in range(2):
            _follow(self._game, seat, self._average, self._now, self._scratch, self._regrets, 0.0)
        return self._now


def solve(game: Game, iterations: int) -> Strategy:
    search = Search(game)
    for iteration in range(1, iterations + 1):
        for seat in (1, 0):
            search.regret(seat, iteration)
            search.follow(seat, iteration)
    return search.finish()


def value_of(game: Game, strategy: Strategy, seat: int, responding: bool = False) -> float:
    """A seat's payoff, by the strategy or by its best response to it. This fills its lines' `values`."""
    strategy.values[:] = 0
    _pay(game, seat, strategy)
    _back_up(game, seat, strategy, _scratch(game), responding)
    return float(strategy.values[: len(game.ranges)].astype(np.float64) @ game.ranges)


def _scratch(game: Game) -> Vector:
    return np.empty(game.nodes[:, HANDS].max(), np.float32)


@row_function
def _pay(game: Game, seat: int, now: Strategy) -> None:
    sign = np.float32(1 - 2 * seat)
    for panel in game.panels:
        first, width = panel[COLUMN_START], panel[COLUMNS]
        for row in range(panel[ROWS]):
            line, start = panel[ROW_START] + row, panel[OFFSET] + row * width
            payoffs = game.payoffs[start : start + width]
            if panel[ROW_SEAT] == seat:
                now.values[line] += sign * dot(payoffs, now.reach[first : first + width])
            elif now.reach[line]:
                add_scaled(now.values[first : first + width], payoffs, sign * now.reach[line])


@row_function
def _regret(game: Game, seat: int, now: Strategy, by_hand: Vector, regrets: Vector, kept: float) -> None:
    """Back values up, and add each move's gain over its hand's value to the discounted regrets."""
    keep, forget = np.float32(kept), np.float32(0.5)
    for node in game.nodes[::-1]:
        if node[SEAT] == seat:
            lines = slice(node[START], node[STOP])
            hands, odds, values, regret = (
                game.hands[lines],
                now.odds[lines],
                now.values[lines],
                regrets[lines],
            )
            by_hand[node[FIRST_HAND] : node[HANDS]] = 0
            for k in range(len(hands)):
                by_hand[hands[k]] += odds[k] * values[k]
            for k in range(len(hands)):
                values[k] -= by_hand[hands[k]]
            for k in range(len(hands)):
                total = regret[k] + values[k]
                regret[k] = total * (keep if total > 0 else forget)
                values[k] = 0
            _pass_up(node, by_hand, now.values)


@row_function
def _follow(
    game: Game, seat: int, weights: Vector, now: Strategy, by_hand: Vector, average: Vector, share: float
) -> None:
    """Play each move in proportion to its positive weight, and add `share` of the reach to `average`."""
    zero, part = np.float32(0), np.float32(share)
    for node in game.nodes:
        if node[SEAT] == seat:
            lines = slice(node[START], node[STOP])
            hands, odds, reach, weight = game.hands[lines], now.odds[lines], now.reach[lines], weights[lines]
            totals = by_hand[node[FIRST_HAND] : node[HANDS]]
            totals[:] = _NO_REGRET * _NEVER
            for k in range(len(hands)):
                odds[k] = (weight[k] if weight[k] > zero else zero) + _NO_REGRET
            for k in range(len(hands)):
                by_hand[hands[k]] += odds[k]
            for k in range(len(totals)):
                totals[k] = np.float32(1) / totals[k]
            before = np.uint32(node[BEFORE])
            for k in range(len(hands)):
                odds[k] *= by_hand[hands[k]]
                reach[k] = now.reach[np.uint32(before + hands[k])]
            for k in range(len(hands)):
                reached = reach[k] * odds[k]
                reach[k] = reached if reached > _NEVER else zero
            add_scaled(average[lines], reach, part)


@row_function
def _back_up(game: Game, seat: int, now: Strategy, by_hand: Vector, responding: bool) -> None:
    for node in game.nodes[::-1]:
        if node[SEAT] == seat:
            by_hand[node[FIRST_HAND] : node[HANDS]] = 0
            for line in range(node[START], node[STOP]):
                hand, value = game.hands[line], now.values[line]
                by_hand[hand] = value if responding else by_hand[hand] + now.odds[line] * value
            for line in range(node[START], node[STOP] if responding else 0):
                by_hand[game.hands[line]] = max(by_hand[game.hands[line]], now.values[line])
            _pass_up(node, by_hand, now.values)


@row_function
def _pass_up(node: NDArray[np.int32], by_hand: Vector, values: Vector) -> None:
    before = values[node[BEFORE] + node[FIRST_HAND] : node[BEFORE] + node[HANDS]]
    add_scaled(before, by_hand[node[FIRST_HAND] :], np.float32(1))
