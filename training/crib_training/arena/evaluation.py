"""A whole match: its sets split into blocks, the blocks shared among threads, and the result."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from crib_agents.agent import Agent
from crib_agents.external.guarded import GuardedAgent
from crib_agents.external.remembering import guarded_if_remembering
from crib_agents.network.net import ShippedNet
from crib_agents.search import SearchAgent
from crib_env.engine.checks import check_table, whole_number
from crib_env.kernels.devices import CPU, Device, usable_cores
from crib_training.arena.luck import LuckMeter, without_luck
from crib_training.arena.matches import Match, play_sets
from crib_training.arena.results import Result, summarise, win_shares
from crib_training.arena.seating import seated as seated

Item = TypeVar("Item")
Value = TypeVar("Value")

BASELINES = ("random", "greedy", "guide", "expected", "expert")
MAX_GAMES = 20_000_000
MAX_CORES = 1024
# Blocks depend on the number of sets alone, so that the number of cores cannot change a result.
_BLOCKS, _LEAST_BLOCK, _MOST_BLOCK, _DEVICE_BLOCK = 64, 25, 1000, 1 << 17


class Played(NamedTuple):
    scores: NDArray[np.int8]  # (games, sides), at the end
    tally: NDArray[np.int64]  # summed over the games
    adjusted: NDArray[np.float64] | None  # each set's share of wins, without its luck


def evaluate(
    agent: Any,
    opponent: Any,
    games: int = 10_000,
    seed: int = 0,
    players: int = 2,
    target: int = 121,
    *,
    adjust: bool = True,
    thorough: bool | None = None,
    cores: int | None = None,
    device: Device = CPU,
    on_games: Callable[[int], None] | None = None,
    independent: bool = False,
) -> Result:
    """Play `agent` against `opponent`: each is an agent or anything else that `crib_agents.load` takes.

    Each sequence of deals is played once from every side, so `games` is rounded up to a whole number of
    such sets. `adjust` adds the luck-adjusted estimate, and `thorough` makes it sharper and far slower; by
    default it is thorough if `best` plays. `cores` is all of them by default, or one with a user's agent,
    whose own random draws then repeat. On another `device`, both agents must be made for it. `on_games` is
    told of games as they end. `independent` gives each game cards of its own, for an agent that cannot be
    trusted to forget.
    """
    check_match(games, players, target, cores)
    with seated([agent, opponent], players) as (first, second):
        match = Match(first, second, seed, int(players), int(target), bool(independent))
        return summarise(match, *play_match(match, games, adjust, thorough, cores, device, on_games))


def check_match(games: int, players: int, target: int, cores: int | None) -> None:
    check_table(players, target)
    whole_number("games", games, 1, MAX_GAMES)
    if cores is not None:
        whole_number("cores", cores, 1, MAX_CORES)


def play_match(
    match: Match,
    games: int,
    adjust: bool = True,
    thorough: bool | None = None,
    cores: int | None = None,
    device: Device = CPU,
    on_games: Callable[[int], None] | None = None,
) -> Played:
    agent, opponent = map(guarded_if_remembering, (match.agent, match.opponent))
    sets = -(-games // match.sides)
    size = min(max(-(-sets // _BLOCKS), _LEAST_BLOCK), _MOST_BLOCK) if device is CPU else _DEVICE_BLOCK
    if cores is None:
        serial = device is not CPU or any(isinstance(one, GuardedAgent) for one in (agent, opponent))
        cores = 1 if serial else usable_cores()
    if thorough is None:
        thorough = any(isinstance(one, SearchAgent) for one in (agent, opponent))
    threads, meter = _Threads(cores), None
    match = replace(match, agent=threads.seat(agent), opponent=threads.seat(opponent))
    if adjust:
        reference = ShippedNet().network(match.players).trunk
        meter = LuckMeter(match, games, reference, reference.table, threads.map)

    def report(ended: int) -> None:
        threads.stop_if_asked()
        if on_games and ended:
            on_games(ended)

    def play_block(start: int) -> tuple[NDArray[np.int8], NDArray[np.int64], Any]:
        block = range(start, min(start + size, sets))
        sheet = play_sets(match, block, device, report)
        luck = None
        if meter and thorough:
            luck = meter.measure_thoroughly(block, sheet, threads.stop_if_asked)
        elif meter:
            luck = meter.measure(block, sheet)
        return sheet.scores.copy(), sheet.tallies.sum(axis=0, dtype=np.int64), luck

    by_block, tallies, luck = zip(*threads.map(play_block, range(0, sets, size)), strict=True)
    scores = np.concatenate(by_block)
    adjusted = without_luck(win_shares(scores, match), np.concatenate(luck)) if meter else None
    return Played(scores, np.sum(tallies, axis=0), adjusted)


class _Threads:
    """A `map` on threads that all give up soon after one fails, or after Ctrl-C."""

    def __init__(self, count: int) -> None:
        self._count, self._stopping = count, threading.Event()

    def map(self, function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
        if self._count == 1:
            return list(map(function, items))
        pool = ThreadPoolExecutor(self._count)
        try:
            futures = [pool.submit(function, item) for item in items]
            for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                future.result()
            return [future.result() for future in futures]
        except BaseException:
            self._stopping.set()
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def seat(self, agent: Agent) -> Agent:
        """A user's agent, which may take a minute over a reply, is not waited for once the threads stop."""
        return agent.until(self._stopping) if isinstance(agent, GuardedAgent) else agent

    def stop_if_asked(self) -> None:
        if self._stopping.is_set():
            raise CancelledError
