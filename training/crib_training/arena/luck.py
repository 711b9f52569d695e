"""How much of a result the cards explain. Each kind of luck averages 0, whoever plays.

A reference player replays every deal. The luck of the cards is the chance of winning after the replay's
points are added to the game's real scores, minus the same for unrelated deals from a pool. The luck of the
cut is what the starter did for discards that differ from the replay's. A poor table or a poor reference makes
these less useful, but cannot bias them.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Agent
from crib_agents.rollouts import opening_deals, play_out, show_all
from crib_agents.win_table import LEDGER_STEPS, Ledger, WinTable, write_ledgers
from crib_env import layout as at
from crib_env.chance import mix, seed_key
from crib_env.devices import CPU
from crib_env.layout import Rows
from crib_env.scoring import rank_points
from crib_training.arena import luck_kernels
from crib_training.arena.matches import Match, Sheet
from crib_training.arena.referee import NOTED_DEALS

# All sets share the pool, so no interval counts its error. This many deals keep that error negligible.
_POOL_DEALS_A_GAME, _LEAST_POOL, _MOST_POOL = 2, 1024, 999_000
_POOL_CHUNK = 1024
# Sets' worth of doubt about any weight but 0, which keeps a few odd sets from setting a wild one.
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
        self._match, self._reference, self._table = match, reference, table
        self._key = seed_key(match.seed, "arena luck")
        size = min(max(_POOL_DEALS_A_GAME * games, _LEAST_POOL), _MOST_POOL)
        self._pool = np.concatenate(list(spread(self._pool_chunk, range(-(-size // _POOL_CHUNK)))))

    def measure(self, sets: range, sheet: Sheet) -> NDArray[np.float64]:
        """(sets, kinds): the agent's luck in each set, as a share of its games."""
        match = self._match
        longest = sheet.deals.reshape(len(sets), match.sides).max(axis=1)
        rows, numbers = CPU.where(np.arange(NOTED_DEALS) < longest[:, np.newaxis])
        dealt = len(rows), rows + sets.start, numbers
        replays = np.zeros((len(rows), at.SIZE), np.int8)
        luck_kernels.deal_again(*dealt, match.players, match.key, replays)
        play_out(CPU, replays, self._reference.choose)
        show_all(len(replays), replays, rank_points())

        luck = np.zeros((len(rows), len(luck_kernels.KINDS)))
        played = sets.start, sheet.deals, sheet.notes, match.target
        tables = self._pool, self._key, self._table.values, rank_points()
        luck_kernels.weigh_luck(*dealt, replays, _ledgers(replays), *played, *tables, luck)
        return np.add.reduceat(luck, np.flatnonzero(numbers == 0)) / match.sides

    def _pool_chunk(self, number: int) -> Ledger:
        key = mix(seed_key(self._match.seed, "arena pool"), number)
        return _ledgers(opening_deals(CPU, self._match.players, _POOL_CHUNK, key, self._reference.choose))


def without_luck(shares: NDArray[np.float64], luck: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each set's share of wins, less its luck.

    Luck counts for less between unequal players, so it is weighted by least squares. A set's weights are
    fitted to the other sets alone, so that they cannot favour its result.
    """
    sets = len(shares)
    if sets < 3:
        return shares
    x, y, leave_out = luck - luck.mean(axis=0), shares - shares.mean(), sets / (sets - 1)
    squares = x.T @ x - leave_out * x[:, :, np.newaxis] * x[:, np.newaxis, :]
    products = x.T @ y - leave_out * x * y[:, np.newaxis]
    ridge = _RIDGE_SETS * np.trace(squares, axis1=1, axis2=2) / (sets - 1) + 1e-9
    squares += ridge[:, np.newaxis, np.newaxis] * np.eye(luck.shape[1])
    weights = np.linalg.solve(squares, products[:, :, np.newaxis])[:, :, 0]
    adjusted: NDArray[np.float64] = shares - (weights * luck).sum(axis=1)
    return adjusted


def _ledgers(finished: Rows) -> Ledger:
    ledgers = np.zeros((len(finished), LEDGER_STEPS, 3), np.int8)
    write_ledgers(len(finished), finished, ledgers)
    return ledgers
