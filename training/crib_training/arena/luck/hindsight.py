"""Two more kinds of luck, which take many replays to measure and so pay only when an agent is slow.

Each is a value on the real cards, minus its mean over imagined cards that were just as likely. So each
averages 0, whoever plays.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Agent, Moves, no_moves
from crib_agents.core.leaves import WIN, Leaves
from crib_agents.core.rollouts import make_moves, play_out, show_all
from crib_agents.core.win_table import LEDGER_STEPS, Ledger, WinTable, write_ledgers
from crib_agents.network.net import ShippedNet
from crib_agents.search.posterior import likelihood
from crib_env import layout as at
from crib_env.engine.bits import rank_of
from crib_env.engine.history import go_back
from crib_env.engine.scoring import rank_points
from crib_env.engine.views import mover_views
from crib_env.kernels.devices import CPU
from crib_env.layout import Rows
from crib_training.arena.luck import hindsight_kernels as kernels
from crib_training.arena.luck.meter_kernels import Numbers
from crib_training.arena.referee import Notes

Values: TypeAlias = NDArray[np.float64]

OTHER_DEALS = 8
OTHER_HANDS = 24
PROPOSALS = 600  # Few of these are hands that the other player would have played as it did.


class Deals(NamedTuple):
    """Deals as they were played, a row each."""

    starts: Rows  # at the game's real scores
    notes: Notes
    seats: Numbers  # one of the agent's
    keys: Numbers  # the same in all games of a set, so that the draws' own luck cancels

    def take(self, rows: Numbers) -> "Deals":
        return Deals(self.starts[rows], self.notes[rows], self.seats[rows], self.keys[rows])


class Hindsight:
    def __init__(self, reference: Agent, table: WinTable) -> None:
        self._reference = reference
        self._table = table

    def luck_of_deals(self, starts: Rows, seats: Numbers, keys: Numbers, less_ledger: bool = False) -> Values:
        """What the cards did for each seat, with the reference playing every hand.

        With `less_ledger`, this is only the part that a replay from scores of 0 misses.
        """
        rows, draws = _each(len(starts), 1 + OTHER_DEALS)
        starts = starts[rows]
        kernels.deal_afresh(len(starts), mixed(keys[rows], draws), draws, starts)
        values = self._value(starts, seats[rows])
        if less_ledger:
            from_zero = starts.copy()
            from_zero[:, at.SCORES : at.HELD] = 0
            from_zero[:, at.TARGET] = 121
            blind = np.empty(len(starts))
            kernels.values_after(
                len(starts), starts, self.ledgers(from_zero), seats[rows], self._table.values, blind
            )
            values -= blind
        return _real_less_mean(values, rows, draws)

    def luck_of_moves(self, deals: Deals, agent: Agent | None, opponent: Agent | None) -> Values:
        """What the hidden cards did for each move that the reference would not have made.

        To imagine a hand in the pegging, we must ask its player how it would have played that hand. So a card
        counts only two-handed, and if the other player is given.
        """
        players = int(deals.starts[0, at.PLAYERS])
        rows, steps = _each(len(deals.starts), players * (1 + at.KEPT))
        states = deals.starts[rows]
        moves = no_moves(len(rows))
        kernels.play_noted(len(rows), deals.notes[rows], steps, states, moves)
        usual = moves.copy()
        chosen = moves[:, 0] != at.NONE
        usual[chosen] = self._reference.choose(mover_views(states[chosen]))
        throwing = steps < players
        differs = np.where(throwing, ~_same(moves, usual), rank_of(moves[:, 0]) != rank_of(usual[:, 0]))
        by_agent = states[:, at.TURN] == deals.seats[rows]

        luck = np.zeros(len(deals.starts))
        groups: list[tuple[NDArray[np.bool_], Agent | None]] = [(throwing, None)]
        if players == 2:
            groups += [
                (~throwing & by, other) for by, other in ((by_agent, opponent), (~by_agent, agent)) if other
            ]
        for group, other in groups:
            if len(picked := np.flatnonzero(group & differs)):
                keys = mixed(deals.keys[rows[picked]], -1 - steps[picked])
                moments, draws, worlds = self._worlds(states[picked], keys, other)
                moment = picked[moments]
                seats = deals.seats[rows[moment]]
                gains = self._value(worlds, seats, moves[moment]) - self._value(worlds, seats, usual[moment])
                np.add.at(luck, rows[picked], _real_less_mean(gains, moments, draws))
        return luck

    def ledgers(self, starts: Rows) -> Ledger:
        """The reference plays these deals out, in place."""
        ledgers = np.zeros((len(starts), LEDGER_STEPS, 3), np.int8)
        play_out(CPU, starts, self._reference.choose)
        show_all(len(starts), starts, rank_points())
        write_ledgers(len(starts), starts, ledgers)
        return ledgers

    def _worlds(self, real: Rows, keys: Numbers, other: Agent | None) -> tuple[Numbers, Numbers, Rows]:
        """For each moment, the real state (draw 0) and others that the seat to move cannot tell from it."""
        moments, draws = _each(len(real), 1 + (PROPOSALS if other else OTHER_HANDS))
        states = real[moments]
        movers = states[:, at.TURN].copy()
        kernels.redeal_unseen(len(states), mixed(keys[moments], draws), draws, states)
        if other is None:  # Any discards before this one are the reference's, in the real state too.
            states, _ = go_back(states, 0)
            while (early := states[:, at.TURN] != movers).any():
                moves = no_moves(len(states))
                moves[early] = self._reference.choose(mover_views(states[early]))
                make_moves(len(states), states, moves)
            return moments, draws, states

        fits = likelihood(states, movers, lambda views, moves: _same(other.choose(views), moves)) > 0
        fits |= draws == 0
        fits &= fits.reshape(len(real), -1).cumsum(axis=1).ravel() <= 1 + OTHER_HANDS
        return moments[fits], draws[fits], states[fits]

    def _value(self, states: Rows, seats: Numbers, first_moves: Moves | None = None) -> Values:
        """Each seat's probability of winning, once the reference has played its deal out."""
        states = states.copy()
        if first_moves is not None:
            make_moves(len(states), states, first_moves)
        play_out(CPU, states, self._reference.choose)
        return Leaves(self._table, self._table).of(states, seats)[:, WIN]


def luck_of_deals(starts: Rows, seats: Numbers) -> Values:
    """What each deal's cards did for a seat's probability of winning, with the network playing every hand.

    `starts` are states as they were dealt, at one size of table. The luck averages 0.
    """
    network = ShippedNet().network(int(starts[0, at.PLAYERS])).trunk
    return Hindsight(network, network.table).luck_of_deals(starts, seats, np.arange(len(starts)))


def _each(count: int, times: int) -> tuple[Numbers, Numbers]:
    """Each number below `count` so many times, and which time it is."""
    return np.repeat(np.arange(count), times), np.tile(np.arange(times), count)


def mixed(keys: Numbers, counters: Numbers) -> Numbers:
    new_keys = np.empty_like(keys)
    kernels.mix_all(len(keys), keys, counters, new_keys)
    return new_keys


def _same(moves: Moves, others: Moves) -> NDArray[np.bool_]:
    same: NDArray[np.bool_] = (np.sort(moves) == np.sort(others)).all(axis=1)
    return same


def _real_less_mean(values: Values, groups: Numbers, draws: Numbers) -> Values:
    """The value of each group's draw 0, less the group's mean. With few other draws, it counts for less."""
    luck: Values = values[draws == 0] - np.bincount(groups, values) / np.bincount(groups)
    return luck
