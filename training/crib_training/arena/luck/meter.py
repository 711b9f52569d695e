"""How much of a result the cards explain. Each kind of luck averages 0, whoever plays.

The kinds are control variates, as in AIVAT (Burch and others, 2018). A reference player replays every deal.
The luck of the cards is the probability of winning after the replay's points are added to the game's real
scores, minus the same for unrelated deals from a pool. The luck of the cut is what the starter did for
discards that differ from the replay's. A poor table or a poor reference makes these less useful, but cannot
bias them.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Agent
from crib_agents.core.win_table import Ledger, WinTable
from crib_agents.network.net import NetAgent, ShippedNet
from crib_agents.simple.baselines import ExpectedAgent, GreedyAgent
from crib_agents.simple.guide import GuideAgent
from crib_env import layout as at
from crib_env.engine.scoring import rank_points
from crib_env.kernels.devices import CPU
from crib_env.kernels.rng import seed_key
from crib_env.layout import Rows
from crib_training.arena.luck import meter_kernels
from crib_training.arena.luck.hindsight import Deals, Hindsight, mixed
from crib_training.arena.luck.meter_kernels import CARDS, CUT, Numbers
from crib_training.arena.matches import Match, Sheet
from crib_training.arena.referee import NOTED_DEALS, NOTED_SCORES

# All sets share the pool, so no interval counts its error. This many deals keep that error negligible.
_POOL_DEALS_A_GAME, _LEAST_POOL, _MOST_POOL = 2, 1024, 999_000
_POOL_CHUNK, _HINDSIGHT_CHUNK = 1024, 64
# Agents that can be asked about hundreds of imagined hands, and always answer alike.
_QUICK = (GreedyAgent, ExpectedAgent, GuideAgent, NetAgent, ShippedNet)
# A ridge penalty, in sets' worth of data, which keeps a few odd sets from setting a wild weight.
_RIDGE_SETS = 2


class LuckMeter:
    def __init__(
        self,
        match: Match,
        games: int,
        reference: Agent,
        table: WinTable,
        spread: Callable[[Callable[[int], Ledger], Iterable[int]], Iterable[Any]] = map,
    ) -> None:
        """`spread` is `map`, or one that uses threads."""
        self._match = match
        self._table = table
        self._hindsight = Hindsight(reference, table)
        size = min(max(_POOL_DEALS_A_GAME * games, _LEAST_POOL), _MOST_POOL)
        self._pool = np.concatenate(list(spread(self._pool_chunk, range(0, size, _POOL_CHUNK))))

    def measure(self, sets: range, sheet: Sheet) -> NDArray[np.float64]:
        """(sets, 2): the agent's luck of the cards and of the cut, as a share of each set's games."""
        match = self._match
        first = self._match.first_sequence(sets)
        longest = sheet.deals.reshape(-1, match.sharing).max(axis=1)
        rows, numbers = CPU.where(np.arange(NOTED_DEALS) < longest[:, np.newaxis])
        replays = self._dealt(rows + first, numbers, match.key)
        replayed = rows + first, numbers, replays, self._hindsight.ledgers(replays)
        played = first, match.sharing, sheet.deals, sheet.notes, match.target
        tables = self._pool, seed_key(match.seed, "arena luck"), self._table.values, rank_points()
        luck = np.zeros((len(rows), meter_kernels.KINDS))
        meter_kernels.weigh_luck(len(rows), *replayed, *played, *tables, luck)
        set_starts = np.flatnonzero(numbers == 0)[:: match.sides // match.sharing]
        return np.add.reduceat(luck, set_starts) / match.sides

    def measure_thoroughly(
        self, sets: range, sheet: Sheet, between_steps: Callable[[], None] = lambda: None
    ) -> NDArray[np.float64]:
        """As `measure`, but weighing the cards at the real scores, and all hidden cards for the cut."""
        match = self._match
        luck = self.measure(sets, sheet)
        games, numbers = CPU.where(np.arange(NOTED_DEALS) < sheet.deals[:, np.newaxis])
        rows = games // match.sides
        notes = sheet.notes[games, numbers]
        sequences = games // match.sharing + match.first_sequence(sets)
        starts = self._dealt(sequences, numbers, match.key)
        starts[:, at.TARGET] = match.target
        starts[:, at.SCORES : at.HELD] = notes[:, NOTED_SCORES : NOTED_SCORES + at.MAX_SEATS]
        keys = np.full(len(rows), seed_key(match.seed, "arena hindsight"))
        deals = Deals(starts, notes, games % match.sides, mixed(mixed(keys, sequences), numbers))
        askable = [one if type(one) in _QUICK else None for one in (match.agent, match.opponent)]

        luck[:, CUT] = 0
        for chunk in np.array_split(np.arange(len(rows)), -(-len(rows) // _HINDSIGHT_CHUNK)):
            between_steps()
            some = deals.take(chunk)
            cards = self._hindsight.luck_of_deals(some.starts, some.seats, some.keys, less_ledger=True)
            np.add.at(luck[:, CARDS], rows[chunk], cards / match.sides)
            np.add.at(luck[:, CUT], rows[chunk], self._hindsight.luck_of_moves(some, *askable) / match.sides)
        return luck

    def _dealt(self, sequences: Numbers, numbers: Numbers, key: int) -> Rows:
        states = np.zeros((len(sequences), at.SIZE), np.int8)
        meter_kernels.deal_again(len(sequences), sequences, numbers, self._match.players, key, states)
        return states

    def _pool_chunk(self, first: int) -> Ledger:
        sets = np.arange(first, first + _POOL_CHUNK)
        key = seed_key(self._match.seed, "arena pool")
        return self._hindsight.ledgers(self._dealt(sets, np.zeros_like(sets), key))


def without_luck(shares: NDArray[np.float64], luck: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each set's share of wins, less its luck.

    Luck counts for less between unequal players, so it is weighted by least squares. A set's weights are
    fitted to the other sets alone, so that they cannot favour its result.
    """
    sets = len(shares)
    if sets < 3:
        return shares
    x = luck - luck.mean(axis=0)
    y = shares - shares.mean()
    leave_out = sets / (sets - 1)
    squares = x.T @ x - leave_out * x[:, :, np.newaxis] * x[:, np.newaxis, :]
    products = x.T @ y - leave_out * x * y[:, np.newaxis]
    ridge = _RIDGE_SETS * np.trace(squares, axis1=1, axis2=2) / (sets - 1) + 1e-9
    squares += ridge[:, np.newaxis, np.newaxis] * np.eye(luck.shape[1])
    weights = np.linalg.solve(squares, products[:, :, np.newaxis])[:, :, 0]
    adjusted: NDArray[np.float64] = shares - (weights * luck).sum(axis=1)
    return adjusted
