"""Two more kinds of luck, which take many replays to measure and so pay only when an agent is slow.

Each is a value on the real cards, minus its mean over imagined cards that were just as likely. So each
averages 0, whoever plays.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Agent, Moves, no_moves
from crib_agents.core.rollouts import make_moves, play_out, show_all
from crib_agents.core.win_table import LEDGER_STEPS, Ledger, WinTable, write_ledgers
from crib_env import layout as at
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
        self._reference, self._table = reference, table.values

    def luck_at_scores(self, deals: Deals) -> Values:
        """What the cards did for the reference's habit of playing to the score, which a ledger misses."""
        rows, draws = _each(len(deals.starts), 1 + OTHER_DEALS)
        starts, _, seats, keys = deals.take(rows)
        others = starts[draws > 0]
        kernels.deal_afresh(len(others), mixed(keys, draws)[draws > 0], others)
        starts[draws > 0] = others

        from_zero, blind = starts.copy(), np.empty(len(starts))
        from_zero[:, at.SCORES : at.HELD], from_zero[:, at.TARGET] = 0, 121
        kernels.values_after(len(starts), starts, self.ledgers(from_zero), seats, self._table, blind)
        return _real_less_mean(self._value(starts, seats) - blind, rows, draws)

    def luck_of_moves(self, deals: Deals, agent: Agent | None, opponent: Agent | None) -> Values:
        """What the hidden cards did for each move that the reference would not have made.

        To imagine a hand in the play, we must ask its player how it would have played that hand. So a card
        counts only two-handed, and if the other player is given.
        """
        players = int(deals.starts[0, at.PLAYERS])
        rows, steps = _each(len(deals.starts), players * (1 + at.KEPT))
        states, moves = _go_to(deals.take(rows), steps)
        usual = moves.copy()
        chosen = moves[:, 0] != at.NONE
        usual[chosen] = self._reference.choose(mover_views(states[chosen]))
        throwing = steps < players
        differs = np.where(throwing, ~_same(moves, usual), moves[:, 0] // 4 != usual[:, 0] // 4)
        by_agent = states[:, at.TURN] == deals.seats[rows]

        luck = np.zeros(len(deals.starts))
        groups: list[tuple[NDArray[np.bool_], Agent | None]] = [(throwing, None)]
        if players == 2:
            groups += [
                (~throwing & by, other) for by, other in ((by_agent, opponent), (~by_agent, agent)) if other
            ]
        for group, other in groups:
            if len(picked := np.flatnonzero(group & differs)):
                origin = deals.take(rows[picked])
                moments, draws, worlds = self._worlds(origin, steps[picked], states[picked], other)
                seats, moment = origin.seats[moments], picked[moments]
                gains = self._value(worlds, seats, moves[moment]) - self._value(worlds, seats, usual[moment])
                np.add.at(luck, rows[picked], _real_less_mean(gains, moments, draws))
        return luck

    def ledgers(self, starts: Rows) -> Ledger:
        """The reference plays these deals out, in place."""
        ledgers = np.zeros((len(starts), LEDGER_STEPS, 3), np.int8)
        write_ledgers(len(starts), self._finished(starts), ledgers)
        return ledgers

    def _worlds(
        self, deals: Deals, steps: Numbers, real: Rows, other: Agent | None
    ) -> tuple[Numbers, Numbers, Rows]:
        """For each moment, the real state (draw 0) and others that the seat to move cannot tell from it."""
        moments, draws = _each(len(real), 1 + (PROPOSALS if other else OTHER_HANDS))
        imagined, states, steps = deals.take(moments), real[moments], steps[moments]
        keys = mixed(mixed(imagined.keys, -1 - steps), draws)
        kernels.imagine(len(states), states, keys, imagined.starts, imagined.notes)
        if other is None:  # Any discards before this one are the reference's, in the real state too.
            states = np.where((draws == 0)[:, np.newaxis], deals.starts[moments], imagined.starts)
            for step in range(steps.max()):
                early, moves = step < steps, no_moves(len(states))
                moves[early] = self._reference.choose(mover_views(states[early]))
                make_moves(len(states), states, moves)
            return moments, draws, states

        states[draws == 0], fits = real, np.ones(len(states), np.bool_)
        for step in reversed(range(steps.max())):  # The discard is the dearest to ask about, so it goes last.
            asked = np.flatnonzero(fits & (step < steps) & (draws > 0))
            earlier, made = _go_to(imagined.take(asked), np.full(len(asked), step))
            chose = (made[:, 0] != at.NONE) & (earlier[:, at.TURN] != states[asked, at.TURN])
            fits[asked[chose]] = _same(other.choose(mover_views(earlier[chose])), made[chose])
        fits &= fits.reshape(len(real), -1).cumsum(axis=1).ravel() <= 1 + OTHER_HANDS
        return moments[fits], draws[fits], states[fits]

    def _value(self, states: Rows, seats: Numbers, first_moves: Moves | None = None) -> Values:
        """The seats' chances once the reference has played each deal out."""
        states, values = states.copy(), np.empty(len(states))
        if first_moves is not None:
            make_moves(len(states), states, first_moves)
        kernels.values_at_end(len(states), self._finished(states), seats, self._table, values)
        return values

    def _finished(self, states: Rows) -> Rows:
        play_out(CPU, states, self._reference.choose)
        show_all(len(states), states, rank_points())
        return states


def _each(count: int, times: int) -> tuple[Numbers, Numbers]:
    """Each number below `count` so many times, and which time it is."""
    return np.repeat(np.arange(count), times), np.tile(np.arange(times), count)


def mixed(keys: Numbers, counters: Numbers) -> Numbers:
    new_keys = np.empty_like(keys)
    kernels.mix_all(len(keys), keys, counters, new_keys)
    return new_keys


def _go_to(deals: Deals, steps: Numbers) -> tuple[Rows, Moves]:
    states, moves = np.empty_like(deals.starts), no_moves(len(steps))
    kernels.go_to(len(steps), deals.starts, deals.notes, steps, states, moves)
    return states, moves


def _same(moves: Moves, others: Moves) -> NDArray[np.bool_]:
    same: NDArray[np.bool_] = (np.sort(moves) == np.sort(others)).all(axis=1)
    return same


def _real_less_mean(values: Values, groups: Numbers, draws: Numbers) -> Values:
    """The value of each group's draw 0, less the group's mean. With few other draws, it counts for less."""
    luck: Values = values[draws == 0] - np.bincount(groups, values) / np.bincount(groups)
    return luck
